"""What a reader sees, for `edged preview`."""

import base64
import time
from typing import Any

import cv2

from edged.daemon.core import Core
from edged.domain.factors import as_trait
from edged.traits.base import Extraction, grey
from edged_drivers.geometry import upright

_SIDE = 320


def latest(core: Core, reader: str) -> dict[str, Any]:
    device, health = core.devices[reader], core.health[reader]
    body: dict[str, Any] = {"ready": health.state.ready, "fault": health.state.fault, "detail": health.detail}
    frame, trait = device.latest, as_trait(device.readers[reader].trait)
    if frame is None:
        return body
    image = upright(frame.pixels, frame.geometry)
    found = core.matchers.roster(trait).extractor.extract(image) if trait else Extraction(None)
    scale = min(1.0, _SIDE / max(image.shape))
    small = cv2.resize(grey(image), None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    return body | {
        "width": small.shape[1],
        "height": small.shape[0],
        "pixels": base64.b64encode(small.tobytes()).decode(),
        "age_s": time.monotonic() - frame.taken_s,
        "quality": float(found.quality),
        "reason": found.refusal and found.refusal.reason,
        "advice": found.refusal and found.refusal.advice,
    }
