"""Running a method once before the doors open, so that no touch waits for the compiler."""

from edged.domain.factors import Trait
from edged.recognition import methods, references
from edged.store.crypto import DamageError
from edged.store.store import Store
from edged.traits.base import Image, Method, Template
from edged_drivers.simulated import fingers, hands


def warm_up(method: Method, store: Store | None = None) -> None:
    template = warm_extractors(method, store)
    if template and method.name in methods.DEFAULTS.values():  # the others have no gallery until trained
        warm_gallery(method, template)


def warm_extractors(method: Method, store: Store | None = None) -> Template | None:
    """Returns the first extractor's template."""
    template, *_ = [references.extract(one, _picture(one.trait, store)).template for one in method.extractors]
    return template


def warm_gallery(method: Method, template: Template) -> None:
    gallery = method.gallery({})
    gallery.add(0, [template, template])
    gallery.search(template)
    gallery.verify(template, [0])
    gallery.remove(0)


def _picture(trait: Trait, store: Store | None) -> Image:
    """A face cannot be generated. Until one is enrolled, there is no face to keep waiting either."""
    if trait == "face" and store:
        for enrolment in store.enrolments.all(trait):
            try:
                return references.picture(store.enrolments.frames(enrolment)[0])
            except (DamageError, IndexError):  # damaged, or removed just now
                continue
    return fingers.impression(0, 0) if trait == "finger" else hands.impression(0, 0)
