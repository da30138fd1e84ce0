"""Reading a staff list as spreadsheets save it."""

import csv
import io
import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, datetime
from pathlib import Path
from typing import Any, Literal

from edged.domain import names
from edged.domain.errors import EdgedError

MAX_BYTES = 10_000_000
MAX_ROWS = 100_000
DateOrder = Literal["dmy", "mdy"]

_TITLE_ROWS = 50
_HEADINGS = {
    "name": ("name", "fullname", "person"),
    "first": ("firstname", "givenname", "forename"),
    "last": ("lastname", "surname", "familyname"),
    "groups": ("group", "groups"),
    "valid_from": ("validfrom", "from", "start", "startdate", "firstday"),
    "valid_until": (
        "validuntil",
        "validto",
        "until",
        "end",
        "enddate",
        "lastday",
        "expires",
        "expiry",
        "expirydate",
    ),
    "consent": ("consent", "consentdate"),
    "card": ("card", "cardnumber", "cardno"),
    "suspended": ("suspended",),
}
_FIELDS = {heading: field for field, headings in _HEADINGS.items() for heading in headings}
_WORDS = {
    "yes": True,
    "y": True,
    "true": True,
    "1": True,
    "no": False,
    "n": False,
    "false": False,
    "0": False,
}
_WORDY_DATES = ("%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y")


@dataclass(frozen=True)
class Row:
    line: int
    name: str
    settings: dict[str, Any]  # of `Person`; an empty cell gives none


@dataclass(frozen=True)
class StaffList:
    rows: list[Row]
    ignored: list[str]  # headings of the columns that were not read


def read(path: Path, order: DateOrder | None = None) -> StaffList:
    if not path.is_file() or path.stat().st_size > MAX_BYTES:
        raise EdgedError(
            f"{path} is not a file of at most {MAX_BYTES // 10**6} MB", "Check the path, or split it"
        )
    try:
        text = path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise EdgedError(f"{path} is not UTF-8 text", 'Save it from the spreadsheet as "CSV UTF-8"') from None
    try:
        return _parse(text, order)
    except EdgedError as error:
        raise EdgedError(f"{path}: {error.cause}", f"{error.remedy}. Nothing was changed") from None


def _parse(text: str, order: DateOrder | None) -> StaffList:
    start, delimiter, headings = _header(text.split("\n", _TITLE_ROWS)[:_TITLE_ROWS])
    fields = [_field(heading) for heading in headings]
    if repeated := [field for field in fields if field and fields.count(field) > 1]:
        raise EdgedError(f"line {start}: two columns give the {repeated[0]}", "Remove or rename one")
    rows: dict[str, Row] = {}
    for line, cells in _records(text, start, delimiter):
        if [_field(cell) for cell in cells] == fields:  # a heading repeated on a later page
            continue
        try:
            if any(cells[len(headings) :]):
                raise EdgedError(
                    "it has more cells than the header", f"Put quotes around text with {delimiter!r}"
                )
            row = _row(line, {f: cell for f, cell in zip(fields, cells, strict=False) if f and cell}, order)
        except EdgedError as error:
            raise EdgedError(f"line {line}: {error.cause}", error.remedy) from None
        if (earlier := rows.setdefault(names.fold(row.name), row)) is not row:
            raise EdgedError(
                f"lines {earlier.line} and {line} both name {row.name!r}",
                "Are they one person? If so keep one line; if not, make the names differ",
            )
        if len(rows) > MAX_ROWS:
            raise EdgedError(f"it has over {MAX_ROWS} people", "Split it")
    ignored = [heading for heading, field in zip(headings, fields, strict=True) if heading and not field]
    return StaffList(list(rows.values()), ignored)


def _header(lines: list[str]) -> tuple[int, str, list[str]]:
    """The first line with a name column, and the delimiter that shows it the most columns."""
    for number, line in enumerate(lines, 1):
        readings = []
        for delimiter in ",;\t|":
            cells = [
                cell.strip()
                for cell in next(csv.reader([line[:10_000]], delimiter=delimiter, skipinitialspace=True), [])
            ]
            fields = set(map(_field, cells))
            if "name" in fields or {"first", "last"} <= fields:
                readings.append((number, delimiter, cells))
        if readings:
            return max(readings, key=lambda reading: len(reading[2]))
    raise EdgedError("no column is headed `name`", "Add that heading above the names")


def _records(text: str, start: int, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    body = io.StringIO("\n".join(text.split("\n")[start:]))
    reader = csv.reader(body, delimiter=delimiter, skipinitialspace=True, strict=True)
    line = start + 1
    try:
        for cells in reader:
            if any(cells := [cell.strip() for cell in cells]):
                yield line, cells
            line = start + reader.line_num + 1
    except csv.Error as error:
        raise EdgedError(f"line {line}: {error}", "Check its quotation marks") from None


def _field(heading: str) -> str | None:
    return _FIELDS.get(re.sub(r"[\s_.:#()*-]", "", heading).casefold())


def _row(line: int, cells: dict[str, str], order: DateOrder | None) -> Row:
    name = cells.get("name") or f"{cells.get('first', '')} {cells.get('last', '')}".strip()
    if not name:
        raise EdgedError("the name is empty", "Fill it in, or remove the line")
    if re.fullmatch(r"(grand |sub-?)?totals?\W*\d*|\W+", name.casefold()):
        raise EdgedError(
            f"{name!r} does not look like a person", "Remove the line, or use `edged person add`"
        )
    settings: dict[str, Any] = {
        field: _date(cells[field], order)
        for field in ("valid_from", "valid_until", "consent")
        if field in cells
    }
    if "groups" in cells:
        groups = (names.fold(part) for part in re.split("[,;|]", cells["groups"]) if part.strip())
        settings["groups"] = tuple(sorted(set(groups)))
    if "card" in cells:
        if not re.fullmatch(r"[0-9]{1,20}(\.0)?", cells["card"]):
            raise EdgedError(
                f"{cells['card']!r} is not a card number", "Write all its digits and nothing else"
            )
        settings["card"] = int(cells["card"].removesuffix(".0"))
    if "suspended" in cells:
        if cells["suspended"].lower() not in _WORDS:
            raise EdgedError(
                f"{cells['suspended']!r} does not say whether they are suspended", "Write yes or no"
            )
        settings["suspended"] = _WORDS[cells["suspended"].lower()]
    return Row(line, names.clean(name), settings)


def _date(cell: str, order: DateOrder | None) -> date:
    text = re.sub(r"[ T]0?0:00(:00(\.0+)?)?$", "", cell)  # a date that a spreadsheet stored as midnight
    words = " ".join(re.split(r"[\s,./-]+", text))
    numeric = {"dmy": "%d %m %Y", "mdy": "%m %d %Y"}
    readings = set()
    in_digits = ("%Y %m %d", *([numeric[order]] if order else numeric.values()))
    for form in in_digits if words.replace(" ", "").isdigit() else _WORDY_DATES:
        try:
            readings.add(datetime.strptime(words, form).date())
        except ValueError:
            continue
    if len(readings) > 1:
        first, second = sorted(readings)
        raise EdgedError(
            f"is {cell!r} {first} or {second}? That is unclear", "Say which with --dates dmy or --dates mdy"
        )
    if not readings:
        raise EdgedError(f"{cell!r} is not a date", "Write it as year-month-day, such as 2027-03-31")
    return readings.pop()
