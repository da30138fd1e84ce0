"""Comparing faces patch by patch, each patch free to shift a little. Nothing here is learnt."""

from collections.abc import Sequence

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from edged.traits.base import Image
from edged.traits.face.features import FACE_PX, MARGIN_PX, edges
from edged.transforms.directional import Floats

_TILES = FACE_PX // 8  # a tile is 2x2 points 4 px apart, and a patch is 2x2 tiles
_REACH = MARGIN_PX // 2  # shifts each way, in steps of 2 px
_STEPS = np.arange(-_REACH, _REACH + 1)
_SHIFT_COST = (0.003 * (_STEPS[:, None] ** 2 + _STEPS**2)).astype(np.float32).reshape(-1, 1)


class Fixed:
    """Pictures to compare with, each followed by its mirror image."""

    def __init__(self, pictures: Sequence[Image]) -> None:
        views = [view for picture in pictures for view in (picture, picture[:, ::-1])]
        tiles = np.array([_tiles(edges(view))[:, :, _REACH, _REACH] for view in views])
        tiles = tiles.reshape(len(views), _TILES, _TILES, -1).transpose(1, 2, 3, 0)
        self.tiles = np.ascontiguousarray(tiles)  # [row, column, value, view]
        self.scale = _patch_scale(np.square(tiles).sum(axis=2))  # [row, column, view]


class Shifted:
    """One picture at every shift."""

    def __init__(self, picture: Image) -> None:
        self._tiles = _tiles(edges(picture)).reshape(_TILES, _TILES, len(_SHIFT_COST), -1)
        self._scale = _patch_scale(np.square(self._tiles).sum(axis=3))[..., None]

    def likeness(self, fixed: Fixed) -> Floats:
        """[picture, patch, (as it is, mirrored)]: each patch's correlation at its best shift."""
        correlation = _patch_sums(self._tiles @ fixed.tiles)
        correlation *= self._scale
        correlation *= fixed.scale[:, :, None]
        correlation -= _SHIFT_COST
        best: Floats = correlation.max(axis=2).reshape((_TILES - 1) ** 2, -1, 2).transpose(1, 0, 2)
        return best


def _tiles(channels: Floats) -> Floats:
    """A view [tile row, tile column, shift down, shift across, channel, 2, 2] of [channel, row, column]."""
    span = 2 * _REACH + 1
    windows = sliding_window_view(channels, (span + 2, span + 2), axis=(1, 2))[:, ::4, ::4]
    return sliding_window_view(windows, (3, 3), axis=(3, 4))[..., ::2, ::2].transpose(1, 2, 3, 4, 0, 5, 6)


def _patch_sums(tiles: Floats) -> Floats:
    rows = tiles[1:] + tiles[:-1]
    return rows[:, 1:] + rows[:, :-1]


def _patch_scale(tile_energy: Floats) -> Floats:
    return 1 / np.sqrt(_patch_sums(tile_energy) + np.float32(1e-6))
