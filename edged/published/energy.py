"""Palm and finger by contourlet energies, alone and fused as features or as scores."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from edged.domain.progress import Progress
from edged.published.method import Distances, People, PublishedMethod, Vectors, everyone, usual_distance
from edged.traits.base import Model, Template

_LEAST_SPREAD = 0.01  # of the components' mean spread, so that a constant one cannot divide by zero


@dataclass(frozen=True)
class EnergyMethod(PublishedMethod):
    """It fits only scales, and without knowing whose references are whose."""

    rule: Literal["feature", "sum", "product"] = "sum"

    @property
    def learns(self) -> bool:
        return False

    def learn(self, people: People, progress: Progress) -> Model:
        model = {}
        for extractor, energies in zip(self.extractors, self.features(everyone(people)), strict=True):
            spread = np.ones(energies.shape[1], np.float32)
            if extractor.trait == "palm" and self.rule != "feature":  # the normalised Euclidean distance
                spread = energies.std(axis=0)
                spread = np.maximum(spread, _LEAST_SPREAD * spread.mean() + 1e-6)
            model[f"{extractor.trait}_scale"] = spread * usual_distance(energies / spread)
        return model

    def embed(self, model: Model, templates: Sequence[Template]) -> list[Vectors]:
        spaces: list[Vectors] = [
            np.asarray(energies / model[f"{extractor.trait}_scale"], np.float32)
            for extractor, energies in zip(self.extractors, self.features(templates), strict=True)
        ]
        return [np.hstack(spaces)] if self.rule == "feature" else spaces

    def votes(self, space: int) -> bool:
        return self.rule != "feature" and self.extractors[space].trait == "finger"

    def combine(self, distances: list[Distances]) -> Distances:
        return np.prod(distances, axis=0) if self.rule == "product" else super().combine(distances)
