"""Whether someone could pass: the door's own decision, on the best evidence that they could give."""

from collections.abc import Mapping
from dataclasses import replace

from edged.access import policy
from edged.access.decision import DoorState, Outcome, step
from edged.access.evidence import Evidence, Match
from edged.access.requirement import in_order
from edged.access.snapshot import Now, Snapshot
from edged.domain.factors import Factor
from edged.domain.people import Person


def rehearse(person: Person, held: Mapping[Factor, float], snapshot: Snapshot, now: Now) -> Outcome:
    """`held` gives each factor that the person can show, with the best rate that it can earn."""
    rule = snapshot.door.requirement_of(person)
    outcomes = []
    for factors in (factors for factors in rule.alternatives if factors <= held.keys()):
        state = DoorState()
        for factor in in_order(factors):
            match = Match(person.id, held[factor], published_fmr=0.0)
            state, outcome = step(state, Evidence(factor, factor, now.monotonic_s, (match,)), snapshot, now)
            if outcome.reason != "next_trait":
                break
        outcomes.append(outcome)
    if outcomes:
        return max(
            outcomes, key=lambda one: (one.grants, one.reason == "next_person", one.person is not None)
        )
    ruling = policy.judge(snapshot.policy, person, snapshot.door.name, now.local)
    refused = Outcome(ruling.reason, ruling.because, person=person.id)
    if not ruling.allowed:
        return refused
    lacking = min((factors - held.keys() for factors in rule.alternatives), key=len)
    return replace(
        refused, reason="not_enrolled", because=f"they have no {' and no '.join(in_order(lacking))}"
    )
