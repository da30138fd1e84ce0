"""Writing CSV that spreadsheets open as it was meant."""

import csv
from collections.abc import Iterable, Sequence
from typing import IO


def write_csv(file: IO[str], header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    writer = csv.writer(file, quoting=csv.QUOTE_ALL)  # whatever delimiter a spreadsheet expects
    writer.writerow(header)
    writer.writerows([as_text("" if cell is None else str(cell)) for cell in row] for row in rows)


def as_text(cell: str) -> str:
    """A spreadsheet would run a cell that starts so as a formula."""
    return f"'{cell}" if cell.startswith(("=", "+", "-", "@", "\t", "\r")) else cell
