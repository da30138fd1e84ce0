"""What a set of pictures is worth as the references of one finger, and which part of it they lack."""

from collections.abc import Sequence

import cv2
import numpy as np

from edged.traits.base import Extraction, Image, Review
from edged.traits.finger.descriptors import Cells
from edged.traits.finger.flow import CELL, CELL_MM2, TOUCH_MM2
from edged.traits.finger.mosaic import mosaic
from edged.traits.finger.template import trusted_mm2, unpack

# Tuned on the tuning fingers of the two sets from our own sensor. The tip is at the top of the picture.
_HALF_WIDTH_PX, _ABOVE_PX, _BELOW_PX = 150, 200, 150  # of the oval round the core that a touch may show
_CORE_CELLS = 7.0  # the deviation of the window in which ridges are seen to turn round a core
_UPRIGHT = 0.5  # how much a core that opens downwards is preferred, as the upper of a whorl's two does
_ENOUGH, _WEAK = 0.5, 0.45  # shares of a part, below which it is asked for; and of the whole
_REPEAT_WORTH = 0.1  # of a full, clear touch that shows nothing new

TIP = "Raise your finger a little, so that more of its tip touches the glass."
LEFT = "Roll your finger a little onto its left side."
RIGHT = "Roll your finger a little onto its right side."
PAD = "Lay your finger flatter and further up the glass, so that more of its pad touches."
_WISHES = (RIGHT, PAD, LEFT, TIP)  # clockwise in the picture

_REACH_CELLS = _ABOVE_PX // CELL
_DOWN, _ACROSS = np.mgrid[-_REACH_CELLS : _REACH_CELLS + 1, -_REACH_CELLS : _REACH_CELLS + 1] * CELL
_PLACES = _ACROSS / _HALF_WIDTH_PX + 1j * _DOWN / np.where(_DOWN < 0, _ABOVE_PX, _BELOW_PX)
_OVAL = np.abs(_PLACES) <= 1
_PARTS = np.rint(np.angle(_PLACES) / (np.pi / 2)) % 4  # indices into _WISHES


def review(pictures: Sequence[tuple[Image, Extraction]]) -> Review:
    """The worth is the clear area of the mosaic, in full touches, and a little for each picture."""
    touches = [unpack(found.template) for _, found in pictures if found.template]
    if not touches:
        return Review(0.0, 0.0)
    fullest, *others = sorted(touches, key=lambda touch: -trusted_mm2(touch.cells))
    cells = mosaic(fullest, others).cells
    worth = trusted_mm2(cells) / TOUCH_MM2 + _REPEAT_WORTH * sum(found.quality for _, found in pictures)
    row, column = _core(cells)
    shown = np.pad(cells > 0, _REACH_CELLS)[row : row + len(_OVAL), column : column + len(_OVAL)]
    shares = [float(shown[_OVAL & (part == _PARTS)].mean()) for part in range(len(_WISHES))]
    coverage = float(shown[_OVAL].mean())
    weakness = (
        f"The pictures show only {np.count_nonzero(cells) * CELL_MM2:.0f} mm² of the finger, "
        "so a touch with another part of it will be refused."
    )
    return Review(
        worth,
        coverage,
        wish=_WISHES[int(np.argmin(shares))] if min(shares) < _ENOUGH else None,
        weakness=weakness if coverage < _WEAK else None,
    )


def _core(cells: Cells) -> tuple[int, int]:
    """The cell round which the ridges turn most like a loop's (Nilsson and Bigun, 2003).

    Of a tip or a side, that is at the edge nearest to the true core, so the rest shows as missing.
    """
    doubled = np.exp(2j * np.pi / 64 * (cells >> 10)) * (cells > 0)
    offsets = np.arange(-3 * _CORE_CELLS, 3 * _CORE_CELLS + 1)
    bell = np.exp(-0.5 * (offsets / _CORE_CELLS) ** 2)
    planes = np.dstack([doubled.real, doubled.imag])
    across, down = (
        np.asarray(cv2.sepFilter2D(planes, -1, x, y, borderType=cv2.BORDER_CONSTANT)) @ np.array([1, 1j])
        for x, y in ((offsets * bell, bell), (bell, offsets * bell))
    )
    # A delta, and the edge of any patch of straight ridges, answer to the opposite winding as much or more.
    looping = np.abs(across - 1j * down) - np.abs(across + 1j * down)
    looping -= _UPRIGHT * (across - 1j * down).imag
    row, column = np.unravel_index(looping.argmax(), cells.shape)
    return int(row), int(column)
