"""Keeping a long-lived process's resident memory near what it uses."""

import ctypes

_M_MMAP_THRESHOLD, _M_ARENA_MAX = -3, -8  # from malloc.h
_LARGE_BYTES = 128 * 1024


def use_one_heap() -> None:
    """Call it before any thread starts. By default glibc keeps a heap for each thread."""
    _set(_M_ARENA_MAX, 1)


def give_back_freed() -> None:
    """Return each large block when it is freed. By default glibc keeps them, which is faster."""
    use_one_heap()
    _set(_M_MMAP_THRESHOLD, _LARGE_BYTES)


def trim() -> None:
    """Give back the free pages in the middle of the heap too."""
    if malloc_trim := getattr(ctypes.CDLL(None), "malloc_trim", None):
        malloc_trim(0)


def _set(option: int, value: int) -> None:
    if mallopt := getattr(ctypes.CDLL(None), "mallopt", None):
        mallopt(option, value)
