"""A gallery whose references stay in the store."""

from collections.abc import Sequence

from edged.traits.base import Candidate, Index, Shelf, Template

_BATCH = 2048  # keys that are added together; a block of either index


class StoredGallery:
    """Memory holds only the index. Where another gallery is given references, this one takes their sketch."""

    def __init__(self, index: Index, shelf: Shelf) -> None:
        self._index = index
        self._shelf = shelf
        self._count = 0
        self._waiting: dict[int, bytes] = {}

    def __len__(self) -> int:
        return self._count

    def add(self, key: int, references: Sequence[Template]) -> None:
        (self._waiting[key],) = references
        self._count += 1
        if len(self._waiting) == _BATCH:
            self.settle()

    def remove(self, key: int) -> None:
        self._waiting.pop(key, None)
        self._index.remove(key)
        self._count -= 1

    def settle(self) -> None:
        """Index what was added, so that the next search need not."""
        waiting, self._waiting = self._waiting, {}
        self._index.add(waiting)

    def search(self, probe: Template) -> list[Candidate]:
        self.settle()
        return self._index.search(probe, self._shelf)

    def verify(self, probe: Template, keys: Sequence[int]) -> list[Candidate]:
        return self._index.verify(probe, keys, self._shelf)
