"""Whose card, PIN or code an entry is."""

from edged.access import risk
from edged.access.evidence import Match
from edged.domain.factors import Token
from edged.store.store import Store


def holders(store: Store, kind: Token, text: str) -> tuple[Match, ...]:
    """A holder whose record is damaged is named too, so that the denial says why."""
    found = store.people.tagged(kind, text)
    if kind != "pin":
        return tuple(Match(id_, 0.0) for id_ in (*(person.id for person in found.people), *found.damaged))
    tags = store.people.tags(kind, text)
    return tuple(
        Match(person.id, risk.pin_fmr(pin.digits, len(person.pins)), pin.duress)
        for person in found.people
        for pin in person.pins
        if pin.tag in tags
    )
