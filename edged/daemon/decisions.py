"""From a sample at a reader to a decision in the audit log and on the wire."""

import collections
import logging
import secrets
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime

from edged.access import policy
from edged.access.person import Person
from edged.access.reasons import FAILURES, REASONS
from edged.access.requirement import Requirement
from edged.access.throttle import Throttle
from edged.config.box import Config
from edged.daemon import identity
from edged.daemon.identity import Identity, Probe
from edged.daemon.matchers import Matchers
from edged.daemon.roster import Match
from edged.domain.errors import EdgedError
from edged.domain.factors import Trait
from edged.site import clock
from edged.store.store import Store
from edged.traits.base import Refusal
from edged.wire.messages import Alarm, Decision

log = logging.getLogger(__name__)

MAX_FRAME_AGE_S = 2.0
Publish = Callable[[Decision | Alarm, float], None]


@dataclass(frozen=True)
class Verdict:
    reason: str
    advice: str | None = None  # None: the reason's own
    retry: bool = False
    next: tuple[Trait, ...] = ()
    identity: Identity | None = None
    duress: str | None = None  # the id of the person who showed a duress finger
    simulated: bool = False
    open_s: float | None = None
    notes: dict[str, object] = field(default_factory=dict)  # for the audit log alone

    @classmethod
    def try_again(cls, refusal: Refusal, simulated: bool) -> "Verdict":
        return cls(refusal.reason, refusal.advice, retry=True, simulated=simulated)

    @property
    def grants(self) -> bool:
        return self.reason in ("granted", "opened_by_admin")


class Doorkeeper:
    """Decides for every door. Each door's attempts are taken one at a time."""

    def __init__(self, store: Store, matchers: Matchers, publish: Publish) -> None:
        self.log_failed = False
        self._store = store
        self._matchers = matchers
        self._publish = publish
        self._attempts: dict[str, dict[Trait, Probe]] = {}
        self._throttles: dict[str, Throttle] = collections.defaultdict(Throttle)
        self._turns: dict[str, threading.Lock] = collections.defaultdict(threading.Lock)

    def decide(self, config: Config, door: str, reader: str, probe: Probe) -> Decision:
        with self._turns[door]:
            verdict = self._recognise(config, door, reader, probe)
            if verdict.identity:
                verdict = self._authorise(config, door, verdict, verdict.identity)
            if verdict.grants and time.monotonic() - probe.frame.taken_s > MAX_FRAME_AGE_S:
                verdict = replace(verdict, reason="stale", retry=True)
            if verdict.reason in FAILURES:
                self._throttles[reader] = self._throttles[reader].failed(time.monotonic())
            elif verdict.grants:
                self.reset(reader)
            return self.announce(
                door, reader, replace(verdict, duress=self._duress(config, door, probe, verdict))
            )

    def announce(self, door: str, reader: str | None, verdict: Verdict) -> Decision:
        """Log, durably, and only then publish."""
        decided_s, decision = time.monotonic(), _decision(door, reader, verdict)
        try:
            self._store.surely(lambda: self._log(decision, verdict))
            self.log_failed = False
        except Exception:
            log.exception("the audit log cannot be written, so nobody is let in. Run `edged doctor`.")
            self.log_failed = True
            decision = _decision(door, reader, Verdict("not_logged", simulated=verdict.simulated))
        self._publish(decision, decided_s)
        if verdict.duress:
            person = self._store.people.by_id(verdict.duress)
            alarm = Alarm(
                time=decision.time, door=door, alarm="duress", person=person.name if person else None
            )
            self._publish(alarm, decided_s)
        fields = {"DOOR": door, "READER": reader, "OUTCOME": decision.outcome, "REASON": decision.reason}
        fields |= {
            "DECISION": decision.id,
            "PERSON": verdict.identity.person.id if verdict.identity else None,
        }
        extra = {f"EDGED_{name}": value for name, value in fields.items() if value}
        log.info(
            "door %s: %s (%s), decision %s", door, decision.outcome, decision.reason, decision.id, extra=extra
        )
        return decision

    def open(self, door: str, open_s: float, actor: str) -> Decision:
        if self._store.policy().locked_down(door):
            raise EdgedError(f"door {door} is in lock-down", "End that first,", "lockdown off")
        return self.announce(door, None, Verdict("opened_by_admin", open_s=open_s, notes={"actor": actor}))

    def reset(self, reader: str) -> None:
        self._throttles.pop(reader, None)

    def wait_s(self, config: Config, reader: str) -> float:
        return self._throttles[reader].wait_s(time.monotonic(), config.max_delay_s)

    def _recognise(self, config: Config, door: str, reader: str, probe: Probe) -> Verdict:
        if self.wait_s(config, reader):
            return Verdict("wait", simulated=probe.simulated)
        earlier = {
            trait: one
            for trait, one in self._attempts.pop(door, {}).items()
            if trait != probe.trait
            and abs(probe.frame.taken_s - one.frame.taken_s) <= config.doors[door].window_s
        }
        probes = earlier | {probe.trait: probe}
        finding = identity.find(self._store, self._matchers, config, door, probes, probe.trait)
        if earlier and not finding.identities and not finding.next:  # the next in the queue starts their own
            probes = {probe.trait: probe}
            finding = identity.find(self._store, self._matchers, config, door, probes, probe.trait)
        verdict = Verdict("no_match", simulated=any(one.simulated for one in probes.values()))
        if len(finding.identities) > 1:
            return replace(verdict, reason="ambiguous")
        if finding.identities:
            return replace(verdict, identity=finding.identities[0])
        if finding.next:
            self._attempts[door] = probes
            return replace(verdict, reason="next_trait", next=finding.next)
        return self._why_nobody(
            config, door, probe, replace(verdict, reason="mismatch") if earlier else verdict
        )

    def _why_nobody(self, config: Config, door: str, probe: Probe, verdict: Verdict) -> Verdict:
        known = self._known(config, door, probe)
        person = known and self._store.people.by_id(known.enrolment.person)
        requirement = Requirement.parse((person and person.require) or config.doors[door].require)
        share = self._matchers.share(config, door, requirement)
        ways = [way for way in requirement.ways if probe.trait in way]
        obstacles = [self._matchers.obstacle(config, door, way, share) for way in ways]
        if ways and all(obstacles):
            return replace(verdict, reason="unavailable", notes={"rule": obstacles[0]})
        if person and not ways:
            notes: dict[str, object] = {"person": person.id, "rule": f"their rule is {requirement}"}
            return replace(verdict, reason="wrong_trait", next=requirement.traits, notes=notes)
        if self._matchers.rosters[probe.trait].backlog:
            return replace(verdict, reason="rebuilding")
        nearest = min((match.fmr for match in probe.matches), default=1.0)
        return replace(verdict, notes={"fmr": nearest, "limit": share})

    def _authorise(self, config: Config, door: str, verdict: Verdict, who: Identity) -> Verdict:
        enrolled = self._store.enrolments.of(who.person.id)
        if any(match.enrolment not in enrolled for match in who.matches):  # removed a moment ago
            return replace(verdict, identity=None)
        now = clock.read(self._store)
        local = datetime.fromtimestamp(now.now, config.zone) if now.trusted else None
        ruling = policy.judge(self._store.policy(), who.person, door, local)
        traits = "+".join(sorted(match.enrolment.trait for match in who.matches))
        notes = {"rule": ruling.because, "traits": traits, "fmr": who.fmr, "limit": who.limit}
        return replace(verdict, reason=ruling.reason, notes=notes)

    def _known(self, config: Config, door: str, probe: Probe) -> Match | None:
        roster = self._matchers.rosters[probe.trait]
        return next(iter(roster.recognised(probe.matches, config.risk_at(door))), None)

    def _duress(self, config: Config, door: str, probe: Probe, verdict: Verdict) -> str | None:
        """A call for help counts whatever the door then does."""
        matches = [*(verdict.identity.matches if verdict.identity else ()), self._known(config, door, probe)]
        return next((one.enrolment.person for one in matches if one and one.enrolment.duress), None)

    def _log(self, decision: Decision, verdict: Verdict) -> None:
        body = decision.model_dump(
            include={"id", "door", "reader", "outcome", "reason", "simulated", "open_s"}
        )
        if verdict.identity:
            body["person"] = verdict.identity.person.id
            self._store.people.saw(verdict.identity.person, time.time())
        if verdict.retry:
            body["advice"] = decision.advice
        self._store.audit.append(
            "decision", **{k: v for k, v in body.items() if v is not None} | verdict.notes
        )
        if verdict.duress:
            self._store.audit.append("alarm", alarm="duress", door=decision.door, person=verdict.duress)


def _decision(door: str, reader: str | None, verdict: Verdict) -> Decision:
    person: Person | None = verdict.identity.person if verdict.identity and verdict.grants else None
    return Decision(
        id=secrets.token_hex(12),
        time=timestamp(),
        door=door,
        reader=reader,
        outcome="grant" if verdict.grants else "deny",
        reason=verdict.reason,
        advice=verdict.advice or REASONS[verdict.reason][0].format(next=" or ".join(verdict.next)),
        retry=verdict.retry,
        next=verdict.next,
        person=person.name if person else None,
        card=person.card if person else None,
        open_s=verdict.open_s,
        simulated=verdict.simulated,
    )


def timestamp() -> str:
    return datetime.now(UTC).isoformat(timespec="milliseconds")
