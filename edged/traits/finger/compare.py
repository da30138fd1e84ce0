"""The full comparison of two prints: try several alignments, and weigh all the evidence of the best."""

from typing import NamedTuple

import numpy as np
from numba import int64

from edged.host.jit import inline, kernel
from edged.traits.finger.descriptors import likeness
from edged.traits.finger.evidence import weigh
from edged.traits.finger.glance import glance_score
from edged.traits.finger.grain import add_likeness, grain, grain_words
from edged.traits.finger.pairing import Pairing, grow
from edged.traits.finger.seeds import seeds
from edged.traits.finger.template import Print
from edged.traits.finger.weights import IN_THE_SCORE, OFFSET, Evidence
from edged.transforms.directional import Floats

F = np.float32

# Tuned on the tuning fingers of the harder set.
_ALIGNMENTS, _SCREENED = 12, 4
_RETRIES, _HEAVY_STRETCH = 2, 2.0  # the best alignments are grown again, allowing for twice the stretch
_CONVINCING = 25.0  # a glance that ends the search for a better alignment
_SPENT = 0.3  # what is left of a seed's support once another seed has paired it
_FINALISTS, _CLOSE = 3, 3.0  # so many alignments are weighed in full, if their glances are this near the best
_HOPELESS = -4.0  # if the first of them scores less, the others are not weighed

_WEIGHTS = np.array(IN_THE_SCORE, np.float32)


class Alignment(NamedTuple):
    score: float
    evidence: Evidence
    pairing: Pairing
    places: Floats  # [(x, y), row, column]: where each of the reference's cells lies on the probe


def compare(reference: Print, probe: Print) -> float:
    """Higher is more alike. Strangers seldom pass 5, and a good touch scores 40 or more."""
    found = align(reference, probe)
    return found.score if found else 0.0


def screen(reference: Print, probe: Print) -> tuple[Pairing | None, float]:
    """The best of the first few alignments, and its glance. A rough print is enough for it."""
    like = likeness(reference.descriptors, probe.descriptors)
    return _screening(reference, probe, like) if like.size else (None, -np.inf)


def align(reference: Print, probe: Print) -> Alignment | None:
    """None if either has no minutia."""
    like = likeness(reference.descriptors, probe.descriptors)
    return _best_alignment(reference, probe, like) if like.size else None


@kernel
def _screening(reference: Print, probe: Print, like: Floats) -> tuple[Pairing, float]:
    grown, glances = _pairings(reference, probe, like, int64(_SCREENED), int64(1))
    best = _largest(glances)
    return grown[best], glances[best]


@kernel
def _best_alignment(reference: Print, probe: Print, like: Floats) -> Alignment:
    """like [reference's minutia, probe's minutia] comes from the flow, and the grain is added to it."""
    ours, theirs = grain(reference.cells), grain(probe.cells)
    add_likeness(like, grain_words(reference.minutiae, ours), grain_words(probe.minutiae, theirs))
    grown, glances = _pairings(reference, probe, like, int64(_ALIGNMENTS), int64(_RETRIES))
    most = glances[_largest(glances)]
    finalists: list[Alignment] = []
    scores = np.full(_FINALISTS, F(-np.inf))
    for finalist in range(1 if most > _CONVINCING else _FINALISTS):
        chosen = _largest(glances)
        if glances[chosen] < most - _CLOSE:
            break
        glances[chosen] = -np.inf
        evidence, places = weigh(reference, probe, ours, theirs, grown[chosen])
        score = F(OFFSET)
        for term in range(len(_WEIGHTS)):
            score += _WEIGHTS[term] * F(evidence[term])
        scores[finalist] = score
        finalists.append(Alignment(np.float64(score), evidence, grown[chosen], places))
        if scores[0] < _HOPELESS:
            break
    return finalists[_largest(scores)]


@kernel
def _pairings(
    reference: Print, probe: Print, like: Floats, tries: int, retries: int
) -> tuple[list[Pairing], Floats]:
    """Grow the best seeds in turn, then the best of those more freely. Gives all, and their glances."""
    pairs, support, turns = seeds(reference.minutiae, probe.minutiae, like)
    first = min(tries, len(pairs))
    grown: list[Pairing] = []
    untried, glances = np.empty(first, np.float32), np.empty(first + retries, np.float32)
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
        glances[attempt] = glance_score(reference, probe, pairing)
        if glances[attempt] > _CONVINCING:
            break
        if attempt < first:
            untried[attempt] = glances[attempt]
            partner = np.full(len(like), -1)
            for k in range(len(pairing.pairs)):
                partner[pairing.pairs[k, 0]] = pairing.pairs[k, 1]
            for k in range(len(pairs)):
                support[k] *= F(_SPENT) if partner[pairs[k, 0]] == pairs[k, 1] else F(1)
    return grown, glances[: len(grown)]


@inline
def _largest(values: Floats) -> int:
    best = 0
    for k in range(len(values)):
        best = k if values[k] > values[best] else best
    return best
