"""Face and palm by KDDA on Haar coefficients: alone, by a weighted sum of scores, or fused as images."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from edged.domain.errors import EdgedError
from edged.domain.progress import Progress
from edged.published import kdda, search
from edged.published.method import People, PublishedMethod, Vectors, everyone
from edged.published.trial import Trial
from edged.traits.base import Model, Template
from edged.transforms import haar

# The paper's sizes, which also bound the cost of learning on a large site.
LEARNERS, DEVELOPMENT, SAMPLES = 100, 50, 6

_HAAR_DEPTH = 2
_WIDTHS = (2.0, 1.0, 4.0, 0.5, 8.0, 16.0)  # of two that do equally well, the earlier is taken
_WEIGHTS = sorted(np.linspace(0, 1, 21).tolist(), key=lambda weight: abs(weight - 0.5))
_QUICK_SEARCH = 10, 10  # masks, steps
_SEED = 0


@dataclass(frozen=True)
class ImageMethod(PublishedMethod):
    fusion: Literal["scores", "average", "genetic", "swarm"] = "scores"

    def learn(self, people: People, progress: Progress) -> Model:
        """Settings come from a trial on a third of the people; the projection then learns from all."""
        able = [n for n, references in enumerate(people) if len(references) > 1]
        development = able[-max(min(len(people) // 3, DEVELOPMENT), 2) :]
        learners = [references[:SAMPLES] for n, references in enumerate(people) if n not in development]
        tried = [people[n][: 2 * SAMPLES] for n in development]
        settings = self.tune(learners[:LEARNERS], tried, progress)
        return self.project(settings, learners[:LEARNERS] + [references[:SAMPLES] for references in tried])

    def tune(self, learners: People, development: People, progress: Progress) -> Model:
        """The mask, the kernel widths and the weights that verify the development people best."""
        if len(development) < 2 or len(learners) < 2:
            raise EdgedError(
                f"{self.name} needs at least 4 people to learn from, 2 of them with two references or more",
                "Add people or images",
            )
        trial = Trial([len(each) for each in learners], [len(each) for each in development])
        coefficients = self.features(everyone(learners) + everyone(development))
        rng = np.random.default_rng(_SEED)
        searched = self.fusion in ("genetic", "swarm")
        settings: Model = {"mask": np.asarray(rng.random(coefficients[0].shape[1]) < 0.5)} if searched else {}
        spaces = self._fuse(settings, coefficients)
        widths = [max(_WIDTHS, key=lambda width: trial.fitness(trial.distances(s, width))) for s in spaces]
        weights = [1.0]
        if searched:
            settings = self._search(trial, coefficients, widths[0], rng, progress)
        elif len(spaces) == 2:
            weights = _weigh(trial, *map(trial.distances, spaces, widths))
        return {**settings, "widths": np.array(widths), "weights": np.array(weights)}

    def project(self, settings: Model, people: People) -> Model:
        model = dict(settings)
        counts = np.array([len(references) for references in people])
        for n, basis in enumerate(self._fuse(settings, self.features(everyone(people)))):
            projection = kdda.fit(basis, counts, float(settings["widths"][n]))
            model[f"basis{n}"], model[f"projection{n}"] = basis, projection * float(settings["weights"][n])
        return model

    def embed(self, model: Model, templates: Sequence[Template]) -> list[Vectors]:
        return [
            kdda.gaussian_kernel(space, model[f"basis{n}"], float(model["widths"][n]))
            @ model[f"projection{n}"]
            for n, space in enumerate(self._fuse(model, self.features(templates)))
        ]

    def features(self, templates: Sequence[Template]) -> list[Vectors]:
        pictures = super().features(templates)
        size = math.isqrt(pictures[0].shape[1])
        return [haar.decompose(each.reshape(-1, size, size), _HAAR_DEPTH) for each in pictures]

    def _fuse(self, settings: Model, coefficients: list[Vectors]) -> list[Vectors]:
        if self.fusion == "scores":
            return coefficients
        face, palm = coefficients
        if self.fusion == "average":
            return [haar.reconstruct((face + palm) / 2, _HAAR_DEPTH).reshape(face.shape)]
        # Haar is orthonormal, so the inverse transform would change no distance.
        return [np.where(settings["mask"], palm, face)]

    def _search(
        self,
        trial: Trial,
        coefficients: list[Vectors],
        width: float,
        rng: np.random.Generator,
        progress: Progress,
    ) -> Model:
        face, palm = (np.ascontiguousarray(each.T) for each in coefficients)
        both, bits = np.vstack([face, palm]), np.arange(len(face))

        def fitness(mask: search.Mask) -> float:
            return trial.fitness(trial.distances(both[bits + len(bits) * mask].T, width))

        if self.fusion == "genetic":
            run, full = search.genetic, (search.POPULATION, search.GENERATIONS)
        else:
            run, full = search.swarm, (search.PARTICLES, search.ITERATIONS)
        masks, steps = _QUICK_SEARCH if self.quick else full
        history = []
        for found in run(fitness, len(bits), masks, steps, rng):
            mask, best = found
            history.append(best)
            progress(f"searching for {self.name}'s mask", steps if best == 1 else len(history) - 1, steps)
            if best == 1:  # no later mask could take its place
                break
        return {"mask": mask, "convergence": np.array(history)}


def _weigh(trial: Trial, face: Vectors, palm: Vectors) -> list[float]:
    """w1 and w2 = 1 - w1, each divided by its trait's mean distance, so that they act on one scale."""
    face_scale, palm_scale = float(face.mean()) + 1e-9, float(palm.mean()) + 1e-9
    best = max(_WEIGHTS, key=lambda w: trial.fitness(w * face / face_scale + (1 - w) * palm / palm_scale))
    return [best / face_scale, (1 - best) / palm_scale]
