"""A probe against one person's references, as far as nothing has to be learnt."""

import math
from collections.abc import Sequence

import numpy as np

from edged.traits.base import Template
from edged.traits.face.patches import Fixed, Shifted
from edged.traits.face.template import edges_of, plainness_of

MAX_REFERENCES = 8
# More references give a stranger more chances. What doubling them adds to a stranger's likeness: the least
# seen below four (faces94, one sitting), and the most seen above (georgia-tech, varied poses).
_USUAL_REFERENCES, _DOUBLING_BELOW, _DOUBLING_ABOVE = 4, 0.01, 0.022


def usable(references: Sequence[Template]) -> tuple[Template, ...]:
    """At most MAX_REFERENCES, spread from the first to the last."""
    count = min(len(references), MAX_REFERENCES)
    return tuple(references[round(at)] for at in np.linspace(0, len(references) - 1, count))


class References:
    def __init__(self, templates: Sequence[Template]) -> None:
        self.patches = Fixed([edges_of(template) for template in templates])
        doublings = math.log2(len(templates) / _USUAL_REFERENCES)
        chances = doublings * (_DOUBLING_ABOVE if doublings > 0 else _DOUBLING_BELOW)
        self.expected = sum(map(plainness_of, templates)) / len(templates) + chances


class Probe:
    def __init__(self, template: Template) -> None:
        self._patches = Shifted(edges_of(template))
        self._expected = plainness_of(template)

    def excess(self, references: References) -> float:
        """How much more alike the patches are than a stranger's would be."""
        return self._patches.likeness(references.patches) - self._expected - references.expected
