"""The outputs file of `edged door run`: a table for each output in use."""

import logging
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, ValidationInfo, model_validator

from edged.config.loader import ConfigError, Mistake, Table, parse, read_text
from edged.domain.cards import FORMATS, FormatName, Layout
from edged.wire.messages import MAX_OPEN_S, Name

log = logging.getLogger(__name__)

_MAX_BYTES = 65_536
_MAX_SECRET_BYTES = 4096


def _beside_outputs_file(value: object, info: ValidationInfo) -> Path:
    if not isinstance(value, str) or not value or "\0" in value:
        raise Mistake("this is not a path", "Write the path in quotes")
    return Path(info.context or "", value)


FilePath = Annotated[Path, BeforeValidator(_beside_outputs_file)]
Line = Annotated[int, Field(ge=0, le=65_535)]
OpenSeconds = Annotated[float, Field(ge=0.1, le=MAX_OPEN_S)]
Prefix = Annotated[str, Field(pattern=r"^[A-Za-z0-9_-]+(/[A-Za-z0-9_-]+)*$", max_length=100)]
Chip = Annotated[
    FilePath | None,
    Field(description="The GPIO chip. By default, a Raspberry Pi's header or /dev/gpiochip0."),
]
Level = Literal["high", "low"]
Baud = Literal[9600, 19200, 38400, 57600, 115200, 230400]
MAX_OSDP_ADDRESS = 126


class Relay(Table):
    chip: Chip = None
    line: Line = Field(description="The relay's line.")
    active_low: bool = Field(default=False, description="A low level energises the relay.")
    lock: Literal["fail-secure", "fail-safe"] = Field(description="The kind of lock.")
    terminal: Literal["NO", "NC"] = Field(default="NO", description="The terminal that feeds the lock.")
    pulse_s: OpenSeconds = Field(default=5.0, description="How long a grant unlocks.")
    max_open_s: OpenSeconds = Field(
        default=60.0, description="The cap on `edged door open --for`, up to 300."
    )

    @model_validator(mode="after")
    def _pulse_is_within_the_cap(self) -> Self:
        if self.pulse_s > self.max_open_s:
            raise Mistake(f"pulse_s is longer than max_open_s ({self.max_open_s:g})", "Change one of them")
        return self

    @property
    def energised_to_lock(self) -> bool:
        return (self.lock == "fail-safe") == (self.terminal == "NO")

    @property
    def unlock_low(self) -> bool:
        return self.active_low != self.energised_to_lock


class Contact(Table):
    chip: Chip = None
    door: Line | None = Field(default=None, description="The line of the door's contact.")
    door_open: Level = Field(default="high", description="Its level while the door is open.")
    exit_button: Line | None = Field(default=None, description="The line of an exit button or handle.")
    exit_pressed: Level = Field(default="low", description="Its level while pressed.")
    fire: Line | None = Field(default=None, description="The line of a fire panel's contact.")
    fire_alarm: Level = Field(default="high", description="Its level in a fire.")
    bias: Literal["pull-up", "pull-down", "none"] = Field(default="pull-up", description="The lines' bias.")
    debounce_s: float = Field(default=0.05, ge=0, le=2, description="How long a level must last to count.")
    forced: bool = Field(
        default=True, description="Report a forced door. It must be stated if there is no `exit_button`."
    )
    entry_s: float = Field(
        default=2.0,
        ge=0,
        le=300,
        description="How long after a pulse the door may be opened. Add a timer relay's or panel's time.",
    )
    exit_s: float = Field(
        default=10.0, ge=0, le=300, description="How long after the exit button it may be opened."
    )
    held_open_s: float = Field(
        default=30.0, gt=0, le=86_400, description="How long it may stand open while the relay is locked."
    )

    @model_validator(mode="after")
    def _makes_sense(self) -> Self:
        lines = [line for line in (self.door, self.exit_button, self.fire) if line is not None]
        if not lines or len(set(lines)) < len(lines):
            raise Mistake(
                "its lines are missing or the same",
                "Set one or more of door, exit_button and fire, each to a line of its own",
            )
        if self.door is not None and self.exit_button is None and "forced" not in self.model_fields_set:
            raise Mistake(
                "without exit_button, leaving by the handle looks like a forced door",
                "Set forced = false, or forced = true if nobody leaves this way",
            )
        return self


class Feedback(Table):
    chip: Chip = None
    green: Line | None = Field(default=None, description="The green light's line.")
    red: Line | None = Field(default=None, description="The red light's line.")
    buzzer: Line | None = Field(default=None, description="The buzzer's line.")
    active_low: bool = Field(default=False, description="A low level switches them on.")

    @property
    def lines(self) -> dict[str, int]:
        named = {"green": self.green, "red": self.red, "buzzer": self.buzzer}
        return {name: line for name, line in named.items() if line is not None}

    @model_validator(mode="after")
    def _lines_differ(self) -> Self:
        if not self.lines or len(set(self.lines.values())) < len(self.lines):
            raise Mistake(
                "its lines are missing or the same",
                "Set one or more of green, red and buzzer, each to a line of its own",
            )
        return self


class CardFormat(Table):
    """Even parity, facility code, card number, odd parity. The defaults give the usual 26 bits."""

    facility: Annotated[int, Field(ge=0)] | None = Field(
        default=None, description="The facility code, for cards whose number does not include one."
    )
    facility_bits: int = Field(default=8, ge=0, le=32, description="The facility code's width.")
    number_bits: int = Field(default=16, ge=8, le=64, description="The card number's width.")
    parity: bool = Field(default=True, description="Add a leading even and a trailing odd parity bit.")
    card_format: FormatName | None = Field(
        default=None, description="A named format, in place of the widths and `parity`."
    )

    @property
    def layout(self) -> Layout:
        if self.card_format:
            return FORMATS[self.card_format]
        return Layout(self.facility_bits, self.number_bits, "halves" if self.parity else "none")

    @model_validator(mode="after")
    def _facility_fits(self) -> Self:
        if self.card_format and self.model_fields_set & {"facility_bits", "number_bits", "parity"}:
            raise Mistake("card_format sets the widths and the parity", "Remove it, or the other settings")
        if self.facility is None and self.facility_bits and not self.card_format:
            raise Mistake(
                "the facility code is missing", "Set facility to the panel's, or facility_bits to 0"
            )
        if (self.facility or 0) >> self.layout.facility_bits:
            raise Mistake(
                f"facility {self.facility} does not fit in {self.layout.facility_bits} bits",
                "Check both against the panel's card format",
            )
        return self


class Osdp(CardFormat):
    port: FilePath = Field(description="The serial port, best under /dev/serial/by-id.")
    baud: Baud = Field(default=9600, description="The bus's speed.")
    address: int = Field(default=0, ge=0, le=MAX_OSDP_ADDRESS, description="The box's address on the bus.")
    key_file: FilePath = Field(description="The secure channel's key, as 32 hexadecimal digits.")


class Mqtt(Table):
    host: str = Field(pattern=r"^[A-Za-z0-9_:-]{1,63}(\.[A-Za-z0-9_-]{1,63})*\.?$", description="The broker.")
    port: Annotated[int, Field(ge=1, le=65_535)] | None = Field(
        default=None, description="By default 8883, or 1883 without TLS."
    )
    tls: bool = Field(default=True, description="Without it, the password travels in the clear.")
    ca_file: FilePath | None = Field(default=None, description="Your own authority's certificate, in PEM.")
    username: Name | None = Field(default=None, description="The login at the broker.")
    password_file: FilePath | None = Field(default=None, description="The file that holds its password.")
    prefix: Prefix = Field(default="edged", description="The first part of every topic.")
    node: Name | None = Field(
        default=None,
        description="The second part, which must be its own. By default the door's name, or `site`.",
    )
    discovery: bool = Field(default=True, description="Announce the entities to Home Assistant.")
    discovery_prefix: Prefix = Field(default="homeassistant", description="The topic for that.")
    names: bool = Field(default=False, description="Add `person` to events, and `detail` to alarms.")

    @model_validator(mode="after")
    def _agree(self) -> Self:
        if self.password_file and not self.username:
            raise Mistake("password_file needs a username", "Set username")
        if self.ca_file and not self.tls:
            raise Mistake("ca_file needs tls = true", "Remove one of them")
        return self


class Outputs(Table):
    """They start in this order, so that the lock is held first."""

    relay: Relay | None = None
    osdp: Osdp | None = None
    contact: Contact | None = None
    feedback: Feedback | None = None
    mqtt: Mqtt | None = None

    @model_validator(mode="after")
    def _has_work(self) -> Self:
        if not self.model_fields_set:
            raise Mistake("it names no output", "Add a table such as [relay]; see docs/guide/wiring.md")
        if (self.contact or self.feedback) and not (self.relay or self.osdp):
            name = "contact" if self.contact else "feedback"
            raise Mistake(f"[{name}] has no lock to work with", "Add [relay] or [osdp]")
        return self

    @classmethod
    def load(cls, path: Path) -> Self:
        return parse(cls, read_text(path, _MAX_BYTES), path, "docs/reference/outputs.md", context=path.parent)

    def named_files(self) -> list[Path]:
        files = [self.osdp.key_file] if self.osdp else []
        if self.mqtt:
            files += filter(None, (self.mqtt.ca_file, self.mqtt.password_file))
        return files


def read_secret(path: Path) -> str:
    """A key or password that a table names by its file."""
    secret = read_text(path, _MAX_SECRET_BYTES).rstrip("\r\n")
    if not secret:
        raise ConfigError(f"{path} is empty", "Put the secret on its first line")
    if path.stat().st_mode & 0o004:
        log.warning("every user can read %s. Run `chmod o-r` on it.", path)
    return secret
