"""Eigenfaces and eigenpalms, of the pictures or of their canonical forms, alone or with scores added."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from edged.domain.progress import Progress
from edged.published.method import People, PublishedMethod, Vectors, everyone, usual_distance
from edged.traits.base import Model, Template

_VARIANCE_KEPT = 0.99
_MAX_COMPONENTS = 150


@dataclass(frozen=True)
class EigenMethod(PublishedMethod):
    canonical: bool = False

    def learn(self, people: People, progress: Progress) -> Model:
        model = {}
        for extractor, samples in zip(self.extractors, self.features(everyone(people)), strict=True):
            axes = principal_axes(samples)
            model[f"{extractor.trait}_axes"] = axes / usual_distance(samples @ axes)
        return model

    def embed(self, model: Model, templates: Sequence[Template]) -> list[Vectors]:
        """The mean is left in, as it cancels from every distance."""
        return [
            samples @ model[f"{extractor.trait}_axes"]
            for extractor, samples in zip(self.extractors, self.features(templates), strict=True)
        ]

    def features(self, templates: Sequence[Template]) -> list[Vectors]:
        pictures = super().features(templates)
        return [canonical_form(each) for each in pictures] if self.canonical else pictures


def canonical_form(pictures: Vectors) -> Vectors:
    """The eigenvalues of each square picture as a quadratic form, in which only its symmetric part counts."""
    size = math.isqrt(pictures.shape[1])
    squares = pictures.reshape(-1, size, size)
    return np.asarray(np.linalg.eigvalsh((squares + squares.transpose(0, 2, 1)) / 2), np.float32)


def principal_axes(samples: Vectors) -> Vectors:
    """[component, axis], orthonormal and strongest first; through the Gram matrix if that is smaller."""
    centred = samples - samples.mean(axis=0, dtype=np.float64)
    few = len(samples) < samples.shape[1]
    variances, axes = np.linalg.eigh(centred @ centred.T if few else centred.T @ centred)
    variances = np.maximum(variances[::-1], 1e-12)
    count = np.searchsorted(np.cumsum(variances), _VARIANCE_KEPT * variances.sum()) + 1
    axes = axes[:, ::-1][:, : min(count, _MAX_COMPONENTS)]
    return np.asarray(centred.T @ axes / np.sqrt(variances[: axes.shape[1]]) if few else axes, np.float32)
