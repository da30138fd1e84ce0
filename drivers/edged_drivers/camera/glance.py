"""Cheap tests for change between two frames, made on thumbnails."""

from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np
from numpy.typing import NDArray

SIZE = (40, 30)
WINDOW = (7, 7)  # light is taken to be even over this many cells
NOISE, NOISE_SHARE = 3.0, 0.07  # a cell has changed beyond this many grey levels plus this share of its own
CHANGED_CELLS = 0.005
RESHAPED_CELLS = 0.015
RELIT_CELLS = 0.9


def _local(cells: NDArray[np.float32]) -> NDArray[np.float32]:
    return np.asarray(cv2.blur(cells, WINDOW), np.float32)


@dataclass(frozen=True)
class Glance:
    cells: NDArray[np.float32]

    @classmethod
    def of(cls, pixels: NDArray[np.uint8]) -> Self:
        sparse = cv2.resize(pixels, (8 * SIZE[0], 8 * SIZE[1]), interpolation=cv2.INTER_NEAREST)
        grey = sparse if sparse.ndim == 2 else cv2.cvtColor(sparse, cv2.COLOR_RGB2GRAY)
        cells = cv2.resize(grey.astype(np.float32), SIZE, interpolation=cv2.INTER_AREA)
        return cls(np.asarray(cells, np.float32))

    def changed(self, other: Self) -> bool:
        """Whether anything is different, the light included."""
        limit = NOISE + NOISE_SHARE * np.minimum(self.cells, other.cells)
        return bool(np.mean(np.abs(self.cells - other.cells) > limit) > CHANGED_CELLS)

    def reshaped(self, other: Self) -> bool:
        """Whether either shows shapes that no lighting of the other would give."""
        return self.changed(other) and bool(np.mean(self._novel(other) | other._novel(self)) > RESHAPED_CELLS)

    def relit(self, other: Self) -> bool:
        """Whether nearly everything went brighter, or darker, at once: a lamp, even in a pitch-dark room."""
        step = self.cells - other.cells
        clipped = np.minimum(self.cells, other.cells) > 250
        return bool(max(np.mean((step > 1) | clipped), np.mean((step < -1) | clipped)) > RELIT_CELLS)

    def _novel(self, other: Self) -> NDArray[np.bool_]:
        """The cells that a gain and an offset, fitted round each, cannot get from the other glance."""
        mine, theirs = _local(self.cells), _local(other.cells)
        covariance = _local(self.cells * other.cells) - mine * theirs
        gain = np.maximum(covariance, 0) / (_local(other.cells**2) - theirs**2 + 0.25)
        expected = mine + gain * (other.cells - theirs)
        return np.asarray(np.abs(self.cells - expected) > NOISE + NOISE_SHARE * mine)
