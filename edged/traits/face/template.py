"""A face template: its plainness, its place in the frame, its energies, and the aligned picture as a PNG."""

import struct
from collections.abc import Sequence
from dataclasses import astuple

import cv2
import numpy as np

from edged.traits.base import Image, Template
from edged.traits.face.features import VECTOR_SIZE, edges
from edged.traits.face.frontal import Warp
from edged.traits.face.plainness import Plainness
from edged.transforms.directional import Floats

_PLAINNESS = struct.Struct("<2f")
_ENERGIES_AT = _PLAINNESS.size + 3 * 8
_PICTURE_AT = _ENERGIES_AT + 2 * VECTOR_SIZE


def pack(picture: Image, energies: Floats, plainness: Plainness, warp: Warp) -> Template:
    png = cv2.imencode(".png", picture)[1]
    return (
        _PLAINNESS.pack(plainness.middle, plainness.spread)
        + np.array(astuple(warp), "<c8").tobytes()
        + energies.astype("<f2").tobytes()
        + png.tobytes()
    )


def plainness_of(template: Template) -> Plainness:
    return Plainness(*_PLAINNESS.unpack_from(template))


def warp_of(template: Template) -> Warp:
    """Onto the frame, in its widths."""
    return Warp(*np.frombuffer(template[_PLAINNESS.size : _ENERGIES_AT], "<c8").tolist())


def energies_of(templates: Sequence[Template]) -> Floats:
    """[template, VECTOR_SIZE]."""
    joined = b"".join(template[_ENERGIES_AT:_PICTURE_AT] for template in templates)
    return np.frombuffer(joined, "<f2").reshape(len(templates), VECTOR_SIZE).astype(np.float32)


def picture_of(template: Template) -> Image:
    png = np.frombuffer(template, np.uint8, offset=_PICTURE_AT)
    return np.asarray(cv2.imdecode(png, cv2.IMREAD_GRAYSCALE), np.uint8)


def edges_of(template: Template) -> Floats:
    """Derived when needed, as they take ten times the picture's memory."""
    return edges(picture_of(template))
