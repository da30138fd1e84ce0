"""Every method by name. Each is loaded when asked for, so that a missing face model stops only faces."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from edged.errors import EdgedError

if TYPE_CHECKING:  # the table is read by commands that need no numpy
    from edged.traits.base import Method, Trait


def _finger() -> Method:
    from edged.traits.finger.method import FingerMethod

    return FingerMethod()


def _palm() -> Method:
    from edged.traits.palm.method import PalmMethod

    return PalmMethod()


def _face() -> Method:
    from edged.models import face_detector
    from edged.traits.face.method import FaceMethod

    return FaceMethod(face_detector())


def _published(name: str, traits: tuple[Trait, ...]) -> Method:
    from edged.fusion.catalogue import build
    from edged.models import face_detector

    return build(name, traits, face_detector)


_PUBLISHED: dict[str, tuple[Trait, ...]] = {
    "palm-energy": ("palm",),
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

DEFAULTS: dict[Trait, str] = {"finger": "finger-minutiae", "palm": "palm-code", "face": "face-discriminant"}

METHODS: dict[str, tuple[tuple[Trait, ...], Callable[[], Method]]] = {
    "finger-minutiae": (("finger",), _finger),
    "palm-code": (("palm",), _palm),
    "face-discriminant": (("face",), _face),
    **{name: (traits, partial(_published, name, traits)) for name, traits in _PUBLISHED.items()},
}


def load(name: str) -> Method:
    if name not in METHODS:
        raise EdgedError(f"there is no method {name!r}. Choose one of: {', '.join(METHODS)}.")
    return METHODS[name][1]()
