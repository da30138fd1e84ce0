"""What the published methods share: each compares vectors, in one space or two, by Euclidean distance."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from edged.domain.errors import EdgedError
from edged.domain.progress import Progress
from edged.published import tail
from edged.traits.base import Candidate, Extractor, Model, Template

Vectors = NDArray[np.float32]
"""[sample, component]"""
Distances = NDArray[np.float64]
People = Sequence[Sequence[Template]]

SHORTLIST = 20
# In units of the usual distance between any two references. The bounds keep one careless enrolment from
# loosening its own threshold without limit.
_USUAL_SPREAD = 0.5
_SPREAD_BOUNDS = (0.25, 0.75)


class SizedExtractor(Extractor, Protocol):
    @property
    def template_bytes(self) -> int: ...

    def features(self, templates: NDArray[np.uint8]) -> Vectors:
        """[sample, byte] -> [sample, component]"""


@dataclass(frozen=True)
class PublishedMethod(ABC):
    name: str
    extractors: tuple[SizedExtractor, ...]
    quick: bool = field(default=False, kw_only=True)  # shortens a search, where there is one

    @property
    def learns(self) -> bool:
        return True

    @abstractmethod
    def learn(self, people: People, progress: Progress) -> Model: ...

    @abstractmethod
    def embed(self, model: Model, templates: Sequence[Template]) -> list[Vectors]:
        """The templates in each of the method's spaces."""

    def votes(self, space: int) -> bool:
        """Whether a key's references vote in this space; if not, the nearest speaks for all."""
        return False

    def combine(self, distances: list[Distances]) -> Distances:
        """One distance for each key, from its distance in each space."""
        return np.asarray(np.sum(distances, axis=0))

    def features(self, templates: Sequence[Template]) -> list[Vectors]:
        """Each extractor's part of the joined templates."""
        ends = np.cumsum([extractor.template_bytes for extractor in self.extractors])
        rows = np.frombuffer(b"".join(templates), np.uint8).reshape(len(templates), ends[-1])
        parts = np.split(rows, ends[:-1], axis=1)
        return [extractor.features(part) for extractor, part in zip(self.extractors, parts, strict=True)]

    def gallery(self, model: Model) -> "VectorGallery":
        if not model:
            raise EdgedError(f"the method {self.name} has not been fitted yet", "Run `edged train`")
        return VectorGallery(self, model)


@dataclass(frozen=True)
class _Enrolled:
    references: list[Vectors]  # in each space
    tolerance: list[float]


class VectorGallery:
    """Searches everyone. A score is minus the distance."""

    def __init__(self, method: PublishedMethod, model: Model) -> None:
        self._method = method
        self._model = model
        self._tail = tail.from_model(model)
        self._enrolled: dict[int, _Enrolled] = {}

    def __len__(self) -> int:
        return len(self._enrolled)

    def add(self, key: int, references: Sequence[Template]) -> None:
        spaces = self._method.embed(self._model, references)
        tolerance = [_tolerance(each) if self._method.votes(n) else 1.0 for n, each in enumerate(spaces)]
        self._enrolled[key] = _Enrolled(spaces, tolerance)

    def remove(self, key: int) -> None:
        del self._enrolled[key]

    def search(self, probe: Template) -> list[Candidate]:
        candidates = self.verify(probe, list(self._enrolled))
        return sorted(candidates, key=lambda candidate: -candidate.score)[:SHORTLIST]

    def verify(self, probe: Template, keys: Sequence[int]) -> list[Candidate]:
        if len(keys) == 0:
            return []
        score, fmr = self.compare([probe], keys)
        return list(map(Candidate, keys, score[0].tolist(), fmr[0].tolist()))

    def compare(self, probes: Sequence[Template], keys: Sequence[int]) -> tuple[Distances, Distances]:
        """Scores and false-match rates, [probe, key]. Many probes at once cost far less each."""
        enrolled = [self._enrolled[key] for key in keys]
        counts = np.array([len(each.references[0]) for each in enrolled])
        starts = np.cumsum(counts) - counts
        by_space = []
        for space, vectors in enumerate(self._method.embed(self._model, probes)):
            distances = _distances(vectors, np.concatenate([each.references[space] for each in enrolled]))
            if self._method.votes(space):
                # The threshold at which at least half of the references would vote for the probe.
                owners = np.broadcast_to(np.repeat(starts, counts), distances.shape)
                deciding = np.lexsort((distances, owners))[:, starts + (counts - 1) // 2]
                tolerance = [each.tolerance[space] for each in enrolled]
                by_space.append(np.take_along_axis(distances, deciding, axis=1) / tolerance)
            else:
                by_space.append(np.minimum.reduceat(distances, starts, axis=1))
        distance = self._method.combine(by_space)
        return -distance, self._tail.fmr(distance, counts) if self._tail else np.ones_like(distance)


def _distances(probes: Vectors, references: Vectors) -> Distances:
    """[probe, reference]; in float64, as the squares nearly cancel."""
    a, b = probes.astype(np.float64), references.astype(np.float64)
    squared = np.einsum("ij,ij->i", a, a)[:, None] + np.einsum("ij,ij->i", b, b) - 2 * (a @ b.T)
    return np.asarray(np.sqrt(np.maximum(squared, 0)))


def _tolerance(references: Vectors) -> float:
    """What a key's threshold is multiplied by: half-way from 1 to its references' relative spread."""
    if len(references) < 2:
        return 1.0
    spread = np.clip(usual_distance(references), *_SPREAD_BOUNDS)
    return float(1 + spread / _USUAL_SPREAD) / 2


def usual_distance(vectors: Vectors) -> float:
    """The root mean square distance between two of the vectors; never zero, so that it can divide."""
    return float(np.sqrt(2 * vectors.var(axis=0).sum() * len(vectors) / max(len(vectors) - 1, 1))) + 1e-9


def everyone(people: People) -> list[Template]:
    return [template for references in people for template in references]
