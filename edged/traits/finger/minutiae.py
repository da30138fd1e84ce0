"""Minutiae: the places round which the ridge wave gains a whole turn, because one more ridge begins.

An ending and a fork are the same spiral, so pressure, which turns one into the other, moves nothing.
"""

import cv2
import numpy as np

from edged.host.jit import kernel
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
    found = _spirals(ridges.direction, ridges.period, ridges.phase, ridges.quality, depth)
    place = found[0] + 1j * found[1]
    opposed = np.cos(found[2, :, None] - found[2]) < 0
    nearest = np.abs(place[:, None] - place).min(axis=1, where=opposed, initial=_DOUBTFUL_PX)
    found[3] *= nearest / _DOUBTFUL_PX
    found = found[:, nearest > _FLAW_PX]
    return np.ascontiguousarray(found[:, np.argsort(-found[3], kind="stable")[:MOST]])


@kernel
def _spirals(direction: Floats, period: Floats, phase: Floats, quality: Floats, depth: Floats) -> Floats:
    """Walk round every square of four samples. All are [row, column]; depth is in pixels from the edge."""
    found, count = np.empty((4, _MOST_SPIRALS), np.float32), 0
    lags = np.empty(4, np.float32)
    for y in range(phase.shape[0] - 1):
        for x in range(phase.shape[1] - 1):
            if depth[y, x] < _EDGE_PX or count == _MOST_SPIRALS:
                continue
            angle, advance, bend = direction[y, x], F(2 * np.pi * STEP) / period[y, x], F(0)
            across, down = advance * np.cos(angle), advance * np.sin(angle)
            for corner in range(4):
                v, u = corner // 2, (corner + 1) // 2 % 2
                turn = abs(direction[y + v, x + u] - angle)
                bend = max(bend, min(turn, F(np.pi) - turn))
                sense = F(-1) if turn > np.pi / 2 else F(1)
                lags[corner] = (sense * phase[y + v, x + u] - F(u) * across - F(v) * down) * F(0.5 / np.pi)
            turns = F(0)
            for corner in range(4):
                turns += np.rint(lags[(corner + 1) % 4] - lags[corner])
            if turns != 0 and bend < _MOST_BEND:
                found[0, count], found[1, count] = (x + 0.5) * STEP, (y + 0.5) * STEP
                found[2, count] = (angle + np.sign(turns) * np.pi / 2) % (2 * np.pi)
                found[3, count] = quality[y, x] * min(1.0, 0.4 + depth[y, x] / 30)
                count += 1
    return found[:, :count]
