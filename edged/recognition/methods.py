"""Every method by name. Each is loaded when asked for, so that a missing face model stops only faces."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from edged.domain.errors import EdgedError
from edged.host import models
from edged.traits import DESCRIPTORS

if TYPE_CHECKING:  # the table is read by commands that need no numpy
    from edged.domain.factors import Trait
    from edged.traits.base import Method


def _default(trait: Trait) -> Method:
    return DESCRIPTORS[trait].load(models.read)


def _published(name: str, traits: tuple[Trait, ...]) -> Method:
    from edged.host.models import face_detector
    from edged.published.catalogue import build

    return build(name, traits, face_detector)


_PUBLISHED: dict[str, tuple[Trait, ...]] = {
    "palm-energy": ("palm",),
    "palm-energy-tapered": ("palm",),
    "finger-energy": ("finger",),
    "feature": ("finger", "palm"),
    "sum": ("finger", "palm"),
    "product": ("finger", "palm"),
    "face-kdda": ("face",),
    "palm-kdda": ("palm",),
    "weighted-sum": ("face", "palm"),
    "image-average": ("face", "palm"),
    "image-ga": ("face", "palm"),
    "image-pso": ("face", "palm"),
    "face-eigen": ("face",),
    "palm-eigen": ("palm",),
    "face-canonical": ("face",),
    "palm-canonical": ("palm",),
    "eigen-sum": ("face", "palm"),
    "canonical-sum": ("face", "palm"),
}

DEFAULTS: dict[Trait, str] = {trait: one.method for trait, one in DESCRIPTORS.items()}

METHODS: dict[str, tuple[tuple[Trait, ...], Callable[[], Method]]] = {
    **{name: ((trait,), partial(_default, trait)) for trait, name in DEFAULTS.items()},
    **{name: (traits, partial(_published, name, traits)) for name, traits in _PUBLISHED.items()},
}


def load(name: str) -> Method:
    if name not in METHODS:
        raise EdgedError(f"there is no method {name!r}", f"Choose one of: {', '.join(METHODS)}")
    return METHODS[name][1]()
