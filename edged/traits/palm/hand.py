"""The hand in a frame: the three finger valleys that best explain the picture around them."""

import math
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from edged.traits.base import Image, Observer, ignore
from edged.traits.palm.cues import SCREENING, WEIGHTS, picture_cues, shape_cues
from edged.traits.palm.trios import find_trios
from edged.traits.palm.valleys import CONTRAST, DX, DY, X, Y, edge_sums, find_valleys
from edged.transforms.directional import Floats

_SEARCH_PIXELS = 320 * 240
_TONES = np.log(np.arange(256, dtype=np.float32) + 16)
_EXAMINED = 80  # trios
_LEAST_EVIDENCE = -4.0
HAND_EVIDENCE = 1.0
"""Below this, no hand is in view."""
SURE_EVIDENCE = 4.0
"""From here on, a hand is believed whatever the state of its palm."""


@dataclass(frozen=True)
class Hand:
    """Lengths are in pixels of the frame."""

    origin: NDArray[np.float64]  # (x, y), midway between the outer valleys
    across: NDArray[np.float64]  # from one outer valley to the other; a quarter turn on lies the palm
    valleys_seen: int = 3
    evidence: float = math.inf  # the log odds that this is a hand

    @property
    def beyond_doubt(self) -> bool:
        return self.evidence >= SURE_EVIDENCE and self.valleys_seen == 3

    @property
    def span(self) -> float:
        return math.hypot(*self.across)

    @property
    def down(self) -> NDArray[np.float64]:
        """Towards the wrist, as long as `across`."""
        return np.array([-self.across[1], self.across[0]])


@dataclass(frozen=True)
class Trios:
    """The ways to read a frame as a hand. They were sought in `small`, a smoothed and reduced copy."""

    valleys: Floats  # [trio, 3, column]
    shapes: Floats  # [trio, cue]
    small: Image
    tone: Floats
    enlargement: NDArray[np.float64]  # (x, y), from `small` to the frame

    def screened(self, weights: Floats = SCREENING) -> NDArray[np.intp]:
        """Those whose shape earns them a look at the picture."""
        return np.argsort(-(self.shapes @ weights))[:_EXAMINED]

    def cues(self, chosen: NDArray[np.intp]) -> Floats:
        """[chosen, cue], in the order of `WEIGHTS`."""
        soft = np.asarray(cv2.blur(self.tone, (5, 5)), np.float32)
        pictures = picture_cues(self.valleys[chosen], self.tone, soft)
        return np.hstack([self.shapes[chosen], pictures, np.ones((len(chosen), 1), np.float32)])

    def tips(self, chosen: NDArray[np.intp]) -> NDArray[np.float64]:
        """[chosen, 3, (x, y)], in the frame."""
        return (self.valleys[chosen][..., [X, Y]] + 0.5) * self.enlargement - 0.5


def trios_in(image: Image, observe: Observer = ignore) -> Trios:
    scale = min(math.sqrt(_SEARCH_PIXELS / image.size), 1)
    reduced = resized(image, (round(image.shape[1] * scale), round(image.shape[0] * scale)))
    small = np.asarray(cv2.GaussianBlur(reduced, (3, 3), 0), np.uint8)
    tone = np.asarray(cv2.LUT(small, _TONES), np.float32)
    edges = edge_sums(tone)
    valleys = find_valleys(small, tone, edges)
    if observe is not ignore:
        observe("possible valleys", _marked(small, valleys))
    trios = find_trios(valleys)
    return Trios(trios, shape_cues(trios, edges), small, tone, np.divide(image.shape, small.shape)[::-1])


def find_hand(image: Image, observe: Observer = ignore) -> Hand | None:
    """The likeliest hand of a grey frame, however doubtful, unless nothing comes near to being one."""
    if min(image.shape) < 32 or max(image.shape) > 8 * min(image.shape):
        return None
    trios = trios_in(image, observe)
    examined = trios.screened()
    evidence = trios.cues(examined) @ WEIGHTS
    if evidence.max(initial=-np.inf) < _LEAST_EVIDENCE:
        return None
    best = examined[[evidence.argmax()]]
    valleys, (first, _, last) = trios.valleys[best][0], trios.tips(best)[0]
    if observe is not ignore:
        observe("finger valleys", _marked(trios.small, valleys))
    seen = int((valleys[:, CONTRAST] > 0).sum())
    return Hand((first + last) / 2, last - first, seen, float(evidence.max()))


def _marked(grey: Image, valleys: Floats) -> Image:
    """The frame, dimmed, with a dot at each valley and a stroke up its gap."""
    picture = grey // 2
    for valley in valleys:
        tip, up = valley[[X, Y]], valley[[DX, DY]]
        cv2.circle(picture, tip.astype(int).tolist(), 2, 255, -1)
        cv2.line(picture, tip.astype(int).tolist(), (tip + 10 * up).astype(int).tolist(), 255)
    return picture


def resized(image: Image, size: tuple[int, int]) -> Image:
    """At this (width, height), without aliasing. Halving is several times quicker than any other ratio."""
    while image.shape[1] >= 2 * size[0] and image.shape[0] >= 2 * size[1]:
        rows, columns = image.shape[0] // 2, image.shape[1] // 2
        halved = cv2.resize(image[: 2 * rows, : 2 * columns], (columns, rows), interpolation=cv2.INTER_AREA)
        image = np.asarray(halved, np.uint8)
    how = cv2.INTER_AREA if image.shape[1] > size[0] else cv2.INTER_CUBIC
    return np.asarray(cv2.resize(image, size, interpolation=how), np.uint8)
