"""A linear discriminant: it damps whatever varies within a person, or is common among the site's people."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from edged.traits.base import Template
from edged.traits.face.energies import VECTOR_SIZE
from edged.traits.face.features import unit
from edged.traits.face.template import energies_of
from edged.transforms.directional import Floats

People = Sequence[Sequence[Template]]

_RIDGE = 0.3  # in mean squared distances of a reference; tuned on orl, georgia-tech and faces96
_MOST_AXES = 256  # more gain nothing on the public sets, and each costs time
_BATCH = 250  # people whose references are unpacked at once


@dataclass(frozen=True)
class Discriminant:
    mean: Floats  # [value]
    damping: Floats  # [axis, value]: orthogonal axes, each as long as the root of the share it takes away

    @classmethod
    def fit(cls, people: People) -> "Discriminant":
        """Whiten the scatter of the references round their person, and of the people round their mean."""
        mean = np.asarray(sum(centre(references) for references in people) / len(people), np.float32)
        count = sum(map(len, people))
        if count + len(people) < VECTOR_SIZE:  # the Gram matrix is the smaller one
            rows = np.concatenate(list(_deviations(people, mean)))
            scatter, mixes = np.linalg.eigh(rows @ rows.T)
            axes = unit(mixes.T @ rows)
        else:
            scatter, columns = np.linalg.eigh(sum(rows.T @ rows for rows in _deviations(people, mean)))
            axes = columns.T
        ridge = _RIDGE * scatter.sum() / count + 1e-9
        kept = np.flatnonzero(scatter > ridge / 100)[-_MOST_AXES:]
        return cls(mean, axes[kept] * np.sqrt(1 - np.sqrt(ridge / (ridge + scatter[kept])))[:, None])

    def project(self, templates: Sequence[Template]) -> Floats:
        """One unit vector for these pictures of a face; the dot product of two is their cosine."""
        return self.whitened(centre(templates))

    def whitened(self, centres: Floats) -> Floats:
        """`project`, from [..., value] of `centre`."""
        centred = centres - self.mean
        return unit(centred - centred @ self.damping.T @ self.damping)


def centre(templates: Sequence[Template]) -> Floats:
    return np.asarray(energies_of(templates).mean(axis=0), np.float32)


def _deviations(people: People, mean: Floats) -> Iterator[Floats]:
    for start in range(0, len(people), _BATCH):
        batch = [energies_of(references) for references in people[start : start + _BATCH]]
        yield np.vstack([part for own in batch for part in (own - own.mean(axis=0), own.mean(axis=0) - mean)])
