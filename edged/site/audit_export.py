"""The audit log for other programs, with names in place of ids for the people who are still here."""

import csv
import json
from collections.abc import Iterable, Iterator
from datetime import datetime
from typing import IO, Any

from edged.site.site import Site
from edged.store.audit import Filter

_COLUMNS = (
    "seq",
    "time",
    "kind",
    "id",
    "door",
    "reader",
    "outcome",
    "reason",
    "person",
    "person_id",
    "actor",
)


def events(site: Site, wanted: Filter) -> Iterator[dict[str, Any]]:
    known = {person.id: person.name for person in site.store.people.all()}
    for event in site.store.audit.events(wanted):
        time = datetime.fromtimestamp(event.time, site.config.zone).isoformat(timespec="milliseconds")
        person = event.body.get("person")
        head = {"seq": event.seq, "time": time, "kind": event.kind}
        yield head | event.body | {"person": known.get(person or ""), "person_id": person}


def write_csv(file: IO[str], rows: Iterable[dict[str, Any]]) -> None:
    writer = csv.writer(file, quoting=csv.QUOTE_ALL)  # whatever delimiter a spreadsheet expects
    writer.writerow([*_COLUMNS, "details"])
    for row in rows:
        details = {key: value for key, value in row.items() if key not in _COLUMNS}
        cells = [as_text(str(row.get(column) or "")) for column in _COLUMNS]
        writer.writerow([*cells, json.dumps(details, ensure_ascii=False) if details else ""])


def as_text(cell: str) -> str:
    """A spreadsheet would run a cell that starts so as a formula."""
    return f"'{cell}" if cell.startswith(("=", "+", "-", "@", "\t", "\r")) else cell
