"""What a site learns from its own people: a discriminant, and how people left out of it score."""

import math
from collections.abc import Sequence
from dataclasses import astuple, dataclass

import numpy as np

from edged.domain.progress import Progress
from edged.traits.base import Model, Template
from edged.traits.face.discriminant import Discriminant, People
from edged.traits.face.energies import VECTOR_SIZE
from edged.traits.face.imaging import ALIKE_SPREADS, position
from edged.traits.face.likeness import Probe, References, usable
from edged.traits.face.strangers import Strangers
from edged.traits.face.template import checksum_of, imaging_of
from edged.transforms.directional import Floats

# Of the discriminant's cosine beside the patches' excess; tuned on the sets that `plainness` names.
_FULL_WEIGHT, _PEOPLE_FOR_HALF_WEIGHT = 24.0, 30
# Two people from a camera of which the site knows little resemble each other to its discriminant. So only the
# cosine beyond a margin counts, and the margin is wider the smaller the share of the site's people who were
# photographed like the person. The widest is the mean cosine of strangers at the worst mix of public sets.
_SHARES_ALIKE, _MARGINS = (0.0, 0.7), (0.14, 0.04)
_MOST_GAIN = 1.0  # spreads that the discriminant may add to the patches' score
# Learning someone shrinks their cosines with everybody to about this share, in each of the public sets. Among
# so many people it changes little else, so those who were not learnt get the same by a factor.
_UNLEARNT_SHARE, _PEOPLE_TO_CARRY_OVER = 0.7, 200
_FOLDS = 4
_FOLD_PEOPLE = 160  # a discriminant of fewer people lets strangers score higher, so this errs safe
_FOLD_KEYS, _FOLD_PROBES = 12, 12
_STAGE = "learning faces"


@dataclass(frozen=True)
class Standing:
    """Where one person stands in a site's discriminant."""

    vector: Floats
    margin: float  # the cosine with `vector` that is no evidence either way


@dataclass(frozen=True)
class SiteModel:
    discriminant: Discriminant
    weight: float
    learnt: frozenset[int]  # checksums of the references that the discriminant was fitted on
    imagings: Floats  # [person, 3]: the `position` of those people's pictures
    by_both: Strangers
    by_patches: Strangers

    def standing(self, references: Sequence[Template]) -> Standing | None:
        """None for someone who is scored by patches alone."""
        learnt, people = self.learnt.issuperset(map(checksum_of, references)), len(self.imagings)
        if not learnt and people < _PEOPLE_TO_CARRY_OVER:
            return None
        alike = np.count_nonzero(np.linalg.norm(self.imagings - _imaging(references), axis=1) < ALIKE_SPREADS)
        margin = float(np.interp((alike - learnt) / (people - learnt), _SHARES_ALIKE, _MARGINS))
        return Standing(self.discriminant.project(references) * (1 if learnt else _UNLEARNT_SHARE), margin)

    def score(self, excess: float, vector: Floats, standing: Standing | None) -> float:
        """Of a probe with this `vector` in the discriminant, in spreads above the usual stranger."""
        alone = self.by_patches.score(excess)
        if standing is None:
            return alone
        evidence = excess + self.weight * (float(vector @ standing.vector) - standing.margin)
        return min(self.by_both.score(evidence), alone + _MOST_GAIN)

    def to_model(self) -> Model:
        return {
            "mean": self.discriminant.mean,
            "damping": self.discriminant.damping,
            "weight": np.array(self.weight),
            "learnt": np.array(sorted(self.learnt), np.uint32),
            "imagings": self.imagings,
            "strangers": np.array([astuple(self.by_both), astuple(self.by_patches)]),
        }

    @classmethod
    def from_model(cls, model: Model) -> "SiteModel":
        if not model:
            nothing = Discriminant(np.zeros(VECTOR_SIZE, np.float32), np.zeros((0, VECTOR_SIZE), np.float32))
            usual = Strangers.usual(0)
            return cls(nothing, 0.0, frozenset(), np.zeros((0, 3), np.float32), usual, usual)
        by_both, by_patches = (Strangers(*row) for row in model["strangers"].tolist())
        discriminant = Discriminant(model["mean"], model["damping"])
        return cls(
            discriminant,
            float(model["weight"]),
            frozenset(model["learnt"].tolist()),
            model["imagings"],
            by_both,
            by_patches,
        )


def learn(enrolled: People, progress: Progress) -> Model:
    """Empty for fewer than three people, who leave nobody to calibrate on."""
    people = [usable(references) for references in enrolled if references]
    if len(people) < 3:
        return {}
    progress(_STAGE, 0, 2)
    weight = _FULL_WEIGHT * len(people) / (len(people) + _PEOPLE_FOR_HALF_WEIGHT)
    trials = np.array(_left_out(people))
    # Strangers from another camera score low, and would hide how those from the same one do.
    _, excess, cosine = trials[trials[:, 0] <= np.median(trials[:, 0])].T
    progress(_STAGE, 1, 2)
    site = SiteModel(
        Discriminant.fit(people),
        weight,
        frozenset(checksum_of(reference) for references in people for reference in references),
        np.array([_imaging(references) for references in people]),
        Strangers.usual(weight).tightened(excess + weight * (cosine - min(_MARGINS)), len(people)),
        Strangers.usual(0).tightened(excess, len(people)),
    )
    progress(_STAGE, 2, 2)
    return site.to_model()


def _imaging(templates: Sequence[Template]) -> Floats:
    return position([imaging_of(each) for each in templates])


def _left_out(people: People) -> list[tuple[float, float, float]]:
    """The distance in imaging, the excess and the cosine of people whom a discriminant never saw."""
    order = np.random.default_rng(0).permutation(len(people))[:_FOLD_PEOPLE].tolist()
    patches = {person: References(people[person]) for person in order[: 4 * _FOLD_KEYS]}
    trials = []
    for fold in range(min(_FOLDS, len(people))):
        outside = order[fold::_FOLDS]
        inside = [person for person in order if person not in outside]
        discriminant = Discriminant.fit([people[person] for person in inside])
        candidates = [person for person in inside if person in patches]
        keys = [
            (_imaging(people[person]), patches[person], discriminant.project(people[person]))
            for person in np.roll(candidates, fold * _FOLD_KEYS)[:_FOLD_KEYS].tolist()
        ]
        turns = [
            people[person][turn] for turn in range(2) for person in outside if turn < len(people[person])
        ]
        for template in turns[:_FOLD_PROBES]:
            probe, vector = Probe(template), discriminant.project([template])
            trials += [
                (math.dist(_imaging([template]), imaging), probe.excess(references), float(vector @ centre))
                for imaging, references, centre in keys
            ]
    return trials
