"""Long loops inside the daemon, which shares one interpreter with the doors."""

import time
from collections.abc import Iterable, Iterator
from typing import Protocol, TypeVar

T = TypeVar("T")
_BURST_S = 0.001
_REST_S = 0.005


class Pace(Protocol):
    def __call__(self, items: Iterable[T], /) -> Iterable[T]: ...


def at_once(items: Iterable[T]) -> Iterable[T]:
    return items


def gently(items: Iterable[T]) -> Iterator[T]:
    """A thread that never rests makes a decision wait 5 ms after each of its many calls into C."""
    rest_at_s = time.monotonic() + _BURST_S
    for item in items:
        yield item
        if time.monotonic() > rest_at_s:
            time.sleep(_REST_S)
            rest_at_s = time.monotonic() + _BURST_S
