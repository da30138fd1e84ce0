"""What was taken from a person, as a value that can be laid over any version of their record."""

from dataclasses import replace
from datetime import datetime
from typing import Self

from pydantic import BaseModel, ConfigDict

from edged.domain.people import Limit, Person


class Restriction(BaseModel):
    model_config = ConfigDict(frozen=True)

    suspended: bool = False
    cards: frozenset[int] = frozenset()
    pins: frozenset[str] = frozenset()
    groups: frozenset[str] = frozenset()
    codes: frozenset[str] = frozenset()
    until: Limit | None = None
    enrolments: frozenset[str] = frozenset()  # these two only at one box; the fleet's have tombstones
    removed: bool = False

    @classmethod
    def lost(cls, before: Person, after: Person) -> Self:
        """What `before` has and `after` lacks."""
        return cls(
            suspended=after.suspended and not before.suspended,
            cards=frozenset(before.cards) - set(after.cards),
            pins=frozenset(pin.tag for pin in before.pins if pin not in after.pins),
            groups=frozenset(before.groups) - set(after.groups),
            codes=frozenset(filter(None, {before.code} - {after.code})),
            until=after.valid_until if after.valid_until != before.valid_until else None,
        )

    @classmethod
    def between(cls, before: Person, after: Person) -> Self | None:
        """None if the change also gives or alters anything."""
        taken = cls.lost(before, after)
        return taken if taken.laid_over(before) == after else None

    def __or__(self, other: Self) -> Self:
        both = {name: value | getattr(other, name) for name, value in self if name != "until"}
        return type(self)(**both, until=_sooner(self.until, other.until))

    def laid_over(self, person: Person) -> Person:
        return replace(
            person,
            suspended=person.suspended or self.suspended,
            cards=tuple(card for card in person.cards if card not in self.cards),
            added_cards=tuple(card for card in person.added_cards if card not in self.cards),
            pins=tuple(pin for pin in person.pins if pin.tag not in self.pins),
            groups=tuple(group for group in person.groups if group not in self.groups),
            code=None if person.code in self.codes else person.code,
            valid_until=_sooner(person.valid_until, self.until),
        )

    def __str__(self) -> str:
        counted = {
            "cards": self.cards,
            "PINs": self.pins,
            "QR codes": self.codes,
            "enrolments": self.enrolments,
        }
        parts = ["suspended"] * self.suspended + [f"ends {self.until}"] * bool(self.until)
        parts += [f"{what} withdrawn: {len(some)}" for what, some in counted.items() if some]
        parts += [f"not in group {group}" for group in sorted(self.groups)]
        return "removed" if self.removed else ", ".join(parts)


def strictest(one: Person, other: Person) -> Person:
    """Of two records that were edited apart: one that gives nothing unless both do."""
    starts = max(one, other, key=lambda person: person.begins or datetime.min)
    both = replace(Restriction.lost(one, other).laid_over(one), valid_from=starts.valid_from)
    # A factor rule of their own may ask for less than the door's or for more, so neither is known to be safe.
    return replace(both, suspended=both.suspended or one.exceptions != other.exceptions)


def _sooner(one: Limit | None, other: Limit | None) -> Limit | None:
    return min(one, other, key=lambda limit: Person("", "", valid_until=limit).ends or datetime.max)
