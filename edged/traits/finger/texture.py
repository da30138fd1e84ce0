"""Whether two ridge waves agree, once one is warped onto the other.

Between two touches of one finger the difference of phase is smooth, even where the warp is a few pixels
out. Between strangers it spins round every minutia that only one of them has.
"""

import numpy as np

from edged.host.jit import kernel
from edged.traits.finger.descriptors import Cells
from edged.traits.finger.flow import CELL
from edged.traits.finger.template import TRUST
from edged.transforms.directional import Floats
from edged.transforms.steered import PERIODS

F = np.float32
MARGIN = 5  # of empty cells before each row and round each plane of the offsets, for smoothing
_DOUBT = 6.0  # cells that are added to each pool and agree with nothing, so that a scrap is never steady

_VECTORS = (np.exp(1j * (np.arange(64)[:, None] + 0.5) * np.pi / 64) * 2 * np.pi / PERIODS).ravel()
WAVES = np.column_stack([_VECTORS.real, _VECTORS.imag, abs(_VECTORS) ** -1]).astype(np.float32)
"""[direction and period of a cell, (x, y of its wave vector in radians a pixel, one over its length)]."""
_TURNS = np.exp(2j * np.pi * np.arange(64) / 64).astype(np.complex64)


@kernel
def overlay(reference: Cells, probe: Cells, places: Floats, stride: int, sums: Floats) -> Floats:
    """Compare every `stride`-th cell with the probe at its places [(x, y), row, column].

    Fills sums with the trusted overlap in cells, and its agreement in flow, its disagreement in period and
    its agreement in phase. Gives the offsets of phase [(trust, cosine, sine across, sine down), row, column]:
    the sine is a vector, since a ridge has no left or right.
    """
    rows, columns = places.shape[1:]
    offsets = np.zeros((4, rows + 2 * MARGIN, columns + MARGIN), np.float32)
    area = flow = period = phase = F(0)
    for row in range(rows - 1):
        for column in range(columns - 1):
            ours = reference[row * stride, column * stride]
            x, y = places[0, row, column], places[1, row, column]
            u, v = np.rint(x * F(1 / CELL)), np.rint(y * F(1 / CELL))
            if ours == 0 or not (0 <= u < probe.shape[1] and 0 <= v < probe.shape[0]):
                continue
            theirs = probe[np.uint32(v), np.uint32(u)]
            if theirs == 0:
                continue
            ax, ay, length = WAVES[ours >> 6, 0], WAVES[ours >> 6, 1], WAVES[ours >> 6, 2]
            px, py = WAVES[theirs >> 6, 0], WAVES[theirs >> 6, 1]
            # The probe's wave as the warp brings it back, in units of the reference's.
            unit = length / F(CELL * stride)
            bx = (px * (places[0, row, column + 1] - x) + py * (places[1, row, column + 1] - y)) * unit
            by = (px * (places[0, row + 1, column] - x) + py * (places[1, row + 1, column] - y)) * unit
            along, size = (ax * bx + ay * by) * length, bx * bx + by * by + F(1e-6)
            angle = F(theirs & 60) + (px * (x - u * F(CELL)) + py * (y - v * F(CELL))) * F(32 / np.pi)
            offset = _TURNS[np.int32((angle if along > 0 else -angle) - F(ours & 60) + F(1024.5)) & 63]
            trust, mismatch = TRUST[ours & 3] * TRUST[theirs & 3], (size - F(1)) / (size + F(1))
            area += trust
            flow += trust * size / (size + F(30) * (size - along * along))
            period += trust * min(mismatch * mismatch, F(0.1))
            phase += trust * offset.real
            sine = trust * offset.imag * length
            for plane, value in enumerate((trust, trust * offset.real, sine * ax, sine * ay)):
                offsets[plane, row + MARGIN, column + MARGIN] = value
    cells = F(stride * stride)
    sums[0], sums[1], sums[2], sums[3] = area * cells, flow * cells, period * cells, phase * cells
    return offsets


@kernel
def pooled(offsets: Floats) -> Floats:
    """The sum of the 9 x 9 cells round each of [plane, row, column]."""
    flat = offsets.reshape(-1)
    for shift in (1, 3, offsets.shape[2], 3 * offsets.shape[2]):
        out = np.zeros(len(flat), np.float32)
        middle, after, into = flat[shift:], flat[2 * shift :], out[shift:]
        for p in range(len(after)):
            into[p] = flat[p] + middle[p] + after[p]
        flat = out
    return flat.reshape(offsets.shape)


@kernel
def settle(places: Floats, around: Floats, turn: F) -> None:
    """Slide places [(x, y), row, column] across the ridges, to take out the pooled offsets of phase."""
    cos, sin = np.cos(turn), np.sin(turn)
    for row in range(places.shape[1]):
        for column in range(places.shape[2]):
            v, u = row + MARGIN, column + MARGIN
            trust, real, x, y = around[0, v, u], around[1, v, u], around[2, v, u], around[3, v, u]
            # The tangent of half the offset, damped where there is little to go by, in pixels.
            gain = F(1.45) / (F(0.35) * (np.sqrt(real * real + x * x + y * y) + real) + F(0.3) * trust + F(3))
            places[0, row, column] -= gain * (cos * x - sin * y)
            places[1, row, column] -= gain * (sin * x + cos * y)


@kernel
def steadiness(around: Floats) -> Floats:
    """[row, column] from 0 to 1: the fourth power of how well the pooled offsets agree with each other."""
    pool = around.reshape(4, -1)
    out = np.empty(pool.shape[1], np.float32)
    for p in range(len(out)):
        size = pool[1, p] * pool[1, p] + pool[2, p] * pool[2, p] + pool[3, p] * pool[3, p]
        steady = size / ((pool[0, p] + F(_DOUBT)) * (pool[0, p] + F(_DOUBT)))
        out[p] = steady * steady
    return out.reshape(around.shape[1:])
