"""A quick look at one alignment of two prints, to tell it from the others."""

import numpy as np
from numba import int64

from edged.host.jit import inline, kernel
from edged.traits.finger.descriptors import Cells
from edged.traits.finger.flow import CELL
from edged.traits.finger.pairing import Pairing, node, unwarp, warp
from edged.traits.finger.template import TRUST, Print
from edged.traits.finger.texture import overlay
from edged.traits.finger.weights import AT_A_GLANCE
from edged.transforms.directional import Floats

F = np.float32
GLANCE_CELLS = 3  # alignments are told apart on every third cell
_WEIGHTS = np.array(AT_A_GLANCE, np.float32)


@kernel
def glance_score(reference: Print, probe: Print, pairing: Pairing) -> F:
    terms, score = glance(reference, probe, pairing), F(0)
    for term in range(len(terms)):
        score += terms[term] * _WEIGHTS[term]
    return score


@kernel
def glance(reference: Print, probe: Print, pairing: Pairing) -> Floats:
    """The terms of `Glance`."""
    ours, theirs, stride = reference.minutiae, probe.minutiae, int64(GLANCE_CELLS)
    rows, columns = (reference.cells.shape[0] - 1) // stride + 2, (reference.cells.shape[1] - 1) // stride + 2
    step = CELL * stride
    places = warp(ours, theirs, pairing, rows, columns, step)
    terms = np.zeros(len(_WEIGHTS), np.float32)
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
    overlay(reference.cells, probe.cells, places, stride, terms[5:])
    return terms


@inline
def trust_at(cells: Cells, x: F, y: F) -> F:
    """How clear a print is at a place in pixels: 0 off the finger, up to 1."""
    u, v = int(np.rint(x / F(CELL))), int(np.rint(y / F(CELL)))
    return F(TRUST[cells[v, u] & 3] if 0 <= u < cells.shape[1] and 0 <= v < cells.shape[0] else 0)
