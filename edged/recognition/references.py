"""Between frames and the store: lossless frames in, templates of the current extractor out."""

import dataclasses
import io
import logging

import numpy as np
import PIL.Image

from edged.store.enrolments import Enrolment, StoredFrame
from edged.store.store import Store
from edged.traits.base import Extractor, Image, Template
from edged_drivers.events import Frame, Geometry
from edged_drivers.geometry import upright

log = logging.getLogger(__name__)


def stored(frame: Frame) -> StoredFrame:
    png = io.BytesIO()
    PIL.Image.fromarray(frame.pixels).save(png, "PNG")
    return StoredFrame(png.getvalue(), frame.device, dataclasses.asdict(frame.geometry))


def picture(frame: StoredFrame) -> Image:
    about = frame.geometry
    corners = about["corners"] and tuple((x, y) for x, y in about["corners"])
    pixels = np.array(PIL.Image.open(io.BytesIO(frame.png)))
    return upright(pixels, Geometry(about["turned"], about["mirrored"], corners))


def templates(store: Store, enrolment: Enrolment, extractor: Extractor) -> list[Template]:
    """From the cache, or made again from the frames and cached."""
    cached = store.enrolments.templates(enrolment, extractor.name, extractor.version)
    if cached is not None:
        return cached
    extractions = (extractor.extract(picture(frame)) for frame in store.enrolments.frames(enrolment))
    made = [one.template for one in extractions if one.template is not None]
    if not made:
        log.warning("no frame of %s's %s gives a template; enrol it again", enrolment.person, enrolment.trait)
    store.enrolments.cache(enrolment, extractor.name, extractor.version, made)
    return made
