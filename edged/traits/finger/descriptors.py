"""Each minutia's surroundings in 320 bits: the ridge flow on rings round it (Tico and Kuosmanen, 2003)."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from edged.host.jit import inline, kernel
from edged.traits.bits import popcount
from edged.traits.finger.flow import CELL
from edged.transforms.directional import Floats

Cells = NDArray[np.uint16]
"""[row, column]. From the top: direction (6 bits), period (4), phase (4), quality (2). 0 off the finger."""
Words = NDArray[np.uint64]
"""[word, minutia]. Each of the 64 points has one bit in each word. In word 0 it says that the point is on
the finger; in the others, that the flow there turns further from the minutia's own than one of `CUTS`."""


def ring_points(rings: Sequence[tuple[int, int]]) -> NDArray[np.complex128]:
    """Places round a minutia, in pixels, from each ring's radius and count of points."""
    return np.concatenate(
        [
            radius * np.exp(2j * np.pi * (np.arange(count) + ring / 2) / count)
            for ring, (radius, count) in enumerate(rings)
        ]
    )


WORDS = 5
CUTS = (-0.5, -0.14, 0.14, 0.5)  # radians
POINTS = ring_points(((18, 8), (36, 12), (55, 14), (75, 14), (95, 16)))
_ACROSS, _DOWN = (POINTS.real / CELL).astype(np.float32), (POINTS.imag / CELL).astype(np.float32)
_LIMITS = np.rint((np.array(CUTS) / np.pi + 0.5) * 2**16).astype(np.int64)
PRIOR = 10  # so many points that say nothing are added to each comparison, so that few points say little


@inline
def lay_points(
    across: Floats,
    down: Floats,
    x: np.float32,
    y: np.float32,
    angle: np.float32,
    shape: tuple[int, ...],
    outside: int,
    places: NDArray[np.integer],
) -> None:
    """Turn 64 points round (x, y), all in cells. Each place is its flat index in a grid, or `outside`."""
    rows, columns = shape
    cos, sin = np.cos(angle), np.sin(angle)
    for point in range(64):
        u = np.int32(np.rint(x + cos * across[point] - sin * down[point]))
        v = np.int32(np.rint(y + sin * across[point] + cos * down[point]))
        places[point] = v * columns + u if (u >= 0) & (u < columns) & (v >= 0) & (v < rows) else outside


@kernel
def describe(minutiae: Floats, cells: Cells) -> Words:
    """minutiae [(x, y, angle, quality), minutia] -> [word, minutia]."""
    flat = cells.reshape(-1)
    words = np.empty((WORDS, minutiae.shape[1]), np.uint64)
    places, seen = np.empty(64, np.int32), np.empty(64, np.int64)
    for index in range(minutiae.shape[1]):
        x, y = minutiae[0, index] / np.float32(CELL), minutiae[1, index] / np.float32(CELL)
        lay_points(_ACROSS, _DOWN, x, y, minutiae[2, index], cells.shape, -1, places)
        for point in range(64):
            seen[point] = flat[places[point]] if places[point] >= 0 else 0
        own = int(minutiae[2, index] * (2**16 / np.pi)) - 512  # a half turn is 16 bits, and wraps
        on = a = b = c = d = 0
        for point in range(64):
            turn = ((seen[point] & 0xFC00) - own) & 0xFFFF
            on |= int(seen[point] > 0) << point
            a |= int(turn > _LIMITS[0]) << point
            b |= int(turn > _LIMITS[1]) << point
            c |= int(turn > _LIMITS[2]) << point
            d |= int(turn > _LIMITS[3]) << point
        for word, bits in enumerate((on, a, b, c, d)):
            words[word, index] = bits & on
    return words


@inline
def contrast(one: tuple[np.uint64, ...], words: Words, index: int) -> tuple[int, int]:
    """The points that a descriptor shares with one of `words`, and the bits in which they differ there."""
    both = one[0] & words[0, index]
    differ = popcount((one[1] ^ words[1, index]) & both) + popcount((one[2] ^ words[2, index]) & both)
    differ += popcount((one[3] ^ words[3, index]) & both) + popcount((one[4] ^ words[4, index]) & both)
    return popcount(both), differ


@inline
def descriptor(words: Words, index: int) -> tuple[np.uint64, ...]:
    return words[0, index], words[1, index], words[2, index], words[3, index], words[4, index]


@kernel
def likeness(reference: Words, probe: Words) -> Floats:
    """[reference's minutia, probe's minutia]: near 1 for the same surroundings, and 0 by chance."""
    out = np.empty((reference.shape[1], probe.shape[1]), np.float32)
    for i in range(reference.shape[1]):
        one = descriptor(reference, i)
        for j in range(probe.shape[1]):
            shared, differ = contrast(one, probe, j)
            out[i, j] = np.float32(np.int32(shared - differ)) / np.float32(np.int32(shared + PRIOR))
    return out
