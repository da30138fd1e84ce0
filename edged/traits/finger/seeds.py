"""Where to begin pairing two prints: alike minutiae that other alike minutiae bear out."""

import numpy as np
from numpy.typing import NDArray

from edged.host.jit import inline, kernel
from edged.transforms.directional import Floats

Pairs = NDArray[np.int32]
"""[pair, (reference's minutia, probe's minutia)]."""
F = np.float32

# Tuned on the tuning fingers of the harder set.
_CANDIDATES = 128
_RIVALRY = 0.7  # how much it counts against a pair that either minutia has a better partner
_SLACK_PX, _STRETCH = 7.0, 0.09  # what two pairs may disagree by: a constant, and a share of their distance
_TWIST = 12.0  # what it costs two pairs to disagree on the turn, times the squared sine of half the angle
_REACH_PX = 150.0  # at which one pair's support for another has halved


@kernel
def seeds(reference: Floats, probe: Floats, like: Floats) -> tuple[Pairs, Floats, Floats]:
    """Likely pairs, the support of each [pair], and the angle by which its supporters turn the reference."""
    pairs = _most_alike(like)
    count = len(pairs)
    poses, own = np.empty((6, count), np.float32), np.empty(count, np.float32)
    for k in range(count):
        i, j = pairs[k, 0], pairs[k, 1]
        turn = probe[2, j] - reference[2, i]
        poses[0, k], poses[1, k], poses[2, k] = reference[0, i], reference[1, i], probe[0, j]
        poses[3, k], poses[4, k], poses[5, k] = probe[1, j], np.cos(turn), np.sin(turn)
        own[k] = max(like[i, j], F(0.05))

    fit = np.empty((count, count), np.float32)
    for k in range(count):
        one = pose(poses, k)
        for other in range(count):
            miss, apart = disagreement(one, poses, other, F(_SLACK_PX**2), F(_STRETCH**2), F(_TWIST))
            near = max(F(1) - F(0.2) * miss, F(0))
            fit[k, other] = near * near / (F(1) + apart * F(_REACH_PX**-2))

    support, turns = own, np.empty(count, np.float32)
    for _ in range(2):
        before, support = support, np.empty(count, np.float32)
        for k in range(count):
            total = F(0.01)
            for other in range(count):
                total += fit[k, other] * before[other]
            support[k] = total * own[k]
    for k in range(count):
        cos, sin = support[k] * poses[4, k], support[k] * poses[5, k]
        for other in range(count):
            cos += fit[k, other] * support[other] * poses[4, other]
            sin += fit[k, other] * support[other] * poses[5, other]
        turns[k] = np.arctan2(sin, cos)
    return pairs, support, turns


@inline
def pose(poses: Floats, k: int) -> tuple[F, ...]:
    return poses[0, k], poses[1, k], poses[2, k], poses[3, k], poses[4, k], poses[5, k]


@inline
def disagreement(one: tuple[F, ...], poses: Floats, k: int, slack: F, stretch: F, twist: F) -> tuple[F, F]:
    """How far two pairs are from one rigid motion, and how far apart they are; all are squares.

    poses is [(x, y in the reference, x, y in the probe, cos, sin of the turn), pair]. Pairs that share a
    minutia never agree. `slack` (pixels) and `stretch` (a share of the distance) are given as squares.
    """
    dx, dy, ex, ey = poses[0, k] - one[0], poses[1, k] - one[1], poses[2, k] - one[2], poses[3, k] - one[3]
    cos, sin = F(0.5) * (poses[4, k] + one[4]), F(0.5) * (poses[5, k] + one[5])
    rx, ry = ex - cos * dx + sin * dy, ey - sin * dx - cos * dy
    apart = dx * dx + dy * dy
    miss = (rx * rx + ry * ry) / (slack + stretch * apart) + twist * (F(1) - cos * cos - sin * sin)
    return (miss if apart * (ex * ex + ey * ey) > 0 else F(99)), apart


@kernel
def _most_alike(like: Floats) -> Pairs:
    """About `_CANDIDATES` pairs of like [reference's minutia, probe's], chosen by a histogram."""
    rows, columns = like.shape
    row_best, column_best = np.full(rows, F(-9)), np.full(columns, F(-9))
    for i in range(rows):
        for j in range(columns):
            row_best[i] = max(row_best[i], like[i, j])
            column_best[j] = max(column_best[j], like[i, j])
    ranks, counts = np.empty((rows, columns), np.int32), np.zeros(256, np.int32)
    for i in range(rows):
        for j in range(columns):
            cost = F(1) - like[i, j] + F(_RIVALRY) * (row_best[i] + column_best[j] - F(2) * like[i, j])
            ranks[i, j] = np.int32(min(cost * F(128), F(255)))
        for j in range(columns):
            counts[ranks[i, j]] += 1
    limit, total = 0, counts[0]
    while total < min(_CANDIDATES, like.size):
        limit += 1
        total += counts[limit]
    pairs, taken = np.empty((min(total, 2 * _CANDIDATES), 2), np.int32), 0
    for i in range(rows):
        for j in range(columns):
            if ranks[i, j] <= limit and taken < len(pairs):
                pairs[taken, 0], pairs[taken, 1] = i, j
                taken += 1
    return pairs
