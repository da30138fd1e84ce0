"""Pairing minutiae outwards from a seed, while learning how the skin has stretched.

The stretch is a Gaussian process. Each new pair corrects where every other minutia is expected and narrows
the doubt about it, so the tolerance is tight between known pairs and loose far from them.
"""

from typing import NamedTuple

import numpy as np
from numba import int64

from edged.host.jit import inline, kernel
from edged.traits.finger.seeds import Pairs
from edged.transforms.directional import Floats

F = np.float32

# Tuned on the tuning fingers of the harder set.
_SHIFT_PX, _AFFINE, _BEND_PX, _BEND_REACH_PX = 3.0, 0.085, 8.0, 180.0  # the stretch of a usual touch
NOISE_PX, _NOISE_RAD = 2.9, 0.28  # of one minutia
_SLIDE_PX = 3.5  # pressure moves a minutia this much more along its ridge
_AREA_PX2 = 2000.0  # in which a stranger has one minutia of about the right angle
_LIKE_WEIGHT, _LIKE_EVEN = 5.0, 0.3  # log odds for each unit of likeness, and the likeness of even odds
_QUALITY_WEIGHT, _QUALITY_EVEN = 1.5, 0.4  # the same for the product of two minutiae's qualities
_LEAST_GAIN = -0.7  # log odds
_MOST_MISS = 12.0  # squared deviations: how far from its expected place a partner is sought
_MOST_TWIST_RAD2 = 0.5


class Pairing(NamedTuple):
    pairs: Pairs  # the seed first
    gains: Floats  # [pair]: the log of the odds that it is no accident
    pulls: Floats  # [pair, (x, y)]: its weight in the warp
    turn: float  # of the reference about the seed, before any stretch
    give: float  # the stretch that was allowed for, as a multiple of the usual


@inline
def covariance(x: F, y: F, u: F, v: F, give: F) -> F:
    """Between the displacements of two places, each measured from the seed."""
    near = F(1) / (F(1) + ((x - u) * (x - u) + (y - v) * (y - v)) * F(_BEND_REACH_PX**-2))
    return F(_SHIFT_PX**2) + give * give * (F(_AFFINE**2) * (x * u + y * v) + F(_BEND_PX**2) * near * near)


@kernel
def grow(reference: Floats, probe: Floats, like: Floats, i: int, j: int, turn: F, give: F) -> Pairing:
    """From the pair (i, j), add the likeliest pair until none is likely. Minutiae are as in `Print`."""
    count = reference.shape[1]
    beliefs = np.empty((7, count), np.float32)
    cos, sin = np.cos(turn), np.sin(turn)
    for p in range(count):
        x, y = reference[0, p] - reference[0, i], reference[1, p] - reference[1, i]
        beliefs[0, p], beliefs[1, p] = x, y
        beliefs[2, p], beliefs[3, p] = probe[0, j] + cos * x - sin * y, probe[1, j] + sin * x + cos * y
        beliefs[4, p] = covariance(x, y, x, y, give) + F(NOISE_PX**2)
        beliefs[5, p], beliefs[6, p] = np.cos(reference[2, p] + turn), np.sin(reference[2, p] + turn)
    options, merits = _options(reference, probe, like, beliefs, turn, give)

    factor = np.empty((count, count), np.float32)  # Cholesky's, [pair, minutia]
    pairs, gains = np.empty((count, 2), np.int32), np.empty(count, np.float32)
    pulls = np.empty((count, 2), np.float32)
    left, found, gain = len(options), int64(0), F(_LIKE_WEIGHT) * (like[i, j] - F(_LIKE_EVEN))
    while i >= 0:
        pairs[found, 0], pairs[found, 1], gains[found] = i, j, gain
        pulls[found, 0], pulls[found, 1] = _learn(beliefs, factor, found, i, probe[0, j], probe[1, j], give)
        found += 1
        odds, kept, taken_i, taken_j, i = F(np.exp(_LEAST_GAIN)), 0, i, j, -1
        for option in range(left):
            p, q, merit = options[option, 0], options[option, 1], merits[option]
            dx, dy = probe[0, q] - beliefs[2, p], probe[1, q] - beliefs[3, p]
            along = dx * beliefs[5, p] + dy * beliefs[6, p]
            excused = along * along * F(_SLIDE_PX**2) / (F(_SLIDE_PX**2) + beliefs[4, p])
            miss = (dx * dx + dy * dy - excused) / (F(2) * beliefs[4, p])
            if p == taken_i or q == taken_j or miss > _MOST_MISS:
                continue
            options[kept, 0], options[kept, 1], merits[kept] = p, q, merit
            kept += 1
            most = merit / (beliefs[4, p] + F(_SLIDE_PX**2 / 2))
            if most > odds * (F(1) + miss) and most * np.exp(-miss) > odds:  # the first test spares an exp
                odds, i, j = most * np.exp(-miss), p, q
        left, gain = kept, np.log(odds)

    for k in range(found - 1, -1, -1):
        for axis in range(2):
            for later in range(k + 1, found):
                pulls[k, axis] -= factor[k, pairs[later, 0]] * pulls[later, axis]
            pulls[k, axis] /= factor[k, pairs[k, 0]]
    return Pairing(pairs[:found], gains[:found], pulls[:found], np.float64(turn), np.float64(give))


@kernel
def warp(reference: Floats, probe: Floats, pairing: Pairing, rows: int, columns: int, step: int) -> Floats:
    """Where a grid on the reference, `step` pixels apart, lies on the probe: [(x, y), row, column]."""
    i, j = pairing.pairs[0, 0], pairing.pairs[0, 1]
    cos, sin = F(np.cos(pairing.turn)), F(np.sin(pairing.turn))
    give = F(pairing.give)
    xs, ys = np.empty(rows * columns, np.float32), np.empty(rows * columns, np.float32)
    for row in range(rows):
        for column in range(columns):
            xs[row * columns + column] = F(column * step) - reference[0, i]
            ys[row * columns + column] = F(row * step) - reference[1, i]
    out = np.empty((2, rows * columns), np.float32)
    across, down, x, y = out[0], out[1], probe[0, j], probe[1, j]
    for p in range(len(xs)):
        across[p], down[p] = x + cos * xs[p] - sin * ys[p], y + sin * xs[p] + cos * ys[p]
    for k in range(len(pairing.pairs)):
        paired, pull_x, pull_y = pairing.pairs[k, 0], pairing.pulls[k, 0], pairing.pulls[k, 1]
        x, y = reference[0, paired] - reference[0, i], reference[1, paired] - reference[1, i]
        for p in range(len(xs)):
            weight = covariance(xs[p], ys[p], x, y, give)
            across[p] += weight * pull_x
            down[p] += weight * pull_y
    return out.reshape(2, rows, columns)


@inline
def node(pixels: F, step: int, count: int) -> int:
    """The nearest of a grid's `count` rows or columns."""
    return min(max(int(pixels / F(step) + F(0.5)), 0), count - 1)


@kernel
def unwarp(reference: Floats, probe: Floats, pairing: Pairing, places: Floats, step: int) -> Floats:
    """Where the probe's minutiae lie on the reference, [(x, y), minutia], by the places that `warp` gave."""
    cos, sin = F(np.cos(pairing.turn)), F(np.sin(pairing.turn))
    out = np.empty((2, probe.shape[1]), np.float32)
    for j in range(probe.shape[1]):
        x, y = reference[0, pairing.pairs[0, 0]], reference[1, pairing.pairs[0, 0]]
        for _ in range(3):  # the warp is nearly rigid, so few steps invert it
            u, v = node(x, step, places.shape[2]), node(y, step, places.shape[1])
            dx, dy = probe[0, j] - places[0, v, u], probe[1, j] - places[1, v, u]
            x, y = F(u * step) + cos * dx + sin * dy, F(v * step) - sin * dx + cos * dy
        out[0, j], out[1, j] = x, y
    return out


@kernel
def _options(
    reference: Floats, probe: Floats, like: Floats, beliefs: Floats, turn: F, give: F
) -> tuple[Pairs, Floats]:
    """The pairs within reach, and their odds [pair] if they lay just as expected, times the variance."""
    options, merits = np.empty((like.size, 2), np.int32), np.empty(like.size, np.float32)
    twists, count = np.empty(probe.shape[1], np.float32), 0
    for p in range(reference.shape[1]):
        x, y, reach, angle = (
            beliefs[2, p],
            beliefs[3, p],
            F(_MOST_MISS) * beliefs[4, p],
            reference[2, p] + turn,
        )
        for q in range(len(twists)):
            dx, dy, twist = probe[0, q] - x, probe[1, q] - y, probe[2, q] - angle
            twist -= F(2 * np.pi) * np.rint(twist * F(0.5 / np.pi))
            twists[q] = twist * twist if dx * dx + dy * dy < reach else F(np.inf)
        for q in range(len(twists)):
            if twists[q] < F(_MOST_TWIST_RAD2) * give:
                merit = F(_LIKE_WEIGHT) * (like[p, q] - F(_LIKE_EVEN)) - twists[q] * F(0.5 / _NOISE_RAD**2)
                merit += F(_QUALITY_WEIGHT) * (reference[3, p] * probe[3, q] - F(_QUALITY_EVEN))
                options[count, 0], options[count, 1] = p, q
                merits[count] = F(_AREA_PX2 / (2 * np.pi)) * np.exp(merit)
                count += 1
    return options[:count], merits[:count]


@kernel
def _learn(beliefs: Floats, factor: Floats, known: int, i: int, x: F, y: F, give: F) -> tuple[F, F]:
    """Take in that minutia i lies at (x, y), after `known` others. Gives the surprise, in deviations.

    beliefs is [(x, y from the seed, x, y expected on the probe, variance, cos, sin of its angle), minutia].
    """
    deviation = np.sqrt(beliefs[4, i])
    dx, dy = (x - beliefs[2, i]) / deviation, (y - beliefs[3, i]) / deviation
    shared, u, v = factor[known], beliefs[0, i], beliefs[1, i]
    for p in range(len(shared)):
        shared[p] = covariance(beliefs[0, p], beliefs[1, p], u, v, give)
    for k in range(known):
        weight = factor[k, i]
        for p in range(len(shared)):
            shared[p] -= weight * factor[k, p]
    for p in range(len(shared)):
        shared[p] /= deviation
        beliefs[2, p] += shared[p] * dx
        beliefs[3, p] += shared[p] * dy
        beliefs[4, p] -= shared[p] * shared[p]
    shared[i] = deviation
    return dx, dy
