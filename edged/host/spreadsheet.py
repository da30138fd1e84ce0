"""Writing CSV that spreadsheets open as it was meant."""

import csv
import io
import itertools
from collections.abc import Iterable, Iterator, Sequence
from typing import IO

_PART_ROWS = 200


def write_csv(file: IO[str], header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    _write(file, itertools.chain([header], rows))


def csv_bytes(header: Sequence[str], rows: Iterable[Sequence[object]]) -> Iterator[bytes]:
    """The same, a part at a time. Without the mark that it starts with, Excel does not read it as UTF-8."""
    rest, mark = iter(rows), "\ufeff"
    part: list[Sequence[object]] = [header, *itertools.islice(rest, _PART_ROWS)]
    while part:
        text = io.StringIO()
        _write(text, part)
        yield (mark + text.getvalue()).encode(errors="replace")
        mark, part = "", list(itertools.islice(rest, _PART_ROWS))


def _write(file: IO[str], rows: Iterable[Sequence[object]]) -> None:
    writer = csv.writer(file, quoting=csv.QUOTE_ALL)  # whatever delimiter a spreadsheet expects
    writer.writerows([as_text("" if cell is None else str(cell)) for cell in row] for row in rows)


def as_text(cell: str) -> str:
    """A spreadsheet would run a cell that starts so as a formula."""
    return f"'{cell}" if cell.startswith(("=", "+", "-", "@", "\t", "\r")) else cell
