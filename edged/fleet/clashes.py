"""Whether two changes that were made at the same moment can both stand."""

import itertools
from collections.abc import Iterable

from edged.domain import names
from edged.fleet.sealing import Row
from edged.store.replica.values import Item

_EVERYTHING = "*"
_ENROLMENTS = "enrolments"  # each new one was checked against all the others


def between(ours: Iterable[Item], theirs: Iterable[Item], rows: Iterable[Row]) -> bool:
    """`rows` announce their new enrolments."""
    other = _subjects(theirs) | {one for row in rows if row.announces for one in (row.parent, _ENROLMENTS)}
    own = _subjects(ours) if other else set()
    return bool(own and (own & other or _EVERYTHING in own | other))


def _subjects(items: Iterable[Item]) -> set[str]:
    """What a change was checked against: two changes that share none of it can be made in either order."""
    found = set()
    for item in items:
        if item.kind in ("person", "enrolment", "policy"):
            found.add(_EVERYTHING if item.kind == "policy" else item.id)
        if item.enrolment:
            found |= {item.enrolment.person, _ENROLMENTS}
        if person := item.person:
            texts = (f"name {names.key(text)}" for text in (person.name, person.employee_id) if text)
            found.update(itertools.chain(texts, map(str, person.cards), (pin.tag for pin in person.pins)))
    return found
