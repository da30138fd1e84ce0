"""Enrolled palms: a glance at everyone, then the full comparison with a shortlist."""

from collections.abc import Sequence

import numpy as np

from edged.traits.base import Candidate, Template
from edged.traits.palm import risk
from edged.traits.palm.code import REFERENCE, reference_of
from edged.traits.palm.compare import agreement_off_lens, agreements, glance
from edged.traits.palm.lens import SAME_OUTLINE_CORRELATION, VIEW, lens_map, outline_correlation
from edged.traits.palm.poses import Integers, Probe, prepare
from edged.transforms.directional import Floats

PAGE = 2048
SHORTLIST = 600
"""The references that a glance passes on to the full comparison."""
_FINALISTS = 32  # the best of those, whose keys are compared with all their references
_VACANT = 1 << 20


class _Page:
    """Room for references. The gallery grows by a page and never moves what it holds."""

    def __init__(self) -> None:
        self.coarse = np.zeros((PAGE, *REFERENCE["coarse"].shape), np.uint64)
        self.fine = np.zeros((PAGE, *REFERENCE["fine"].shape), np.uint8)
        self.spread = np.zeros(PAGE, np.float32)
        self.views = np.zeros(PAGE, VIEW)
        self.keys = np.zeros(PAGE, np.int64)
        self.used = 0

    def scores(self, probe: Probe, rows: Integers) -> Floats:
        """Whatever stands out from chance is compared again, without what dirt could have given it."""
        agreement, spreads = agreements(probe, self.coarse, self.fine, rows), self.spread[rows]
        for index in np.flatnonzero(risk.score(agreement, probe.spread, spreads) > risk.CERTAIN_UP_TO):
            row = rows[index]
            lens = lens_map(probe.view, self.views[row])
            if lens and outline_correlation(probe.outline, self.views[row], lens) < SAME_OUTLINE_CORRELATION:
                off_lens = agreement_off_lens(probe, self.coarse[row], self.fine[row], lens)
                agreement[index] = min(agreement[index], off_lens)
        return risk.score(agreement, probe.spread, spreads)


class PalmGallery:
    def __init__(self) -> None:
        self._pages: list[_Page] = []
        self._slots: dict[int, list[int]] = {}
        self._vacated: list[int] = []

    def __len__(self) -> int:
        return len(self._slots)

    def add(self, key: int, references: Sequence[Template]) -> None:
        records = [reference_of(template) for template in references]
        if not records:
            raise ValueError("a key needs at least one reference")
        self.remove(key)
        self._slots[key] = [self._vacant_slot() for _ in records]
        for slot, record in zip(self._slots[key], records, strict=True):
            page, row = self._pages[slot // PAGE], slot % PAGE
            page.coarse[row], page.fine[row] = record["coarse"], record["fine"]
            page.spread[row], page.views[row], page.keys[row] = record["spread"], record["view"], key

    def remove(self, key: int) -> None:
        for slot in self._slots.pop(key, ()):
            page, row = self._pages[slot // PAGE], slot % PAGE
            page.coarse[row], page.fine[row], page.views["outline"][row] = 0, 0, 0
            self._vacated.append(slot)

    def search(self, probe: Template) -> list[Candidate]:
        if not self._slots:
            return []
        posed = prepare(probe)
        distances = np.concatenate([glance(posed, page.coarse[: page.used]) for page in self._pages])
        distances[self._vacated] = _VACANT
        count = min(SHORTLIST, len(distances) - len(self._vacated))
        nearest = np.argpartition(distances, count - 1)[:count]
        best = nearest[np.argsort(-self._scores(posed, nearest))[:_FINALISTS]].tolist()
        keys = {int(self._pages[slot // PAGE].keys[slot % PAGE]) for slot in best}
        return sorted(self._candidates(posed, sorted(keys)), key=lambda one: -one.score)

    def verify(self, probe: Template, keys: Sequence[int]) -> list[Candidate]:
        return self._candidates(prepare(probe), keys) if len(keys) else []

    def _candidates(self, probe: Probe, keys: Sequence[int]) -> list[Candidate]:
        """A key scores as its best reference, so that its risk is at most the sum of theirs."""
        owned = [self._slots[key] for key in keys]
        counts = np.array([len(slots) for slots in owned])
        scores = self._scores(probe, np.array([slot for slots in owned for slot in slots]))
        best = np.maximum.reduceat(scores, np.cumsum(counts) - counts)
        return list(map(Candidate, keys, best.tolist(), risk.fmr(best, counts).tolist()))

    def _scores(self, probe: Probe, slots: Integers) -> risk.Doubles:
        numbers, rows = np.divmod(slots, PAGE)
        scores = np.empty(len(slots))
        for number in np.unique(numbers):
            here = numbers == number
            scores[here] = self._pages[number].scores(probe, rows[here])
        return scores

    def _vacant_slot(self) -> int:
        if self._vacated:
            return self._vacated.pop()
        if not self._pages or self._pages[-1].used == PAGE:
            self._pages.append(_Page())
        self._pages[-1].used += 1
        return (len(self._pages) - 1) * PAGE + self._pages[-1].used - 1
