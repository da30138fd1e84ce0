"""Reading a TOML file into checked settings, with errors that name the key."""

import difflib
import tomllib
import typing
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError

from edged.domain.errors import EdgedError

T = TypeVar("T", bound=BaseModel)


class ConfigError(EdgedError):
    """A configuration that cannot be used."""

    code = "bad_configuration"


class Table(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", strict=True, allow_inf_nan=False, defer_build=True)


def read_text(path: Path, max_bytes: int = 256_000) -> str:
    """A small file as any editor saves it."""
    if path.stat().st_size > max_bytes or not path.is_file():
        raise ConfigError(
            f"{path} is not a file of at most {max_bytes // 1000} kB", "Check that it is the right file"
        )
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise ConfigError(f"{path} is not UTF-8 text", "Save it as UTF-8") from None


def parse(model: type[T], text: str, source: object, manual: str, context: object = None) -> T:
    """`manual` is the page that lists the settings."""
    try:
        return model.model_validate(tomllib.loads(text), context=context)
    except tomllib.TOMLDecodeError as error:
        raise ConfigError(f"{source} is not valid TOML: {error}", "Correct that line") from None
    except RecursionError:
        raise ConfigError(f"{source} is nested too deeply", "Check that it is the right file") from None
    except ValidationError as error:
        # A mistyped key also shows as a missing one; the typing mistake is the cause.
        problem = min(error.errors(), key=lambda one: one["type"] != "extra_forbidden")
    place = problem["loc"]
    key = ".".join(map(str, place))
    if problem["type"] == "extra_forbidden":
        raise ConfigError(f"{source}: unknown key {key!r}", _instead(model, place))
    cause, remedy = problem["msg"], f"Correct it; {manual} lists every setting"
    if isinstance(own := problem.get("ctx", {}).get("error"), Mistake):
        cause, remedy = own.args
    raise ConfigError(": ".join(filter(None, (str(source), key, cause))), remedy)


class Mistake(ValueError):
    """What a validator raises: `Mistake(cause, remedy)`."""


def _instead(model: type[BaseModel], place: tuple[int | str, ...]) -> str:
    table: Any = model
    for step in place[:-1]:
        inner = table.model_fields[step].annotation if typing.get_origin(table) is None else table
        optional = type(None) in typing.get_args(inner)
        table = typing.get_args(inner)[0 if optional else 1] if optional or inner is table else inner
    word = str(place[-1]).lower()
    if word in model.model_fields and word not in table.model_fields:
        return "Move it above the first [table]"
    close = difflib.get_close_matches(word, table.model_fields, 1)
    return f"Did you mean {close[0]!r}?" if close else f"Use one of: {', '.join(table.model_fields)}"
