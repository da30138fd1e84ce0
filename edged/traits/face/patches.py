"""Comparing faces patch by patch, each patch free to shift a little. Nothing here is learnt."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from edged.traits.face.features import FACE_PX, MARGIN_PX, mirror
from edged.transforms.directional import Floats

# A tile is 2x2 points 4 px apart, and a patch is 2x2 tiles. The outermost columns are left out: they
# hold background, which at a door is the same for everybody.
_ROWS, _COLUMNS = FACE_PX // 8, FACE_PX // 8 - 2
PATCH_GRID = (_ROWS - 1, _COLUMNS - 1)

# Tuned on the first half of the subjects of lfw and georgia-tech.
_REACH = 3  # shifts each way, in steps of 2 px
_COST_PER_SQUARED_STEP = 0.003  # of correlation
_SINGLE_VIEW_SHARE = 0.4
_FOCUS_HEIGHT, _FOCUS_SIGMAS = 0.35, (0.7, 0.35)  # patches near the eyes count most; in sides of the grid

_STEPS = np.arange(-_REACH, _REACH + 1)
_SHIFT_COST = (_COST_PER_SQUARED_STEP * (_STEPS[:, None] ** 2 + _STEPS**2)).astype(np.float32).reshape(-1, 1)
_SPARE = MARGIN_PX // 2 - _REACH  # points of the margin that no shift reaches


class Fixed:
    """The `edges` of faces to compare with, each followed by its mirror image."""

    def __init__(self, faces: Sequence[Floats]) -> None:
        tiles = np.array(
            [_tiles(view)[:, :, _REACH, _REACH] for face in faces for view in (face, mirror(face))]
        )
        tiles = tiles.reshape(len(tiles), _ROWS, _COLUMNS, -1).transpose(1, 2, 3, 0)
        self.tiles = np.ascontiguousarray(tiles)  # [row, column, value, view]
        self.scale = _patch_scale(np.square(tiles).sum(axis=2))  # [row, column, view]


class Shifted:
    """The `edges` of one face at every shift."""

    def __init__(self, face: Floats) -> None:
        self._tiles = _tiles(face).reshape(_ROWS, _COLUMNS, len(_SHIFT_COST), -1)
        self._scale = _patch_scale(np.vecdot(self._tiles, self._tiles))[..., None]

    def correlations(self, fixed: Fixed) -> Floats:
        """[patch, view]: each patch's correlation at its best shift, less the cost of that shift."""
        correlation = _patch_sums(self._tiles @ fixed.tiles)
        correlation *= self._scale
        correlation *= fixed.scale[:, :, None]
        correlation -= _SHIFT_COST
        # numpy finds a maximum several times faster along the first axis.
        by_shift = np.ascontiguousarray(np.moveaxis(correlation, 2, 0))
        best: Floats = by_shift.max(axis=0).reshape(-1, by_shift.shape[-1])
        return best

    def likeness(self, fixed: Fixed) -> float:
        return likeness(self.correlations(fixed))


def likeness(correlations: Floats) -> float:
    """Between the best single view and the best patch of any view, which spans poses.

    It is a root mean square, since a few patches that fit closely say more than many that fit loosely.
    """
    squares = np.square(np.maximum(correlations, 0))
    single, mixed = float((_WEIGHTS @ squares).max()), float(_WEIGHTS @ squares.max(axis=1))
    return math.sqrt(_SINGLE_VIEW_SHARE * single + (1 - _SINGLE_VIEW_SHARE) * mixed)


def _tiles(channels: Floats) -> Floats:
    """A view [tile row, tile column, shift down, shift across, 2, 2, channel] of [channel, row, column]."""
    points = np.ascontiguousarray(channels.transpose(1, 2, 0)[_SPARE:-_SPARE, _SPARE:-_SPARE])
    windows = sliding_window_view(points, (2 * _REACH + 3,) * 2, axis=(0, 1))[::4, 4:-4:4]
    return np.moveaxis(sliding_window_view(windows, (3, 3), axis=(3, 4))[..., ::2, ::2], 2, -1)


def _patch_sums(tiles: Floats) -> Floats:
    rows = tiles[1:] + tiles[:-1]
    return rows[:, 1:] + rows[:, :-1]


def _patch_scale(tile_energy: Floats) -> Floats:
    return np.asarray((_patch_sums(tile_energy) + 1e-6) ** -0.5, np.float32)


def _weights() -> Floats:
    down, across = ((np.arange(count) + 0.5) / count for count in PATCH_GRID)
    spans = ((down[:, None] - _FOCUS_HEIGHT) / _FOCUS_SIGMAS[0]) ** 2 + (
        (across - 0.5) / _FOCUS_SIGMAS[1]
    ) ** 2
    weights = np.exp(-0.5 * spans).ravel()
    return np.asarray(weights / weights.sum(), np.float32)


_WEIGHTS = _weights()
