"""The directional filter bank: a tree of fan filter banks, each after a resampling.

Each resampling is a permutation, worked out once for a shape. After the second stage the steep half of the
directions is held transposed, so that every later resampling only picks whole rows and rotates them.
"""

import functools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from edged.host.jit import kernel
from edged.transforms import ladder

Plane = NDArray[np.floating[Any]]
Table = NDArray[np.uint32]


@dataclass(frozen=True)
class _Shear:
    """Row r of the result is row `source[r]`, rotated left by `shift[r]`. Rows count through the stack."""

    source: Table  # [array, row]
    shift: Table

    def apply(self, stack: Plane) -> Plane:
        return _shear(stack, self.source, self.shift)

    def undo(self, stack: Plane, count: int) -> Plane:
        back = np.argsort(self.source, axis=None).astype(np.uint32).reshape(count, -1)
        return _shear(stack, back, (stack.shape[2] - self.shift.ravel()[back]) % stack.shape[2])


def analyse(bandpass: Plane, depth: int) -> list[Plane]:
    """2**depth sub-bands, by rising angle."""
    first, second = _quincunx_splits(*bandpass.shape)
    fans = _gather(bandpass, first)
    ladder.analyse(fans, quincunx=True)
    halves = []
    for table in second:
        stack = _gather(fans, table)
        ladder.analyse(stack)
        if depth > 2:
            *splits, back_sampling = _shears(stack.shape[1], stack.shape[2], depth)
            for split in splits:
                stack = split.apply(stack)
                ladder.analyse(stack)
            stack = back_sampling.apply(stack)
        halves.append(stack)
    return [*halves[0], *halves[1].transpose(0, 2, 1)[::-1]]


def synthesise(bands: Sequence[Plane], shape: tuple[int, int]) -> Plane:
    half = len(bands) // 2
    first, second = _quincunx_splits(*shape)
    fans = np.empty(first.shape, bands[0].dtype)
    halves = np.array(bands[:half], order="C"), np.array([band.T for band in bands[half:][::-1]], order="C")
    for stack, table in zip(halves, second, strict=True):
        if half > 2:
            *splits, back_sampling = _shears(table.shape[1], table.shape[2], half.bit_length())
            stack = back_sampling.undo(stack, half)
            for split in reversed(splits):
                ladder.synthesise(stack)
                stack = split.undo(stack, len(stack) // 2)
        ladder.synthesise(stack)
        fans.ravel()[table] = stack
    ladder.synthesise(fans, quincunx=True)
    bandpass = np.empty(shape, fans.dtype)
    bandpass.ravel()[first] = fans
    return bandpass


@functools.lru_cache(maxsize=16)
def _quincunx_splits(rows: int, columns: int) -> tuple[Table, tuple[Table, Table]]:
    """Where the samples of the first two stages come from. Each shear wraps in its own array's size."""
    half = rows // 2
    odd = np.array([1, 0])[:, None, None]
    i, j = np.ogrid[:half, :columns]
    u = (i + j + odd) % columns
    first = (2 * i + odd - u) % rows * columns + u
    i, j = np.ogrid[:half, : columns // 2]
    u = (i + j + odd) % half
    second = u * columns + (2 * j + odd - u) % columns
    flat, steep = second + half * columns, second.transpose(0, 2, 1)
    return _table(first), (_table(flat), _table(steep))


@functools.lru_cache(maxsize=32)
def _shears(rows: int, columns: int, depth: int) -> list[_Shear]:
    """For two arrays of this shape: the parallelogram split of each later stage, then the back-sampling."""
    shears = []
    count = 2
    for _ in range(depth - 2):
        rows //= 2
        k, member, i = np.ogrid[:count, :2, :rows]
        odd = 1 - member
        count *= 2
        source = (k * 2 * rows + 2 * i + odd).reshape(count, rows)
        shift = np.where(k % 2 == 0, i + odd, -i).reshape(count, rows)
        shears.append(_Shear(_table(source), _table(shift % columns)))
    k, i = np.ogrid[:count, :rows]
    slope = 2 * (k // 2) + 1 - count // 2
    return [*shears, _Shear(_table(k * rows + i), _table(slope * i % columns))]


def _table(indices: NDArray[np.integer[Any]]) -> Table:
    return np.ascontiguousarray(indices, np.uint32)


def _gather(x: Plane, table: Table) -> Plane:
    return _take(x.ravel(), table.ravel()).reshape(table.shape)


@kernel
def _take(values: Plane, places: Table) -> Plane:
    """values[places], without numpy's checks and its conversion of the indices."""
    taken = np.empty(len(places), values.dtype)
    for n in range(len(places)):
        taken[n] = values[places[n]]
    return taken


@kernel
def _shear(stack: Plane, source: Table, shift: Table) -> Plane:
    """stack [K, R, C] and tables [K', R'] -> [K', R', C]"""
    count, rows = source.shape
    columns = stack.shape[2]
    values = stack.reshape(-1)
    sheared = np.empty((count, rows, columns), stack.dtype)
    for k in range(count):
        for i in range(rows):
            start, turn = np.int64(source[k, i]) * columns, np.int64(shift[k, i])
            for j in range(columns - turn):
                sheared[k, i, j] = values[np.uint64(start + turn + j)]
            for j in range(turn):
                sheared[k, i, np.uint64(columns - turn + j)] = values[np.uint64(start + j)]
    return sheared
