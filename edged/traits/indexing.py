"""What the traits' indexes share: numbered slots, threads, and a gallery that stands on an index."""

import heapq
from array import array
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

import numba
import numpy as np
from numpy.typing import NDArray

from edged.traits.base import Candidate, Index, Template

Item = TypeVar("Item")
Result = TypeVar("Result")

CORES = min(int(numba.config.NUMBA_NUM_THREADS), 4)  # more would gain less than it costs to wake them
_POOL = ThreadPoolExecutor(CORES, "search")


def shared_out(work: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    """Each item's result, in order. The caller and some threads each take every few."""
    ways = min(CORES, len(items))

    def share(first: int) -> list[Result]:
        return [work(item) for item in items[first::ways]]

    others = [_POOL.submit(share, first) for first in range(1, ways)]
    shares = [share(0), *(other.result() for other in others)] if items else []
    return [shares[index % ways][index // ways] for index in range(len(items))]


def highest(values: NDArray[Any], count: int) -> NDArray[np.intp]:
    """The places of the highest values, highest first."""
    some = np.argpartition(-values, count)[:count] if count < len(values) else np.arange(len(values))
    return some[np.argsort(-values[some], kind="stable")]


def best_first(candidates: Sequence[Candidate]) -> list[Candidate]:
    return sorted(candidates, key=lambda candidate: -candidate.score)


class Slots:
    """Numbers from 0 up, of which a key holds one or more. The lowest vacant one is used first."""

    def __init__(self) -> None:
        self.keys = array("q")  # by slot; -1 if it is vacant
        self.vacant: list[int] = []

    def __len__(self) -> int:
        return len(self.keys)

    def take(self, key: int) -> int:
        if self.vacant:
            slot = heapq.heappop(self.vacant)
            self.keys[slot] = key
        else:
            slot = len(self.keys)
            self.keys.append(key)
        return slot

    def release(self, key: int) -> list[int]:
        slots: list[int] = np.flatnonzero(np.asarray(self.keys) == key).tolist()
        for slot in slots:
            self.keys[slot] = -1
            heapq.heappush(self.vacant, slot)
        return slots

    def owners(self, slots: NDArray[np.intp]) -> list[int]:
        """Each key once, in the order of the slots."""
        return list(dict.fromkeys(self.keys[slot] for slot in slots.tolist()))


class IndexedGallery:
    """Keeps the references in memory beside their index. A key is sketched when a search first needs it."""

    def __init__(self, index: Index) -> None:
        self.index = index
        self._references: dict[int, Sequence[Template]] = {}
        self._waiting: set[int] = set()

    def __len__(self) -> int:
        return len(self._references)

    def add(self, key: int, references: Sequence[Template]) -> None:
        self._references[key] = references
        self._waiting.add(key)

    def remove(self, key: int) -> None:
        del self._references[key]
        self._waiting.discard(key)
        self.index.remove(key)

    def search(self, probe: Template) -> list[Candidate]:
        self.index.add({key: self.index.sketch(self._references[key]) for key in sorted(self._waiting)})
        self._waiting.clear()
        return self.index.search(probe, self._references.__getitem__)

    def verify(self, probe: Template, keys: Sequence[int]) -> list[Candidate]:
        return self.index.verify(probe, keys, self._references.__getitem__)
