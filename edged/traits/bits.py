"""Counting bits with LLVM's own instruction, which it vectorises on x86-64 and on aarch64."""

from typing import Any

from numba import types
from numba.extending import intrinsic


def _popcount(context: Any, word: Any) -> Any:
    """popcount(uint64) -> int64"""
    return types.int64(types.uint64), lambda context, builder, signature, words: builder.ctpop(words[0])


popcount: Any = intrinsic(_popcount)
