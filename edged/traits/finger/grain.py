"""The grain of a print: where its ridges crowd or spread, and lean from the flow, within a few millimetres.

Two fingers may share a flow and a few minutiae, and their waves then keep in step over a wide area. Their
grains still differ. It is read from the phases in the cells, so it takes no room in a template.
"""

import numpy as np

from edged.host.jit import inline, kernel
from edged.traits.bits import popcount
from edged.traits.finger.descriptors import Cells, Words, lay_points, ring_points
from edged.traits.finger.flow import CELL
from edged.traits.finger.ridges import USUAL_PERIOD
from edged.traits.finger.texture import MARGIN, WAVES, pooled
from edged.transforms.directional import Floats

F = np.float32

# Tuned on the tuning fingers of the harder set.
_FULL_CROWDING, _FULL_LEAN_RAD = 0.07, 0.1  # more counts no more, or a minutia's spiral would drown the rest
_DOUBT = 3.0  # added to the energy of two grains, so that a scrap or a print without grain says little
_IN_LIKENESS, _BY_CHANCE = 1.1, 0.1  # the grain's weight; and how alike it is round any two minutiae
POINTS = ring_points(((14, 8), (24, 12), (34, 14), (45, 14), (57, 16)))
_ACROSS, _DOWN = (POINTS.real / CELL).astype(np.float32), (POINTS.imag / CELL).astype(np.float32)


@kernel
def grain(cells: Cells) -> Floats:
    """[(crowding, lean), row, column], each from -1 to 1, with the margins of `overlay`'s offsets."""
    rows, columns = cells.shape
    height, width = rows + 2 * MARGIN, columns + MARGIN
    waves = np.zeros((4, height * width), np.float32)
    x, y, length, phase = waves[0], waves[1], waves[2], waves[3]
    for row in range(rows):
        for column in range(columns):
            cell, at = cells[row, column], np.uint32((row + MARGIN) * width + column + MARGIN)
            if cell:
                x[at], y[at], length[at] = WAVES[cell >> 6, 0], WAVES[cell >> 6, 1], WAVES[cell >> 6, 2]
                phase[at] = F(cell & 60) * F(1 / 64)
    across, down = _excess(waves, x, 1), _excess(waves, y, width)
    planes = np.empty((3, height * width), np.float32)
    on, crowding, lean = planes[0], planes[1], planes[2]
    for p in range(len(on)):
        on[p] = F(length[p] > 0)
        unit, period = length[p] * length[p], length[p] * F(2 * np.pi / USUAL_PERIOD)
        stated = on[p] * F(2) * (F(1) - period) / (F(1) + period)  # nearly the log of the frequency
        crowding[p] = stated + (across[p] * x[p] + down[p] * y[p]) * unit
        lean[p] = (down[p] * x[p] - across[p] * y[p]) * unit
    around = pooled(planes.reshape(3, height, width)).reshape(3, -1)
    count, total = around[0], around[1]
    for p in range(len(on)):
        mean = total[p] / (count[p] + F(1e-3))
        crowding[p] = on[p] * _limited((crowding[p] - mean) * F(1 / _FULL_CROWDING))
        lean[p] = _limited(lean[p] * F(1 / _FULL_LEAN_RAD))
    return planes[1:].reshape(2, height, width)


@kernel
def _excess(waves: Floats, along: Floats, gap: int) -> Floats:
    """How much faster the phase runs along one axis than the cells say, in radians a pixel.

    waves is [(x, y, one over the length, phase in turns), flat cell], and `along` is its row for the axis.
    """
    x, y, length, phase = waves[0], waves[1], waves[2], waves[3]
    next_x, next_y, next_length, next_phase = x[gap:], y[gap:], length[gap:], phase[gap:]
    next_along = along[gap:]
    out, behind = np.zeros(len(x), np.float32), np.zeros(len(x), np.float32)
    for p in range(len(next_x)):
        sense = F(1) if x[p] * next_x[p] + y[p] * next_y[p] >= 0 else F(-1)
        slip = sense * next_phase[p] - phase[p] - (along[p] + sense * next_along[p]) * F(CELL / 4 / np.pi)
        slip -= np.rint(slip)
        # A parabola stands in for the sine, which fades out a slip that could have either sign.
        slip *= (F(1) - F(2) * abs(slip)) * F(4 / CELL) * F(length[p] * next_length[p] > 0)
        out[p], behind[p] = slip, slip * sense
    later = out[gap:]
    for p in range(len(later)):
        later[p] += behind[p]
    return out


@inline
def _limited(value: F) -> F:
    return min(max(value, F(-1)), F(1))


@kernel
def grain_words(minutiae: Floats, planes: Floats) -> Words:
    """[(on the finger, crowded, leaning), minutia]: a bit of `grain` for each of `POINTS` round it."""
    crowding, lean = planes[0].reshape(-1), planes[1].reshape(-1)
    words, places = np.empty((3, minutiae.shape[1]), np.uint64), np.empty(64, np.uint32)
    for index in range(minutiae.shape[1]):
        x, y = minutiae[0, index] / F(CELL) + F(MARGIN), minutiae[1, index] / F(CELL) + F(MARGIN)
        lay_points(_ACROSS, _DOWN, x, y, minutiae[2, index], planes.shape[1:], 0, places)
        on = crowded = leaning = 0
        for point in range(64):
            on |= int(crowding[places[point]] != 0) << point
            crowded |= int(crowding[places[point]] > 0) << point
            leaning |= int(lean[places[point]] > 0) << point
        words[0, index], words[1, index], words[2, index] = on, crowded, leaning
    return words


@kernel
def add_likeness(like: Floats, ours: Words, theirs: Words) -> None:
    """Raise like [our minutia, theirs] where the grains round the two agree, and lower it elsewhere."""
    for i in range(ours.shape[1]):
        on, crowded, leaning = ours[0, i], ours[1, i], ours[2, i]
        for j in range(theirs.shape[1]):
            both = on & theirs[0, j]
            differ = popcount((crowded ^ theirs[1, j]) & both) + popcount((leaning ^ theirs[2, j]) & both)
            like[i, j] += F(_IN_LIKENESS) * (F(np.int32(popcount(both) - differ)) * F(1 / 64) - F(_BY_CHANCE))


@kernel
def agreement(ours: Floats, theirs: Floats, places: Floats, trust: Floats) -> tuple[F, F]:
    """Two grains' correlation in crowding, times the root of their overlap; and their product in lean.

    Our cells lie on theirs at places [(x, y), row, column], and trust is the first of `overlay`'s offsets.
    """
    their_crowding, their_lean, width = theirs[0].reshape(-1), theirs[1].reshape(-1), theirs.shape[2]
    area = crowding = lean = our_energy = their_energy = F(0)
    for row in range(places.shape[1] - 1):
        for column in range(places.shape[2] - 1):
            weight = trust[row + MARGIN, column + MARGIN]
            if weight == 0:
                continue
            weight *= weight
            x = places[0, row, column] * F(1 / CELL) + F(MARGIN)
            y = places[1, row, column] * F(1 / CELL) + F(MARGIN)
            here, there = ours[0, row + MARGIN, column + MARGIN], _between(their_crowding, width, x, y)
            area += weight
            crowding += weight * here * there
            our_energy += weight * here * here
            their_energy += weight * there * there
            lean += weight * ours[1, row + MARGIN, column + MARGIN] * _between(their_lean, width, x, y)
    return crowding * np.sqrt(area / ((our_energy + F(_DOUBT)) * (their_energy + F(_DOUBT)))), lean


@inline
def _between(flat: Floats, width: int, x: F, y: F) -> F:
    """Bilinear. A place just beyond the last column reads the next row's margin, which is empty."""
    u, v = np.int32(x), np.int32(y)
    right, down, p = x - F(u), y - F(v), v * width + u
    upper = flat[np.uint32(p)] * (F(1) - right) + flat[np.uint32(p + 1)] * right
    lower = flat[np.uint32(p + width)] * (F(1) - right) + flat[np.uint32(p + width + 1)] * right
    return F(upper + down * (lower - upper))
