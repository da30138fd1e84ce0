"""Running a method once before the doors open, so that no touch waits for the compiler."""

from edged.traits.base import Image, Method, Trait
from edged_drivers.simulated import fingers, hands


def warm_up(method: Method) -> None:
    parts = [one.extract(_picture(one.trait)).template for one in method.extractors]
    if None in parts or method.learns:
        return
    template, gallery = b"".join(part or b"" for part in parts), method.gallery({})
    gallery.add(0, [template, template])
    gallery.search(template)
    gallery.verify(template, [0])
    gallery.remove(0)


def _picture(trait: Trait) -> Image:
    return fingers.impression(0, 0) if trait == "finger" else hands.impression(0, 0)
