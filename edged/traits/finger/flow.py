"""Which way the ridges run, read from the directional sub-bands."""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from edged.traits.base import Observer
from edged.transforms import steered
from edged.transforms.directional import Floats

CELL = 6  # pixels between the samples of a flow
CELL_MM2 = (CELL * 25.4 / 500) ** 2
TOUCH_MM2 = 200.0  # of a full, flat touch

# Tuned on the tuning fingers of the harder set.
_NEAR, _AROUND = 0.8, 2.8  # deviations of blurs, in cells
_CONFORMITY, _FILLING = 3.0, 0.15  # how much the surroundings weigh on the votes, and on the result
_DIRECTIONS, _HALF_WIDTH_DEG = 12, 26.0

_ANGLES = 2 * np.pi * np.arange(_DIRECTIONS) / _DIRECTIONS
_DOUBLED = np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES)]).astype(np.float32)


def blur(values: NDArray[Any], sigma: float) -> Floats:
    """A Gaussian blur of float32 [row, column] or [row, column, plane]."""
    side = 2 * round(2.5 * sigma) + 1
    return np.asarray(cv2.GaussianBlur(values, (side, side), sigma), np.float32)


def length(vectors: Floats) -> Floats:
    """[row, column, (x, y)] -> [row, column, 1]."""
    return np.abs(vectors.view(np.complex64))


def ridge_flow(detail: Floats, observe: Observer) -> Floats:
    """[row, column, (x, y)] of cells: vectors at twice the angle across the ridges, long where that is clear.

    Each sub-band votes for its own direction. Creases and scars are lines too, but fall in other sub-bands
    than the ridges that they cross, so the votes are weighed again by how well they suit their surroundings.
    """
    energy = steered.energies(detail, _DIRECTIONS, _HALF_WIDTH_DEG, CELL)
    observe("sub-bands", energy.transpose(2, 0, 1))
    votes = np.square(blur(energy, _NEAR))
    flow = _resultant(votes)
    for _ in range(2):
        around = blur(flow, _AROUND) / (blur(length(flow), _AROUND)[..., None] + 1e-9)
        suits = (around.reshape(-1, 2) @ _DOUBLED.T).reshape(votes.shape) - length(around)
        flow = _resultant(votes * np.exp(_CONFORMITY * suits))
    return blur(flow, _NEAR) + _FILLING * blur(flow, _AROUND)


def _resultant(votes: Floats) -> Floats:
    total = (votes.reshape(-1, _DIRECTIONS) @ _DOUBLED).reshape(*votes.shape[:2], 2)
    return np.asarray(total / (np.sqrt(length(total)) + 1e-6), np.float32)
