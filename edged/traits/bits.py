"""Two of LLVM's own instructions, which it maps to x86-64 and to aarch64 alike."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic


def _popcount(context: Any, word: Any) -> Any:
    """popcount(uint64) -> int64"""
    return types.int64(types.uint64), lambda context, builder, signature, words: builder.ctpop(words[0])


def _prefetch(context: Any, array: Any, index: Any) -> Any:
    """prefetch(flat array, index): start to read its memory. An index past the end does no harm."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        data = context.make_array(signature.args[0])(context, builder, values[0]).data
        place, number = builder.bitcast(builder.gep(data, [values[1]]), cgutils.voidptr_t), ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [place.type, number, number, number])
        to_read, keep_near, as_data = number(0), number(3), number(1)
        fetch = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(fetch, [place, to_read, keep_near, as_data])

    return types.void(array, types.int64), generate


popcount: Any = intrinsic(_popcount)
prefetch: Any = intrinsic(_prefetch)
