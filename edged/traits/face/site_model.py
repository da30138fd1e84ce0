"""What a site learns from its own people: a discriminant, and how people left out of it score."""

import zlib
from collections.abc import Sequence
from dataclasses import astuple, dataclass

import numpy as np

from edged.domain.progress import Progress
from edged.traits.base import Model, Template
from edged.traits.face.discriminant import Discriminant, People
from edged.traits.face.features import VECTOR_SIZE
from edged.traits.face.likeness import Probe, References, usable
from edged.traits.face.strangers import Strangers

# Of the discriminant's cosine beside the patches' excess; tuned on the sets that `plainness` names.
_FULL_WEIGHT, _PEOPLE_FOR_HALF_WEIGHT = 18.0, 30
_FOLDS = 4
_FOLD_PEOPLE = 160  # a discriminant of fewer people lets strangers score higher, so this errs safe
_FOLD_KEYS, _FOLD_PROBES = 12, 12
_STAGE = "learning faces"


@dataclass(frozen=True)
class SiteModel:
    discriminant: Discriminant
    weight: float
    learnt: frozenset[int]  # checksums of the references that the discriminant was fitted on
    by_both: Strangers  # against those references
    by_patches: Strangers  # against any others, to which the discriminant's cosine does not carry over

    def knows(self, references: Sequence[Template]) -> bool:
        return self.learnt.issuperset(map(zlib.crc32, references))

    def score(self, excess: float, cosine: float, *, known: bool) -> float:
        return self.by_both.score(excess + self.weight * cosine) if known else self.by_patches.score(excess)

    def to_model(self) -> Model:
        return {
            "mean": self.discriminant.mean,
            "damping": self.discriminant.damping,
            "weight": np.array(self.weight),
            "learnt": np.array(sorted(self.learnt), np.uint32),
            "strangers": np.array([astuple(self.by_both), astuple(self.by_patches)]),
        }

    @classmethod
    def from_model(cls, model: Model) -> "SiteModel":
        if not model:
            nothing = Discriminant(np.zeros(VECTOR_SIZE, np.float32), np.zeros((0, VECTOR_SIZE), np.float32))
            return cls(nothing, 0.0, frozenset(), Strangers.usual(0), Strangers.usual(0))
        by_both, by_patches = (Strangers(*row) for row in model["strangers"].tolist())
        discriminant = Discriminant(model["mean"], model["damping"])
        return cls(
            discriminant, float(model["weight"]), frozenset(model["learnt"].tolist()), by_both, by_patches
        )


def learn(enrolled: People, progress: Progress) -> Model:
    """Empty for fewer than three people, who leave nobody to calibrate on."""
    people = [usable(references) for references in enrolled if references]
    if len(people) < 3:
        return {}
    progress(_STAGE, 0, 2)
    weight = _FULL_WEIGHT * len(people) / (len(people) + _PEOPLE_FOR_HALF_WEIGHT)
    excess, cosine = np.array(_left_out(people)).T
    progress(_STAGE, 1, 2)
    site = SiteModel(
        Discriminant.fit(people),
        weight,
        frozenset(zlib.crc32(reference) for references in people for reference in references),
        Strangers.usual(weight).tightened(excess + weight * cosine, len(people)),
        Strangers.usual(0).tightened(excess, len(people)),
    )
    progress(_STAGE, 2, 2)
    return site.to_model()


def _left_out(people: People) -> list[tuple[float, float]]:
    """The excess and the cosine of people who try the keys of a discriminant that never saw them."""
    order = np.random.default_rng(0).permutation(len(people))[:_FOLD_PEOPLE].tolist()
    patches = {person: References(people[person]) for person in order[: 4 * _FOLD_KEYS]}
    trials = []
    for fold in range(min(_FOLDS, len(people))):
        outside = order[fold::_FOLDS]
        inside = [person for person in order if person not in outside]
        discriminant = Discriminant.fit([people[person] for person in inside])
        candidates = [person for person in inside if person in patches]
        keys = [
            (patches[person], discriminant.project(people[person]))
            for person in np.roll(candidates, fold * _FOLD_KEYS)[:_FOLD_KEYS].tolist()
        ]
        turns = [
            people[person][turn] for turn in range(2) for person in outside if turn < len(people[person])
        ]
        for template in turns[:_FOLD_PROBES]:
            probe, vector = Probe(template), discriminant.project([template])
            trials += [(probe.excess(references), float(vector @ centre)) for references, centre in keys]
    return trials
