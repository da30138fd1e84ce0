"""Doors, alarms, readers and enrolment at a reader."""

import subprocess
import sys
import threading
from typing import Annotated

from fastapi import APIRouter, Path
from pydantic import Field, TypeAdapter

from edged.admin import alarms, live, readers, rules
from edged.console.api.fields import Body, Items, Text
from edged.console.context import Here
from edged.diagnostics.doctor.findings import Finding
from edged.domain.errors import ConflictError, UnavailableError
from edged.domain.factors import Trait
from edged.wire.messages import MAX_OPEN_S, Alarm, Enrol, FollowEnrol, Token
from edged.wire.status import SiteStatus

router = APIRouter(tags=["doors"])
Named = Annotated[str, Path(max_length=100)]
_EXAMINING = threading.Lock()
_DOCTOR_S = 600


class Opening(Body):
    seconds: Annotated[float, Field(gt=0, le=MAX_OPEN_S)] = 5.0


class Shown(Body):
    text: Annotated[str, Field(pattern=r"^[0-9]{1,16}$")]


class NewEnrolment(Body):
    person: Text
    trait: Trait
    consent: bool
    reader: Text | None = None
    label: Text | None = None
    duress: bool = False


class Following(Body):
    enrolment: Token
    reader: Text
    cancel: bool = False


@router.get("/status")
def status(site: Here) -> SiteStatus:
    if found := readers.status(site):
        return found
    raise UnavailableError("the daemon is not running", "Start its service")


@router.post("/doors/{door}/open")
def open_door(site: Here, door: Named, body: Opening | None = None) -> dict[str, str]:
    return {"decision": live.open_door(site, door, (body or Opening()).seconds)}


@router.put("/doors/{door}/lockdown", status_code=204)
def lock_down(site: Here, door: Named) -> None:
    """`*` is every door."""
    rules.set_lockdown(site, door, locked=True)


@router.delete("/doors/{door}/lockdown", status_code=204)
def lift_lockdown(site: Here, door: Named) -> None:
    rules.set_lockdown(site, door, locked=False)


@router.get("/alarms")
def open_alarms(site: Here) -> Items[Alarm]:
    return Items(items=alarms.open_alarms(site))


@router.post("/alarms/{alarm}/acknowledge", status_code=204)
def acknowledge(site: Here, alarm: Named) -> None:
    alarms.acknowledge(site, alarm)


@router.post("/readers/{reader}/preview")
def preview(site: Here, reader: Named) -> readers.Glimpse:
    """What the reader sees now. It is audited."""
    return readers.preview(site, reader)


@router.post("/readers/{reader}/simulate", status_code=204)
def simulate(site: Here, reader: Named, body: Shown) -> None:
    """Shows a simulated reader a card's number, a PIN, or the generated finger or hand of that number."""
    readers.simulate(site, reader, body.text)


@router.post("/enrolments", status_code=201)
def start_enrolment(site: Here, body: NewEnrolment) -> readers.Enrolling:
    return readers.start_enrolment(site, Enrol(**body.model_dump(exclude={"consent"})), consent=body.consent)


@router.post("/enrolments/follow")
def follow_enrolment(site: Here, body: Following) -> readers.EnrolmentNews:
    """Ask each second until `done`: an enrolment that nobody follows is cancelled."""
    return readers.follow_enrolment(
        site, FollowEnrol(enrolment=body.enrolment, cancel=body.cancel), body.reader
    )


@router.post("/doctor")
def doctor(site: Here) -> Items[Finding]:
    """Runs `edged doctor`, in a process of its own because it loads the matchers."""
    readers.announce_checks(site)
    if not _EXAMINING.acquire(blocking=False):
        raise ConflictError("the checks are running already", "Wait for them to end")
    try:
        command = [sys.executable, "-m", "edged", "doctor", "--json", "--watch=1", f"--site={site.folder}"]
        lines = subprocess.run(command, capture_output=True, timeout=_DOCTOR_S).stdout.splitlines()
    except subprocess.TimeoutExpired:
        lines = []
    finally:
        _EXAMINING.release()
    if not lines:
        raise UnavailableError("the checks did not finish", "Run `edged doctor` on the box")
    return Items(items=list(map(TypeAdapter(Finding).validate_json, lines)))
