"""Importing a staff list."""

from fastapi import APIRouter, Response

from edged.console import jobs
from edged.console.api import long_jobs
from edged.console.context import Here

router = APIRouter(tags=["people"])
_SMALL_BYTES = 50_000


@router.post("/import", response_model=jobs.ImportOutcome)
def import_staff(site: Here, body: jobs.Upload) -> Response:
    """Shows what a CSV file or workbook would change. With `apply`, it changes all of that or nothing.

    Send back the `version` that was shown, and it is refused if a person or a rule has changed since.
    """
    site.actor.check("change people")
    outcome = long_jobs.result(site, jobs.import_staff, body, small=len(body.file) < _SMALL_BYTES)
    return Response(outcome, media_type="application/json")
