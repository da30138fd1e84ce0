"""Minutiae: the places round which the ridge wave gains a whole turn, because one more ridge begins.

An ending and a fork are the same spiral, so pressure, which turns one into the other, moves nothing.
"""

import cv2
import numpy as np
from numba import int64

from edged.host.jit import inline, kernel
from edged.traits.finger.ridges import STEP, Ridges
from edged.transforms.directional import Floats

F = np.float32
MOST = 64
_MOST_SPIRALS = 600

# Tuned on the tuning fingers of the harder set.
_EDGE_PX = 3.0
_FLAW_PX, _DOUBTFUL_PX = 6.0, 22.0  # between two spirals that undo each other
_MOST_BEND = 0.9  # radians between neighbours; more is a core or a delta


def ranked_minutiae(ridges: Ridges) -> Floats:
    """[(x, y, angle, quality), minutia], best first. An angle runs along the ridge, by the spiral's sense."""
    on = cv2.copyMakeBorder((ridges.quality > 0).astype(np.uint8), 1, 1, 1, 1, cv2.BORDER_CONSTANT)
    depth = np.asarray(cv2.distanceTransform(on, cv2.DIST_L2, 3)[1:-1, 1:-1] * STEP, np.float32)
    found = _spirals(ridges, depth)
    place = found[0] + 1j * found[1]
    opposed = np.cos(found[2, :, None] - found[2]) < 0
    nearest = np.abs(place[:, None] - place).min(axis=1, where=opposed, initial=_DOUBTFUL_PX)
    found[3] *= nearest / _DOUBTFUL_PX
    found = found[:, nearest > _FLAW_PX]
    return np.ascontiguousarray(found[:, np.argsort(-found[3], kind="stable")[:MOST]])


def _spirals(ridges: Ridges, depth: Floats) -> Floats:
    step = F(STEP) / ridges.period
    advance = np.array([step * np.cos(ridges.direction), step * np.sin(ridges.direction)])
    return _walk(ridges.direction, advance, ridges.phase * F(0.5 / np.pi), ridges.quality, depth)


@kernel
def _walk(direction: Floats, advance: Floats, phase: Floats, quality: Floats, depth: Floats) -> Floats:
    """Round every square of four samples. All are [row, column]; depth is in pixels from the edge.

    The phase and its advance [axis, row, column] are in turns. Two squares read the side that they share
    alike, so a spiral that lies on it is found once, and not twice or never.
    """
    rows, columns = phase.shape
    right = _wraps(direction.ravel(), advance[0].ravel(), phase.ravel(), int64(1))
    down = _wraps(direction.ravel(), advance[1].ravel(), phase.ravel(), columns)
    found, count = np.empty((4, _MOST_SPIRALS), np.float32), 0
    for y in range(rows - 1):
        for x in range(columns - 1):
            if depth[y, x] < _EDGE_PX or count == _MOST_SPIRALS:
                continue
            p, angle = y * columns + x, direction[y, x]
            aside, below = abs(direction[y, x + 1] - angle), abs(direction[y + 1, x] - angle)
            turns = right[p] + _sense(aside) * down[p + 1] - _sense(below) * right[p + columns] - down[p]
            if turns == 0:
                continue
            beyond = abs(direction[y + 1, x + 1] - angle)
            if max([min(turn, F(np.pi) - turn) for turn in (aside, below, beyond)]) < _MOST_BEND:
                found[0, count], found[1, count] = (x + 0.5) * STEP, (y + 0.5) * STEP
                found[2, count] = (angle + np.sign(turns) * np.pi / 2) % (2 * np.pi)
                found[3, count] = quality[y, x] * min(1.0, 0.4 + depth[y, x] / 30)
                count += 1
    return found[:, :count]


@kernel
def _wraps(direction: Floats, advance: Floats, phase: Floats, gap: int) -> Floats:
    """The whole turns by which the phase of each flat sample's neighbour is ahead of what is expected."""
    out = np.zeros(len(phase), np.float32)
    next_direction, next_advance, next_phase = direction[gap:], advance[gap:], phase[gap:]
    for p in range(len(next_phase)):
        sense = _sense(abs(next_direction[p] - direction[p]))
        out[p] = np.rint(sense * (next_phase[p] - F(0.5) * next_advance[p]) - phase[p] - F(0.5) * advance[p])
    return out


@inline
def _sense(turn: F) -> F:
    """-1 where the direction wraps between two samples, so that their phases run opposite ways."""
    return F(-1) if turn > F(np.pi / 2) else F(1)
