"""From any picture to the detail in which ridges live."""

from dataclasses import dataclass

import cv2
import numpy as np

from edged.traits.base import Image
from edged.traits.finger.flow import CELL, blur
from edged.transforms.directional import Floats

SIDE = 560  # 28 mm: more than a flat fingertip
# Deviations of blurs, in pixels, tuned on the tuning fingers of the harder set.
_FINEST, _COARSEST, _EVENING = 0.65, 2.6, 4.4
_WIDER_THAN_A_RIDGE = np.ones((11, 11), np.uint8)


@dataclass(frozen=True)
class Band:
    detail: Floats  # [row, column], evened out so that faint and bold ridges both swing by about 1
    contrast: Floats  # [row, column] of cells: the mean swing before that, in grey levels


def fingertip_window(image: Image) -> Image:
    """Of a picture larger than a fingertip, the part with the most texture."""
    if max(image.shape) <= SIDE:
        return image
    step = 8
    here, aside, below = (
        image[y : y - 4 or None : step, x : x - 4 or None : step] for y, x in ((0, 0), (0, 4), (4, 0))
    )
    texture = cv2.add(cv2.absdiff(here, aside), cv2.absdiff(here, below), dtype=cv2.CV_32F)
    # Two boxes make a tent, which peaks on the middle of a print of any size.
    for _ in range(2):
        texture = cv2.blur(texture, (SIDE // step // 2,) * 2, borderType=cv2.BORDER_CONSTANT)
    middle = np.unravel_index(texture.argmax(), texture.shape)
    top, left = (
        max(0, min(at * step - SIDE // 2, side - SIDE)) for at, side in zip(middle, image.shape, strict=True)
    )
    return image[top : top + SIDE, left : left + SIDE]


def ridge_band(image: Image) -> Band:
    """A linear filter would make a ridge of every step, such as the sensor's square and its window's edge.

    An opening and a closing both keep steps and both remove ridges, so their mean is taken away first.
    """
    soft = cv2.GaussianBlur(image, (5, 5), _FINEST)
    darkest, lightest = (
        cv2.morphologyEx(soft, kind, _WIDER_THAN_A_RIDGE) for kind in (cv2.MORPH_OPEN, cv2.MORPH_CLOSE)
    )
    detail = np.subtract(
        soft, cv2.addWeighted(darkest, 0.5, lightest, 0.5, 0, dtype=cv2.CV_32F), dtype=np.float32
    )
    detail -= blur(detail, _COARSEST)
    half = tuple(-(-side // 2) for side in image.shape[::-1])
    contrast = blur(cv2.resize(np.abs(detail), half), _EVENING / 2)
    detail *= np.asarray(cv2.resize(1 / (1.2 * contrast + 1), image.shape[::-1]), np.float32)
    return Band(detail, contrast[:: CELL // 2, :: CELL // 2])
