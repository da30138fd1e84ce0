"""Made-up templates for the published methods: each person is a random point, seen through noise."""

import numpy as np

from edged.published.thumbnails import SIZE_PX
from edged.recognition.methods import DEFAULTS, METHODS

PUBLISHED = [name for name in METHODS if name not in DEFAULTS.values()]


def made_up(method, people, samples, noise=0.3, seed=0):
    """[person][sample] of joined templates."""
    rng = np.random.default_rng(seed)
    parts = []
    for extractor in method.extractors:
        points = rng.normal(size=(people, 1, 12)) + noise * rng.normal(size=(people, samples, 12))
        if extractor.name.endswith("thumbnail"):
            pixels = 128 + 10 * points @ rng.normal(size=(12, SIZE_PX**2))
            parts.append((pixels + rng.normal(0, 5, pixels.shape)).clip(0, 255).astype(np.uint8))
        else:
            parts.append((50 + points @ rng.normal(size=(12, extractor.template_bytes // 4))).astype("<f4"))
    return [[b"".join(part[p, s].tobytes() for part in parts) for s in range(samples)] for p in range(people)]


def enrolled(method, model, people):
    gallery = method.gallery(model)
    for key, references in enumerate(people):
        gallery.add(key, references)
    return gallery
