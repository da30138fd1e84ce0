"""Comparing faces patch by patch, each patch free to shift a little. Nothing here is learnt.

A tile is the dark squares of a 4x4 chessboard of points, and a patch is 2x2 tiles. The kernels lay all tiles
of a face side by side, row after row, so that every loop is long and is vectorised. A row has two spare
lanes, since a shifted tile reaches that far.
"""

import math

import numpy as np
from numpy.typing import NDArray

from edged.host.jit import inline, kernel
from edged.traits.face.features import CHANNELS, COLUMNS, MIRRORED_CHANNELS, ROWS
from edged.transforms.directional import Floats

Packed = NDArray[np.uint8]
"""[..., CHANNELS / 2, ROWS, COLUMNS]: `edges` in four bits each, channel c + 4 above channel c."""
Shorts = NDArray[np.int16]

PACKED_SHAPE = CHANNELS // 2, ROWS, COLUMNS
REACH = 3  # shifts each way, in steps of 2 px
COMPARED = np.s_[:, REACH : ROWS - REACH, REACH : COLUMNS - REACH]  # the edges that unshifted patches cover
_TILE_ROWS, _TILE_COLUMNS = 13, 11
PATCH_GRID = _TILE_ROWS - 1, _TILE_COLUMNS - 1

# Tuned on the first half of the subjects of lfw, georgia-tech and faces96.
COST_PER_SQUARED_STEP = 0.003  # of correlation
NEIGHBOUR_SAY = 0.6  # of each of the four patches that adjoin one, in the choice of its shift
_SINGLE_VIEW_SHARE = 0.5
_FOCUS_HEIGHT, _FOCUS_SIGMAS = 0.35, (0.7, 0.35)  # patches near the eyes count most; in sides of the grid

_LEVELS, _LEVELS_PER_SIGMA = 7, 3.2  # to either side of zero
_SIDE, _SHIFTS = 2 * REACH + 1, (2 * REACH + 1) ** 2
_POINTS = (0, 0), (0, 2), (1, 1), (1, 3), (2, 0), (2, 2), (3, 1), (3, 3)  # of a tile
_PITCH = _TILE_COLUMNS + 2
_PATCH_LANES, _TILE_LANES, _PLANE_LANES = 160, 176, 208  # each with room for the reach of the one before


def packed(face: Floats) -> Packed:
    levels = np.rint(face * (_LEVELS_PER_SIGMA / (face[COMPARED].std() + 1e-6)))
    low, high = np.split((levels.clip(-_LEVELS, _LEVELS) + _LEVELS).astype(np.uint8), 2)
    return np.asarray(low | high << 4)


class Shifted:
    """The edges of one face, ready to be tried at every shift."""

    def __init__(self, face: Packed) -> None:
        self._planes, self._scales = _dealt(np.array(face))

    def correlations(self, faces: Packed) -> Floats:
        """[face, straight or mirrored, patch]: each patch's correlation with these at its best shift."""
        out = np.empty((len(faces), 2, math.prod(PATCH_GRID)), np.float32)
        _correlate(self._planes, self._scales, np.require(faces, requirements=("C", "W")), out)
        return out


def likeness(correlations: Floats) -> float:
    """Between the best single view and the best patch of any view, which spans poses.

    It is a root mean square, since a few patches that fit closely say more than many that fit loosely.
    """
    squares = np.square(np.maximum(correlations, 0)).reshape(-1, len(_WEIGHTS))
    single, mixed = float((squares @ _WEIGHTS).max()), float(squares.max(axis=0) @ _WEIGHTS)
    return math.sqrt(_SINGLE_VIEW_SHARE * single + (1 - _SINGLE_VIEW_SHARE) * mixed)


@inline
def _level(face: Packed, channel: int, row: int, column: int) -> np.int16:
    return np.int16((np.int16(face[channel % 4, row, column]) >> channel // 4 * 4 & 15) - _LEVELS)


@inline
def _start(row: int, column: int) -> int:
    """Where this point's first channel lies in the planes. The same point of the next tile follows it."""
    return (row % 4 * 4 + column % 4) * CHANNELS * _PLANE_LANES + row // 4 * _PITCH + column // 4


@inline
def _patch_sum(tiles: Shorts, lane: int) -> np.float32:
    """It cannot overflow: a patch has 256 products of at most 49."""
    return np.float32(
        np.int16(tiles[lane] + tiles[lane + 1] + tiles[lane + _PITCH] + tiles[lane + _PITCH + 1])
    )


@kernel
def _dealt(face: Packed) -> tuple[Shorts, Floats]:
    """The planes that `_start` describes, and [shift, patch lane]: one over each shifted patch's length."""
    planes = np.zeros(16 * CHANNELS * _PLANE_LANES, np.int16)
    for row in range(ROWS):
        for column in range(COLUMNS):
            for channel in range(CHANNELS):
                planes[_start(row, column) + channel * _PLANE_LANES] = _level(face, channel, row, column)
    scales, squares = np.empty((_SHIFTS, _PATCH_LANES), np.float32), np.empty(_TILE_LANES, np.int16)
    for shift in range(_SHIFTS):
        squares[:] = 0
        for down, across in _POINTS:
            values = planes[_start(shift // _SIDE + down, shift % _SIDE + across) :]
            for channel in range(CHANNELS):
                for lane in range(_TILE_LANES):
                    squares[lane] += values[channel * _PLANE_LANES + lane] ** 2
        for lane in range(_PATCH_LANES):
            scales[shift, lane] = 1 / np.sqrt(_patch_sum(squares, lane) + np.float32(1))
    return planes, scales


@kernel
def _tile(face: Packed, mirrored: int, tiles: Shorts, scale: Floats) -> None:
    """Fill `tiles` [point, channel, tile lane], flat, and `scale` [patch lane]. Spare lanes stay 0."""
    squares = np.zeros(_TILE_LANES, np.int16)
    for value in range(len(_POINTS) * CHANNELS):
        point, channel = value // CHANNELS, value % CHANNELS
        source = MIRRORED_CHANNELS[channel] if mirrored else channel
        top, left, step = REACH + _POINTS[point][0], REACH + _POINTS[point][1], 4
        if mirrored:
            left, step = COLUMNS - 1 - left, -4
        own = tiles[value * _TILE_LANES :]
        for row in range(_TILE_ROWS):
            for column in range(_TILE_COLUMNS):
                own[row * _PITCH + column] = _level(face, source, top + 4 * row, left + step * column)
        for lane in range(_TILE_LANES):
            squares[lane] += own[lane] * own[lane]
    for row in range(PATCH_GRID[0]):
        for lane in range(row * _PITCH, row * _PITCH + PATCH_GRID[1]):
            scale[lane] = 1 / np.sqrt(_patch_sum(squares, lane) + np.float32(1))


@kernel
def _tile_products(planes: Shorts, down: int, across: int, tiles: Shorts, out: Shorts) -> None:
    out[:] = 0
    for point in range(0, len(_POINTS), 2):
        left = planes[_start(down + _POINTS[point][0], across + _POINTS[point][1]) :]
        right = planes[_start(down + _POINTS[point + 1][0], across + _POINTS[point + 1][1]) :]
        pair = tiles[point * CHANNELS * _TILE_LANES :]
        for lane in range(_TILE_LANES):
            total = out[lane]
            for channel in range(CHANNELS):
                ours, theirs = channel * _PLANE_LANES + lane, channel * _TILE_LANES + lane
                total += left[ours] * pair[theirs] + right[ours] * pair[CHANNELS * _TILE_LANES + theirs]
            out[lane] = total


@kernel
def _correlate(planes: Shorts, scales: Floats, faces: Packed, out: Floats) -> None:
    """Skin moves in one piece, so a patch takes the shift that suits it and its neighbours together."""
    tiles, products = (
        np.zeros(len(_POINTS) * CHANNELS * _TILE_LANES, np.int16),
        np.empty(_TILE_LANES, np.int16),
    )
    scale, best, chosen = np.zeros((3, _PATCH_LANES), np.float32)
    margin = 2 * _PITCH
    fits = np.zeros(_PATCH_LANES + 2 * margin, np.float32)
    for view in range(2 * len(faces)):
        _tile(faces[view // 2], view % 2, tiles, scale)
        best[:] = -np.inf
        for shift in range(_SHIFTS):
            down, across = shift // _SIDE, shift % _SIDE
            _tile_products(planes, down, across, tiles, products)
            for lane in range(_PATCH_LANES):
                fits[margin + lane] = _patch_sum(products, lane) * scales[shift, lane] * scale[lane]
            cost = np.float32(COST_PER_SQUARED_STEP * ((down - REACH) ** 2 + (across - REACH) ** 2))
            for lane in range(_PATCH_LANES):
                own = fits[margin + lane]
                around = (
                    fits[lane] + fits[margin - 2 + lane] + fits[margin + 2 + lane] + fits[2 * margin + lane]
                )
                merit, kept, before = (
                    own + np.float32(NEIGHBOUR_SAY) * around - cost,
                    chosen[lane],
                    best[lane],
                )
                chosen[lane], best[lane] = own if merit > before else kept, max(merit, before)
        for row in range(PATCH_GRID[0]):
            for column in range(PATCH_GRID[1]):
                out[view // 2, view % 2, row * PATCH_GRID[1] + column] = chosen[row * _PITCH + column]


def _weights() -> Floats:
    down, across = ((np.arange(count) + 0.5) / count for count in PATCH_GRID)
    spans = ((down[:, None] - _FOCUS_HEIGHT) / _FOCUS_SIGMAS[0]) ** 2 + (
        (across - 0.5) / _FOCUS_SIGMAS[1]
    ) ** 2
    weights = np.exp(-0.5 * spans).ravel()
    return np.asarray(weights / weights.sum(), np.float32)


_WEIGHTS = _weights()
