"""The running daemon's doors and readers, one short request at a time."""

import base64
import io
import secrets
import tempfile
from dataclasses import dataclass
from pathlib import Path

from edged.admin import live, people, restricted
from edged.admin.site import Site
from edged.domain.errors import EdgedError
from edged.domain.people import Enrolled
from edged.wire.connection import NoAnswerError
from edged.wire.messages import Enrol, FollowEnrol, Preview, Status, Type
from edged.wire.status import SiteStatus

_STATUS_S = 2.0


@dataclass(frozen=True)
class Glimpse:
    guidance: str
    quality: float | None = None
    picture: str | None = None  # a data URL


@dataclass(frozen=True)
class Enrolling:
    enrolment: str
    reader: str
    touches: int


@dataclass(frozen=True)
class EnrolmentNews:
    news: list[str]
    done: Enrolled | None
    glimpse: Glimpse | None


def status(site: Site) -> SiteStatus | None:
    """None while the daemon is away. Every role may ask, but alarms can name people."""
    try:
        found = SiteStatus.model_validate(site.call(Status(), _STATUS_S))
    except NoAnswerError:
        return None
    return found if site.actor.can("handle alarms") else found.model_copy(update={"alarms": []})


def preview(site: Site, reader: str) -> Glimpse:
    """The daemon audits it."""
    site.actor.check("diagnose")
    return _glimpse(site, reader)


def announce_checks(site: Site) -> None:
    """For checks that another process runs, since the log gives that one's acts to its Unix user."""
    site.actor.check("diagnose")
    site.record("checks_run")


def start_enrolment(site: Site, request: Enrol, *, consent: bool) -> Enrolling:
    store = site.may("change people")
    restricted.check_member(site.actor, store.rules.read(), people.current(store, request.person))
    if not consent:
        raise EdgedError("nobody is enrolled without their consent", "Ask them first")
    return Enrolling(**site.call(request))


def follow_enrolment(site: Site, request: FollowEnrol, reader: str) -> EnrolmentNews:
    """Whoever enrols sees a reader's picture only while someone is being enrolled at it."""
    site.actor.check("change people")
    answer = site.call(request, 60.0)
    news = answer.pop("news")
    if "label" in answer:
        return EnrolmentNews(news, Enrolled(**answer), None)
    now = status(site)
    enrolling = now and reader in now.readers and now.readers[reader].enrolling
    return EnrolmentNews(news, None, _glimpse(site, reader) if enrolling else None)


def simulate(site: Site, reader: str, text: str) -> None:
    """Show a simulated reader a card, a PIN, or the generated finger or hand with this number."""
    site.actor.check("diagnose")
    trait = site.config.reader(reader).trait
    if trait not in ("finger", "palm"):
        site.call(Type(reader=reader, text=text), 30.0)
        return
    import PIL.Image

    from edged_drivers.simulated import fingers, hands

    draw = fingers.impression if trait == "finger" else hands.impression
    with tempfile.NamedTemporaryFile(suffix=".png") as file:
        PIL.Image.fromarray(draw(int(text), secrets.randbelow(1000))).save(file.name, compress_level=1)
        live.present(site, reader, Path(file.name))


def data_url(png: bytes) -> str:
    return f"data:image/png;base64,{base64.b64encode(png).decode()}"


def _glimpse(site: Site, reader: str) -> Glimpse:
    import PIL.Image

    body = site.call(Preview(reader=reader))
    if not body["ready"]:
        return Glimpse(body["detail"])
    if "pixels" not in body:
        return Glimpse("No picture yet.")
    png = io.BytesIO()
    PIL.Image.frombytes("L", (body["width"], body["height"]), base64.b64decode(body["pixels"])).save(
        png, "PNG"
    )
    return Glimpse(body["advice"] or "This picture is usable.", body["quality"], data_url(png.getvalue()))
