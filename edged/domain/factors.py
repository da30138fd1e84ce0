"""What a person can show at a door."""

from typing import Literal, get_args

Trait = Literal["finger", "face", "palm"]
"""A biometric factor. Each has a descriptor in `edged.traits`."""
TRAITS: tuple[Trait, ...] = get_args(Trait)
