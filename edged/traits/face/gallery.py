"""Enrolled faces: the discriminant makes a shortlist, then it and the patches decide together."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from edged.traits.base import Candidate, Template
from edged.traits.face.features import VECTOR_SIZE
from edged.traits.face.likeness import Probe, References, usable
from edged.traits.face.site_model import SiteModel
from edged.traits.face.strangers import fmr

_SHORTLIST = 16
_UNPACKED_KEYS = 256  # of 85 kB each, with four references


@dataclass
class _Entry:
    row: int
    references: tuple[Template, ...]
    known: bool


class FaceGallery:
    def __init__(self, site: SiteModel) -> None:
        self._site = site
        self._entries: dict[int, _Entry] = {}
        self._keys: list[int] = []  # by row
        self._centres = np.empty((64, VECTOR_SIZE), np.float32)
        self._unpacked = functools.lru_cache(_UNPACKED_KEYS)(References)

    def __len__(self) -> int:
        return len(self._keys)

    def add(self, key: int, references: Sequence[Template]) -> None:
        kept, row = usable(references), len(self._keys)
        if row == len(self._centres):
            self._centres = np.resize(self._centres, (2 * row, VECTOR_SIZE))
        self._centres[row] = self._site.discriminant.project(kept)
        self._entries[key] = _Entry(row, kept, self._site.knows(kept))
        self._keys.append(key)

    def remove(self, key: int) -> None:
        row, last = self._entries.pop(key).row, self._keys.pop()
        if last != key:
            self._keys[row], self._entries[last].row = last, row
            self._centres[row] = self._centres[len(self._keys)]
        self._unpacked.cache_clear()  # it would keep the removed person's pictures

    def search(self, probe: Template) -> list[Candidate]:
        cosines = self._centres[: len(self)] @ self._site.discriminant.project([probe])
        shortlist = [self._keys[row] for row in np.argsort(-cosines)[:_SHORTLIST]]
        return sorted(self.verify(probe, shortlist), key=lambda candidate: -candidate.score)

    def verify(self, probe: Template, keys: Sequence[int]) -> list[Candidate]:
        patches, vector = Probe(probe), self._site.discriminant.project([probe])
        candidates = []
        for key in keys:
            entry = self._entries[key]
            excess = patches.excess(self._unpacked(entry.references))
            score = self._site.score(excess, float(self._centres[entry.row] @ vector), known=entry.known)
            candidates.append(Candidate(key, score, fmr(score)))
        return candidates
