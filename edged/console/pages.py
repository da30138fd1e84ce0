"""The pages. They only read: their forms go to the API."""

from datetime import datetime, timedelta
from typing import get_args

from fastapi import APIRouter, Request, Response

from edged.access.schedule import Schedule
from edged.admin import (
    alarms,
    alerts,
    directory,
    explain,
    history,
    operators,
    readers,
    records,
    reports,
    rules,
    visitors,
)
from edged.admin.audit import Filter
from edged.admin.rights import Role
from edged.admin.site import Site
from edged.admin.staff_list import FIELDS
from edged.config.box import ReaderConfig
from edged.console.api.history import Seq, Wanted
from edged.console.context import Here, Shared
from edged.console.rendering import render
from edged.domain.events import EVENT_KINDS
from edged.domain.factors import TRAITS

router = APIRouter()
_A_MONDAY = datetime(2024, 1, 1)
_LATEST_EVENTS = 15


@router.get("/login")
def login(request: Request) -> Response:
    return render(request, "login")


@router.get("/")
def now(request: Request, site: Here) -> Response:
    can = site.actor.can
    return render(
        request,
        "now",
        status=readers.status(site),
        doors=site.config.doors,
        locked_down=site.store.policy().locked_down,
        alarms=alarms.open_alarms(site) if can("handle alarms") else [],
        events=history.page(site, Filter(), most=_LATEST_EVENTS).items if can("see history") else [],
        local=lambda time: datetime.fromisoformat(time).astimezone(site.config.zone).isoformat(),
    )


@router.get("/people")
def people(request: Request, site: Here, console: Shared, search: str = "", cursor: str = "") -> Response:
    page = console.directory.page(site, search, cursor)
    return render(request, "people", page=page, search=search, policy=rules.policy(site))


@router.get("/people/{person}")
def person(request: Request, site: Here, person: str) -> Response:
    one, policy = directory.person(site, person), rules.policy(site)
    return render(
        request,
        "person",
        person=records.record(site, one),
        version=directory.version(one),
        policy=policy,
        doors={
            door: reports.hours(policy, one, door) for door in site.config.doors if policy.gives(one, door)
        },
    )


@router.get("/people/{person}/enrol")
def enrol(request: Request, site: Here, person: str) -> Response:
    site.actor.check("change people")
    return render(request, "enrol", person=directory.person(site, person), readers=_biometric(site))


@router.get("/visitors")
def visitors_(request: Request, site: Here) -> Response:
    found = visitors.listing(site)
    return render(
        request, "visitors", visitors=found, doors=site.config.doors, today=site.wall_clock().date()
    )


@router.get("/import")
def import_(request: Request, site: Here) -> Response:
    site.actor.check("change people")
    return render(request, "import", fields=FIELDS)


@router.get("/rules")
def rules_(request: Request, site: Here) -> Response:
    return render(request, "rules", policy=rules.policy(site), doors=site.config.doors, week=_week)


@router.get("/history")
def history_(request: Request, site: Here, wanted: Wanted, cursor: Seq | None = None) -> Response:
    page = history.page(site, wanted, cursor)
    return render(
        request,
        "history",
        page=page,
        asked=request.query_params,
        older=request.url.include_query_params(cursor=page.next).query,
        doors=site.config.doors,
        kinds=sorted(EVENT_KINDS),
    )


@router.get("/history/{decision}")
def why(request: Request, site: Here, decision: str) -> Response:
    return render(request, "why", explanation=explain.decision(site, decision))


@router.get("/diagnostics")
def diagnostics(request: Request, site: Here) -> Response:
    site.actor.check("diagnose")
    return render(request, "diagnostics", status=readers.status(site), readers=_biometric(site))


@router.get("/settings")
def settings(request: Request, site: Here) -> Response:
    return render(
        request,
        "settings",
        operators=operators.listing(site, "operator"),
        tokens=operators.listing(site, "token"),
        channels=alerts.listing(site),
        heartbeat=alerts.has_heartbeat(site),
        roles=get_args(Role)[::-1],
        kinds=alerts.ALARM_KINDS,
    )


def _biometric(site: Site) -> dict[str, ReaderConfig]:
    return {name: reader for name, reader in site.config.readers.items() if reader.trait in TRAITS}


def _week(hours: str) -> list[tuple[int, int]]:
    """The day and the half hour of each half hour at whose middle a schedule holds."""
    schedule = Schedule.parse(hours)
    slots = ((day, half) for day in range(7) for half in range(48))
    return [(d, h) for d, h in slots if schedule.covers(_A_MONDAY + timedelta(d, minutes=30 * h + 15))]
