"""How strangers score, which turns a score into a false-match rate."""

from dataclasses import dataclass
from statistics import NormalDist

import numpy as np
from numpy.typing import NDArray

# The spread of the patches' excess, and what each unit of the discriminant's weight adds to it. They are set
# above the widest tail that `edged measure face risk` shows in either half of any set.
_SPREAD, _SPREAD_PER_WEIGHT = 1.15, 0.026
_NORMAL = NormalDist()
# The normal curve fits down to this rate. Look-alikes are commoner than it says, so from there on the rate
# falls tenfold only every so many spreads, where the normal curve takes 0.63 and then ever less.
_KNEE_FMR, _SPREADS_PER_DECADE = 1e-3, 0.8
_KNEE = -_NORMAL.inv_cdf(_KNEE_FMR)
_PEOPLE_FOR_HALF_TRUST = 1, 6  # in a site's own middle, and in its own spread, which is far noisier


@dataclass(frozen=True)
class Strangers:
    middle: float
    spread: float

    @classmethod
    def usual(cls, weight: float) -> "Strangers":
        """At a site that is no harder than the public sets, when the discriminant counts for `weight`."""
        return cls(0.0, _SPREAD + _SPREAD_PER_WEIGHT * weight)

    def tightened(self, observed: NDArray[np.float64], people: int) -> "Strangers":
        """Allow for a site whose own strangers score higher. One where they score lower gains nothing.

        Quantiles, because one face enrolled under two names must not lock everybody out.
        """
        middle, upper = np.quantile(observed, [0.5, 0.9])
        middle_trust, spread_trust = (people / (people + half) for half in _PEOPLE_FOR_HALF_TRUST)
        spread = self.spread + spread_trust * ((upper - middle) / _NORMAL.inv_cdf(0.9) - self.spread)
        site = Strangers(float(self.middle + middle_trust * (middle - self.middle)), float(spread))
        if site.middle + _KNEE * site.spread <= self.middle + _KNEE * self.spread:
            return self
        widest = max(site.spread, self.spread)
        return Strangers(max(site.middle + _KNEE * (site.spread - widest), self.middle), widest)

    def score(self, evidence: float) -> float:
        """In spreads above the usual stranger."""
        return (evidence - self.middle) / self.spread


def fmr(score: float) -> float:
    if score <= _KNEE:
        return _NORMAL.cdf(-score)
    return float(_KNEE_FMR * 10 ** ((_KNEE - score) / _SPREADS_PER_DECADE))
