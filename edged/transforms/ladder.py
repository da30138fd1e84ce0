"""The two-channel fan filter bank in ladder form (Phoong, Kim, Vaidyanathan and Ansari, 1995).

It works in place on a stack of arrays, two at a time: the odd polyphase component at an even place of
the stack, and the even component after it.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from edged.host.jit import inline, kernel

Stack = NDArray[np.floating[Any]]

# The first half of the 12-tap ladder filter. Every other sign is changed, which turns the diamond-shaped
# pass band into a fan and makes the second half the negative mirror of the first.
TAPS = np.array([0.0144, 0.0272, 0.0526, 0.0972, 0.193, 0.63])
_SPAN = 11
_ROOT2 = math.sqrt(2)


def analyse(stack: Stack, *, quincunx: bool = False) -> None:
    _lift(stack, 1, 1 / _ROOT2, -1 / _ROOT2, quincunx, TAPS)
    _lift(stack, 0, -_ROOT2, -1.0, quincunx, TAPS)


def synthesise(stack: Stack, *, quincunx: bool = False) -> None:
    _lift(stack, 0, -1 / _ROOT2, -1 / _ROOT2, quincunx, TAPS)
    _lift(stack, 1, _ROOT2, 1.0, quincunx, TAPS)


@inline
def _copy(source: Stack, start: int, target: Stack, at: int, count: int) -> None:
    # Unsigned indices spare the test for negative ones, which would stop the loop from being vectorised.
    for j in range(count):
        target[np.uint64(at + j)] = source[np.uint64(start + j)]


@inline
def _filter(x: Stack, at: int, step: int, b: tuple[Any, ...]) -> Any:
    """The 12 taps over the samples `step` apart from `at`."""
    return (
        b[0] * (x[np.uint64(at + 11 * step)] - x[np.uint64(at)])
        + b[1] * (x[np.uint64(at + 10 * step)] - x[np.uint64(at + step)])
        + b[2] * (x[np.uint64(at + 9 * step)] - x[np.uint64(at + 2 * step)])
        + b[3] * (x[np.uint64(at + 8 * step)] - x[np.uint64(at + 3 * step)])
        + b[4] * (x[np.uint64(at + 7 * step)] - x[np.uint64(at + 4 * step)])
        + b[5] * (x[np.uint64(at + 6 * step)] - x[np.uint64(at + 5 * step)])
    )


@inline
def _in_registers(taps: Stack, like: Stack) -> tuple[Any, ...]:
    real = like.dtype.type
    return real(taps[0]), real(taps[1]), real(taps[2]), real(taps[3]), real(taps[4]), real(taps[5])


@kernel
def _lift(stack: Stack, member: int, keep: float, gain: float, quincunx: bool, taps: Stack) -> None:
    """stack [2K, R, C]: one member of each pair becomes keep * itself + gain * the other, filtered.

    Edges are periodic. With `quincunx`, a row that wraps also moves by half the width.
    """
    count, rows, columns = stack.shape
    size, width = rows * columns, columns + _SPAN
    before = 5 + member  # the two lifting steps differ by one sample of delay
    values = stack.reshape(-1)
    across, down = _in_registers(gain * taps, stack), _in_registers(taps, stack)
    kept = stack.dtype.type(keep)
    padded = np.empty(rows * width, stack.dtype)
    smooth = np.empty((rows + _SPAN) * columns, stack.dtype)
    for target in range(member, count, 2):
        source = (target ^ 1) * size
        for i in range(rows):
            row = i * width
            _copy(values, source + i * columns, padded, row + before, columns)
            for j in range(row + before - 1, row - 1, -1):
                padded[np.uint64(j)] = padded[np.uint64(j + columns)]
            for j in range(row + before + columns, row + width):
                padded[np.uint64(j)] = padded[np.uint64(j - columns)]
        for i in range(rows):
            for j in range(columns):
                smooth[np.uint64((before + i) * columns + j)] = _filter(padded, i * width + j, 1, across)
        shift = columns // 2 if quincunx else 0
        for n in range(_SPAN):
            i = before - 1 - n if n < before else rows + n
            twin = i + rows if n < before else i - rows
            _copy(smooth, twin * columns + shift, smooth, i * columns, columns - shift)
            _copy(smooth, twin * columns, smooth, (i + 1) * columns - shift, shift)
        for j in range(size):
            at = np.uint64(target * size + j)
            values[at] = kept * values[at] + _filter(smooth, j, columns, down)
