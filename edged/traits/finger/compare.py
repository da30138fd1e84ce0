"""The full comparison of two prints: try several alignments, and weigh all the evidence of the best."""

import numpy as np
from numba import int64

from edged.host.jit import kernel
from edged.traits.finger.descriptors import Cells, likeness
from edged.traits.finger.flow import CELL
from edged.traits.finger.pairing import Pairing, grow, warp
from edged.traits.finger.seeds import seeds
from edged.traits.finger.template import Print
from edged.traits.finger.texture import TRUST, coherence, overlay, pooled, settle
from edged.transforms.directional import Floats

F = np.float32
_ALIGNMENTS = 12
_GLANCE = 3  # alignments are told apart on every third cell
_CONVINCING = 40.0  # a glance that ends the search for a better alignment
_OVERLAP_A_PAIR, _COHERENCE_A_PAIR = 300, 40  # cells

# Logistic fits on the tuning fingers of the harder set: the weight at a glance, and in the score.
_WEIGHTS = {
    "gain of the pairs": (0.116, 0.105),
    "pairs": (0.42, 0.42),
    "quality of the pairs": (1.6, 1.27),
    "unpaired in the reference": (-1.35, -1.31),
    "unpaired in the probe": (-1.35, -1.31),
    "overlap": (0.002, 0.005),
    "flow": (0.009, 0.0),
    "period": (-0.2, -0.1),
    "phase": (0.007, 0.0),
    "coherence": (0.0, 0.045),
}
_AT_A_GLANCE, _IN_THE_SCORE = np.array(list(zip(*_WEIGHTS.values(), strict=True)), np.float32)


def compare(reference: Print, probe: Print) -> float:
    """Higher is more alike. Strangers seldom pass 5, and a good touch scores 40 or more."""
    return float(evidence(reference, probe) @ _IN_THE_SCORE)


def evidence(reference: Print, probe: Print) -> Floats:
    """The terms of the score, in the order of `_WEIGHTS`."""
    like = likeness(reference.descriptors, probe.descriptors)
    if like.size == 0:
        return np.zeros(len(_WEIGHTS), np.float32)
    pairing = _align(reference, probe, like, _AT_A_GLANCE)
    terms, places, offsets = _weigh(reference, probe, pairing, 1)
    settle(places, pooled(offsets), F(pairing.turn))
    offsets = overlay(reference.cells, probe.cells, places, 1, terms[5:])
    terms[9] = coherence(offsets, pooled(offsets))
    # Plain parallel ridges agree on anyone's finger, so they count only as far as minutiae bear them out.
    terms[5], terms[9] = (
        min(terms[5], _OVERLAP_A_PAIR * terms[1]),
        min(terms[9], _COHERENCE_A_PAIR * terms[1]),
    )
    return terms


@kernel
def _align(reference: Print, probe: Print, like: Floats, weights: Floats) -> Pairing:
    """Grow the best seeds in turn, and keep the pairing that looks best at a glance."""
    pairs, support, turns = seeds(reference.minutiae, probe.minutiae, like)
    grown, best, most = [], 0, F(-np.inf)
    for attempt in range(min(_ALIGNMENTS, len(pairs))):
        seed = 0
        for k in range(len(pairs)):
            seed = k if support[k] > support[seed] else seed
        i, j = int64(pairs[seed, 0]), int64(pairs[seed, 1])
        pairing = grow(reference.minutiae, probe.minutiae, like, i, j, turns[seed])
        grown.append(pairing)
        terms, score = _weigh(reference, probe, pairing, int64(_GLANCE))[0], F(0)
        for term in range(len(terms)):
            score += terms[term] * weights[term]
        if score > most:
            best, most = attempt, score
        if most > _CONVINCING:
            break
        partner = np.full(len(like), -1)
        for k in range(len(pairing.pairs)):
            partner[pairing.pairs[k, 0]] = pairing.pairs[k, 1]
        for k in range(len(pairs)):  # a seed that was just used would mostly give the same again
            support[k] *= F(0.3) if partner[pairs[k, 0]] == pairs[k, 1] else F(1)
        support[seed] = -1
    return grown[best]


@kernel
def _weigh(reference: Print, probe: Print, pairing: Pairing, stride: int) -> tuple[Floats, Floats, Floats]:
    """All terms but the coherence, from every `stride`-th cell; then the warp, and `overlay`'s offsets."""
    ours, theirs = reference.minutiae, probe.minutiae
    rows, columns = (reference.cells.shape[0] - 1) // stride + 2, (reference.cells.shape[1] - 1) // stride + 2
    step = CELL * stride
    places = warp(ours, theirs, pairing, rows, columns, step)
    terms = np.zeros(len(_IN_THE_SCORE), np.float32)
    paired = np.zeros((2, max(ours.shape[1], theirs.shape[1])), np.bool_)
    for k in range(len(pairing.pairs)):
        i, j = pairing.pairs[k, 0], pairing.pairs[k, 1]
        paired[0, i] = paired[1, j] = True
        terms[0] += pairing.gains[k]
        terms[1] += 1
        terms[2] += ours[3, i] * theirs[3, j]

    cos, sin = F(np.cos(pairing.turn)), F(np.sin(pairing.turn))
    for i in range(ours.shape[1]):
        if not paired[0, i]:
            u, v = _nearest(ours[0, i], step, columns), _nearest(ours[1, i], step, rows)
            dx, dy = ours[0, i] - F(u * step), ours[1, i] - F(v * step)
            x, y = places[0, v, u] + cos * dx - sin * dy, places[1, v, u] + sin * dx + cos * dy
            terms[3] += ours[3, i] * ours[3, i] * _trust(probe.cells, x, y)
    for j in range(theirs.shape[1]):
        if not paired[1, j]:
            x, y = ours[0, pairing.pairs[0, 0]], ours[1, pairing.pairs[0, 0]]
            for _ in range(2):  # the warp is nearly rigid, so two steps invert it
                u, v = _nearest(x, step, columns), _nearest(y, step, rows)
                dx, dy = theirs[0, j] - places[0, v, u], theirs[1, j] - places[1, v, u]
                x, y = F(u * step) + cos * dx + sin * dy, F(v * step) - sin * dx + cos * dy
            terms[4] += theirs[3, j] * theirs[3, j] * _trust(reference.cells, x, y)
    return terms, places, overlay(reference.cells, probe.cells, places, stride, terms[5:])


@kernel
def _nearest(pixels: F, step: int, count: int) -> int:
    return min(max(int(pixels / F(step) + F(0.5)), 0), count - 1)


@kernel
def _trust(cells: Cells, x: F, y: F) -> F:
    u, v = int(np.rint(x / F(CELL))), int(np.rint(y / F(CELL)))
    return F(TRUST[cells[v, u] & 3] if 0 <= u < cells.shape[1] and 0 <= v < cells.shape[0] else 0)
