"""Many infrared cameras light only every other frame. This picks the lit ones, at any pace of asking."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from edged_drivers.camera.decode import sparse

UNLIT_SHARE = 0.9  # of the mean level of the frame beside it; a lit hand may fill little of the view
COMPARE_EVERY_S = 0.5  # or someone who asks for every other frame might never see a lit one
BLINKS_TO_TELL = 5  # in a row


@dataclass(frozen=True)
class Shot:
    pixels: NDArray[np.uint8] | None  # None when the frame is damaged
    taken_s: float
    number: int  # counts every frame that the camera sent


def _level(shot: Shot) -> float:
    return 0.0 if shot.pixels is None else float(sparse(shot.pixels).mean())


class LitFrames:
    def __init__(self) -> None:
        self.blinking = False  # once told, it stays so: an empty scene looks the same lit and unlit
        self._blinks = 0
        self._level, self._number, self._compared_s = 0.0, -2, -math.inf

    def choose(self, shot: Shot, following: Callable[[], Shot | None]) -> Shot:
        """This frame, unless it may be an unlit one: then the following frame, unless that is the darker."""
        if shot.pixels is None:
            return shot
        level = _level(shot)
        if shot.number == self._number + 1:
            self._compared_s = shot.taken_s
        dimmed, blinked = level < UNLIT_SHARE * self._level, False
        if (dimmed or shot.taken_s - self._compared_s >= COMPARE_EVERY_S) and (other := following()):
            self._compared_s, other_level = other.taken_s, _level(other)
            blinked = dimmed and level < UNLIT_SHARE * other_level
            if other.pixels is not None and other_level >= UNLIT_SHARE * level:
                shot, level = other, other_level
        self._blinks = self._blinks + 1 if blinked else 0
        self.blinking |= self._blinks >= BLINKS_TO_TELL
        self._level, self._number = level, shot.number
        return shot
