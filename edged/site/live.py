"""What commands ask of a running daemon in more than one step."""

import base64
import contextlib
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any

from edged.domain.errors import EdgedError
from edged.site.site import Site
from edged.wire.messages import MAX_PICTURE_SIDE, Enrol, FollowEnrol, Present

_PRESENT_S = 60.0


def enrol(site: Site, request: Enrol, say: Callable[[str], None], stop: threading.Event) -> dict[str, Any]:
    """Guide a person through their touches. The daemon cancels as soon as we stop asking."""
    with site.connect() as connection:
        started = connection.call(request.model_copy(update={"actor": site.actor}))
        say(f"Show the {request.trait} at {started['reader']}: {started['touches']} times, and a trial.")
        follow = FollowEnrol(enrolment=started["enrolment"], actor=site.actor)
        while not stop.wait(0.1):
            answer = connection.call(follow, 60.0)
            for line in answer["news"]:
                say(line)
            if "label" in answer:
                return answer
        with contextlib.suppress(EdgedError):
            connection.call(follow.model_copy(update={"cancel": True}), 1.0)
    raise EdgedError("the enrolment was cancelled, and nothing was saved", "Start it again when ready")


def present(site: Site, reader: str, path: Path) -> None:
    """Lay a picture on a simulated device, and return once it has been read."""
    import PIL.Image

    from edged.host.images import read_image

    picture = PIL.Image.fromarray(read_image(path))
    if site.config.reader(reader).trait == "finger":  # a print has a true size; the window sees its middle
        left, top = (max(0, (side - MAX_PICTURE_SIDE) // 2) for side in picture.size)
        width, height = (min(side, MAX_PICTURE_SIDE) for side in picture.size)
        picture = picture.crop((left, top, left + width, top + height))
    picture.thumbnail((MAX_PICTURE_SIDE, MAX_PICTURE_SIDE))
    pixels = base64.b64encode(picture.tobytes()).decode()
    site.call(Present(reader=reader, width=picture.width, height=picture.height, pixels=pixels), _PRESENT_S)
