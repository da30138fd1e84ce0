"""The hand in a frame: the three finger valleys that best explain the picture around them."""

import math
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from edged.traits.base import Image, Observer, ignore
from edged.traits.palm.cues import PICTURE_WEIGHTS, PRIOR, SCREENING, SHAPE_WEIGHTS, picture_cues, shape_cues
from edged.traits.palm.trios import find_trios
from edged.traits.palm.valleys import CONTRAST, DX, DY, X, Y, edge_sums, find_valleys
from edged.transforms.directional import Floats

_SEARCH_PIXELS = 320 * 240
_TONES = np.log(np.arange(256, dtype=np.float32) + 16)
_EXAMINED = 80  # trios whose shape earns them a look at the picture
_LEAST_EVIDENCE = -4.0
HAND_EVIDENCE = 1.0
"""Below this, no hand is in view."""


@dataclass(frozen=True)
class Hand:
    """Lengths are in pixels of the frame."""

    origin: NDArray[np.float64]  # (x, y), midway between the outer valleys
    across: NDArray[np.float64]  # from one outer valley to the other; a quarter turn on lies the palm
    valleys_seen: int
    evidence: float  # the log odds that this is a hand

    @property
    def span(self) -> float:
        return math.hypot(*self.across)

    @property
    def down(self) -> NDArray[np.float64]:
        """Towards the wrist, as long as `across`."""
        return np.array([-self.across[1], self.across[0]])


def find_hand(image: Image, observe: Observer = ignore) -> Hand | None:
    """The likeliest hand, however doubtful, unless nothing comes near to being one."""
    if min(image.shape) < 32 or max(image.shape) > 8 * min(image.shape):
        return None
    scale = min(math.sqrt(_SEARCH_PIXELS / image.size), 1)
    small = resized(image, (round(image.shape[1] * scale), round(image.shape[0] * scale)))
    grey = np.asarray(cv2.GaussianBlur(small, (3, 3), 0), np.uint8)
    tone = np.asarray(cv2.LUT(grey, _TONES), np.float32)
    edges = edge_sums(tone)
    valleys = find_valleys(grey, tone, edges)
    if observe is not ignore:
        observe("possible valleys", _marked(grey, valleys))

    trios = find_trios(valleys)
    shapes = shape_cues(trios, edges)
    examined = np.argsort(-(shapes @ SCREENING))[:_EXAMINED]
    pictures = picture_cues(trios[examined], tone, np.asarray(cv2.blur(tone, (5, 5)), np.float32))
    evidence = PRIOR + shapes[examined] @ SHAPE_WEIGHTS + pictures @ PICTURE_WEIGHTS
    if evidence.max(initial=-np.inf) < _LEAST_EVIDENCE:
        return None
    best = trios[examined[evidence.argmax()]]
    if observe is not ignore:
        observe("finger valleys", _marked(grey, best))
    first, _, last = (best[:, [X, Y]] + 0.5) * np.divide(image.shape, grey.shape)[::-1] - 0.5
    return Hand((first + last) / 2, last - first, int((best[:, CONTRAST] > 0).sum()), float(evidence.max()))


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
