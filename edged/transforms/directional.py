"""The undecimated directional form of the contourlet: a B3-spline pyramid level, split by wedges.

Nothing is decimated, so a shifted picture gives shifted sub-bands, which is what a matcher needs.
Pictures are [row, column] of any size, mirrored at their edges; results are float32.

    band = pyramid_level(image, 2)
    lines = split(band, Wedges(level=2, directions=8, half_width_deg=67.5))
"""

import functools
import math
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from edged.host.jit import kernel

Floats = NDArray[np.float32]


@dataclass(frozen=True)
class Wedges:
    """A bank of cos² wedges for one pyramid level.

    Direction k answers to lines that run at k * 180 / directions degrees, turning from the +column axis
    towards the +row axis. Its gain falls to zero `half_width_deg` (at most 90) to either side; at
    180 / directions the sub-bands add up to the level.
    """

    level: int
    directions: int
    half_width_deg: float


def smooth(image: NDArray[Any], level: int) -> Floats:
    """The step from one approximation to the next: the B3 spline with taps 2 ** (level - 1) apart."""
    gap = 2 ** (level - 1)
    return _spline(_mirrored(image, 2 * gap), gap)


def pyramid(image: NDArray[Any], levels: int) -> list[Floats]:
    """Levels 1 (finest) to `levels`. Level 2 peaks at a period near 7 px, and each next one at double."""
    bands = []
    finer = np.asarray(image, np.float32)
    for level in range(1, levels + 1):
        coarser = smooth(finer, level)
        bands.append(finer - coarser)
        finer = coarser
    return bands


def pyramid_level(image: NDArray[Any], level: int) -> Floats:
    """One level of `pyramid`."""
    return pyramid(image, level)[-1]


def split(band: Floats, wedges: Wedges, *, step: int = 1, quadrature: bool = False) -> Floats:
    """A level's sub-bands, [direction, row, column], at every `step`-th row and column from the first.

    The real response is negative on a dark line. The `quadrature` one is its Hilbert transform across
    the line, and answers to edges.
    """
    offsets, weights, centre = _filters(wedges, quadrature)
    reach = int(offsets.max())
    padded = _mirrored(band, reach)
    # Columns are dealt out by their remainder, so that the kernel reads neighbours at any step.
    phases = np.zeros((step, padded.shape[0], -(-padded.shape[1] // step)), np.float32)
    for phase in range(step):
        dealt = padded[:, phase::step]
        phases[phase, :, : dealt.shape[1]] = dealt
    out = np.empty((wedges.directions, -(-band.shape[0] // step), -(-band.shape[1] // step)), np.float32)
    _filter_bank(phases, reach, offsets, weights, centre, np.float32(-1 if quadrature else 1), out)
    return out


def magnitudes(band: Floats, wedges: Wedges, *, step: int = 1) -> Floats:
    """The envelope of each sub-band, [direction, row, column], whatever the phase of the lines."""
    real = split(band, wedges, step=step)
    imaginary = split(band, wedges, step=step, quadrature=True)
    envelope: Floats = np.sqrt(real * real + imaginary * imaginary)
    return envelope


def _mirrored(image: NDArray[Any], margin: int) -> Floats:
    picture = np.ascontiguousarray(image, np.float32)
    return np.asarray(cv2.copyMakeBorder(picture, margin, margin, margin, margin, cv2.BORDER_REFLECT_101))


@functools.cache
def _filters(wedges: Wedges, quadrature: bool) -> tuple[NDArray[np.int64], Floats, Floats]:
    """Half of each symmetric filter: offsets [tap, (row, column)], weights [direction, tap], centre taps.

    An ideal wedge has endless support. These are its least-squares fit where the level has its energy;
    above level 2 they are that level's filters with holes, like the pyramid's own.
    """
    radius = min(max(math.ceil(180 / wedges.half_width_deg), 4), 12)
    span = range(-radius, radius + 1)
    offsets = np.array([(row, column) for row in span for column in span if (row, column) > (0, 0)])
    grid = (np.arange(48) - 23.5) * (np.pi / 24)
    down, across = (axis.ravel() for axis in np.meshgrid(grid[24:], grid, indexing="ij"))
    lowpass = (np.cos(down / 2) * np.cos(across / 2)) ** 4
    if wedges.level == 1:
        energy = (1 - lowpass) * np.cos(np.hypot(down, across).clip(max=np.pi) / 2)
    else:
        energy = lowpass * (1 - (np.cos(down) * np.cos(across)) ** 4)
    weight = energy[:, None] + 0.003

    normals = np.pi / 2 + np.arange(wedges.directions) * np.pi / wedges.directions
    turn = np.arctan2(down, across)[:, None] - normals
    away = np.abs((turn + np.pi / 2) % np.pi - np.pi / 2)
    gain = np.cos(np.minimum(away / math.radians(wedges.half_width_deg), 1) * np.pi / 2) ** 2
    phase = np.outer(down, offsets[:, 0]) + np.outer(across, offsets[:, 1])
    if quadrature:
        gain, waves, middle = -gain * np.sign(np.cos(turn)), 2 * np.sin(phase), np.zeros_like(down)
    else:
        waves, middle = 2 * np.cos(phase), np.ones_like(down)
    taps = np.linalg.lstsq(np.column_stack([middle, waves]) * weight, gain * weight)[0].astype(np.float32)
    return offsets * 2 ** max(wedges.level - 2, 0), np.ascontiguousarray(taps[1:].T), taps[0].copy()


@kernel
def _spline(padded: Floats, gap: int) -> Floats:
    """[rows + 4 gap, columns + 4 gap] -> [rows, columns]."""
    rows, columns = padded.shape[0] - 4 * gap, padded.shape[1] - 4 * gap
    out = np.empty((rows, columns), np.float32)
    line = np.empty(padded.shape[1], np.float32)
    outer, inner, middle = np.float32(1 / 16), np.float32(4 / 16), np.float32(6 / 16)
    for y in range(rows):
        a, b, c = padded[y], padded[y + gap], padded[y + 2 * gap]
        d, e = padded[y + 3 * gap], padded[y + 4 * gap]
        for x in range(len(line)):
            line[x] = outer * (a[x] + e[x]) + inner * (b[x] + d[x]) + middle * c[x]
        b, c, d, e, row = line[gap:], line[2 * gap :], line[3 * gap :], line[4 * gap :], out[y]
        for x in range(columns):
            row[x] = outer * (line[x] + e[x]) + inner * (b[x] + d[x]) + middle * c[x]
    return out


@kernel
def _filter_bank(
    phases: Floats,
    reach: int,
    offsets: NDArray[np.int64],
    weights: Floats,
    centre: Floats,
    symmetry: np.float32,
    out: Floats,
) -> None:
    """phases [step, padded row, padded column // step] -> out [direction, row, column].

    Opposite taps are folded once for all directions. Their number, 2 r (r + 1), is a multiple of four.
    """
    step, height, pitch = phases.shape
    directions, rows, columns = out.shape
    taps, flat = len(offsets), phases.reshape(-1)
    # Indices are unsigned, or the check for negative ones would keep the loops from being vectorised.
    starts = np.empty((taps, 2), np.uint64)
    for tap in range(taps):
        for side in range(2):
            row, column = reach + (1 - 2 * side) * offsets[tap, 0], reach + (1 - 2 * side) * offsets[tap, 1]
            starts[tap, side] = (column % step * height + row) * pitch + column // step
    batch = max(1, 64 // columns)  # short rows are filtered several at a time
    folded, sums = np.zeros((taps, batch * columns), np.float32), np.empty(batch * columns, np.float32)
    for top in range(0, rows, batch):
        count = min(batch, rows - top)
        for y in range(count):
            at, to = np.uint64((top + y) * step * pitch), np.uint64(y * columns)
            for tap in range(taps):
                ahead, behind = starts[tap, 0] + at, starts[tap, 1] + at
                for x in range(np.uint64(columns)):
                    folded[tap, to + x] = flat[ahead + x] + symmetry * flat[behind + x]
        for direction in range(directions):
            w, own = weights[direction], centre[direction]
            sums[:] = 0
            for tap in range(0, taps, 4):
                w0, w1, w2, w3 = w[tap], w[tap + 1], w[tap + 2], w[tap + 3]
                for x in range(len(sums)):
                    sums[x] += (
                        w0 * folded[tap, x]
                        + w1 * folded[tap + 1, x]
                        + w2 * folded[tap + 2, x]
                        + w3 * folded[tap + 3, x]
                    )
            for y in range(count):
                here = phases[reach % step, (top + y) * step + reach, reach // step :]
                summed, line = sums[y * columns :], out[direction, top + y]
                for x in range(columns):
                    line[x] = summed[x] + own * here[x]
