"""The trial that widths, weights and masks are chosen by: learn on some people, and verify others."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from edged.published import kdda
from edged.published.method import Vectors

FARS = np.array([90, 70, 50, 30, 10, 0.8, 0.6, 0.4, 0.2, 0.09, 0.05, 0.01]) / 100


class Trial:
    """Takes samples person by person: the learners', then the development people's.

    The first half of a development person's samples are references, and the rest are probes.
    """

    def __init__(self, learners: Sequence[int], development: Sequence[int]) -> None:
        """Each person's number of samples; at least two for a development person."""
        self._counts = np.array(learners)
        self._contrasts = kdda.class_contrasts(self._counts)
        counts = np.array(development)
        starts, enrolled = np.cumsum(counts) - counts, counts // 2
        # [reference, person]; someone with fewer references than others repeats them
        self._references = starts + np.arange(enrolled.max())[:, None] % enrolled
        self._probes = np.setdiff1d(np.arange(counts.sum()), self._references)
        owner = np.repeat(np.arange(len(counts)), counts)[self._probes]
        self._mated = np.equal.outer(np.arange(len(counts)), owner)

    def distances(self, samples: Vectors, width: float) -> Vectors:
        """[development person, probe]: to the nearest reference, in the space that the learners give."""
        learnt = len(self._contrasts)
        contrasted = kdda.gaussian_kernel(samples, samples[:learnt], width) @ self._contrasts
        projected = contrasted[learnt:] @ kdda.whitening(contrasted[:learnt], self._counts)
        projected -= projected.mean(axis=0)
        references, probes = projected[self._references.ravel()], projected[self._probes]
        squared = np.square(references).sum(axis=1)[:, None] - 2 * references @ probes.T
        nearest = squared.reshape(*self._references.shape, -1).min(axis=0) + np.square(probes).sum(axis=1)
        return np.asarray(np.sqrt(np.maximum(nearest, 0)))

    def fitness(self, distances: NDArray[np.float32]) -> float:
        """The paper's: the mean genuine acceptance rate at twelve false acceptance rates."""
        impostors = np.sort(distances[~self._mated])
        thresholds = impostors[(FARS * len(impostors)).astype(int)]
        return float((distances[self._mated][:, None] < thresholds).mean())
