"""A linear discriminant: it damps whatever varies within a person, or is common among the site's people."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from edged.traits.face.features import unit
from edged.transforms.directional import Floats

_RIDGE = 0.3  # in mean squared distances of a reference from the site's mean


@dataclass(frozen=True)
class Discriminant:
    mean: Floats  # [value]
    damping: Floats  # [axis, value]: orthogonal axes, each as long as the root of the share it takes away

    @classmethod
    def fit(cls, people: Sequence[Floats]) -> "Discriminant":
        """Whiten the scatter of `people`, each [reference, value]."""
        centres = np.array([references.mean(axis=0) for references in people])
        mean = centres.mean(axis=0)
        rows = np.concatenate([*(r - c for r, c in zip(people, centres, strict=True)), centres - mean])
        ridge = _RIDGE * np.square(rows).sum() / sum(map(len, people)) + 1e-9
        few = len(rows) < rows.shape[1]
        scatter, axes = np.linalg.eigh(rows @ rows.T if few else rows.T @ rows)
        kept = scatter > ridge / 100
        axes = unit(axes.T[kept] @ rows if few else axes.T[kept])
        return cls(mean, axes * np.sqrt(1 - np.sqrt(ridge / (ridge + scatter[kept])))[:, None])

    def project(self, vectors: Floats) -> Floats:
        """Unit vectors, whose dot product is the likeness of two faces."""
        centred = vectors - self.mean
        return unit(centred - centred @ self.damping.T @ self.damping)
