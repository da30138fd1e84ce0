"""The outputs there are, and the file that sets them up."""

import difflib
import tomllib
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Literal

from pydantic import ValidationError

from edged.domain.errors import EdgedError
from edged.door.base import Context, Output, Table, read_text
from edged.door.extras import import_extra

Duty = Literal["opens", "assists", "listens"]

# A table's name is that of a module here with a `Settings` and an `Output`; the value is its extra and duty.
# They start in this order, so the lock is held first.
OUTPUTS: dict[str, tuple[str, Duty]] = {
    "relay": ("relay", "opens"),
    "osdp": ("osdp", "opens"),
    "contact": ("relay", "assists"),
    "feedback": ("relay", "assists"),
    "mqtt": ("mqtt", "listens"),
}
_MAX_BYTES = 65_536


@dataclass(frozen=True)
class Plan:
    """An output whose settings are checked, and which has touched nothing yet."""

    name: str
    duty: Duty
    start: Callable[[Context], Output]


def load(path: Path) -> list[Plan]:
    try:
        tables = tomllib.loads(read_text(path, _MAX_BYTES))
    except (ValueError, RecursionError) as error:
        raise EdgedError(f"{path} is not TOML: {error}", "See docs/wiring.md for an example") from None
    for name, table in tables.items():
        if name not in OUTPUTS:
            raise EdgedError(*_unknown(f"{path}", name, OUTPUTS))
        if not isinstance(table, dict):
            raise EdgedError(f"{path}: {name} is not a table", f"Start it with the line [{name}]")
    plans = [_plan(path, name, tables[name]) for name in OUTPUTS if name in tables]
    if not plans:
        raise EdgedError(f"{path} names no output", "Add a table such as [relay]; see docs/wiring.md")
    if plans[0].duty == "assists":
        raise EdgedError(f"{path}: [{plans[0].name}] has no lock to work with", "Add [relay] or [osdp]")
    return plans


def _plan(path: Path, name: str, table: dict[str, object]) -> Plan:
    extra, duty = OUTPUTS[name]
    module = import_extra(f"edged.door.{name}", extra, f"[{name}]")
    model: type[Table] = module.Settings
    for key in table:
        if key not in model.model_fields:
            raise EdgedError(*_unknown(f"{path}: [{name}]", key, model.model_fields))
    try:
        settings = model.model_validate(table, context=path.parent)
    except ValidationError as error:
        problem = error.errors()[0]
        place = " ".join([f"[{name}]", *map(str, problem["loc"])])
        cause = problem["msg"].removeprefix("Value error, ")
        raise EdgedError(f"{path}: {place}: {cause}", "docs/wiring.md leads to every setting") from None
    return Plan(name, duty, partial(module.Output, settings))


def _unknown(place: str, key: str, known: Iterable[str]) -> tuple[str, str]:
    near = difflib.get_close_matches(key, list(known), 1)
    advice = f"Did you mean {near[0]!r}?" if near else f"Use one of: {', '.join(known)}"
    return f"{place}: unknown key {key!r}", advice
