"""Wiping from a picture what earlier touches left on the glass.

A regular's greasy print would otherwise open the door for whoever next touches a corner of the window. It is
known by lying exactly where that finger lay, and by being much fainter than the finger was.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from edged.traits.base import Image
from edged.traits.finger.flow import blur
from edged.transforms.directional import Floats

# Lengths are at half size. Checked on residues made from real prints, never on a real residue.
_WINDOW = 8.0  # wide enough that two fingers' ridges seldom keep in step across it
_LEAST_CORRELATION = 0.5
_FAINTER = 0.45
_LEAST_CONTRAST = 1.5  # grey levels; anything less is not a finger on the glass
_MARGIN = np.ones((9, 9), np.uint8)


@dataclass(frozen=True)
class _Ridges:
    """Each is [row, column], at half size."""

    wave: Floats  # at even contrast
    contrast: Floats


class Glass:
    """One scanner's window. It keeps, in memory only, the ridges that last lay on each part of it."""

    def __init__(self) -> None:
        self._left: _Ridges | None = None

    def wiped(self, image: Image) -> Image:
        now, left = _ridges(image), self._left
        if left is None or left.wave.shape != now.wave.shape:
            return image
        product, ours, theirs = (
            blur(one * other, _WINDOW)
            for one, other in ((now.wave, left.wave), (now.wave, now.wave), (left.wave, left.wave))
        )
        faint = now.contrast < _FAINTER * left.contrast
        in_step = product**2 > _LEAST_CORRELATION**2 * ours * theirs  # grease may show light or dark
        residue = np.asarray(cv2.dilate((faint & in_step).view(np.uint8), _MARGIN), np.uint8) & faint
        if not residue.any():
            return image
        covered = cv2.resize(residue, image.shape[::-1], interpolation=cv2.INTER_NEAREST)
        return np.where(covered, cv2.GaussianBlur(image, (0, 0), 5), image).astype(np.uint8)

    def touched(self, image: Image) -> None:
        """Take note of a picture that `wiped` gave."""
        now, left = _ridges(image), self._left
        if left is not None and left.wave.shape == now.wave.shape:
            bare = now.contrast < np.maximum(_LEAST_CONTRAST, _FAINTER * left.contrast)
            now = _Ridges(np.where(bare, left.wave, now.wave), np.where(bare, left.contrast, now.contrast))
        self._left = now


def _ridges(image: Image) -> _Ridges:
    half = cv2.resize(image.astype(np.float32), None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    detail = half - blur(half, 1.5)
    contrast = blur(np.abs(detail), 2.5)
    return _Ridges(np.asarray(detail / (contrast + 0.2), np.float32), contrast)
