"""A box stores its own doors by their bare names, and the fleet knows them as `BOX/DOOR`."""

from collections.abc import Callable
from dataclasses import replace

from edged.domain.people import EVERY_DOOR, Person

Rename = Callable[[str], str]
POLICY_ROWS = ("grouped", "group", "restricted", "rule", "holiday", "opening")
_AT_A_DOOR = ("rule", "opening")  # their rows' names end in a door
_RESTRICTING = ("grouped:", "holiday:", "restricted:")


def policy_id(kind: str, name: str, rename: Rename) -> str:
    group, mark, door = name.rpartition(";")
    return f"{kind}:{group}{mark}{rename(door) if kind in _AT_A_DOOR else door}"


def policy_row(id_: str, rename: Rename) -> tuple[str, str]:
    kind, _, name = id_.partition(":")
    return kind, policy_id(kind, name, rename).partition(":")[2]


def restricts(id_: str) -> bool:
    """Whether this row of the policy takes away by being there. The others give."""
    return id_.startswith(_RESTRICTING)


def renamed(person: Person, rename: Rename, every_door: str) -> Person:
    """An exception for every door was given with one box's doors in mind, and holds at those alone."""
    if not person.exceptions and not person.visit:
        return person
    return replace(
        person,
        exceptions={
            every_door if at == EVERY_DOOR else rename(at): own for at, own in person.exceptions.items()
        },
        visit=person.visit and replace(person.visit, doors=tuple(map(rename, person.visit.doors))),
    )
