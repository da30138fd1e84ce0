"""What a reader sees, asked of the daemon."""

import base64
import threading
import time
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from edged.admin.site import Site
from edged.traits.base import Image
from edged.wire.connection import Connection
from edged.wire.messages import Preview

_PERIOD_S = 0.2  # each look costs the daemon an extraction, and the link a screenful


@dataclass(frozen=True)
class View:
    state: str  # "usable", "waiting", "starting", a device's fault or a refusal's reason
    guidance: str
    quality: float | None = None
    picture: Image | None = None
    age_s: float = 0.0


def look(connection: Connection, reader: str, actor: str) -> View:
    body = connection.call(Preview(reader=reader, actor=actor))
    if not body["ready"]:
        return View(body["fault"] or "starting", body["detail"])
    if "pixels" not in body:
        return View("waiting", "No picture yet. A scanner gives one when it is touched.")
    picture = np.frombuffer(base64.b64decode(body["pixels"]), np.uint8).reshape(body["height"], body["width"])
    guidance = body["advice"] or "A door would use this picture."
    return View(body["reason"] or "usable", guidance, body["quality"], picture, max(0.0, body["age_s"]))


def follow(site: Site, reader: str, seconds: float, stop: threading.Event) -> Iterator[View]:
    end_s = time.monotonic() + seconds
    with site.connect() as connection:
        look(connection, reader, site.actor.name)  # the daemon keeps frames only from this request on
        while not stop.wait(_PERIOD_S):
            yield look(connection, reader, site.actor.name)
            if time.monotonic() >= end_s:
                return
