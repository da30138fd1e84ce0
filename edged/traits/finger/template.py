"""A fingerprint's template: its minutiae, their descriptors, and the ridge wave in every cell."""

import struct
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from edged.traits.base import Template
from edged.traits.finger.ridges import Ridges
from edged.transforms import steered
from edged.transforms.directional import Floats

Cells = NDArray[np.uint16]
"""[row, column]. From the top bit down: direction (6 bits), period (4), phase (4), quality (2); 0 off the finger."""
Words = NDArray[np.uint64]
WORDS = 5
_HEADER = struct.Struct("<4H")  # minutiae, rows, columns, cells on the finger
_UNITS = np.array([1 / 8, 1 / 8, 2 * np.pi / 2**16, 1 / 2**12], np.float32)


class Print(NamedTuple):
    """A template, unpacked."""

    minutiae: Floats  # [(x, y, angle, quality), minutia], best first
    descriptors: Words  # [word, minutia]
    cells: Cells


def cells_of(ridges: Ridges) -> Cells:
    wave, direction, period, quality = (
        field[::2, ::2] for field in (ridges.wave, ridges.direction, ridges.period, ridges.quality)
    )
    turn = (direction * np.float32(64 / np.pi)).astype(np.int32).clip(0, 63)
    phase = np.rint(np.angle(wave) * np.float32(8 / np.pi)).astype(np.int32) & 15
    grade = 1 + (quality > 0.5) + (quality > 0.7).astype(np.int32)
    cells = turn << 10 | steered.period_index(period) << 6 | phase << 2 | grade
    return np.where(quality > 0, cells, 0).astype(np.uint16)


def pack(finger: Print) -> Template:
    on = finger.cells > 0
    return b"".join(
        (
            _HEADER.pack(finger.minutiae.shape[1], *on.shape, on.sum()),
            finger.descriptors.tobytes(),
            (finger.minutiae / _UNITS[:, None]).astype(np.uint16).tobytes(),
            finger.cells[on].tobytes(),
            np.packbits(on).tobytes(),
        )
    )


def minutiae_in(template: Template) -> tuple[Floats, Words]:
    """The minutiae and their descriptors alone."""
    count = _HEADER.unpack_from(template)[0]
    words = np.frombuffer(template, np.uint64, WORDS * count, _HEADER.size)
    values = np.frombuffer(template, np.uint16, 4 * count, _HEADER.size + words.nbytes)
    return values.reshape(4, count) * _UNITS[:, None], words.reshape(WORDS, count).copy()


def unpack(template: Template) -> Print:
    count, rows, columns, on = _HEADER.unpack_from(template)
    start = _HEADER.size + 8 * (WORDS + 1) * count
    bits = np.frombuffer(template, np.uint8, offset=start + 2 * on)
    cells = np.zeros(rows * columns, np.uint16)
    cells[np.unpackbits(bits, count=rows * columns).view(np.bool_)] = np.frombuffer(
        template, np.uint16, on, start
    )
    return Print(*minutiae_in(template), cells.reshape(rows, columns))
