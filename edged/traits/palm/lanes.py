"""Adding up distances for hundreds of placements at once, each in its own bit of a wide vector.

A number is a list of planes, lowest first, and a plane has that bit of it for every placement. Adding then
needs only AND, OR and XOR, which x86-64 and aarch64 alike do far faster than they count bits.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic
from numpy.typing import NDArray

LANES = 768
SITES = 112  # of four bits each, 16 to a word
HANDICAP_PLANES = 5
_TOTAL_PLANES = 9
_WORD, _PLANE, _WIDE = ir.IntType(64), ir.VectorType(ir.IntType(64), LANES // 64), ir.IntType(LANES)

Planes = NDArray[np.uint64]


def planes(numbers: NDArray[np.uint8], count: int) -> Planes:
    """numbers [..., lane] -> their lowest bits, [..., plane, word]."""
    bits = numbers[..., None, :] & (1 << np.arange(count, dtype=np.uint8))[:, None]
    return np.packbits(bits, axis=-1, bitorder="little").view(np.uint64)


def distance_table(sites: NDArray[np.uint8]) -> Planes:
    """sites [site, lane] -> [site, a code's value there, plane, word].

    It holds how many bits differ, but at most 3, and starts on a cache line.
    """
    flips = planes(np.arange(16, dtype=np.uint8)[:, None].repeat(64, axis=1), 4)
    a, b, c, d = np.moveaxis(planes(sites, 4)[:, None] ^ flips, 2, 0)
    odd, two_or_more = a ^ b ^ c ^ d, a & b | c & d | (a | b) & (c | d)
    room = np.empty(2 * odd.size + 7, np.uint64)
    table = room[-room.ctypes.data % 64 // 8 :][: 2 * odd.size].reshape(*odd.shape[:2], 2, -1)
    return np.stack([odd | a & b & c & d, two_or_more], axis=2, out=table)


def _least_total(context: Any, table: Any, handicaps: Any, code: Any) -> Any:
    """The least sum of a handicap and of the distances to a code's sites, times 65536, plus its lane.

    The arrays are contiguous uint64: a `distance_table`, the handicaps' planes, and the code.
    """

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        table, handicaps, code = (
            context.make_array(kind)(context, builder, value).data
            for kind, value in zip(signature.args, values, strict=True)
        )

        def plane(data: Any, number: Any) -> Any:
            return builder.load(
                builder.bitcast(
                    builder.gep(data, [builder.mul(number, _WORD(LANES // 64))]), _PLANE.as_pointer()
                ),
                align=8,
            )

        total = _Sum(builder)
        for weight in range(HANDICAP_PLANES):
            total.add(plane(handicaps, _WORD(weight)), weight)
        for site in range(SITES):
            word = builder.load(builder.gep(code, [_WORD(site // 16)]))
            value = builder.and_(builder.lshr(word, _WORD(4 * (site % 16))), _WORD(15))
            for weight in range(2):
                total.add(
                    plane(table, builder.add(builder.shl(value, _WORD(1)), _WORD(32 * site + weight))), weight
                )
        return _least(builder, total.planes())

    return types.int64(table, handicaps, code), generate


least_total: Any = intrinsic(_least_total)


class _Sum:
    """Emits a carry-save adder: three planes of one weight become one of that weight and one of the next."""

    def __init__(self, builder: Any) -> None:
        self._builder = builder
        self._waiting: list[list[Any]] = [[] for _ in range(_TOTAL_PLANES + 2)]  # by weight

    def add(self, plane: Any, weight: int) -> None:
        waiting, emit = self._waiting[weight], self._builder
        if len(waiting) < 2:
            waiting.append(plane)
            return
        so_far, other = waiting
        either = emit.xor(other, plane)  # the sum so far comes in last, since each step waits for it
        waiting[:] = [emit.xor(either, so_far)]
        self.add(emit.or_(emit.and_(other, plane), emit.and_(either, so_far)), weight + 1)

    def planes(self) -> list[Any]:
        for weight in range(_TOTAL_PLANES):
            if len(self._waiting[weight]) != 1:
                self.add(ir.Constant(_PLANE, None), weight)
        return [waiting[0] for waiting in self._waiting[:_TOTAL_PLANES]]


def _least(builder: Any, number: list[Any]) -> Any:
    """From the top bit down, keep the lanes that have a 0 there, if any does."""
    any_of = cgutils.get_or_insert_function(
        builder.module, ir.FunctionType(_WORD, [_PLANE]), f"llvm.vector.reduce.or.v{LANES // 64}i64"
    )
    left, least = builder.not_(ir.Constant(_PLANE, None)), _WORD(0)
    for plane in reversed(number):
        lower = builder.and_(left, builder.not_(plane))
        none = builder.icmp_unsigned("==", builder.call(any_of, [lower]), _WORD(0))
        left = builder.select(none, left, lower)
        least = builder.add(builder.shl(least, _WORD(1)), builder.zext(none, _WORD))
    lane = builder.trunc(builder.cttz(builder.bitcast(left, _WIDE), cgutils.true_bit), _WORD)
    return builder.add(builder.shl(least, _WORD(16)), lane)
