"""Fitting a method on a site's own people, so that a door can hold it to a risk."""

from dataclasses import replace

import numpy as np

from edged.domain.errors import EdgedError
from edged.domain.progress import Progress
from edged.published import tail
from edged.published.method import People, PublishedMethod
from edged.traits.base import Method, Model

# With 8 people, the methods that learn let strangers in more often than stated on keys enrolled later.
_PEOPLE_TO_SCALE, _PEOPLE_TO_LEARN = 8, 10
_LEAST_LEFT_OUT = 4
_MOST_LEFT_OUT = 100
_MOST_FITTED = 300
_SEED = 0


def people_needed(method: Method) -> int:
    """Each with two references or more. A default method comes calibrated, and needs nobody."""
    if not isinstance(method, PublishedMethod):
        return 0
    return _PEOPLE_TO_LEARN if method.learns else _PEOPLE_TO_SCALE


def train(method: Method, people: People, progress: Progress, quick: bool = False) -> Model:
    """A model whose gallery gives false-match rates. `people` holds each person's joined references."""
    if not isinstance(method, PublishedMethod):
        return method.learn(people, progress)
    usable = [references for references in people if len(references) > 1]
    if len(usable) < people_needed(method):
        traits = " and ".join(extractor.trait for extractor in method.extractors)
        raise EdgedError(
            f"{method.name} needs {people_needed(method)} people with two or more references of "
            f"{traits}, and the site has {len(usable)}",
            f"Enrol {people_needed(method) - len(usable)} more",
        )
    usable = [usable[n] for n in np.random.default_rng(_SEED).permutation(len(usable))]
    if method.learns:  # it keeps the people it has seen further apart than it keeps strangers
        count = min(max(len(usable) // 3, _LEAST_LEFT_OUT), _MOST_LEFT_OUT)
        strangers, fitted = usable[:count], usable[count:][:_MOST_FITTED]
    else:  # it fits only scales, without knowing who is who
        strangers, fitted = usable[:_MOST_LEFT_OUT], usable[:_MOST_FITTED]
    model = replace(method, quick=quick).learn(fitted, progress)
    return {**model, **_calibrate(method, model, strangers, fitted, progress).to_model()}


def _calibrate(
    method: PublishedMethod, model: Model, strangers: People, fitted: People, progress: Progress
) -> tail.Tail:
    """Strangers try the keys of those whom the model knows, and each other's, as people enrolled later."""
    enrolled = [*strangers, *fitted] if method.learns else strangers
    gallery = method.gallery(model)
    for key, references in enumerate(enrolled):
        gallery.add(key, references)
    distances, pairs = [], []
    for stranger, probes in enumerate(strangers):
        others = [key for key in range(len(enrolled)) if key != stranger]
        distances.append(-gallery.compare(probes, others)[0].ravel())
        pairs += [(stranger, key) for key in others] * len(probes)
        progress(f"calibrating {method.name}", stranger + 1, len(strangers))
    apart, people = np.concatenate(distances), np.array(pairs)
    later = people[:, 1] < len(strangers)
    groups = [tail.Impostors(apart[group], people[group]) for group in (later, ~later) if group.any()]
    return tail.fit(groups, float(np.mean([len(references) for references in enrolled])))
