"""The ways to read three valleys in a row as those of a hand."""

import math

import numpy as np

from edged.host.jit import inline, kernel
from edged.traits.palm.valleys import COLUMNS, DX, DY, WIDTH, X, Y
from edged.transforms.directional import Floats

BULGE = 0.12
"""How far the middle valley lies beyond the line of the outer two, in spans: the distance between those."""
_LEAST_SPAN_PX = 18.0
_MOST = 3000


@kernel
def find_trios(valleys: Floats) -> Floats:
    """[valley, column] -> [trio, 3, column]. One of the three may be a guess, which has no contrast.

    Seen from the palm with the fingers up, they run from left to right.
    """
    n = len(valleys)
    trios = np.empty((_MOST, 3, COLUMNS), np.float32)
    count = 0
    for weaker in range(n):  # the likeliest first, in case room runs out
        for turn in range(2 * weaker):
            a, c = valleys[weaker if turn % 2 else turn // 2], valleys[turn // 2 if turn % 2 else weaker]
            ex, ey = c[X] - a[X], c[Y] - a[Y]
            span = np.sqrt(ex * ex + ey * ey)
            if span < _LEAST_SPAN_PX / 2 or count + n + 3 > _MOST or max(a[WIDTH], c[WIDTH]) > 0.9 * span:
                continue
            if min(a[DX] * ey - a[DY] * ex, c[DX] * ey - c[DY] * ex) < 0.45 * span:
                continue
            if a[DX] * c[DX] + a[DY] * c[DY] < 0.1:
                continue
            for hidden in range(3):
                if hidden != 1 or span >= _LEAST_SPAN_PX:
                    _guess(a, c, hidden, trios[count])
                    count += 1
            for j in range(n if span >= _LEAST_SPAN_PX else 0):
                bx, by = valleys[j, X] - a[X], valleys[j, Y] - a[Y]
                along, bulge = (bx * ex + by * ey) / span**2, (bx * ey - by * ex) / span**2
                between = (abs(along - 0.5) < 0.22) & (abs(bulge - BULGE) < 0.2)
                if between and valleys[j, DX] * ey - valleys[j, DY] * ex > 0.7 * span:
                    for column in range(COLUMNS):
                        trios[count, 0, column] = a[column]
                        trios[count, 1, column] = valleys[j, column]
                        trios[count, 2, column] = c[column]
                    count += 1
    return trios[:count]


@inline
def _guess(a: Floats, c: Floats, hidden: int, trio: Floats) -> None:
    """Complete two valleys to a trio [3, column] of the usual shape."""
    first, second = 1 if hidden == 0 else 0, 1 if hidden == 2 else 2
    for column in range(COLUMNS):
        trio[first, column], trio[second, column], trio[hidden, column] = a[column], c[column], 0
    ex, ey = c[X] - a[X], c[Y] - a[Y]
    if hidden == 1:
        x, y = a[X] + ex / 2 + BULGE * ey, a[Y] + ey / 2 - BULGE * ex
        dx, dy = a[DX] + c[DX], a[DY] + c[DY]
    else:
        near, far, way = (a, c, -1) if hidden == 0 else (c, a, 1)
        cos, sin = math.cos(4 * BULGE), math.sin(4 * BULGE)
        x, y = near[X] + way * cos * ex - sin * ey, near[Y] + way * cos * ey + sin * ex
        dx, dy = 1.5 * near[DX] - 0.5 * far[DX], 1.5 * near[DY] - 0.5 * far[DY]
    length = math.sqrt(dx * dx + dy * dy)
    trio[hidden, X], trio[hidden, Y], trio[hidden, DX], trio[hidden, DY] = x, y, dx / length, dy / length
