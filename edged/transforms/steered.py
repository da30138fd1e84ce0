"""Narrow directional sub-bands for ridges: their energies, and the one sub-band that follows a flow.

Both are analytic and sampled sparsely, which makes wedges affordable that are too narrow, and so too
long, for `directional.split`. A direction is that of the wave, across the lines, from the +column axis
towards the +row axis.
"""

import functools

import cv2
import numpy as np
from numpy.typing import NDArray

from edged.host.jit import kernel
from edged.transforms.directional import Floats

_SPAN = 20  # a steered filter's side: its square is a whole number of vectors
_TURNS = 48
PERIODS = np.geomspace(5.5, 15.0, 16)
"""The periods, in pixels, to which a steered filter can be tuned."""


def energies(
    band: Floats,
    directions: int,
    half_width_deg: float,
    periods: tuple[float, ...],
    octaves: float,
    step: int,
) -> Floats:
    """The energy in cos² wedges, [period, direction, row, column], every `step` pixels.

    A wedge reaches `octaves` to either side of its period. Each is folded into a spectrum `step` times
    smaller, so its inverse transform costs little.
    """
    rows, columns = (-(-side // step) for side in band.shape)
    # Few sizes, all quick to transform, with room so that opposite edges do not meet.
    small = (-(-(rows + 2) // 16) * 16, -(-(columns + 2) // 16) * 16)
    padded = np.zeros((small[0] * step, small[1] * step), np.float32)
    padded[: band.shape[0], : band.shape[1]] = band
    spectrum = np.asarray(cv2.dft(padded, padded), np.float32).ravel()
    out = np.empty((len(periods), directions, rows, columns), np.float32)
    folded = np.empty((directions, *small, 2), np.float32)
    for period, sizes in zip(periods, out, strict=True):
        folded.fill(0)
        terms = _wedges(small, step, directions, half_width_deg, period, octaves)
        _fold(spectrum, *terms, folded.reshape(-1, 2))
        for wedge in folded:
            cv2.dft(wedge, wedge, cv2.DFT_INVERSE)
        np.abs(folded.view(np.complex64)[:, :rows, :columns, 0], out=sizes)
    return np.square(out, out=out)


def steer(
    band: Floats,
    direction: Floats,
    period: Floats,
    wanted: NDArray[np.bool_],
    step: int,
    across: float,
    along: float,
) -> Floats:
    """At every `step`-th pixel that is wanted, the sub-band of that place's own direction and period.

    Gives [(real, imaginary), row, column]. Directions lie in [0, pi]. The phase is 0 on a bright line and
    grows along the direction. The window's deviations are `across` periods and `along` pixels.
    """
    padded = cv2.copyMakeBorder(band, _SPAN // 2, _SPAN, _SPAN // 2, _SPAN, cv2.BORDER_CONSTANT)
    turn = np.rint(direction * np.float32(_TURNS / np.pi)).clip(0, _TURNS).astype(np.int32)
    chosen = np.where(wanted, turn * len(PERIODS) + period_index(period), -1).astype(np.int32)
    return _steer(np.asarray(padded, np.float32), _bank(across, along), chosen, step)


def period_index(period: Floats) -> NDArray[np.int32]:
    """The nearest of `PERIODS`."""
    steps = np.log(period / np.float32(PERIODS[0])) / np.float32(np.log(PERIODS[1] / PERIODS[0]))
    index: NDArray[np.int32] = np.rint(steps).clip(0, len(PERIODS) - 1).astype(np.int32)
    return index


@functools.lru_cache(maxsize=16)
def _wedges(
    small: tuple[int, int], step: int, directions: int, half_width_deg: float, period: float, reach: float
) -> tuple[NDArray[np.uint32], NDArray[np.uint32], Floats]:
    """For each term of the folding: its places in the spectrum, its place in the wedges, and its gains.

    OpenCV packs a real picture's spectrum: only half is kept, and the first column's half runs downwards.
    """
    down, across = np.meshgrid(*(np.fft.fftfreq(side * step) for side in small), indexing="ij")
    octaves = np.log2(np.hypot(down, across).ravel() * period + 1e-9)
    ring = np.flatnonzero(np.abs(octaves) < reach)
    radial = np.cos(octaves[ring] * (np.pi / 2 / reach)) * 2 / down.size
    row, column = np.divmod(ring, down.shape[1])
    turn = (
        np.arctan2(down.flat[ring], across.flat[ring]) - np.arange(directions)[:, None] * np.pi / directions
    )
    away = np.abs((turn + np.pi) % (2 * np.pi) - np.pi) / np.radians(half_width_deg)
    wedge, term = np.nonzero(away < 1)
    target = (wedge * small[0] + row[term] % small[0]) * small[1] + column[term] % small[1]
    gain = radial[term] * np.cos(away[wedge, term] * np.pi / 2) ** 2
    height, width = down.shape
    mirrored = np.where(column == 0, row > height // 2, column > width // 2)
    v, u = np.where(mirrored, (-row % height, -column % width), (row, column))
    source = np.where(
        u == 0, ((2 * v - 1) * width, 2 * v * width), (v * width + 2 * u - 1, v * width + 2 * u)
    )
    gains = np.column_stack([gain, np.where(mirrored[term], -gain, gain)])
    return source.T[term].astype(np.uint32, order="C"), target.astype(np.uint32), gains.astype(np.float32)


@functools.cache
def _bank(across: float, along: float) -> Floats:
    """Gabor filters of unit gain, blind to a constant: [turn and period, (real, imaginary), tap]."""
    y, x = np.mgrid[:_SPAN, :_SPAN].reshape(2, -1) - _SPAN // 2
    bank = np.empty((_TURNS + 1, len(PERIODS), 2, _SPAN * _SPAN), np.float32)
    period = PERIODS[:, None]
    for turn, filters in enumerate(bank):
        cos, sin = np.cos(turn * np.pi / _TURNS), np.sin(turn * np.pi / _TURNS)
        u, v = x * cos + y * sin, y * cos - x * sin
        window = np.exp(-0.5 * ((u / (across * period)) ** 2 + (v / along) ** 2)) * (
            np.minimum(x, y) > -_SPAN // 2
        )
        window /= window.sum(axis=1, keepdims=True)
        wave = np.exp(-2j * np.pi * u / period)
        taps = 2 * window * (wave - (window * wave).sum(axis=1, keepdims=True))
        filters[:, 0], filters[:, 1] = taps.real, taps.imag
    return bank.reshape(-1, 2, _SPAN * _SPAN)


@kernel
def _fold(
    spectrum: Floats, source: NDArray[np.uint32], target: NDArray[np.uint32], gains: Floats, out: Floats
) -> None:
    """source and gains are [term, (real, imaginary)], and out is [flat place, (real, imaginary)]."""
    for term in range(len(target)):
        out[target[term], 0] += spectrum[source[term, 0]] * gains[term, 0]
        out[target[term], 1] += spectrum[source[term, 1]] * gains[term, 1]


@kernel
def _steer(padded: Floats, bank: Floats, chosen: NDArray[np.int32], step: int) -> Floats:
    """chosen [row, column] names a filter of bank [filter, 2, tap], or is negative -> [2, row, column].

    A column of places reads one strip, copied so that each window is a single run of memory.
    """
    rows, columns = chosen.shape
    out = np.zeros((2, rows, columns), np.float32)
    height = (rows - 1) * step + _SPAN
    strip = np.empty(height * _SPAN, np.float32)
    for column in range(columns):
        if chosen[:, column].max() < 0:
            continue
        for y in range(height):
            source, target = padded[y, column * step :], strip[y * _SPAN :]
            for x in range(_SPAN):
                target[x] = source[x]
        for row in range(rows):
            if chosen[row, column] < 0:
                continue
            window, taps = strip[row * step * _SPAN :], bank[chosen[row, column]]
            real = imaginary = np.float32(0)
            for tap in range(_SPAN * _SPAN):
                real += window[tap] * taps[0, tap]
                imaginary += window[tap] * taps[1, tap]
            out[0, row, column], out[1, row, column] = real, imaginary
    return out
