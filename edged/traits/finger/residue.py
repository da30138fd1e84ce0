"""Wiping from a picture the residue that is known to lie on one scanner's glass.

`contact.pressed` needs a bolder finger beside a residue to tell it by. Without one, a residue is known by
lying in step with the bare glass's picture, or with a recent touch that was much bolder.
"""

from collections import deque
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from edged.traits.base import Image
from edged.traits.finger.contact import Mask, pressed, wiped
from edged.traits.finger.flow import blur
from edged.transforms.directional import Floats

# Lengths are at half size. Checked on residues made from real prints, never on a real residue.
_WINDOW_PX = 8.0  # wide enough that two fingers' ridges seldom keep in step across it
_LEAST_CORRELATION = 0.5  # within that window
_LEAST_OVERALL_CORRELATION = 0.2  # two separate touches seldom reach it, even of one finger
_OF_A_TOUCH = 0.45  # the most of a touch's contrast that its residue has
_OF_BARE_GLASS = 2.0  # the most by which a residue gains in contrast, as under warm breath
_MARGIN = np.ones((9, 9), np.uint8)
_REMEMBERED_TOUCHES = 4


@dataclass(frozen=True, eq=False)
class _Ridges:
    """Each is [row, column], at half size."""

    wave: Floats  # at even contrast
    contrast: Floats

    @cached_property
    def energy(self) -> Floats:
        """Of the wave, in the window round each point."""
        return blur(self.wave**2, _WINDOW_PX)


class Glass:
    """One scanner's window. It keeps, in memory only, the ridges of its last few touches."""

    def __init__(self) -> None:
        self._touches: deque[_Ridges] = deque(maxlen=_REMEMBERED_TOUCHES)

    def read(self, pictures: list[Image], bare: Image | None = None) -> list[Image]:
        """The upright pictures of one touch, each with only the ridges that were pressed on the glass.

        `bare` is a picture of the glass from before the touch. The touch is remembered for the next ones.
        """
        on_glass = None if bare is None else _ridges(bare)
        cleaned, fresh = [], []
        for picture in pictures:
            now = _ridges(picture)
            residue = self._left_by_touches(now)
            if on_glass is not None:
                residue |= _residue(now, on_glass, _OF_BARE_GLASS)
            kept = pressed(picture)
            cleaned.append(wiped(kept, residue) if residue.any() else kept)
            fresh.append(_Ridges(now.wave * ~residue, now.contrast * ~residue))
        if fresh:
            self._touches.append(max(fresh, key=lambda ridges: ridges.contrast.mean()))
        return cleaned

    def _left_by_touches(self, now: _Ridges) -> Mask:
        """A touch whose residue still shows is remembered anew, so that repeated tries cannot push it out."""
        residue = np.zeros(now.wave.shape, np.bool_)
        for touch in list(self._touches):
            if (left := _residue(now, touch, _OF_A_TOUCH)).any():
                residue |= left
                self._touches.remove(touch)
                self._touches.append(touch)
        return residue


def _ridges(image: Image) -> _Ridges:
    half = cv2.resize(image, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA).astype(np.float32)
    detail = half - blur(half, 1.5)
    contrast = blur(np.abs(detail), 2.5)
    return _Ridges(np.asarray(detail / (contrast + 0.2), np.float32), contrast)


def _residue(now: _Ridges, left: _Ridges, most: float) -> Mask:
    """Where the ridges are those that were left, at no more than `most` times their contrast."""
    nowhere = np.zeros(now.wave.shape, np.bool_)
    if left.wave.shape != now.wave.shape:
        return nowhere
    faint = now.contrast < most * left.contrast
    ours, theirs = now.wave * faint, left.wave * faint
    # Squared, since grease may show light or dark.
    least = _LEAST_OVERALL_CORRELATION**2 * np.vdot(ours, ours) * np.vdot(theirs, theirs)
    if np.vdot(ours, theirs) ** 2 <= least:
        return nowhere
    both = blur(now.wave * left.wave, _WINDOW_PX)
    in_step = faint & (both**2 > _LEAST_CORRELATION**2 * now.energy * left.energy)
    return np.asarray(faint & (cv2.dilate(in_step.view(np.uint8), _MARGIN) > 0))
