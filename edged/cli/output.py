"""Printing. Results go to standard output; progress and remarks go to standard error."""

import json
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager

from rich import box
from rich.console import Console
from rich.progress import Progress as Bars
from rich.progress import TaskID
from rich.table import Table
from rich.text import Text

from edged.domain import names
from edged.domain.progress import Progress


def print_json(value: object) -> None:
    print(json.dumps(value, allow_nan=False), flush=True)


def say(text: str) -> None:
    """A line that holds text from outside, such as a file's name."""
    print(names.printable(text), flush=True)


def remark(text: str) -> None:
    print(names.printable(text), file=sys.stderr, flush=True)


def some(names: Sequence[str], most: int = 20) -> str:
    more = f", and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(names[:most]) + more


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Cells are shown as plain text, whatever they hold."""
    if not sys.stdout.isatty():
        _print_plain(
            [
                list(header),
                *(["" if cell is None else names.printable(str(cell)) for cell in row] for row in rows),
            ]
        )
        return
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for title in header:
        table.add_column(Text(title), overflow="fold")
    for row in rows:
        table.add_row(*(Text("" if cell is None else names.printable(str(cell))) for cell in row))
    Console().print(table)


def _print_plain(lines: list[list[str]]) -> None:
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    print("\n".join("   ".join(map(str.ljust, line, widths)).rstrip() for line in lines))


@contextmanager
def progress() -> Iterator[Progress]:
    """A bar for each stage on a terminal; elsewhere a line for each quarter of it."""
    if not sys.stderr.isatty():
        quarters: dict[str, int] = {}

        def line(stage: str, done: int, total: int) -> None:
            quarter = 4 * done // max(total, 1)
            if quarters.get(stage) != quarter:
                quarters[stage] = quarter
                remark(f"{stage}: {done} of {total}")

        yield line
        return
    with Bars(console=Console(stderr=True), transient=True, redirect_stdout=False) as bars:
        tasks: dict[str, TaskID] = {}

        def bar(stage: str, done: int, total: int) -> None:
            if stage not in tasks:
                tasks[stage] = bars.add_task(stage)
            bars.update(tasks[stage], completed=done, total=total, visible=done < total)

        yield bar
