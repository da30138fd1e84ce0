"""The bench's site: a finger door, a palm door, and everyone enrolled for both."""

import itertools
from collections.abc import Iterator, Mapping
from pathlib import Path

from edged.admin import setup
from edged.admin.site import Site
from edged.diagnostics.bench.subjects import REFERENCES, Cast, name
from edged.domain.errors import EdgedError
from edged.domain.factors import Trait
from edged.domain.people import Person
from edged.domain.progress import Progress
from edged.evaluation import distractors_finger, distractors_palm
from edged.host.images import read_image
from edged.recognition import methods
from edged.traits.base import Extractor, Template

_BATCH = 200  # people in one transaction
_SEED = 0


def build(folder: Path, casts: Mapping[Trait, Cast], gallery: int, progress: Progress) -> None:
    site = Site(folder)
    setup.init(site, simulated=True, require="finger")
    setup.add_door(site, "side", ["palm0"], "palm")
    store = site.store
    extractors = [methods.load(methods.DEFAULTS[trait]).extractors[0] for trait in casts]
    people = enumerate(zip(*(_references(e, casts[e.trait], gallery) for e in extractors), strict=True))
    for start in range(0, gallery, _BATCH):
        progress("enrolling", start, gallery)
        with store.changing("bench"):
            for number, references in itertools.islice(people, _BATCH):
                person = Person.new(name(number))
                store.people.save(person)
                for extractor, templates in zip(extractors, references, strict=True):
                    enrolment = store.enrolments.add(person.id, extractor.trait, "right", False, [])
                    store.enrolments.cache(enrolment, extractor.name, extractor.version, templates)
    progress("enrolling", gallery, gallery)
    store.close()


def _references(extractor: Extractor, cast: Cast, gallery: int) -> Iterator[list[Template]]:
    """The regulars, and then as many distractors as fill the gallery."""
    for paths in cast.regulars.values():
        found = (extractor.extract(read_image(path)).template for path in paths[:REFERENCES])
        if not (templates := [template for template in found if template]):
            raise EdgedError(
                f"no {extractor.trait} is found in {paths[0].parent}", "Give pictures as a reader takes them"
            )
        yield templates
    if count := gallery - len(cast.regulars):
        yield from (distractors_finger if extractor.trait == "finger" else distractors_palm).people(
            count, _SEED
        )
