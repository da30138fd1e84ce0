"""A probe against one person's references, as far as nothing has to be learnt."""

import math
from collections.abc import Sequence
from functools import cached_property
from statistics import fmean

import numpy as np

from edged.traits.base import Template
from edged.traits.face.dirt import Texture
from edged.traits.face.patches import Shifted, likeness
from edged.traits.face.plainness import LEAST_SPREAD, Plainness
from edged.traits.face.template import edges_of, plainness_of

MAX_REFERENCES = 8
# More references give a stranger more chances. The spreads that doubling them adds to a stranger's likeness:
# the least seen below four (faces94, one sitting), and the most seen above (georgia-tech, varied poses).
_USUAL_REFERENCES, _DOUBLING_BELOW, _DOUBLING_ABOVE = 4, 0.2, 0.8
_CHECKED_SPREADS = 2.0  # a lower likeness opens nothing, and is not worth a search for dirt


def usable(references: Sequence[Template]) -> tuple[Template, ...]:
    """At most MAX_REFERENCES, spread from the first to the last."""
    if len(references) <= MAX_REFERENCES:
        return tuple(references)
    return tuple(references[round(at)] for at in np.linspace(0, len(references) - 1, MAX_REFERENCES))


class References:
    def __init__(self, templates: Sequence[Template]) -> None:
        self.templates = templates
        self.edges = edges_of(templates)
        doublings = math.log2(len(templates) / _USUAL_REFERENCES)
        self.chances = doublings * (_DOUBLING_ABOVE if doublings > 0 else _DOUBLING_BELOW)
        own = [plainness_of(each) for each in templates]
        self.plainness = Plainness(fmean(each.middle for each in own), fmean(each.spread for each in own))


class Probe:
    def __init__(self, template: Template) -> None:
        self._template = template
        self._patches = Shifted(edges_of([template])[0])
        self._plainness = plainness_of(template)

    def excess(self, references: References) -> float:
        """How much more alike the patches are than a stranger's would be, in spreads of strangers."""
        own, theirs = self._plainness, references.plainness
        middle, spread = own.middle + theirs.middle, max(own.spread + theirs.spread, LEAST_SPREAD)
        correlations = self._patches.correlations(references.edges)
        alike = likeness(correlations)
        if alike > middle + _CHECKED_SPREADS * spread:
            marked = [self._texture.shares_marks(Texture(each)) for each in references.templates]
            # A face is like its mirror image, and marks on the lens are not.
            correlations[marked, 0] = 0
            alike = likeness(correlations)
        return (alike - middle) / spread - references.chances

    @cached_property
    def _texture(self) -> Texture:
        return Texture(self._template)
