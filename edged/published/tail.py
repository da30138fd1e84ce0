"""From a distance to a false-match rate, as far as a site's own impostors can show it.

Among the closest impostors the rate falls as a power of the distance. The power rises as the distance
shrinks, towards the dimension of the space, so one that is fitted where there are data errs on the safe
side beyond them. It is also averaged over its own uncertainty, which few people make large.
"""

from collections.abc import Sequence
from dataclasses import astuple, dataclass

import numpy as np
from numpy.typing import NDArray

from edged.traits.base import Model

Floats = NDArray[np.float64]

_KEY = "tail"
_CLOSEST = 1e-3  # of the tail's start: a picture shown twice is no further proof
_SHARE = 0.25  # of the impostor distances make the tail
_LEAST_SLOPE = 0.02
_TINY = 1e-12
# The rate is multiplied by the first plus the second over the number of people. Both were set on sites of
# 8 to 30 people drawn from faces94, faces96, Tongji and three sets of fingers.
_MARGIN, _MARGIN_FOR_FEW = 1.5, 8.0


@dataclass(frozen=True)
class Impostors:
    distances: Floats
    people: NDArray[np.intp]  # [distance, 2]: who was compared with whom


@dataclass(frozen=True)
class Tail:
    start: float  # the distance below which the fit holds
    share: float  # of the impostors who come that close, with a margin
    slope: float  # their mean log(start / distance)
    evidence: float  # how many people that mean rests on
    references: float  # of a usual key in the fit

    def fmr(self, distances: Floats, references: NDArray[np.intp]) -> Floats:
        """A key with more references than usual gives a stranger as many more chances, at most."""
        depth = -np.log(np.maximum(distances / self.start, _CLOSEST))
        beyond = (1 + np.maximum(depth, 0) / (self.evidence * self.slope)) ** -self.evidence
        chances = np.maximum(references / self.references, 1)
        return np.where(depth > 0, np.minimum(self.share * beyond * chances, 1), 1.0)

    def to_model(self) -> Model:
        return {_KEY: np.array(astuple(self))}


def from_model(model: Model) -> Tail | None:
    return Tail(*model[_KEY].tolist()) if _KEY in model else None


def fit(groups: Sequence[Impostors], references: float) -> Tail:
    """The tail starts where that of the closest group does, and falls as slowly as the slowest."""
    starts, slopes, witnesses = [], [_LEAST_SLOPE], []
    for group in groups:
        distances = np.maximum(group.distances, _TINY)
        starts.append(float(np.quantile(distances, _SHARE)))
        close = distances <= starts[-1]
        slopes.append(float(-np.log(np.maximum(distances[close] / starts[-1], _CLOSEST)).mean()))
        witnesses.append(group.people[close])
    fewest = min(len(np.unique(group.people)) for group in groups)
    margin = _MARGIN + _MARGIN_FOR_FEW / fewest
    return Tail(min(starts), margin * _SHARE, max(slopes), len(np.unique(np.vstack(witnesses))), references)
