"""The audit log: pages of it, its live stream, and the reports."""

import asyncio
import io
import json
import time
from collections.abc import AsyncIterator, Sequence
from dataclasses import asdict, fields
from datetime import date, datetime, timedelta
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Depends, Header, Query, Request, Response
from fastapi.responses import JSONResponse, StreamingResponse
from pydantic import BeforeValidator, Field
from starlette.concurrency import run_in_threadpool

from edged.admin import explain, history, people, reports
from edged.admin.audit import Filter
from edged.admin.logins import TooOftenError
from edged.admin.site import Site
from edged.console.api.fields import PageSize
from edged.console.context import Console, Here, Shared
from edged.host.spreadsheet import write_csv

router = APIRouter(tags=["history"])
MAX_STREAMS = 64
_POLL_S, _KEEP_ALIVE_S = 0.1, 5.0
Seq = Annotated[int, Field(ge=0, le=2**62)]
Day = Annotated[
    Annotated[date, Field(ge=date(1970, 1, 2), le=date(9000, 1, 1))] | None,
    BeforeValidator(lambda text: text or None),  # a form sends an empty field too
    Query(),
]


def _filter(
    site: Here,
    kind: str = "",
    door: str = "",
    person: str = "",
    outcome: str = "",
    since: Day = None,
    until: Day = None,
) -> Filter:
    def start_of(day: date) -> float:
        return datetime.combine(day, datetime.min.time(), site.config.zone).timestamp()

    return Filter(
        since=start_of(since) if since else None,
        until=start_of(until + timedelta(days=1)) if until else None,
        kind=kind or None,
        door=door or None,
        person=people.locate(site, person).id if person else None,
        outcome=outcome or None,
    )


Wanted = Annotated[Filter, Depends(_filter)]


@router.get("/events")
def events(
    site: Here, wanted: Wanted, cursor: Seq | None = None, limit: PageSize = 50
) -> history.HistoryPage:
    """Newest first. `since` and `until` are days, and both count."""
    return history.page(site, wanted, cursor, limit)


@router.get("/events/stream", response_class=StreamingResponse)
def stream(
    request: Request,
    site: Here,
    console: Shared,
    after: Seq | None = None,
    last_event_id: Annotated[Seq | None, Header()] = None,
) -> StreamingResponse:
    """Server-sent events: every row after the one that `Last-Event-ID` or `after` names, or from now on."""
    latest = history.latest(site)
    if console.streams >= MAX_STREAMS:
        raise TooOftenError(f"{MAX_STREAMS} streams are open already", "Close one")
    start = next(seq for seq in (last_event_id, after, latest) if seq is not None)
    return StreamingResponse(
        _rows(request, console, site, min(start, latest)), media_type="text/event-stream"
    )


async def _rows(request: Request, console: Console, site: Site, after: int) -> AsyncIterator[str]:
    def fetch(seq: int) -> list[history.Entry] | None:
        return history.following(site, seq) if console.caller(request) == request.state.caller else None

    console.streams += 1
    try:
        yield f"retry: 1000\nid: {after}\n\n"
        spoke_s = time.monotonic()
        while not console.stopping():
            if history.latest(site) > after or time.monotonic() > spoke_s + _KEEP_ALIVE_S:
                entries = await run_in_threadpool(fetch, after)
                if entries is None:  # the login or token has ended
                    return
                yield (
                    "".join(f"id: {one.seq}\ndata: {json.dumps(asdict(one))}\n\n" for one in entries)
                    or ":\n\n"
                )
                after, spoke_s = entries[-1].seq if entries else after, time.monotonic()
            await asyncio.sleep(_POLL_S)
    finally:
        console.streams -= 1


@router.get("/decisions/{decision}")
def why(site: Here, decision: str) -> explain.Explanation:
    return explain.decision(site, decision)


@router.get("/reports/{report}")
def show_report(
    site: Here,
    report: Literal["attendance", "inside", "access", "people"],
    day: Day = None,
    door: str = "",
    csv: bool = False,
) -> Response:
    """`attendance` takes a day, and `access` a door."""
    kind: Any
    rows: Sequence[object]
    if report == "attendance":
        kind, rows = reports.Attendance, reports.attendance(site, day or site.wall_clock().date())
    elif report == "inside":
        kind, rows = reports.Inside, reports.inside(site)
    elif report == "access":
        kind, rows = reports.Access, reports.access(site, door)
    else:
        kind, rows = reports.Member, reports.members(site)
    if not csv:
        return JSONResponse({"items": [vars(row) for row in rows]})
    text = io.StringIO()
    write_csv(
        text, [one.name.replace("_", " ") for one in fields(kind)], (list(vars(r).values()) for r in rows)
    )
    saved = {"Content-Disposition": f'attachment; filename="{report}.csv"'}
    return Response(text.getvalue().encode("utf-8-sig"), headers=saved, media_type="text/csv")
