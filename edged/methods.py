"""Every method by name. Each is loaded when asked for, so that a missing face model stops only faces."""

from collections.abc import Callable

from edged.errors import EdgedError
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


DEFAULTS: dict[Trait, str] = {"finger": "finger-minutiae", "palm": "palm-code", "face": "face-discriminant"}

METHODS: dict[str, tuple[tuple[Trait, ...], Callable[[], Method]]] = {
    "finger-minutiae": (("finger",), _finger),
    "palm-code": (("palm",), _palm),
    "face-discriminant": (("face",), _face),
}


def load(name: str) -> Method:
    if name not in METHODS:
        raise EdgedError(f"there is no method {name!r}. Choose one of: {', '.join(METHODS)}.")
    return METHODS[name][1]()
