"""The enrolled fingers, and the cascade that searches them."""

from collections.abc import Sequence
from functools import partial

from edged.traits.base import Candidate, Template
from edged.traits.finger import risk
from edged.traits.finger.compare import compare
from edged.traits.finger.shortlist import POOL, Index
from edged.traits.finger.template import Print, unpack

_SHORTLIST = 32  # references that get the full comparison for their votes
_FINALISTS = 4  # keys whose other references then get it too


class FingerGallery:
    """A key scores as its best reference."""

    def __init__(self) -> None:
        self._index = Index()
        self._slots: dict[int, list[int]] = {}  # by key
        self._references: dict[int, tuple[int, Template]] = {}  # by slot, each with its key

    def __len__(self) -> int:
        return len(self._slots)

    def add(self, key: int, references: Sequence[Template]) -> None:
        self._slots[key] = [self._index.add(unpack(reference)) for reference in references]
        for slot, reference in zip(self._slots[key], references, strict=True):
            self._references[slot] = key, reference

    def remove(self, key: int) -> None:
        for slot in self._slots.pop(key):
            self._index.remove(slot)
            del self._references[slot]

    def search(self, probe: Template) -> list[Candidate]:
        finger = unpack(probe)
        slots = self._index.shortlist(finger, _SHORTLIST)
        scores = dict(zip(slots, POOL.map(partial(self._score, finger), slots), strict=True))
        keys = dict.fromkeys(self._references[slot][0] for slot in sorted(scores, key=lambda s: -scores[s]))
        finalists = [self._candidate(finger, key, scores) for key in list(keys)[:_FINALISTS]]
        return sorted(finalists, key=lambda candidate: -candidate.score)

    def verify(self, probe: Template, keys: Sequence[int]) -> list[Candidate]:
        finger = unpack(probe)
        return [self._candidate(finger, key, {}) for key in keys]

    def _score(self, probe: Print, slot: int) -> float:
        return compare(unpack(self._references[slot][1]), probe)

    def _candidate(self, probe: Print, key: int, known: dict[int, float]) -> Candidate:
        slots = self._slots[key]
        score = max(known[slot] if slot in known else self._score(probe, slot) for slot in slots)
        return Candidate(key, score, risk.fmr(score, len(slots)))
