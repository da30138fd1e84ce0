"""The hand in a frame: the three finger valleys that best explain the picture around them."""

import math
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from edged.jit import inline, kernel
from edged.traits.base import Image, Observer, ignore
from edged.traits.palm.valleys import CONTRAST, DX, DY, WIDTH, X, Y, find_valleys, tone_at
from edged.transforms.directional import Floats

SEARCH_PIXELS = 320 * 240
_TONES = np.log(np.arange(256, dtype=np.float32) + 16)
_LEAST_SPAN_PX = 18.0
CUES = 14
WEIGHTS = np.array([3, 3, 2, -0.5, -0.5, -0.5, -0.5, -3, -10, -6, -3, -3, 0, 0], np.float32)
LEAST_EVIDENCE = -3.0


@dataclass(frozen=True)
class Hand:
    """Lengths are in pixels of the frame."""

    origin: NDArray[np.float64]  # (x, y), midway between the outer valleys
    across: NDArray[np.float64]  # from one outer valley to the other; a quarter turn on lies the palm
    valleys_seen: int
    evidence: float

    @property
    def span(self) -> float:
        return math.hypot(*self.across)

    @property
    def down(self) -> NDArray[np.float64]:
        """Towards the wrist, as long as `across`."""
        return np.array([-self.across[1], self.across[0]])


def shrink(image: Image, pixels: int) -> Image:
    """The picture with at most about this many pixels."""
    scale = math.sqrt(pixels / image.size)
    if scale >= 1:
        return image
    size = max(round(image.shape[1] * scale), 1), max(round(image.shape[0] * scale), 1)
    return np.asarray(cv2.resize(image, size, interpolation=cv2.INTER_AREA), np.uint8)


def survey(image):
    grey = np.asarray(cv2.GaussianBlur(shrink(image, SEARCH_PIXELS), (3, 3), 0), np.uint8)
    tone = np.asarray(cv2.LUT(grey, _TONES), np.float32)
    valleys = find_valleys(grey, tone)
    trios = _trios(valleys)
    return grey, valleys, trios, _cues(trios, tone, cv2.blur(tone, (5, 5)))


def find_hand(image: Image, observe: Observer = ignore) -> Hand | None:
    grey, valleys, trios, cues = survey(image)
    if not len(trios):
        return None
    evidence = cues @ WEIGHTS
    best = trios[evidence.argmax()]
    if evidence.max() < LEAST_EVIDENCE:
        return None
    first, _, last = (best[:, :2].astype(float) + 0.5) * image.shape[1] / grey.shape[1] - 0.5
    return Hand((first + last) / 2, last - first, int((best[:, CONTRAST] > 0).sum()), float(evidence.max()))


@kernel
def _trios(valleys: Floats) -> Floats:
    """Every row of three that a hand could have, [trio, valley, column]. One may be guessed: no contrast."""
    n = len(valleys)
    trios = np.zeros((1500, 3, 6), np.float32)
    count = 0
    for high in range(n):  # the strongest first, in case room runs out
        for turn in range(2 * high):
            i, k = (high, turn // 2) if turn % 2 else (turn // 2, high)
            a, c = valleys[i], valleys[k]
            ex, ey = c[X] - a[X], c[Y] - a[Y]
            span = math.hypot(ex, ey)
            if span < _LEAST_SPAN_PX / 2 or count + n + 3 > len(trios):
                continue
            if min(a[DX] * ey - a[DY] * ex, c[DX] * ey - c[DY] * ex) < 0.45 * span:
                continue
            if max(a[WIDTH], c[WIDTH]) > 0.6 * span or a[DX] * c[DX] + a[DY] * c[DY] < 0.2:
                continue
            for hidden in range(3):
                if hidden != 1 or span >= _LEAST_SPAN_PX:
                    _guess(a, c, hidden, trios[count])
                    count += 1
            for j in range(n if span >= _LEAST_SPAN_PX else 0):
                b = valleys[j]
                along = ((b[X] - a[X]) * ex + (b[Y] - a[Y]) * ey) / span**2
                bulge = ((b[X] - a[X]) * ey - (b[Y] - a[Y]) * ex) / span**2
                if 0.33 < along < 0.67 and -0.08 < bulge < 0.33 and b[DX] * ey - b[DY] * ex > 0.7 * span:
                    for column in range(6):
                        trios[count, 0, column] = a[column]
                        trios[count, 1, column] = b[column]
                        trios[count, 2, column] = c[column]
                    count += 1
    return trios[:count]


@kernel
def _guess(a: Floats, c: Floats, hidden: int, trio: Floats) -> None:
    """Complete two valleys to a trio [valley, column] with the usual shape."""
    first, second = 1 if hidden == 0 else 0, 1 if hidden == 2 else 2
    for column in range(6):
        trio[first, column], trio[second, column] = a[column], c[column]
    ex, ey = c[X] - a[X], c[Y] - a[Y]
    if hidden == 1:
        x, y = a[X] + 0.5 * ex + 0.12 * ey, a[Y] + 0.5 * ey - 0.12 * ex
        dx, dy = a[DX] + c[DX], a[DY] + c[DY]
    else:
        near, far, way = (a, c, -1) if hidden == 0 else (c, a, 1)
        x, y = near[X] + way * 0.89 * ex - 0.45 * ey, near[Y] + way * 0.89 * ey + 0.45 * ex
        dx, dy = 1.5 * near[DX] - 0.5 * far[DX], 1.5 * near[DY] - 0.5 * far[DY]
    length = math.hypot(dx, dy)
    trio[hidden, X], trio[hidden, Y], trio[hidden, DX], trio[hidden, DY] = x, y, dx / length, dy / length


@inline
def _saturated(contrast: float, half: float) -> float:
    return contrast / (contrast + half)


@kernel
def _cues(trios: Floats, tone: Floats, soft: Floats) -> Floats:
    """What speaks for and against each trio, [trio, cue]."""
    cues = np.zeros((len(trios), CUES), np.float32)
    fingers = np.empty((4, 8, 3), np.float32)
    for t in range(len(trios)):
        trio, cue = trios[t], cues[t]
        ex, ey = trio[2, X] - trio[0, X], trio[2, Y] - trio[0, Y]
        ox, oy = trio[0, X] + ex / 2, trio[0, Y] + ey / 2
        span = math.hypot(ex, ey)
        # valleys
        lean = 0.0
        for v in range(3):
            cue[0] += _saturated(trio[v, CONTRAST], 0.15)
            cue[7] += max(trio[v, WIDTH] / span - 0.15, 0) * 3
            lean += (trio[v, DX] * ex + trio[v, DY] * ey) / span / 3
            cue[12] += trio[v, CONTRAST] == 0
        mx, my = trio[1, X] - ox, trio[1, Y] - oy
        cue[3] = ((mx * ex + my * ey) / span**2 / 0.06) ** 2
        cue[4] = (((mx * ey - my * ex) / span**2 - 0.12) / 0.06) ** 2
        cue[5] = (lean / 0.25) ** 2
        for v in range(2):
            fan = ((trio[v + 1, DX] - trio[v, DX]) * ex + (trio[v + 1, DY] - trio[v, DY]) * ey) / span
            cue[6] += ((fan - 0.2) / 0.25) ** 2
        # fingers
        for f in range(4):
            left, right = trio[max(f - 1, 0)], trio[min(f, 2)]
            x, y = (left[X] + right[X]) / 2, (left[Y] + right[Y]) / 2
            dx, dy = (left[DX] + right[DX]) / 2, (left[DY] + right[DY]) / 2
            if f == 0 or f == 3:
                way = -1 if f == 0 else 1
                x, y = x - way * 0.2 * span * dy, y + way * 0.2 * span * dx
                dx, dy = dx - way * 0.15 * dy, dy + way * 0.15 * dx
            before = tone_at(soft, (x + ox) / 2 - 0.3 * ey, (y + oy) / 2 + 0.3 * ex)
            for s in range(8):
                px, py = x + dx * span * (s - 1) * 0.12, y + dy * span * (s - 1) * 0.12
                here = tone_at(soft, px, py)
                fingers[f, s, 0], fingers[f, s, 1], fingers[f, s, 2] = px, py, here
                cue[10 if f == 0 or f == 3 else 9] += _saturated(abs(here - before), 0.3) / 16
                before = here
        # gaps
        weakest = 1.0
        for v in range(3):
            mean = 0.0
            for s in range(2, 8):
                one, other = fingers[v, s], fingers[v + 1, s]
                depth = 0.0
                for step in range(3, 14):
                    w = step / 16
                    here = tone_at(tone, one[0] + w * (other[0] - one[0]), one[1] + w * (other[1] - one[1]))
                    depth = max(depth, min(one[2], other[2]) - here, here - max(one[2], other[2]))
                mean += _saturated(depth, 0.15) / 6
            cue[1] += mean
            weakest = min(weakest, mean)
        cue[2] = weakest
        # palm
        for row in range(7):
            for column in range(7):
                u, w = (column - 3) * 0.15, 0.15 + row * 0.15
                px, py = ox + u * ex - w * ey, oy + u * ey + w * ex
                if not (0 <= px < tone.shape[1] and 0 <= py < tone.shape[0]):
                    cue[11] += 1 / 49
                here = tone_at(soft, px, py)
                rough = abs(tone_at(soft, px + 0.15 * ex, py + 0.15 * ey) - here) if column < 6 else 0.0
                rough += abs(tone_at(soft, px - 0.15 * ey, py + 0.15 * ex) - here)
                cue[8] += _saturated(rough, 0.3) / 49
                cue[13] += min(max(rough - 0.25, 0), 0.3) / 0.3 / 49
    return cues
