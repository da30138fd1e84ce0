"""What an output is: its settings, what it is told, and what it may tell the others."""

import logging
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Protocol

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationInfo

from edged.domain.errors import EdgedError
from edged.door.client import Event
from edged.wire.messages import DoorEvent
from edged.wire.pairing import Pairing

log = logging.getLogger(__name__)

FRESH_S = 0.5  # a verdict that waited longer for its output is not acted on


@dataclass(frozen=True)
class Happening:
    """For the audit log and for the other outputs."""

    event: DoorEvent
    decision_id: str | None = None
    detail: str = ""


@dataclass(frozen=True)
class LockState:
    unlocked: bool


@dataclass(frozen=True)
class DoorState:
    open: bool


News = Happening | LockState | DoorState
Notice = Event | News


@dataclass(frozen=True)
class Context:
    pairing: Pairing
    post: Callable[[News], None]  # never waits


class Output(Protocol):
    """Made as `Output(settings, context)`. From then on one thread, its own, calls it."""

    tick_s: float

    def handle(self, notice: Notice, at_s: float) -> None:
        """`at_s` is when the notice arrived, by `clock.now_s`."""

    def tick(self) -> None:
        """Called after each batch of notices, and at least every `tick_s`."""

    def close(self) -> None: ...


class Table(BaseModel):
    """One table of the outputs file."""

    model_config = ConfigDict(frozen=True, strict=True, extra="forbid", allow_inf_nan=False)


def _beside_outputs_file(value: object, info: ValidationInfo) -> Path:
    if not isinstance(value, str) or not value or "\0" in value:
        raise ValueError("should be a path in quotes")
    return Path(info.context or "", value)


FilePath = Annotated[Path, BeforeValidator(_beside_outputs_file)]
Line = Annotated[int, Field(ge=0, le=65_535)]


def read_text(path: Path, max_bytes: int) -> str:
    """A small file as any editor saves it."""
    if not path.is_file():
        raise EdgedError(f"{path} is not a file", "Check its path")
    with path.open("rb") as file:
        data = file.read(max_bytes + 1)
    if len(data) > max_bytes:
        raise EdgedError(f"{path} is longer than {max_bytes} bytes", "Check that it is the right file")
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise EdgedError(f"{path} is not UTF-8 text", "Save it as UTF-8") from None


def read_secret(path: Path) -> str:
    secret = read_text(path, 4096).rstrip("\r\n")
    if not secret:
        raise EdgedError(f"{path} is empty", "Put the secret on its first line")
    if path.stat().st_mode & 0o004:
        log.warning("every user can read %s. Run `chmod o-r` on it.", path)
    return secret
