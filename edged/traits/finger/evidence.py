"""All that one alignment of two prints says for and against their being one finger."""

import numpy as np
from numba import int64

from edged.host.jit import kernel
from edged.traits.finger.descriptors import Cells
from edged.traits.finger.flow import CELL
from edged.traits.finger.glance import trust_at
from edged.traits.finger.grain import agreement
from edged.traits.finger.pairing import Pairing, node, unwarp, warp
from edged.traits.finger.template import Print
from edged.traits.finger.texture import MARGIN, overlay, pooled, settle, steadiness
from edged.traits.finger.weights import Evidence
from edged.transforms.directional import Floats

F = np.float32

# Tuned on the tuning fingers of the harder set.
_STEADY_CELLS_A_PAIR, _CLEAR_CELLS_A_PAIR = 40, 150  # the most that one pair bears out
_FEW_MINUTIAE, _USUAL_MINUTIAE = 3.0, 25.0  # counted by their quality
# A cell is fully curved when its flow differs by this much, in all, from that of four cells so far away.
_FULL_BEND_DEG, _BEND_CELLS = 56.0, 3


@kernel
def weigh(
    reference: Print, probe: Print, our_grain: Floats, their_grain: Floats, pairing: Pairing
) -> tuple[Evidence, Floats]:
    """From every cell, once the warp has settled onto the ridges; then that warp."""
    ours, theirs = reference.minutiae, probe.minutiae
    rows, columns = reference.cells.shape
    places, sums = warp(ours, theirs, pairing, rows + 1, columns + 1, int64(CELL)), np.empty(4, np.float32)
    settle(places, pooled(overlay(reference.cells, probe.cells, places, int64(1), sums)), F(pairing.turn))
    offsets = overlay(reference.cells, probe.cells, places, int64(1), sums)
    steady = steadiness(pooled(offsets))
    clear_area, steady_area, scale = overlap(places, offsets[0], steady)
    crowding, lean = agreement(our_grain, their_grain, places, offsets[0])

    gain = curved_pairs = F(0)
    for k in range(len(pairing.pairs)):
        i, j = pairing.pairs[k, 0], pairing.pairs[k, 1]
        curved = min(
            curvature(reference.cells, ours[0, i], ours[1, i]),
            curvature(probe.cells, theirs[0, j], theirs[1, j]),
        )
        u, v = node(ours[0, i], CELL, columns), node(ours[1, i], CELL, rows)
        gain += pairing.gains[k]
        curved_pairs += curved * steady[v + MARGIN, u + MARGIN]
    there = np.empty((2, ours.shape[1]), np.float32)
    for i in range(ours.shape[1]):
        u, v = node(ours[0, i], CELL, columns), node(ours[1, i], CELL, rows)
        there[0, i], there[1, i] = places[0, v, u], places[1, v, u]
    back = unwarp(ours, theirs, pairing, places, int64(CELL))
    our_missed, our_clear, our_count = _unpaired(ours, pairing, int64(0), there, probe.cells)
    their_missed, their_clear, their_count = _unpaired(theirs, pairing, int64(1), back, reference.cells)

    pairs = F(len(pairing.pairs))
    borne_out = min(F(_CLEAR_CELLS_A_PAIR) * pairs / (clear_area + F(1e-3)), F(1))
    evidence = Evidence(
        gain=gain,
        pairs=pairs,
        curved_pairs=curved_pairs,
        clear_unpaired=our_clear + their_clear,
        mutual_unpaired=min(our_missed, their_missed),
        chances=F(np.log((our_count + _FEW_MINUTIAE) * (their_count + _FEW_MINUTIAE) / _USUAL_MINUTIAE**2)),
        scale=scale,
        clear_area=clear_area * borne_out,
        flow=sums[1] * borne_out,
        period=sums[2],
        steady_area=min(steady_area, F(_STEADY_CELLS_A_PAIR) * pairs),
        crowding=crowding * np.sqrt(borne_out),
        lean=lean * borne_out,
    )
    return evidence, places


@kernel
def overlap(places: Floats, trust: Floats, steady: Floats) -> tuple[F, F, F]:
    """The clear and the steady overlap in cells, and the size of the log of the warp's scale there.

    places is [(x, y), row, column]; trust and steady are [row, column], with the margins of the offsets.
    """
    count = clear = steady_area = cos = sin = F(0)
    for row in range(places.shape[1] - 1):
        x, y, lower_x, lower_y = places[0, row], places[1, row], places[0, row + 1], places[1, row + 1]
        weights, steadies = trust[row + MARGIN, MARGIN:], steady[row + MARGIN, MARGIN:]
        for column in range(len(x) - 1):
            on = F(weights[column] > 0)
            count += on
            clear += weights[column] * weights[column]
            steady_area += weights[column] * steadies[column]
            cos += on * (x[column + 1] - x[column] + lower_y[column] - y[column])
            sin += on * (y[column + 1] - y[column] - lower_x[column] + x[column])
    scale = (np.sqrt(cos * cos + sin * sin) + F(1)) / (F(2 * CELL) * count + F(1))
    return clear, steady_area, abs(np.log(scale))


@kernel
def curvature(cells: Cells, x: F, y: F) -> F:
    """0 to 1, at a place in pixels. Straight ridges and broad arcs lie alike on anyone's finger."""
    rows, columns = cells.shape
    row, column = node(y, CELL, rows), node(x, CELL, columns)
    own, bend = int64(cells[row, column] >> 10), 0
    for down, across in ((-_BEND_CELLS, 0), (_BEND_CELLS, 0), (0, -_BEND_CELLS), (0, _BEND_CELLS)):
        v, u = row + down, column + across
        if 0 <= v < rows and 0 <= u < columns and cells[v, u] > 0 and cells[row, column] > 0:
            bend += abs(((int64(cells[v, u] >> 10) - own + 32) & 63) - 32)
    return min(F(bend) * F(180 / 64 / _FULL_BEND_DEG), F(1))


@kernel
def _unpaired(minutiae: Floats, pairing: Pairing, side: int, at: Floats, other: Cells) -> tuple[F, F, F]:
    """The minutiae that the other print lacks at [(x, y), minutia]; the clear ones of those; and all."""
    paired = np.zeros(minutiae.shape[1], np.bool_)
    for k in range(len(pairing.pairs)):
        paired[pairing.pairs[k, side]] = True
    missed = clear = count = F(0)
    for i in range(len(paired)):
        count += minutiae[3, i]
        if not paired[i]:
            trust = trust_at(other, at[0, i], at[1, i])
            sure = min(minutiae[3, i], F(1)) * trust * trust
            missed += sure
            clear += sure * sure * sure
    return missed, clear, count
