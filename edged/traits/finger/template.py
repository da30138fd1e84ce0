"""A fingerprint's template: its minutiae, and the ridge wave in every cell that lies on the finger."""

import struct
from typing import NamedTuple

import numpy as np
from numba import int64
from numpy.typing import NDArray

from edged.host.jit import kernel
from edged.traits.base import Template
from edged.traits.finger.descriptors import Cells, Words, describe
from edged.traits.finger.flow import CELL_MM2
from edged.transforms import steered
from edged.transforms.directional import Floats

TRUST = np.array([0, 0.4, 0.75, 1], np.float32)  # by a cell's quality
_HEADER = struct.Struct("<4H")  # minutiae, rows, columns, cells on the finger
_UNITS = np.array([[1 / 8], [1 / 8], [2 * np.pi / 65535], [1 / 4096]], np.float32)


class Print(NamedTuple):
    """A template, ready to compare."""

    minutiae: Floats  # [(x, y, angle, quality), minutia], best first
    descriptors: Words  # [word, minutia]
    cells: Cells


def quantised_cells(direction: Floats, period: Floats, phase: Floats, quality: Floats) -> Cells:
    """Samples of `Ridges`, in 16 bits each."""
    turn = (direction * np.float32(64 / np.pi)).astype(np.int32).clip(0, 63)
    sixteenths = np.rint(phase * np.float32(8 / np.pi)).astype(np.int32) & 15
    grade = (quality > 0.5).astype(np.int32) + (quality > 0.7) + 1
    cells = turn << 10 | steered.period_index(period) << 6 | sixteenths << 2 | grade
    return np.where(quality > 0, cells, 0).astype(np.uint16)


def trusted_mm2(cells: Cells) -> float:
    """The area of the finger, less for what is unclear."""
    return float(TRUST.take(cells & 3).sum()) * CELL_MM2


def pack(minutiae: Floats, cells: Cells) -> Template:
    """The header, the minutiae, the cells on the finger, and a bit for each cell that says if it is."""
    on = cells > 0
    header = _HEADER.pack(minutiae.shape[1], *on.shape, np.count_nonzero(on))
    values = np.rint(minutiae / _UNITS).astype(np.uint16)
    return b"".join((header, values.tobytes(), cells[on].tobytes(), np.packbits(on).tobytes()))


def unpack(template: Template) -> Print:
    minutiae, cells = unpacked(np.frombuffer(template, np.uint8))
    return Print(minutiae, describe(minutiae, cells), cells)


@kernel
def unpacked(template: NDArray[np.uint8]) -> tuple[Floats, Cells]:
    """The minutiae and the cells that `pack` was given."""
    words = template[: len(template) // 2 * 2].view(np.uint16)
    count, rows, columns, on = int64(words[0]), int64(words[1]), int64(words[2]), int64(words[3])
    values, bits = words[4 + 4 * count :], template[8 + 8 * count + 2 * on :]
    if len(bits) < (rows * columns + 7) // 8:
        raise ValueError("a template is shorter than its header says")
    minutiae, cells, taken = np.empty((4, count), np.float32), np.zeros(rows * columns, np.uint16), 0
    for row in range(4):
        for index in range(count):
            minutiae[row, index] = np.float32(words[4 + row * count + index]) * _UNITS[row, 0]
    for cell in range(len(cells)):
        if bits[cell >> 3] & (128 >> (cell & 7)) and taken < on:
            cells[cell] = values[taken]
            taken += 1
    return minutiae, cells.reshape(rows, columns)
