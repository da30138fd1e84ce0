"""Each minutia's surroundings in 320 bits: the ridge flow on rings round it (Tico and Kuosmanen, 2003)."""

from typing import Any

import numpy as np
from numba import types
from numba.extending import intrinsic

from edged.jit import kernel
from edged.traits.finger.flow import CELL
from edged.traits.finger.template import WORDS, Cells, Words
from edged.transforms.directional import Floats

_RINGS = ((16, 8), (32, 12), (50, 14), (68, 14), (86, 16))  # radius in pixels, points
_POINTS = np.concatenate(
    [
        radius * np.exp(2j * np.pi * (np.arange(count) + ring / 2) / count)
        for ring, (radius, count) in enumerate(_RINGS)
    ]
)


def describe(minutiae: Floats, cells: Cells) -> Words:
    """[word, minutia]. A bit of each word stands for a point: word 0 says whether it is on the finger."""
    return _describe(minutiae, cells, _POINTS, np.array((-0.6, -0.17, 0.17, 0.6)))


@kernel
def _describe(minutiae, cells, points, cuts):
    words = np.zeros((WORDS, minutiae.shape[1]), np.uint64)
    for index in range(minutiae.shape[1]):
        angle = minutiae[2, index]
        turn = complex(np.cos(angle), np.sin(angle))
        for point in range(64):
            at = points[point] * turn
            x, y = round((minutiae[0, index] + at.real) / CELL), round((minutiae[1, index] + at.imag) / CELL)
            if not (0 <= y < cells.shape[0] and 0 <= x < cells.shape[1] and cells[y, x]):
                continue
            bit = np.uint64(1) << np.uint64(point)
            words[0, index] |= bit
            relative = ((cells[y, x] >> 10) + 0.5) / 64 - angle / np.pi
            relative = (relative - np.floor(relative) - 0.5) * np.pi
            for cut in range(4):
                words[1 + cut, index] |= bit * np.uint64(relative > cuts[cut])
    return words


@intrinsic
def ones(context: Any, word: Any) -> Any:
    """The number of set bits, as an instruction that LLVM can vectorise."""
    return types.int64(types.uint64), lambda context, builder, signature, arguments: builder.ctpop(
        arguments[0]
    )


@kernel
def likeness(reference: Words, probe: Words) -> Floats:
    """[word, minutia] each -> [reference minutia, probe minutia]."""
    out = np.empty((reference.shape[1], probe.shape[1]), np.float32)
    for i in range(reference.shape[1]):
        on, a, b, c, d = reference[0, i], reference[1, i], reference[2, i], reference[3, i], reference[4, i]
        for j in range(probe.shape[1]):
            both = on & probe[0, j]
            differ = (
                ones((a ^ probe[1, j]) & both)
                + ones((b ^ probe[2, j]) & both)
                + ones((c ^ probe[3, j]) & both)
                + ones((d ^ probe[4, j]) & both)
            )
            out[i, j] = np.float32(1) - np.float32(np.int32(differ) + 10) / np.float32(
                np.int32(ones(both)) + 10
            )
    return out
