"""A face as one vector of pooled sub-bands, which a site's discriminant works on."""

import functools
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from edged.traits.base import Image, Observer, ignore
from edged.traits.face.features import (
    COLUMNS_PX,
    ROWS_PX,
    SIDE_PX,
    contrast,
    mirror,
    pooling,
    reflectance,
    unit,
)
from edged.transforms import directional
from edged.transforms.directional import Floats, Wedges

_DIRECTIONS = 8
_FLOOR = 0.2  # of the mean strength


@dataclass(frozen=True)
class _Cells:
    """A grid over the aligned picture. Each cell of its left half is added to its mirror image."""

    rows: int
    columns: int  # of one half
    top_px: float
    bottom_px: float
    half_width_px: float
    sigma_px: float

    def pools(self, rows_px: NDArray[np.number], columns_px: NDArray[np.number]) -> tuple[Floats, Floats]:
        down = self.top_px + (np.arange(self.rows) + 0.5) / self.rows * (self.bottom_px - self.top_px)
        aside = ((np.arange(2 * self.columns) + 0.5) / self.columns - 1) * self.half_width_px
        across = (SIDE_PX - 1) / 2 + aside
        return pooling(down, rows_px, self.sigma_px), pooling(across, columns_px, self.sigma_px)


# Tuned on the first half of the subjects of lfw, georgia-tech and faces96. The fine levels tell most between
# the brows and the mouth, and the coarse one over the whole head.
_INNER = _Cells(10, 5, top_px=22, bottom_px=97, half_width_px=37, sigma_px=3.2)
_WHOLE = _Cells(8, 4, top_px=7.5, bottom_px=111.5, half_width_px=52, sigma_px=5.8)
_EVERY_SECOND_PX = np.arange(0, SIDE_PX, 2)
_INNER_POOLS, _WHOLE_POOLS = (cells.pools(_EVERY_SECOND_PX, _EVERY_SECOND_PX) for cells in (_INNER, _WHOLE))
# For each pyramid level: its cells, and the sigma of its contrast in points.
_LEVELS = (_INNER_POOLS, 1.0), (_INNER_POOLS, 1.0), (_WHOLE_POOLS, 2.0)
_EDGE_POOLS = _INNER.pools(ROWS_PX, COLUMNS_PX)
_EDGE_WEIGHT = 0.18  # at which they vary between pictures as much as one level does
# Cameras and light change whole regions of cells together, so each cell loses a share of its surroundings.
_SURROUND_SHARE, _SURROUND_CELLS = 0.7, 1.0  # the second is a sigma

VECTOR_SIZE = _DIRECTIONS * (3 * _INNER.rows * _INNER.columns + _WHOLE.rows * _WHOLE.columns)


def energies(picture: Image, face: Floats, observe: Observer = ignore) -> Floats:
    """A unit vector of the sub-bands' strengths and of the `edges`; the same for a mirror image."""
    parts, bands = [], directional.pyramid(reflectance(picture), len(_LEVELS))
    for level, (band, ((down, across), sigma)) in enumerate(zip(bands, _LEVELS, strict=True), 1):
        strength = directional.magnitudes(band, Wedges(level, _DIRECTIONS, half_width_deg=30), step=2)
        observe(f"sub-bands, level {level}", strength)
        cells = np.sqrt(down @ (strength / contrast(strength.mean(axis=0), sigma, _FLOOR)) @ across.T)
        parts.append(_half(cells + np.roll(cells[::-1, :, ::-1], 1, axis=0)))
    down, across = _EDGE_POOLS
    parts.append(_EDGE_WEIGHT * _half(down @ (face + mirror(face)) @ across.T))
    return unit(np.concatenate(parts))


def _half(cells: Floats) -> Floats:
    """The left half of these symmetrical cells, scaled to length 1, less their surroundings."""
    down, across = (_surround(count) for count in cells.shape[1:])
    left = np.s_[:, :, : cells.shape[2] // 2]
    detail = cells - _SURROUND_SHARE * (down @ cells @ across.T)
    return np.asarray(detail[left].ravel() / (np.linalg.norm(cells[left]) + 1e-12), np.float32)


@functools.cache
def _surround(count: int) -> Floats:
    return pooling(np.arange(count), np.arange(count), _SURROUND_CELLS)
