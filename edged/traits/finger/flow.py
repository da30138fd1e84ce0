"""Which way the ridges run, read from the directional sub-bands."""

from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from edged.traits.base import Observer
from edged.transforms import steered
from edged.transforms.directional import Floats

CELL = 6  # pixels between the samples of a flow
CELL_MM2 = (CELL * 25.4 / 500) ** 2
TOUCH_MM2 = 200.0  # of a full, flat touch


class _Round(NamedTuple):
    """One vote of the sub-bands, and what it passes on to the next."""

    power: float  # to which each sub-band's energy is raised
    steepness: float  # of a cell's confidence, against the log of its chosen energy
    midpoint: float  # the log of the energy that earns half confidence
    pull: float  # of the surroundings on the next vote, in log odds, where none of them is confident
    slack: float  # how much of that pull is gone where all of them are


# Tuned on the tuning fingers, as taken, dry and wet, against the flow that their other touches agree on.
# The first slack is lower than that would have it, so that a few bold creases still lose.
_DIRECTIONS, _HALF_WIDTH_DEG = 12, 26.0
_PERIODS, _OCTAVES, _COARSE_WEIGHT = (7.5, 11.5), 0.8, 1.43
_NEAR, _AROUND = 1.0, 3.1  # deviations of blurs, in cells
_ROUNDS = (_Round(9.9, 4.6, -0.76, 11.6, 8.0), _Round(4.1, 0.81, -3.7, 7.9, 4.0))
_LAST_POWER, _NOISE, _DOUBT = 1.37, 0.01, 0.03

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

    Each sub-band votes for its own direction. Creases, dots and blots have energy too, so where the ridges
    are weak the vote is taken again, drawn towards the flow of the confident cells around.
    """
    fine, coarse = steered.energies(detail, _DIRECTIONS, _HALF_WIDTH_DEG, _PERIODS, _OCTAVES, CELL)
    energy = fine + _COARSE_WEIGHT * coarse
    observe("sub-bands", energy)
    shape = energy.shape[1:]
    logs = np.log(np.array([_spread(plane, _NEAR) for plane in energy]).reshape(_DIRECTIONS, -1) + _NOISE)
    below_best = logs - logs.max(axis=0)
    prior: Floats | float = 0.0
    for one in _ROUNDS:
        flow, chosen = _vote(one.power * below_best + prior, logs)
        confidence = 1 / (1 + np.exp(one.steepness * (one.midpoint - chosen)))
        x, y, share = (_spread(plane.reshape(shape), _AROUND) for plane in (*(flow * confidence), confidence))
        prior = _DOUBLED @ (np.array([x, y]) * (one.pull / (share + _DOUBT) - one.slack)).reshape(2, -1)
    flow, chosen = _vote(_LAST_POWER * below_best + prior, logs)
    vectors = np.dstack([_spread(plane.reshape(shape), _NEAR) for plane in flow])
    swing = np.sqrt(np.maximum(np.exp(chosen) - _NOISE, 0)).reshape(*shape, 1)
    return np.asarray(vectors * (0.5 * swing / (length(vectors) + 1e-9)), np.float32)


def _vote(log_odds: Floats, logs: Floats) -> tuple[Floats, Floats]:
    """Both are [direction, cell]. Gives the mean doubled direction [(x, y), cell], and the mean of logs."""
    odds = np.exp(np.maximum(log_odds, -40, out=log_odds), out=log_odds)  # less would be denormal, and slow
    total = odds.sum(axis=0)
    return _DOUBLED.T @ odds / total, np.einsum("dc,dc->c", odds, logs) / total


def _spread(plane: Floats, sigma: float) -> Floats:
    """A blur that takes nothing to lie beyond the picture, where a mirror would show ridges turned."""
    side = 2 * round(2.5 * sigma) + 1
    return np.asarray(
        cv2.GaussianBlur(plane, (side, side), sigma, borderType=cv2.BORDER_CONSTANT), np.float32
    )
