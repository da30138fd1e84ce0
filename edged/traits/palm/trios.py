"""The ways to read three valleys in a row as those of a hand, and what speaks for and against each."""

import math

import numpy as np

from edged.jit import inline, kernel
from edged.traits.palm.valleys import (
    CALM,
    COLUMNS,
    CONTRAST,
    DX,
    DY,
    SIGN,
    VOTES,
    WIDTH,
    Sums,
    X,
    Y,
    edginess,
    tone_at,
)
from edged.transforms.directional import Floats

_LEAST_SPAN_PX = 18.0
_MOST = 3000
_BULGE = 0.12  # how far the middle valley lies beyond the line of the outer two, in spans

SHAPE_CUES = 16
(
    SHARP,
    STEADY,
    WIDE,
    MIXED,
    HIDDEN_MIDDLE,
    HIDDEN_OUTER,
    OFF_CENTRE,
    OFF_BULGE,
    LEANING,
    OFF_FAN,
    SMALL,
    FAINTEST,
    CALM_BEHIND,
    BUSY_PALM,
    BLANK_FINGERS,
    LARGE,
) = range(SHAPE_CUES)
PICTURE_CUES = 13
(
    GAPS,
    WEAKEST_GAP,
    ROUGH_INNER,
    ROUGH_OUTER,
    THIN_FINGERS,
    ROUGH_PALM,
    EDGES_IN_PALM,
    OUT_OF_FRAME,
    BEHIND_TIPS,
    NARROW_PALM,
    BOUNDED,
    UNLIKE_SKIN,
    SPLIT_FINGERS,
) = range(PICTURE_CUES)


@kernel
def find_trios(valleys: Floats) -> Floats:
    """[valley, column] -> [trio, 3, column]. One of the three may be a guess, which has no contrast.

    Seen from the palm with the fingers up, they run from left to right.
    """
    n = len(valleys)
    trios = np.empty((_MOST, 3, COLUMNS), np.float32)
    count = 0
    for weaker in range(n):  # the strongest first, in case room runs out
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
                between = (abs(along - 0.5) < 0.22) & (abs(bulge - _BULGE) < 0.2)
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
        x, y = a[X] + ex / 2 + _BULGE * ey, a[Y] + ey / 2 - _BULGE * ex
        dx, dy = a[DX] + c[DX], a[DY] + c[DY]
    else:
        near, far, way = (a, c, -1) if hidden == 0 else (c, a, 1)
        cos, sin = math.cos(4 * _BULGE), math.sin(4 * _BULGE)
        x, y = near[X] + way * cos * ex - sin * ey, near[Y] + way * cos * ey + sin * ex
        dx, dy = 1.5 * near[DX] - 0.5 * far[DX], 1.5 * near[DY] - 0.5 * far[DY]
    length = math.sqrt(dx * dx + dy * dy)
    trio[hidden, X], trio[hidden, Y], trio[hidden, DX], trio[hidden, DY] = x, y, dx / length, dy / length


@inline
def _saturated(contrast: float, half: float) -> float:
    return contrast / (contrast + half)


@kernel
def shape_cues(trios: Floats, edges: Sums) -> Floats:
    """[trio, cue], quick enough for every trio. Squares are of deviations from the usual hand."""
    cues = np.zeros((len(trios), SHAPE_CUES), np.float32)
    for t in range(len(trios)):
        trio, cue = trios[t], cues[t]
        ex, ey = trio[2, X] - trio[0, X], trio[2, Y] - trio[0, Y]
        span = math.hypot(ex, ey)
        lean, faintest = 0.0, 1.0
        for v in range(3):
            sharp = _saturated(trio[v, CONTRAST], 0.15)
            faintest = min(faintest, sharp) if sharp else faintest
            cue[SHARP] += sharp
            cue[STEADY] += _saturated(trio[v, VOTES], 3)
            cue[CALM_BEHIND] += trio[v, CALM]
            cue[WIDE] += max(trio[v, WIDTH] / span - 0.15, 0)
            lean += (trio[v, DX] * ex + trio[v, DY] * ey) / span / 3
        for v in range(2):
            fan = ((trio[v + 1, DX] - trio[v, DX]) * ex + (trio[v + 1, DY] - trio[v, DY]) * ey) / span
            cue[OFF_FAN] += ((fan - 0.2) / 0.25) ** 2
        signs = trio[0, SIGN], trio[1, SIGN], trio[2, SIGN]
        mx, my = trio[1, X] - trio[0, X] - ex / 2, trio[1, Y] - trio[0, Y] - ey / 2
        cue[MIXED] = min(signs) * max(signs) < 0
        cue[HIDDEN_MIDDLE], cue[HIDDEN_OUTER] = signs[1] == 0, signs[0] * signs[2] == 0
        cue[OFF_CENTRE] = ((mx * ex + my * ey) / span**2 / 0.06) ** 2
        cue[OFF_BULGE] = (((mx * ey - my * ex) / span**2 - _BULGE) / 0.06) ** 2
        cue[LEANING] = (lean / 0.25) ** 2
        cue[SMALL] = max(math.log(45 / span), 0)
        cue[FAINTEST] = faintest
        x, y = trio[0, X] + ex / 2, trio[0, Y] + ey / 2
        cue[BUSY_PALM] = _saturated(edginess(edges, x - 0.65 * ey, y + 0.65 * ex, 0.42 * span), 0.15)
        cue[BLANK_FINGERS] = 1 - _saturated(edginess(edges, x + 0.5 * ey, y - 0.5 * ex, 0.4 * span), 0.1)
        cue[LARGE] = max(math.log(span / 90), 0)
    return cues


@kernel
def picture_cues(trios: Floats, tone: Floats, soft: Floats) -> Floats:
    """[trio, cue], from where each trio says that fingers, gaps and palm lie. `soft` is `tone` blurred."""
    cues = np.zeros((len(trios), PICTURE_CUES), np.float32)
    for t in range(len(trios)):
        _finger_cues(trios[t], tone, soft, cues[t])
        _palm_cues(trios[t], tone, soft, cues[t])
    return cues


@kernel
def _finger_cues(trio: Floats, tone: Floats, soft: Floats, cue: Floats) -> None:
    """Four even strips of skin run out of the palm, and something unlike them lies between."""
    ex, ey = trio[2, X] - trio[0, X], trio[2, Y] - trio[0, Y]
    span = math.hypot(ex, ey)
    axes = np.empty((4, 8, 3), np.float32)  # [finger, step, (x, y, tone)]
    for finger in range(4):
        left, right, outer = trio[max(finger - 1, 0)], trio[min(finger, 2)], finger == 0 or finger == 3
        x, y = (left[X] + right[X]) / 2, (left[Y] + right[Y]) / 2
        dx, dy = span * (left[DX] + right[DX]) / 2, span * (left[DY] + right[DY]) / 2
        if outer:
            way = -1 if finger == 0 else 1
            x, y = x - way * 0.22 * dy, y + way * 0.22 * dx
            dx, dy = dx - way * 0.15 * dy, dy + way * 0.15 * dx
        skin = before = tone_at(soft, (x + trio[1, X]) / 2 - 0.4 * ey, (y + trio[1, Y]) / 2 + 0.4 * ex)
        for step in range(8):
            px, py = x + dx * (step - 1) * 0.12, y + dy * (step - 1) * 0.12
            here = tone_at(soft, px, py)
            axes[finger, step, 0], axes[finger, step, 1], axes[finger, step, 2] = px, py, here
            cue[ROUGH_OUTER if outer else ROUGH_INNER] += _saturated(abs(here - before), 0.3) / 16
            cue[UNLIKE_SKIN] += _saturated(abs(here - skin), 0.6) / 32
            before = here
            if not outer:
                one = tone_at(tone, px - 0.09 * dy, py + 0.09 * dx) - here
                other = tone_at(tone, px + 0.09 * dy, py - 0.09 * dx) - here
                cue[THIN_FINGERS] += _saturated(abs(one) + abs(other), 0.4) / 16
                cue[SPLIT_FINGERS] += _saturated(max(one, other, 0), 0.3) / 16
    cue[WEAKEST_GAP] = 1
    for gap in range(3):
        mean = 0.0
        for step in range(2, 8):
            a, b, depth = axes[gap, step], axes[gap + 1, step], 0.0
            for across in range(4, 13):
                here = tone_at(tone, a[0] + across / 16 * (b[0] - a[0]), a[1] + across / 16 * (b[1] - a[1]))
                depth = max(depth, min(a[2], b[2]) - here, here - max(a[2], b[2]))
            mean += _saturated(depth, 0.15) / 6
        cue[GAPS] += mean
        cue[WEAKEST_GAP] = min(cue[WEAKEST_GAP], mean)


@kernel
def _palm_cues(trio: Floats, tone: Floats, soft: Floats, cue: Floats) -> None:
    """Smooth skin begins right behind the valleys (not so behind a peg), and ends at a palm's width."""
    ex, ey = trio[2, X] - trio[0, X], trio[2, Y] - trio[0, Y]
    ox, oy = trio[0, X] + ex / 2, trio[0, Y] + ey / 2
    for v in range(3):
        sign, highest, relapse = -1 if trio[v, SIGN] < 0 else 1, -math.inf, 0.0
        for step in range(14):
            back = step * 0.03 * math.hypot(ex, ey)
            here = sign * tone_at(tone, trio[v, X] - back * trio[v, DX], trio[v, Y] - back * trio[v, DY])
            highest = max(highest, here)
            relapse = max(relapse, highest - here)
        cue[BEHIND_TIPS] += _saturated(relapse**2, 0.15)
    for row in range(7):
        for column in range(7):
            u, w = (column - 3) * 0.15, 0.15 + row * 0.15
            x, y = ox + u * ex - w * ey, oy + u * ey + w * ex
            here = tone_at(soft, x, y)
            rough = abs(tone_at(soft, x + 0.075 * ex, y + 0.075 * ey) * 2 - 2 * here)
            rough += abs(tone_at(soft, x - 0.15 * ey, y + 0.15 * ex) - here)
            cue[ROUGH_PALM] += _saturated(rough, 0.3) / 49
            cue[EDGES_IN_PALM] += min(max(rough - 0.3, 0), 0.3) / 0.3 / 49
            cue[OUT_OF_FRAME] += (not (0 <= x < tone.shape[1] and 0 <= y < tone.shape[0])) / 49
    for way in (-1, 1):
        for w in (0.15, 0.35, 0.55):
            before, within, beyond = (
                tone_at(soft, ox + way * 0.4 * ex - w * ey, oy + way * 0.4 * ey + w * ex),
                0.0,
                0.0,
            )
            for step in range(5, 14):
                x, y = ox + way * step * 0.1 * ex - w * ey, oy + way * step * 0.1 * ey + w * ex
                here = tone_at(soft, x, y)
                if step <= 7:
                    within = max(within, abs(here - before))
                elif 0 <= x < tone.shape[1] and 0 <= y < tone.shape[0]:
                    beyond = max(beyond, abs(here - before))
                else:
                    beyond = max(beyond, 0.2)  # the edge may lie out of view
                before = here
            cue[NARROW_PALM] += _saturated(within, 0.3) / 6
            cue[BOUNDED] += _saturated(beyond, 0.2) / 6
