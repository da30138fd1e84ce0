"""What speaks for and against a trio of valleys being a hand's, and how much.

The weights are a logistic fit, of the right trio against the others and against no hand at all, on palms
1 to 100 of `casia-hand` and 1 to 10 of `coep-hand` under varied backgrounds, light, turns, rings, pegs and
closed fingers, and on faces and clutter. `edged measure palm fit-finder` makes a fit of this kind.
"""

import math

import numpy as np

from edged.host.jit import inline, kernel
from edged.traits.palm.trios import BULGE
from edged.traits.palm.valleys import (
    CALM,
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

SHARP, STEADY, WIDE, MIXED, HIDDEN_MIDDLE, HIDDEN_OUTER, OFF_CENTRE, OFF_BULGE = range(8)
LEANING, OFF_FAN, SMALL, FAINTEST, CALM_BEHIND, BUSY_PALM, BLANK_FINGERS, LARGE = range(8, 16)
GAPS, WEAKEST_GAP, ROUGH_INNER, ROUGH_OUTER, THIN_FINGERS = range(5)
ROUGH_PALM, EDGES_IN_PALM, OUT_OF_FRAME, NARROW_PALM, BOUNDED, HOLLOW_FINGERS = range(5, 11)

# Each has a weight for screening by shape alone, and one for the final evidence.
_SHAPE = {
    SHARP: (0.57, -4.02),  # the valleys' contrasts, summed
    STEADY: (2.97, 3.84),  # many level lines bend there
    WIDE: (-3.86, -2.19),  # gaps too wide for the span
    MIXED: (-1.57, -1.41),  # dark gaps beside light ones
    HIDDEN_MIDDLE: (-4.61, -5.61),
    HIDDEN_OUTER: (-2.46, -4.22),
    OFF_CENTRE: (-0.66, -0.86),  # the middle valley, along the row
    OFF_BULGE: (-1.74, -1.5),  # the same, across it
    LEANING: (-0.3, -0.14),  # fingers that lean to one side
    OFF_FAN: (-0.27, -0.33),  # fingers that do not fan out as usual
    SMALL: (-3.39, -6.6),
    FAINTEST: (9.1, 6.58),  # the contrast of the faintest valley seen
    CALM_BEHIND: (4.78, 2.75),
    BUSY_PALM: (-4.08, -3.04),
    BLANK_FINGERS: (0.87, 0.34),  # no edges where fingers should be
    LARGE: (-10.46, -2.21),
}
_PICTURE = {
    GAPS: 2.95,  # contrast along the three gaps
    WEAKEST_GAP: 2.58,
    ROUGH_INNER: 1.34,  # steps along the two inner fingers
    ROUGH_OUTER: -0.48,
    THIN_FINGERS: -4.71,  # steps across them
    ROUGH_PALM: -2.65,
    EDGES_IN_PALM: -11.83,
    OUT_OF_FRAME: -11.69,
    NARROW_PALM: -14.73,  # an edge inside a palm's width
    BOUNDED: 14.65,  # an edge just outside it
    HOLLOW_FINGERS: -8.01,  # darker along the axis than beside it
}
SCREENING, SHAPE_WEIGHTS = np.array([_SHAPE[cue] for cue in sorted(_SHAPE)], np.float32).T
PICTURE_WEIGHTS = np.array([_PICTURE[cue] for cue in sorted(_PICTURE)], np.float32)
_PRIOR = -13.7
WEIGHTS = np.concatenate([SHAPE_WEIGHTS, PICTURE_WEIGHTS, [_PRIOR]], dtype=np.float32)
"""For the final evidence: the shape's cues, the picture's, and a constant."""


@inline
def _saturated(contrast: float, half: float) -> float:
    return contrast / (contrast + half)


@kernel
def shape_cues(trios: Floats, edges: Sums) -> Floats:
    """[trio, cue], quick enough for every trio. Squares are of deviations from the usual hand."""
    cues = np.zeros((len(trios), len(SHAPE_WEIGHTS)), np.float32)
    for t in range(len(trios)):
        trio, cue = trios[t], cues[t]
        ex, ey = trio[2, X] - trio[0, X], trio[2, Y] - trio[0, Y]
        span = math.sqrt(ex * ex + ey * ey)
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
        cue[OFF_BULGE] = (((mx * ey - my * ex) / span**2 - BULGE) / 0.06) ** 2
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
    cues = np.zeros((len(trios), len(PICTURE_WEIGHTS)), np.float32)
    for t in range(len(trios)):
        _finger_cues(trios[t], tone, soft, cues[t])
        _palm_cues(trios[t], soft, cues[t])
    return cues


@kernel
def _finger_cues(trio: Floats, tone: Floats, soft: Floats, cue: Floats) -> None:
    """Four even strips of skin run out of the palm, and something unlike them lies between."""
    ex, ey = trio[2, X] - trio[0, X], trio[2, Y] - trio[0, Y]
    span = math.sqrt(ex * ex + ey * ey)
    axes = np.empty((4, 8, 3), np.float32)  # [finger, step, (x, y, tone)]
    for finger in range(4):
        left, right, outer = trio[max(finger - 1, 0)], trio[min(finger, 2)], finger == 0 or finger == 3
        x, y = (left[X] + right[X]) / 2, (left[Y] + right[Y]) / 2
        dx, dy = span * (left[DX] + right[DX]) / 2, span * (left[DY] + right[DY]) / 2
        if outer:
            way = -1 if finger == 0 else 1
            x, y = x - way * 0.22 * dy, y + way * 0.22 * dx
            dx, dy = dx - way * 0.15 * dy, dy + way * 0.15 * dx
        before = tone_at(soft, (x + trio[1, X]) / 2 - 0.4 * ey, (y + trio[1, Y]) / 2 + 0.4 * ex)
        for step in range(8):
            px, py = x + dx * (step - 1) * 0.12, y + dy * (step - 1) * 0.12
            here = tone_at(soft, px, py)
            axes[finger, step, 0], axes[finger, step, 1], axes[finger, step, 2] = px, py, here
            cue[ROUGH_OUTER if outer else ROUGH_INNER] += _saturated(abs(here - before), 0.3) / 16
            before = here
            if not outer:
                one = tone_at(tone, px - 0.09 * dy, py + 0.09 * dx) - here
                other = tone_at(tone, px + 0.09 * dy, py - 0.09 * dx) - here
                cue[THIN_FINGERS] += _saturated(abs(one) + abs(other), 0.4) / 16
                cue[HOLLOW_FINGERS] += _saturated(max(one, other, 0), 0.3) / 16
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
def _palm_cues(trio: Floats, soft: Floats, cue: Floats) -> None:
    """Smooth skin lies behind the valleys, and ends at a palm's width."""
    ex, ey = trio[2, X] - trio[0, X], trio[2, Y] - trio[0, Y]
    ox, oy = trio[0, X] + ex / 2, trio[0, Y] + ey / 2
    for row in range(7):
        for column in range(7):
            u, w = (column - 3) * 0.15, 0.15 + row * 0.15
            x, y = ox + u * ex - w * ey, oy + u * ey + w * ex
            here = tone_at(soft, x, y)
            rough = abs(tone_at(soft, x + 0.075 * ex, y + 0.075 * ey) * 2 - 2 * here)
            rough += abs(tone_at(soft, x - 0.15 * ey, y + 0.15 * ex) - here)
            cue[ROUGH_PALM] += _saturated(rough, 0.3) / 49
            cue[EDGES_IN_PALM] += min(max(rough - 0.3, 0), 0.3) / 0.3 / 49
            cue[OUT_OF_FRAME] += (not (0 <= x < soft.shape[1] and 0 <= y < soft.shape[0])) / 49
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
                elif 0 <= x < soft.shape[1] and 0 <= y < soft.shape[0]:
                    beyond = max(beyond, abs(here - before))
                else:
                    beyond = max(beyond, 0.2)  # the edge may lie out of view
                before = here
            cue[NARROW_PALM] += _saturated(within, 0.3) / 6
            cue[BOUNDED] += _saturated(beyond, 0.2) / 6
