"""The hand in a frame: the three finger valleys that best explain the picture around them."""

import math
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from edged.traits.base import Image, Observer, ignore
from edged.traits.palm.trios import find_trios, picture_cues, shape_cues
from edged.traits.palm.valleys import CONTRAST, edge_sums, find_valleys

_SEARCH_PIXELS = 320 * 240
_TONES = np.log(np.arange(256, dtype=np.float32) + 16)
KEEP = 80
LEAST_EVIDENCE = -4.0
WEIGHTS = np.array(
    [
        -4.02,
        3.84,
        -2.19,
        -1.41,
        -5.61,
        -4.22,
        -0.86,
        -1.5,
        -0.14,
        -0.33,
        -6.6,
        6.58,
        2.75,
        -3.04,
        0.34,
        -2.21,
        2.95,
        2.58,
        1.34,
        -0.48,
        -4.71,
        -2.65,
        -11.83,
        -11.69,
        -0.01,
        -14.73,
        14.65,
        0.15,
        -8.01,
    ],
    np.float32,
)
PRIOR = -13.7
QUICK = np.array(
    [
        0.57,
        2.97,
        -3.86,
        -1.57,
        -4.61,
        -2.46,
        -0.66,
        -1.74,
        -0.3,
        -0.27,
        -3.39,
        9.1,
        4.78,
        -4.08,
        0.87,
        -10.46,
    ],
    np.float32,
)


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


def survey(image):
    grey = np.asarray(cv2.GaussianBlur(_shrunk(image), (3, 3), 0), np.uint8)
    tone = np.asarray(cv2.LUT(grey, _TONES), np.float32)
    edges = edge_sums(tone)
    valleys = find_valleys(grey, tone, edges)
    trios = find_trios(valleys)
    shape = shape_cues(trios, edges)
    keep = np.argsort(-(shape @ QUICK))[:KEEP]
    trios = trios[keep]
    return grey, valleys, trios, np.hstack([shape[keep], picture_cues(trios, tone, cv2.blur(tone, (5, 5)))])


def find_hand(image: Image, observe: Observer = ignore) -> Hand | None:
    """The likeliest hand, however doubtful, unless nothing comes near to being one."""
    if min(image.shape) < 32 or max(image.shape) > 8 * min(image.shape):
        return None
    grey, valleys, trios, cues = survey(image)
    evidence = cues @ WEIGHTS + PRIOR
    if evidence.max(initial=-np.inf) < LEAST_EVIDENCE:
        return None
    best = trios[evidence.argmax()]
    first, _, last = (best[:, :2] + 0.5) * np.divide(image.shape, grey.shape)[::-1] - 0.5
    return Hand((first + last) / 2, last - first, int((best[:, CONTRAST] > 0).sum()), float(evidence.max()))


def _shrunk(image: Image) -> Image:
    """At the size that the search was tuned for. Whole factors come first, since they are far quicker."""
    scale = min(math.sqrt(_SEARCH_PIXELS / image.size), 1)
    size = round(image.shape[1] * scale), round(image.shape[0] * scale)
    return resized(image, size)


def resized(image: Image, size: tuple[int, int]) -> Image:
    """At this (width, height), without aliasing. Halving is several times quicker than any other ratio."""
    while image.shape[1] >= 2 * size[0] and image.shape[0] >= 2 * size[1]:
        rows, columns = image.shape[0] // 2, image.shape[1] // 2
        halved = cv2.resize(image[: 2 * rows, : 2 * columns], (columns, rows), interpolation=cv2.INTER_AREA)
        image = np.asarray(halved, np.uint8)
    how = cv2.INTER_AREA if image.shape[1] > size[0] else cv2.INTER_CUBIC
    return np.asarray(cv2.resize(image, size, interpolation=how), np.uint8)
