"""A face template: its plainness, imaging, place in the frame and features, and the aligned picture."""

import math
import struct
import zlib
from collections.abc import Sequence
from dataclasses import astuple

import numpy as np

from edged.traits.base import Image, Template
from edged.traits.face.energies import VECTOR_SIZE
from edged.traits.face.features import SIDE_PX
from edged.traits.face.frontal import Warp
from edged.traits.face.imaging import Imaging
from edged.traits.face.patches import PACKED_SHAPE, Packed
from edged.traits.face.plainness import Plainness
from edged.transforms.directional import Floats

_HEAD = struct.Struct("<5f")
_ENERGIES_AT = _HEAD.size + 3 * 8
_EDGES_AT = _ENERGIES_AT + 2 * VECTOR_SIZE
_PICTURE_AT = _EDGES_AT + math.prod(PACKED_SHAPE)


def pack(
    plainness: Plainness, imaging: Imaging, warp: Warp, energies: Floats, edges: Packed, picture: Image
) -> Template:
    head = _HEAD.pack(*astuple(plainness), *astuple(imaging)) + np.array(astuple(warp), "<c8").tobytes()
    return head + _features(energies, edges) + picture.tobytes()


def with_features(template: Template, energies: Floats, edges: Packed) -> Template:
    """The same template, but for these."""
    return template[:_ENERGIES_AT] + _features(energies, edges) + template[_PICTURE_AT:]


def _features(energies: Floats, edges: Packed) -> bytes:
    return energies.astype("<f2").tobytes() + edges.tobytes()


def checksum_of(template: Template) -> int:
    return zlib.crc32(template[:_EDGES_AT])


def plainness_of(template: Template) -> Plainness:
    return Plainness(*_HEAD.unpack_from(template)[:2])


def imaging_of(template: Template) -> Imaging:
    return Imaging(*_HEAD.unpack_from(template)[2:])


def warp_of(template: Template) -> Warp:
    """Onto the frame, in its widths."""
    return Warp(*np.frombuffer(template[_HEAD.size : _ENERGIES_AT], "<c8").tolist())


def energies_of(templates: Sequence[Template]) -> Floats:
    """[template, VECTOR_SIZE]."""
    joined = b"".join(template[_ENERGIES_AT:_EDGES_AT] for template in templates)
    return np.frombuffer(joined, "<f2").reshape(len(templates), VECTOR_SIZE).astype(np.float32)


def edges_of(templates: Sequence[Template]) -> Packed:
    """[template, ...]."""
    joined = bytearray().join(template[_EDGES_AT:_PICTURE_AT] for template in templates)
    return np.frombuffer(joined, np.uint8).reshape(len(templates), *PACKED_SHAPE)


def picture_of(template: Template) -> Image:
    return np.frombuffer(template, np.uint8, offset=_PICTURE_AT).reshape(SIDE_PX, SIDE_PX)
