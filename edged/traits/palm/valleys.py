"""Everything in a frame that could be the end of a gap between two fingers.

No one threshold parts a hand from every background, but near a valley some grey level nearly always
does. So the hairpin bends of many level lines are gathered, dark and light alike, and `hand` chooses.
"""

import math

import cv2
import numpy as np
from numpy.typing import NDArray

from edged.host.jit import inline, kernel
from edged.traits.base import Image
from edged.traits.palm.levels import level_lines
from edged.transforms.directional import Floats

COLUMNS = 9
X, Y, DX, DY, CONTRAST, WIDTH, SIGN, VOTES, CALM = range(COLUMNS)
"""A valley: its tip, the unit vector up the gap, its log contrast, the gap's width in pixels, 1 if the gap is
darker than the skin and -1 if lighter, how many bends showed it, and how even the picture is behind it."""

Sums = NDArray[np.int32]

LEVELS = 10
MOST = 64
_ARMS_PX = (7, 14, 30)  # along the level line; the shortest fits between a valley and a peg
_WIDEST_COS = (0.25, -0.1, -0.62)  # between the arms, for each length
_LEAST_CONTRAST = 0.04
_APART_PX = 4.0
_FULL_EDGE = 0.25


def find_valleys(grey: Image, tone: Floats, edges: Sums) -> Floats:
    """[valley, column], likeliest first, from a small smoothed frame, its logarithm and its `edge_sums`."""
    found = _hairpins(*level_lines(grey, LEVELS, 2 * _ARMS_PX[0] + 5), tone, edges)
    promise = found[:, CALM] * found[:, CONTRAST] / (found[:, CONTRAST] + 0.2)
    return _distinct(found[np.argsort(-promise)])


def edge_sums(tone: Floats) -> Sums:
    """The integral image of edge strength, 0 to 255 a pixel. Shading and creases count for little."""
    slope = np.abs(tone[2:, 1:-1] - tone[:-2, 1:-1]) + np.abs(tone[1:-1, 2:] - tone[1:-1, :-2])
    return np.asarray(cv2.integral(cv2.convertScaleAbs(slope * slope, alpha=255 / _FULL_EDGE**2)), np.int32)


@inline
def edginess(edges: Sums, x: float, y: float, half: float) -> float:
    """The mean edge strength, 0 to 1, of a square; 1 if it is out of view."""
    rows, columns = edges.shape[0] - 1, edges.shape[1] - 1
    left, right = min(max(int(x - half), 0), columns), min(max(int(x + half), 0), columns)
    top, bottom = min(max(int(y - half), 0), rows), min(max(int(y + half), 0), rows)
    total = edges[bottom, right] - edges[bottom, left] - edges[top, right] + edges[top, left]
    return float((total / 255 + 1) / ((right - left) * (bottom - top) + 1))


@inline
def tone_at(tone: Floats, x: float, y: float) -> float:
    """The nearest pixel; beyond the frame, the nearest on its edge."""
    row = min(max(int(y + 0.5), 0), tone.shape[0] - 1)
    return float(tone[row, min(max(int(x + 0.5), 0), tone.shape[1] - 1)])


@kernel
def _hairpins(points: Floats, starts: NDArray[np.int64], tone: Floats, edges: Sums) -> Floats:
    """Closed lines, end to end in points [point, (x, y)] -> [valley, column]."""
    found = np.empty((len(points) // 4 + 1, COLUMNS), np.float32)
    margin = _ARMS_PX[-1]
    xs, ys = np.empty(len(points) + 2 * margin, np.float32), np.empty(len(points) + 2 * margin, np.float32)
    cosines = np.empty(len(points), np.float32)
    count = 0
    for index in range(len(starts) - 1):
        line = points[starts[index] : starts[index + 1]]
        n = len(line)
        for i in range(n + 2 * margin):
            at = i - margin if margin <= i < n + margin else (i - margin) % n
            xs[i], ys[i] = line[at, 0], line[at, 1]
        for reach in range(len(_ARMS_PX)):
            arm = _ARMS_PX[reach]
            if n <= 2 * arm + 4:
                break
            _bends(xs[margin - arm :], ys[margin - arm :], arm, cosines[:n])
            for i in range(n):
                sharpest = cosines[i] > _WIDEST_COS[reach]
                away = 1
                while sharpest and away <= arm // 2 + 1:
                    sharpest = cosines[i] > cosines[i - away if i >= away else i - away + n]
                    sharpest &= cosines[i] >= cosines[i + away if i + away < n else i + away - n]
                    away += 1
                if sharpest and count < len(found) and _measure(line, i, arm, tone, edges, found[count]):
                    count += 1
    return found[:count]


@inline
def _bends(xs: Floats, ys: Floats, arm: int, cosines: Floats) -> None:
    """The cosine of the angle between the arms at each point. The line starts one arm early."""
    tip_x, tip_y, end_x, end_y = xs[arm:], ys[arm:], xs[2 * arm :], ys[2 * arm :]
    for i in range(len(cosines)):
        ax, ay, bx, by = xs[i] - tip_x[i], ys[i] - tip_y[i], end_x[i] - tip_x[i], end_y[i] - tip_y[i]
        cosines[i] = (ax * bx + ay * by) / np.sqrt((ax * ax + ay * ay) * (bx * bx + by * by) + np.float32(1))


@kernel
def _measure(line: Floats, tip: int, arm: int, tone: Floats, edges: Sums, valley: Floats) -> bool:
    """Fill in a valley from the bend at `line[tip]`, and say whether it stands out on all three sides."""
    a, b = tip - arm, tip + arm - len(line)
    x, y = (line[a, 0] + line[b, 0]) / 2, (line[a, 1] + line[b, 1]) / 2
    depth = math.hypot(x - line[tip, 0], y - line[tip, 1])
    if depth < 0.4 * arm:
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
    valley[CONTRAST], valley[SIGN], valley[VOTES] = contrast, sign, 1
    valley[CALM] = 0.1 / (0.1 + edginess(edges, x - 17 * dx, y - 17 * dy, 10))
    return True


@kernel
def _distinct(found: Floats) -> Floats:
    """Merge each valley into a stronger one at the same tip, whose direction becomes their mean."""
    kept = np.empty((MOST, COLUMNS), np.float32)
    count = 0
    for i in range(len(found)):
        new = True
        for j in range(count):
            near = (found[i, X] - kept[j, X]) ** 2 + (found[i, Y] - kept[j, Y]) ** 2 < _APART_PX**2
            if near and found[i, DX] * kept[j, DX] + found[i, DY] * kept[j, DY] > 0:
                kept[j, DX] += found[i, DX]
                kept[j, DY] += found[i, DY]
                kept[j, WIDTH] = min(kept[j, WIDTH], found[i, WIDTH])
                kept[j, VOTES] += 1
                new = False
                break
        if new and count < MOST:
            for column in range(COLUMNS):
                kept[count, column] = found[i, column]
            count += 1
    for j in range(count):
        length = math.hypot(kept[j, DX], kept[j, DY])
        kept[j, DX] /= length
        kept[j, DY] /= length
    return kept[:count]
