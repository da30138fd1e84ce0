"""Which traits a door asks for: `finger`, `finger+palm`, `finger|face+palm`."""

from dataclasses import dataclass

from edged.domain.errors import EdgedError
from edged.domain.factors import TRAITS, Trait

Way = frozenset[Trait]
"""Traits that open a door together."""

FACE_ALONE: Way = frozenset({"face"})


@dataclass(frozen=True)
class Requirement:
    ways: tuple[Way, ...]

    @classmethod
    def parse(cls, text: str) -> "Requirement":
        ways: list[Way] = []
        for part in text.lower().split("|"):
            words = [word.strip() for word in part.split("+")]
            way = frozenset(trait for trait in TRAITS if trait in words)
            if len(way) != len(words):
                raise EdgedError(
                    f"{text!r} is not a trait rule",
                    "Join finger, palm and face with + (both) or | (either), as in finger+palm",
                )
            ways.append(way)
        return cls(tuple(dict.fromkeys(ways)))

    @property
    def traits(self) -> tuple[Trait, ...]:
        return in_order(frozenset().union(*self.ways))

    def __str__(self) -> str:
        return "|".join("+".join(in_order(way)) for way in self.ways)


def in_order(traits: Way) -> tuple[Trait, ...]:
    return tuple(trait for trait in TRAITS if trait in traits)
