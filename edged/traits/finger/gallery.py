"""The enrolled fingers, and the cascade that searches them."""

from collections.abc import Sequence
from functools import lru_cache, partial

from edged.traits.base import Candidate, Template
from edged.traits.finger import risk
from edged.traits.finger.compare import compare, screen
from edged.traits.finger.mosaic import mosaic
from edged.traits.finger.shortlist import POOL, Index
from edged.traits.finger.template import Print, unpack

_SHORTLIST = 32  # references that are screened for their votes
_FINALISTS = 4  # keys whose references then get the full comparison
# Between these scores of a key's best reference, its mosaic may change the verdict. Below, the mosaic
# lifted none of the tuning fingers to a grant; above, the risk is beyond any that a door asks for.
_HOPELESS, _CERTAIN = 8.0, 40.0
_KEPT_MOSAICS = 256  # about 20 kB each


class FingerGallery:
    """A key scores as its best reference, or as the mosaic grown from that one if that is better.

    A mosaic is joined when a doubtful probe first needs it, so that loading a gallery costs no more for it.
    """

    def __init__(self) -> None:
        self._index = Index()
        self._slots: dict[int, list[int]] = {}  # by key
        self._references: dict[int, tuple[int, Template]] = {}  # by slot, each with its key
        self._mosaic = lru_cache(_KEPT_MOSAICS)(self._join)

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
        self._mosaic.cache_clear()

    def search(self, probe: Template) -> list[Candidate]:
        finger = unpack(probe)
        slots = self._index.shortlist(finger, _SHORTLIST)
        glances = POOL.map(lambda slot: screen(self._print(slot), finger), slots)
        ranked = sorted(zip(glances, slots, strict=True), reverse=True)
        keys = list(dict.fromkeys(self._references[slot][0] for _, slot in ranked))[:_FINALISTS]
        finalists = POOL.map(partial(self._candidate, finger), keys)
        return sorted(finalists, key=lambda candidate: -candidate.score)

    def verify(self, probe: Template, keys: Sequence[int]) -> list[Candidate]:
        finger = unpack(probe)
        return [self._candidate(finger, key) for key in keys]

    def _print(self, slot: int) -> Print:
        return unpack(self._references[slot][1])

    def _candidate(self, probe: Print, key: int) -> Candidate:
        slots = self._slots[key]
        score, best = max((compare(self._print(slot), probe), slot) for slot in slots)
        if len(slots) > 1 and _HOPELESS < score < _CERTAIN:
            score = max(score, compare(self._mosaic(best), probe))
        return Candidate(key, score, risk.fmr(score, len(slots)))

    def _join(self, base: int) -> Print:
        slots = self._slots[self._references[base][0]]
        return mosaic(self._print(base), [self._print(slot) for slot in slots if slot != base])
