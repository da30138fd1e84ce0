"""A face template: its plainness, its energies, and the aligned picture as a PNG."""

import struct
from collections.abc import Sequence

import cv2
import numpy as np

from edged.traits.base import Image, Template
from edged.traits.face.features import VECTOR_SIZE, edges
from edged.transforms.directional import Floats

_PLAINNESS = struct.Struct("<f")
_PICTURE_AT = _PLAINNESS.size + 2 * VECTOR_SIZE


def pack(picture: Image, energies: Floats, plainness: float) -> Template:
    png = cv2.imencode(".png", picture)[1]
    return _PLAINNESS.pack(plainness) + energies.astype("<f2").tobytes() + png.tobytes()


def plainness_of(template: Template) -> float:
    return float(_PLAINNESS.unpack_from(template)[0])


def energies_of(templates: Sequence[Template]) -> Floats:
    """[template, VECTOR_SIZE]."""
    joined = b"".join(template[_PLAINNESS.size : _PICTURE_AT] for template in templates)
    return np.frombuffer(joined, "<f2").reshape(len(templates), VECTOR_SIZE).astype(np.float32)


def edges_of(template: Template) -> Floats:
    """Derived when needed, as they take ten times the picture's memory."""
    picture = cv2.imdecode(np.frombuffer(template, np.uint8, offset=_PICTURE_AT), cv2.IMREAD_GRAYSCALE)
    return edges(np.asarray(picture, np.uint8))
