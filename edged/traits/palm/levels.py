"""A picture's level lines, all traced in one pass. `cv2.findContours` spends most of its time on noise."""

import cv2
import numpy as np
from numpy.typing import NDArray

from edged.host.jit import kernel
from edged.traits.base import Image
from edged.transforms.directional import Floats

_LEAST_STEP = 2  # grey levels between two neighbours, somewhere along a line


def level_lines(grey: Image, count: int, shortest: int) -> tuple[Floats, NDArray[np.int64]]:
    """Closed lines around what is lighter than each of up to 16 levels, spread over the picture's range.

    They lie end to end in the points [point, (x, y)], and the second array says where each starts.
    """
    sample = np.sort(grey[::4, ::4], axis=None, kind="stable")
    darkest, lightest = sample[len(sample) // 100], sample[-1 - len(sample) // 200]
    levels = np.unique(np.linspace(darkest, lightest, count + 2)[1:-1].astype(int))
    framed = cv2.copyMakeBorder(grey, 1, 1, 1, 1, cv2.BORDER_CONSTANT, value=0)
    bands = cv2.LUT(framed, np.searchsorted(levels, np.arange(256)).astype(np.uint8))
    return _trace(
        np.asarray(framed, np.uint8).ravel(), np.asarray(bands, np.uint8).ravel(), framed.shape[1], shortest
    )


@kernel
def _trace(grey: Image, bands: Image, pitch: int, shortest: int) -> tuple[Floats, NDArray[np.int64]]:
    """Both are flat, in a border of zeros. `bands` counts the levels below each pixel."""
    points = np.empty((2 * len(grey), 2), np.float32)  # only sheer noise has more
    starts = np.zeros(len(points) // shortest + 2, np.int64)
    passed = np.zeros(len(grey), np.uint16)  # a bit for each level whose line has passed the pixel's left
    sides = (-1, -pitch, 1, pitch)
    lines = 0
    for first in range(1, len(grey)):
        if bands[first] <= bands[first - 1] or grey[first] - grey[first - 1] < _LEAST_STEP:
            continue
        for level in range(bands[first - 1], bands[first]):
            if passed[first] >> level & 1:
                continue
            at, side, end = first, 0, starts[lines]
            while end < len(points):  # walk with the darker neighbour on `side`
                if side == 0:
                    passed[at] |= 1 << level
                ahead, before = at + sides[(side + 1) & 3], at
                if bands[ahead + sides[side]] > level:
                    at, side = ahead + sides[side], (side + 3) & 3
                elif bands[ahead] > level:
                    at = ahead
                else:
                    side = (side + 1) & 3
                if at != before:
                    row = np.uint32(at) // np.uint32(pitch)
                    points[end, 0], points[end, 1] = at - np.int64(row) * pitch - 1, np.int64(row) - 1
                    end += 1
                if at == first and side == 0:
                    if end - starts[lines] >= shortest:
                        lines += 1
                        starts[lines] = end
                    break
    return points[: starts[lines]], starts[: lines + 1]
