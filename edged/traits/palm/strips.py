"""Comparing a strip of two fine codes, in generic LLVM vectors that suit x86-64 and aarch64 alike."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

_WORD = ir.IntType(64)
_ROW = ir.VectorType(_WORD, 4)


def _strip_counts(context: Any, code: Any, start: Any, probe: Any, at: Any, pitch: Any) -> Any:
    """The differing bits in each of four blocks of 8x8 bytes that lie side by side.

    `code` has rows of 32 bytes from `start`, and `probe` rows `pitch` apart from `at`. Both are flat uint8;
    bounds are the caller's care.
    """

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        code, start, probe, at, pitch = values
        code = context.make_array(signature.args[0])(context, builder, code).data
        probe = context.make_array(signature.args[2])(context, builder, probe).data
        count = cgutils.get_or_insert_function(
            builder.module, ir.FunctionType(_ROW, [_ROW]), "llvm.ctpop.v4i64"
        )

        def row(data: Any, offset: Any) -> Any:
            return builder.load(builder.bitcast(builder.gep(data, [offset]), _ROW.as_pointer()), align=1)

        total = ir.Constant(_ROW, None)
        for _ in range(8):
            differing = builder.xor(row(code, start), row(probe, at))
            total = builder.add(total, builder.call(count, [differing]))
            start, at = builder.add(start, _WORD(32)), builder.add(at, pitch)
        lanes = [builder.extract_element(total, _WORD(lane)) for lane in range(4)]
        return context.make_tuple(builder, signature.return_type, lanes)

    number = types.int64
    return types.UniTuple(number, 4)(code, number, probe, number, number), generate


strip_counts: Any = intrinsic(_strip_counts)
