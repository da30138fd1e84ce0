"""Everything in a frame that could be the end of a gap between two fingers.

No one threshold parts a hand from every background, but near a valley some grey level nearly always
does. So the hairpin bends of many level lines are gathered, dark and light alike, and `hand` chooses.
"""

import math

import cv2
import numpy as np
from numpy.typing import NDArray

from edged.jit import inline, kernel
from edged.traits.base import Image
from edged.transforms.directional import Floats

X, Y, DX, DY, CONTRAST, WIDTH = range(6)
"""A valley's columns: its tip, the unit vector up the gap, its log contrast, the gap's width in pixels."""

LEVELS = 9
MOST = 48
_ARMS_PX = (7, 14, 30)  # along the level line; the shortest fits between a valley and a peg
_WIDEST_COS = (0.25, 0.0, -0.45)  # between the arms, for each length
_LEAST_CONTRAST = 0.04
_APART_PX = 4.0


def find_valleys(grey: Image, tone: Floats) -> Floats:
    """[valley, column], strongest first, from a small smoothed frame and its logarithm."""
    darkest, lightest = np.percentile(grey[::4, ::4], (1, 99.5))
    levels = np.unique(np.linspace(darkest, lightest, LEVELS + 2)[1:-1].astype(int))
    lines = [
        line
        for level in levels
        for line in cv2.findContours((grey > level).view(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)[0]
        if len(line) > 2 * _ARMS_PX[0] + 4
    ]
    if not lines:
        return np.empty((0, 6), np.float32)
    points = np.concatenate(lines).reshape(-1, 2).astype(np.float32)
    found = _hairpins(points, np.cumsum([0, *map(len, lines)]), tone)
    return _distinct(found[np.argsort(-found[:, CONTRAST], kind="stable")])


@inline
def tone_at(tone: Floats, x: float, y: float) -> float:
    """The nearest pixel; beyond the frame, the nearest on its edge."""
    row = min(max(int(y + 0.5), 0), tone.shape[0] - 1)
    return float(tone[row, min(max(int(x + 0.5), 0), tone.shape[1] - 1)])


@kernel
def _hairpins(points: Floats, starts: NDArray[np.int64], tone: Floats) -> Floats:
    """Closed lines, end to end in points [point, (x, y)] -> [valley, column]."""
    found = np.empty((len(points) // 4 + 1, 6), np.float32)
    count = 0
    for index in range(len(starts) - 1):
        line = points[starts[index] : starts[index + 1]]
        n = len(line)
        for reach in range(len(_ARMS_PX)):
            arm, widest = _ARMS_PX[reach], _WIDEST_COS[reach]
            if n <= 2 * arm + 4:
                break
            sharpest, tip = widest, -1
            for i in range(n + 1):
                cosine = -1.0
                if i < n:
                    a, b = i - arm, i + arm - n  # negative indices close the line
                    ax, ay = line[a, 0] - line[i, 0], line[a, 1] - line[i, 1]
                    bx, by = line[b, 0] - line[i, 0], line[b, 1] - line[i, 1]
                    cosine = (ax * bx + ay * by) / math.sqrt((ax * ax + ay * ay) * (bx * bx + by * by) + 1)
                if cosine > sharpest:
                    sharpest, tip = cosine, i
                elif tip >= 0 and cosine < widest:
                    if count < len(found) and _measure(line, tip, arm, tone, found[count]):
                        count += 1
                    sharpest, tip = widest, -1
    return found[:count]


@kernel
def _measure(line: Floats, tip: int, arm: int, tone: Floats, valley: Floats) -> bool:
    """Fill in a valley from the bend at `line[tip]`, and say whether it stands out on all three sides."""
    a, b = tip - arm, tip + arm - len(line)
    x, y = (line[a, 0] + line[b, 0]) / 2, (line[a, 1] + line[b, 1]) / 2
    depth = math.hypot(x - line[tip, 0], y - line[tip, 1])
    if depth < 0.45 * arm:
        return False
    dx, dy = (x - line[tip, 0]) / depth, (y - line[tip, 1]) / depth
    width = math.hypot(line[a, 0] - line[b, 0], line[a, 1] - line[b, 1])
    gap = (tone_at(tone, x, y) + tone_at(tone, x - dx * depth / 3, y - dy * depth / 3)) / 2
    side = width / 2 + 3
    left = tone_at(tone, x - dy * side, y + dx * side) - gap
    right = tone_at(tone, x + dy * side, y - dx * side) - gap
    x, y = line[tip, 0], line[tip, 1]
    behind = tone_at(tone, x - 4 * dx, y - 4 * dy) - gap
    sign = 1.0 if behind > 0 else -1.0
    contrast = min(sign * left, sign * right, sign * behind)
    if contrast < _LEAST_CONTRAST or not (2 < x < tone.shape[1] - 3 and 2 < y < tone.shape[0] - 3):
        return False
    # The tip moves to the steepest slope nearby, so that it does not depend on the level that found it.
    total = moment = 1e-9
    for along in range(-4, 5):
        px, py = x + along * dx, y + along * dy
        slope = max(sign * (tone_at(tone, px - dx, py - dy) - tone_at(tone, px + dx, py + dy)), 0.0) ** 2
        total += slope
        moment += slope * along
    valley[X], valley[Y] = x + dx * moment / total, y + dy * moment / total
    valley[DX], valley[DY], valley[WIDTH] = dx, dy, width
    valley[CONTRAST] = contrast
    return True


@kernel
def _distinct(found: Floats) -> Floats:
    """Merge each valley into a stronger one at the same tip, whose direction becomes their mean."""
    kept = np.empty((MOST, 6), np.float32)
    count = 0
    for i in range(len(found)):
        new = True
        for j in range(count):
            near = (found[i, X] - kept[j, X]) ** 2 + (found[i, Y] - kept[j, Y]) ** 2 < _APART_PX**2
            if near and found[i, DX] * kept[j, DX] + found[i, DY] * kept[j, DY] > 0:
                kept[j, DX] += found[i, DX]
                kept[j, DY] += found[i, DY]
                kept[j, WIDTH] = min(kept[j, WIDTH], found[i, WIDTH])
                new = False
                break
        if new and count < MOST:
            for column in range(6):
                kept[count, column] = found[i, column]
            count += 1
    for j in range(count):
        length = math.hypot(kept[j, DX], kept[j, DY])
        kept[j, DX] /= length
        kept[j, DY] /= length
    return kept[:count]
