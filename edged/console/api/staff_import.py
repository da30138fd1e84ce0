"""Importing a staff list."""

import tempfile
from dataclasses import dataclass
from pathlib import Path

from fastapi import APIRouter
from pydantic import Base64Bytes

from edged.admin import staff_import
from edged.admin.staff_list import DateOrder
from edged.console.api.fields import Body, Text
from edged.console.context import Here
from edged.domain.errors import EdgedError

router = APIRouter(tags=["people"])
_MOST_SHOWN = 500


class Upload(Body):
    file: Base64Bytes
    columns: dict[Text, Text] = {}
    dates: DateOrder | None = None
    encoding: Text | None = None
    missing: staff_import.Missing = "keep"
    apply: bool = False


@dataclass(frozen=True)
class ImportOutcome:
    applied: bool
    added: int
    changed: int
    unchanged: int
    changes: list[str]  # the first of them
    ignored: list[str]  # headings
    left_out: list[str]
    new_groups: list[str]
    missing: list[str]
    held: list[str]  # listed, and staying suspended
    bystanders: list[str]


@router.post("/import")
def import_staff(site: Here, body: Upload) -> ImportOutcome:
    """Shows what a CSV file or workbook would change. With `apply`, it changes all of that or nothing."""
    site.actor.check("change people")
    with tempfile.NamedTemporaryFile() as file:
        Path(file.name).write_bytes(body.file)
        try:
            staff = staff_import.read(site, Path(file.name), body.dates, body.columns, body.encoding)
        except EdgedError as error:
            raise EdgedError(error.cause.replace(file.name, "the file"), error.remedy) from None
    if body.apply:
        plan = staff_import.apply(site, staff, body.missing, body.columns)
    else:
        plan = staff_import.plan(site, staff, body.missing)
    added = sum(change.before is None for change in plan.changes)
    return ImportOutcome(
        body.apply,
        added,
        len(plan.changes) - added,
        plan.unchanged,
        [str(change) for change in plan.changes[:_MOST_SHOWN]],
        staff.ignored,
        staff.left_out,
        plan.new_groups,
        [person.name for person in plan.missing],
        [person.name for person in plan.held],
        [person.name for person in plan.bystanders],
    )
