"""Minutiae: the places round which the ridge wave gains a whole turn, because one more ridge begins."""

import cv2
import numpy as np

from edged.jit import kernel
from edged.traits.finger.ridges import STEP, Ridges
from edged.transforms.directional import Floats

MOST = 64


def find(ridges: Ridges) -> Floats:
    """[minutia, (x, y, angle, quality)], best first."""
    inside = (
        cv2.distanceTransform(np.pad((ridges.quality > 0).astype(np.uint8), 1), cv2.DIST_L2, 3)[1:-1, 1:-1]
        * STEP
    )
    found = _spirals(np.angle(ridges.wave), ridges.direction, ridges.period, ridges.quality, inside, 6.0)
    place = found[:, 0] + 1j * found[:, 1]
    apart = np.abs(place[:, None] - place) + 1000 * np.eye(len(found))
    opposed = np.cos(found[:, 2, None] - found[:, 2]) < 0
    nearest = np.where(opposed, apart, 1000).min(axis=1, initial=1000)
    found[:, 3] *= np.clip(nearest / 16.0, 0, 1)
    found = found[nearest > 6.0]
    return found[np.argsort(-found[:, 3], kind="stable")[:MOST]]


@kernel
def _spirals(phase, direction, period, quality, inside, edge):
    rows, columns = phase.shape
    found = np.empty((600, 4), np.float32)
    count = 0
    level = np.empty(4)
    for y in range(rows - 1):
        for x in range(columns - 1):
            if inside[y, x] < edge or count == len(found):
                continue
            base = direction[y, x]
            nx, ny = np.cos(base), np.sin(base)
            k = 2 * np.pi / period[y, x] * STEP
            bend = 0.0
            for corner in range(4):
                v, u = corner // 2, (corner + 1) // 2 % 2
                turn = direction[y + v, x + u] - base
                sign = -1.0 if abs(turn) > np.pi / 2 else 1.0
                bend = max(bend, min(abs(turn), np.pi - abs(turn)))
                level[corner] = sign * phase[y + v, x + u] - k * (u * nx + v * ny)
            turns = 0.0
            for corner in range(4):
                turns += np.rint((level[(corner + 1) % 4] - level[corner]) / (2 * np.pi))
            if turns != 0 and bend < 0.9:
                found[count, 0], found[count, 1] = (x + 0.5) * STEP, (y + 0.5) * STEP
                found[count, 2] = (base + np.sign(turns) * np.pi / 2) % (2 * np.pi)
                found[count, 3] = quality[y, x] * min(1.0, 0.4 + inside[y, x] / 30)
                count += 1
    return found[:count]
