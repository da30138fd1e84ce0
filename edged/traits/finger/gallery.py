"""The enrolled fingers, and the cascade that searches them."""

from collections.abc import Sequence

import numpy as np

from edged.traits.base import Candidate, Template
from edged.traits.finger import risk
from edged.traits.finger.compare import compare
from edged.traits.finger.shortlist import Index
from edged.traits.finger.template import Print, unpack

_FINALISTS = 12  # keys that get the full comparison


class FingerGallery:
    def __init__(self) -> None:
        self._index = Index()
        self._slots: dict[int, list[int]] = {}
        self._references: dict[int, tuple[int, Template]] = {}  # by slot, with their keys

    def __len__(self) -> int:
        return len(self._slots)

    def add(self, key: int, references: Sequence[Template]) -> None:
        self._slots[key] = [self._index.add(*unpack(reference)[:2]) for reference in references]
        for slot, reference in zip(self._slots[key], references, strict=True):
            self._references[slot] = key, reference

    def remove(self, key: int) -> None:
        for slot in self._slots.pop(key):
            self._index.remove(slot)
            del self._references[slot]

    def search(self, probe: Template) -> list[Candidate]:
        finger = unpack(probe)
        keys: dict[int, None] = {}
        for slot in np.argsort(-self._index.votes(finger.minutiae, finger.descriptors)):
            if len(keys) == _FINALISTS:
                break
            if slot in self._references:
                keys[self._references[slot][0]] = None
        return sorted((self._candidate(finger, key) for key in keys), key=lambda candidate: -candidate.score)

    def verify(self, probe: Template, keys: Sequence[int]) -> list[Candidate]:
        finger = unpack(probe)
        return [self._candidate(finger, key) for key in keys]

    def _candidate(self, probe: Print, key: int) -> Candidate:
        scores = [compare(unpack(self._references[slot][1]), probe) for slot in self._slots[key]]
        return Candidate(key, max(scores), risk.fmr(max(scores), len(scores)))
