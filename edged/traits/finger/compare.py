"""The full comparison of two prints: try several alignments, and weigh all the evidence of the best."""

from typing import NamedTuple

import numpy as np
from numba import int64

from edged.host.jit import inline, kernel
from edged.traits.finger.descriptors import Cells, likeness
from edged.traits.finger.flow import CELL
from edged.traits.finger.pairing import Pairing, grow, node, unwarp, warp
from edged.traits.finger.seeds import seeds
from edged.traits.finger.template import TRUST, Print
from edged.traits.finger.texture import MARGIN, areas, overlay, pooled, settle, steadiness
from edged.traits.finger.weights import AT_A_GLANCE, IN_THE_SCORE, Evidence
from edged.transforms.directional import Floats

F = np.float32

# Tuned on the tuning fingers of the harder set.
_ALIGNMENTS, _SCREENED = 12, 4
_RETRIES, _HEAVY_STRETCH = 2, 2.0  # the best alignments are grown again, allowing for twice the stretch
GLANCE_CELLS = 3  # alignments are told apart on every third cell
_CONVINCING = 25.0  # a glance that ends the search for a better alignment
_SPENT = 0.3  # what is left of a seed's support once another seed has paired it
_STEADY_CELLS_A_PAIR, _CURVED_CELLS_A_PAIR = 40, 150
_FEW_MINUTIAE, _USUAL_MINUTIAE = 20, 40

_GLANCE_WEIGHTS = np.array(AT_A_GLANCE, np.float32)
_SCORE_WEIGHTS = np.array(IN_THE_SCORE)


class Alignment(NamedTuple):
    evidence: Evidence
    pairing: Pairing
    places: Floats  # [(x, y), row, column]: where each of the reference's cells lies on the probe

    @property
    def score(self) -> float:
        return float(_SCORE_WEIGHTS @ self.evidence)


def compare(reference: Print, probe: Print) -> float:
    """Higher is more alike. Strangers seldom pass 5, and a good touch scores 40 or more."""
    found = align(reference, probe)
    return found.score if found else 0.0


def screen(reference: Print, probe: Print) -> float:
    """A glance at the first few alignments: enough to rank a shortlist, at a third of the cost."""
    like = likeness(reference.descriptors, probe.descriptors)
    return float(_best_pairing(reference, probe, like, _SCREENED, 1)[1]) if like.size else -np.inf


def align(reference: Print, probe: Print) -> Alignment | None:
    """None if either has no minutia."""
    like = likeness(reference.descriptors, probe.descriptors)
    if like.size == 0:
        return None
    pairing = _best_pairing(reference, probe, like, _ALIGNMENTS, _RETRIES)[0]
    evidence, places = _evidence(reference, probe, pairing)
    return Alignment(evidence, pairing, places)


@kernel
def _best_pairing(
    reference: Print, probe: Print, like: Floats, tries: int, retries: int
) -> tuple[Pairing, F]:
    """Grow the best seeds in turn, then the best of those more freely. Gives the best, and its glance."""
    pairs, support, turns = seeds(reference.minutiae, probe.minutiae, like)
    first = min(tries, len(pairs))
    grown: list[Pairing] = []
    untried, best, most = np.empty(first, np.float32), 0, F(-np.inf)
    for attempt in range(first + min(retries, first)):
        if attempt < first:
            seed = _largest(support)
            i, j, turn, give = pairs[seed, 0], pairs[seed, 1], turns[seed], F(1)
            support[seed] = -np.inf
        else:
            seed = _largest(untried)
            tight = grown[seed]
            i, j, turn, give = tight.pairs[0, 0], tight.pairs[0, 1], F(tight.turn), F(_HEAVY_STRETCH)
            untried[seed] = -np.inf
        pairing = grow(reference.minutiae, probe.minutiae, like, int64(i), int64(j), turn, give)
        grown.append(pairing)
        score = glance_score(reference, probe, pairing)
        if score > most:
            best, most = attempt, score
        if most > _CONVINCING:
            break
        if attempt < first:
            untried[attempt] = score
            partner = np.full(len(like), -1)
            for k in range(len(pairing.pairs)):
                partner[pairing.pairs[k, 0]] = pairing.pairs[k, 1]
            for k in range(len(pairs)):
                support[k] *= F(_SPENT) if partner[pairs[k, 0]] == pairs[k, 1] else F(1)
    return grown[best], most


@kernel
def glance_score(reference: Print, probe: Print, pairing: Pairing) -> F:
    terms, score = glance(reference, probe, pairing, int64(GLANCE_CELLS))[0], F(0)
    for term in range(len(terms)):
        score += terms[term] * _GLANCE_WEIGHTS[term]
    return score


@kernel
def _evidence(reference: Print, probe: Print, pairing: Pairing) -> tuple[Evidence, Floats]:
    """From every cell, once the warp has settled onto the ridges; then that warp."""
    ours, theirs = reference.minutiae, probe.minutiae
    terms, places, offsets = glance(reference, probe, pairing, int64(1))
    settle(places, pooled(offsets), F(pairing.turn))
    offsets = overlay(reference.cells, probe.cells, places, int64(1), terms[5:])
    steady = steadiness(pooled(offsets))
    steady_area, curved_area, steady_curves = areas(reference.cells, offsets[0], steady)
    borne_out = uneven = cos = sin = F(0)
    for k in range(len(pairing.pairs)):
        i, j = pairing.pairs[k, 0], pairing.pairs[k, 1]
        u, v = node(ours[0, i], CELL, places.shape[2]), node(ours[1, i], CELL, places.shape[1])
        borne_out += steady[v + MARGIN, u + MARGIN]
        uneven += abs(ours[3, i] - theirs[3, j])
        cos += np.cos(ours[2, i])
        sin += np.sin(ours[2, i])
    chances = max(ours.shape[1], _FEW_MINUTIAE) * max(theirs.shape[1], _FEW_MINUTIAE) / _USUAL_MINUTIAE**2
    pairs = terms[1]
    evidence = Evidence(
        gain=terms[0],
        pairs=pairs,
        steady_pairs=borne_out,
        uneven_pairs=uneven,
        parallel_pairs=np.sqrt(cos * cos + sin * sin),
        unpaired=terms[3] + terms[4],
        chances=np.log(chances),
        period=terms[7],
        steady_area=min(steady_area, _STEADY_CELLS_A_PAIR * pairs),
        curved_area=min(curved_area, _CURVED_CELLS_A_PAIR * pairs),
        steady_curves=min(steady_curves, _STEADY_CELLS_A_PAIR * pairs),
    )
    return evidence, places


@kernel
def glance(reference: Print, probe: Print, pairing: Pairing, stride: int) -> tuple[Floats, Floats, Floats]:
    """The terms of `Glance`, from every `stride`-th cell; then the warp, and `overlay`'s offsets."""
    ours, theirs = reference.minutiae, probe.minutiae
    rows, columns = (reference.cells.shape[0] - 1) // stride + 2, (reference.cells.shape[1] - 1) // stride + 2
    step = CELL * stride
    places = warp(ours, theirs, pairing, rows, columns, step)
    terms = np.zeros(len(_GLANCE_WEIGHTS), np.float32)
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
            u, v = node(ours[0, i], step, columns), node(ours[1, i], step, rows)
            dx, dy = ours[0, i] - F(u * step), ours[1, i] - F(v * step)
            x, y = places[0, v, u] + cos * dx - sin * dy, places[1, v, u] + sin * dx + cos * dy
            terms[3] += ours[3, i] * ours[3, i] * trust_at(probe.cells, x, y)
    back = unwarp(ours, theirs, pairing, places, step)
    for j in range(theirs.shape[1]):
        if not paired[1, j]:
            terms[4] += theirs[3, j] * theirs[3, j] * trust_at(reference.cells, back[0, j], back[1, j])
    return terms, places, overlay(reference.cells, probe.cells, places, stride, terms[5:])


@inline
def _largest(values: Floats) -> int:
    best = 0
    for k in range(len(values)):
        best = k if values[k] > values[best] else best
    return best


@inline
def trust_at(cells: Cells, x: F, y: F) -> F:
    """How clear a print is at a place in pixels: 0 off the finger, up to 1."""
    u, v = int(np.rint(x / F(CELL))), int(np.rint(y / F(CELL)))
    return F(TRUST[cells[v, u] & 3] if 0 <= u < cells.shape[1] and 0 <= v < cells.shape[0] else 0)
