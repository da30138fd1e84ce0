"""Keeping a long-lived process's resident memory near what it uses."""

import ctypes

_M_MMAP_THRESHOLD, _M_ARENA_MAX = -3, -8  # from malloc.h
_LARGE_BYTES = 128 * 1024


def give_back_freed() -> None:
    """Call it before any thread starts.

    By default glibc keeps a heap for each thread, and after one large block it keeps all such blocks too.
    """
    if mallopt := getattr(ctypes.CDLL(None), "mallopt", None):
        mallopt(_M_MMAP_THRESHOLD, _LARGE_BYTES)
        mallopt(_M_ARENA_MAX, 1)


def trim() -> None:
    """Give back the free pages in the middle of the heap too."""
    if malloc_trim := getattr(ctypes.CDLL(None), "malloc_trim", None):
        malloc_trim(0)
