"""One print joined from several touches of a finger, so that a touch between or across them matches."""

from collections.abc import Iterator, Sequence

import numpy as np

from edged.host.jit import kernel
from edged.traits.finger.compare import Alignment, align
from edged.traits.finger.descriptors import Cells, describe
from edged.traits.finger.flow import CELL
from edged.traits.finger.glance import trust_at
from edged.traits.finger.pairing import Pairing, node, unwarp, warp
from edged.traits.finger.template import Print, trusted_mm2
from edged.traits.finger.texture import WAVES
from edged.transforms.directional import Floats

F = np.float32

# Tuned on the tuning fingers, uncoached.
_JOINING = 12.0  # the score at which a touch is surely laid in the right place
_MARGIN_CELLS = 36  # how far one touch may reach beyond what is joined so far
_UNSEEN = 0.45  # the share of its quality that a minutia loses where another touch is clear and lacks it
_SAME_PX = 8.0  # minutiae that lie closer, and point the same way, are one
_LEAST_QUALITY, _MOST_MINUTIAE = 0.08, 110


def mosaic(base: Print, others: Sequence[Print]) -> Print:
    """The base, grown by the other touches. One that overlaps too little to be placed is left out."""
    return _grown(base, others)[0]


def mosaics(touches: Sequence[Print]) -> Iterator[Print]:
    """As few as hold every touch, each grown from the fullest touch that is left."""
    left = sorted(touches, key=lambda touch: -trusted_mm2(touch.cells))
    while left:
        joined, left = _grown(left[0], left[1:])
        yield joined


def _grown(base: Print, others: Sequence[Print]) -> tuple[Print, list[Print]]:
    joined, left = base, list(others)
    for _ in range(2):  # a later touch may bridge the way to an earlier one
        waiting, left = left, []
        for touch in waiting:
            found = align(joined, touch)
            if found and found.score >= _JOINING:
                joined = _joined(joined, touch, found)
            else:
                left.append(touch)
        if len(left) == len(waiting):
            break
    return joined, left


def _joined(base: Print, touch: Print, found: Alignment) -> Print:
    margin = _MARGIN_CELLS
    rows, columns = base.cells.shape
    cells = np.zeros((rows + 2 * margin, columns + 2 * margin), np.uint16)
    cells[margin:-margin, margin:-margin] = base.cells
    ours = base.minutiae.copy()
    ours[:2] += margin * CELL
    places = warp(ours, touch.minutiae, found.pairing, len(cells) + 1, cells.shape[1] + 1, CELL)
    places[:, margin : margin + rows + 1, margin : margin + columns + 1] = found.places
    back = unwarp(ours, touch.minutiae, found.pairing, places, CELL)
    minutiae = _merged(ours, cells, touch, found.pairing, places, back)
    _paste(cells, touch.cells, places)

    down, across = np.flatnonzero(cells.any(axis=1)), np.flatnonzero(cells.any(axis=0))
    cells = cells[down[0] : down[-1] + 1, across[0] : across[-1] + 1].copy()
    best = np.argsort(-minutiae[3], kind="stable")[:_MOST_MINUTIAE]
    minutiae = np.ascontiguousarray(minutiae[:, best[minutiae[3, best] >= _LEAST_QUALITY]])
    minutiae[0] -= across[0] * CELL
    minutiae[1] -= down[0] * CELL
    return Print(minutiae, describe(minutiae, cells), cells)


@kernel
def _merged(
    ours: Floats, cells: Cells, touch: Print, pairing: Pairing, places: Floats, back: Floats
) -> Floats:
    """Our minutiae and the touch's, which lie at back [(x, y), minutia]. Each pair becomes one."""
    theirs, count = touch.minutiae, ours.shape[1]
    out = np.empty((4, count + theirs.shape[1]), np.float32)
    for i in range(count):
        u, v = node(ours[0, i], CELL, cells.shape[1]), node(ours[1, i], CELL, len(cells))
        out[0, i], out[1, i], out[2, i] = ours[0, i], ours[1, i], ours[2, i]
        out[3, i] = ours[3, i] * (1 - _UNSEEN * trust_at(touch.cells, places[0, v, u], places[1, v, u]))
    partner = np.full(theirs.shape[1], -1)
    for k in range(len(pairing.pairs)):
        partner[pairing.pairs[k, 1]] = pairing.pairs[k, 0]
    for j in range(theirs.shape[1]):
        x, y = back[0, j], back[1, j]
        u, v = node(x, CELL, cells.shape[1]), node(y, CELL, len(cells))
        xx, yx = places[0, v, u + 1] - places[0, v, u], places[1, v, u + 1] - places[1, v, u]
        xy, yy = places[0, v + 1, u] - places[0, v, u], places[1, v + 1, u] - places[1, v, u]
        cos, sin = np.cos(theirs[2, j]), np.sin(theirs[2, j])
        angle = np.arctan2(xx * sin - yx * cos, yy * cos - xy * sin) % (2 * np.pi)
        i = partner[j]
        for other in range(ours.shape[1] if i < 0 else 0):
            if (ours[0, other] - x) ** 2 + (ours[1, other] - y) ** 2 < _SAME_PX**2:
                i = other if np.cos(ours[2, other] - angle) > 0 else i
        if i >= 0:
            share = theirs[3, j] / (theirs[3, j] + ours[3, i] + 1e-6)
            out[0, i] += share * (x - ours[0, i])
            out[1, i] += share * (y - ours[1, i])
            out[3, i] = max(ours[3, i], theirs[3, j])
        elif max(abs(x - u * CELL), abs(y - v * CELL)) <= CELL:
            out[0, count], out[1, count], out[2, count] = x, y, angle
            out[3, count] = theirs[3, j] * (1 - _UNSEEN * trust_at(cells, x, y))
            count += 1
    return out[:, :count]


@kernel
def _paste(cells: Cells, touch: Cells, places: Floats) -> None:
    """Where the touch, at places [(x, y), row, column], is clearer than cells, bring its wave into them."""
    for row in range(cells.shape[0]):
        for column in range(cells.shape[1]):
            x, y = places[0, row, column], places[1, row, column]
            u, v = int(np.rint(x / F(CELL))), int(np.rint(y / F(CELL)))
            if not (0 <= u < touch.shape[1] and 0 <= v < touch.shape[0]):
                continue
            theirs = touch[v, u]
            if theirs & 3 <= cells[row, column] & 3:
                continue
            px, py = WAVES[theirs >> 6, 0], WAVES[theirs >> 6, 1]
            across = (px * (places[0, row, column + 1] - x) + py * (places[1, row, column + 1] - y)) / CELL
            down = (px * (places[0, row + 1, column] - x) + py * (places[1, row + 1, column] - y)) / CELL
            phase = (theirs >> 2 & 15) + (px * (x - u * CELL) + py * (y - v * CELL)) * (8 / np.pi)
            if down < 0:  # directions run from 0 to pi, and the phase grows along them
                across, down, phase = -across, -down, -phase
            direction = min(int(np.arctan2(abs(down), across) * (64 / np.pi)), 63)
            steps = np.log(WAVES[0, 2] * np.hypot(across, down) + 1e-6) / np.log(WAVES[0, 2] / WAVES[1, 2])
            period = min(max(int(np.rint(steps)), 0), 15)
            cells[row, column] = direction << 10 | period << 6 | (int(np.rint(phase)) & 15) << 2 | theirs & 3
