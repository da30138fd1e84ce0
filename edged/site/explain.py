"""Decisions in plain words."""

from dataclasses import dataclass
from datetime import datetime

from edged.access import policy
from edged.access.reasons import REASONS
from edged.access.requirement import FACE_ALONE, Requirement
from edged.domain.errors import EdgedError
from edged.site import clock
from edged.site.site import Site


@dataclass(frozen=True)
class Explanation:
    allowed: bool
    reason: str
    lines: list[str]


def decision(site: Site, id_prefix: str = "") -> Explanation:
    event = site.store.audit.decision(id_prefix)
    if event is None:
        raise EdgedError("the audit log holds no such decision", "See `edged audit export --kind decision`")
    body, when = event.body, datetime.fromtimestamp(event.time, site.config.zone)
    granted, reason = body["outcome"] == "grant", body["reason"]
    who = body.get("actor", "someone")
    if "person" in body:
        person = site.store.people.by_id(body["person"])
        who = person.name if person else "a person who has since been removed"
    why = REASONS[reason][1] if reason in REASONS else f"the picture was not usable ({reason})"
    lines = [
        f"On {when:%a %Y-%m-%d at %H:%M:%S %Z}, door {body['door']} "
        f"{'opened for' if granted else 'stayed shut for'} {who}: {why}."
    ]
    if "rule" in body:
        lines.append(f"What decided: {body['rule'].rstrip('.')}.")
    if "advice" in body:
        lines.append(f"They were told: {body['advice']}")
    if "fmr" in body:
        lines.append(
            f"The best match was one that a stranger gets with a chance of {body['fmr']:.1g}; "
            f"the door's risk allowed {body['limit']:.1g} for each person enrolled."
        )
    return Explanation(granted, reason, [*lines, f"Decision {body['id']}."])


def passage(site: Site, name: str, door: str, at: datetime | None = None) -> Explanation:
    """Could this person pass this door, now or at a time on the site's wall clock?"""
    store, config = site.store, site.config
    person, settings, now = store.people.named(name), config.door(door), clock.read(store)
    local = datetime.fromtimestamp(now.now, config.zone) if now.trusted else None
    ruling = policy.judge(store.policy(), person, door, at or local)
    requirement = Requirement.parse(person.require or settings.require)
    usable = config.traits_at(door) & {one.trait for one in store.enrolments.of(person.id)}
    ways = [
        way for way in requirement.ways if way <= usable and (way != FACE_ALONE or settings.allow_face_alone)
    ]
    whose = "Their own rule" if person.require else "The door"
    lines = [f"What decides: {ruling.because}.", f"{whose} asks for {requirement}."]
    reason = ruling.reason
    if reason == "clock_untrusted":
        lines.append(f"The clock is not trusted: {now.detail}. See `edged clock`.")
    if not ways:
        have = " and ".join(sorted(usable)) or "nothing"
        lines.append(f"That cannot be met: they have enrolled {have} that this door reads.")
        reason = "not_enrolled" if ruling.allowed else reason
    allowed, when = ruling.allowed and bool(ways), f"on {at:%a %Y-%m-%d at %H:%M}" if at else "now"
    answer = f"{person.name} {'can' if allowed else 'cannot'} pass door {door} {when}."
    return Explanation(allowed, reason, [answer, *lines])
