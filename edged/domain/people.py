"""What is known of a person, biometrics apart."""

import re
from dataclasses import dataclass, field
from datetime import date, datetime, time, timedelta
from typing import Literal

from edged.domain import names
from edged.domain.ids import new_id

MAX_CARD = 2**53 - 1  # every JSON parser holds it exactly
EVERY_DOOR = "*"

Limit = date | datetime
"""A whole day, or a minute on the site's wall clock."""
PersonState = Literal["active", "suspended", "expired", "not_yet_valid"]


@dataclass(frozen=True)
class Pin:
    tag: str  # its keyed hash
    digits: int
    duress: bool = False


@dataclass(frozen=True)
class Visit:
    doors: tuple[str, ...]
    host: str | None = None  # a person's id
    one_use: bool = False


@dataclass(frozen=True)
class Person:
    id: str  # opaque: the audit log and the journal hold this, never the name
    name: str
    groups: tuple[str, ...] = ()
    valid_from: Limit | None = None
    valid_until: Limit | None = None  # the last day on which they may enter, or the minute that ends it
    suspended: bool = False
    consent: date | None = None
    cards: tuple[int, ...] = ()  # the first is also what an access panel knows them by
    pins: tuple[Pin, ...] = ()
    code: str | None = None  # the keyed hash of their QR code
    exceptions: dict[str, str] = field(default_factory=dict)  # their own factor rule, by door
    employee_id: str | None = None
    listed_groups: tuple[str, ...] | None = None  # those that a staff list gave; None if none named them
    added_cards: tuple[int, ...] = ()  # those of `cards` that were added by hand, which staff lists leave
    visit: Visit | None = None

    @classmethod
    def new(cls, name: str) -> "Person":
        return cls(new_id("p"), names.clean(name))

    @property
    def begins(self) -> datetime | None:
        start = self.valid_from
        return start if start is None or isinstance(start, datetime) else datetime.combine(start, time())

    @property
    def ends(self) -> datetime | None:
        end = self.valid_until
        if end is None or isinstance(end, datetime):
            return end
        return datetime.max if end == date.max else datetime.combine(end + timedelta(days=1), time())

    def state(self, local: datetime) -> PersonState:
        wall = local.replace(tzinfo=None)
        if self.suspended:
            return "suspended"
        if self.begins and wall < self.begins:
            return "not_yet_valid"
        return "expired" if self.ends and wall >= self.ends else "active"


def plain_employee_id(text: str) -> str:
    """Without leading zeros, which a spreadsheet drops from one week's list and not from the next."""
    cleaned = names.clean(text, "staff number")
    return digits[1] if (digits := re.fullmatch(r"0*([0-9]+)(\.0+)?", cleaned)) else cleaned


def parse_limit(text: str) -> Limit:
    """A day, or a day and a time on the site's wall clock."""
    moment = datetime.fromisoformat(text)
    if moment.tzinfo:
        raise ValueError("give the site's own time, without a zone")
    return moment if len(text) > len("YYYY-MM-DD") else moment.date()


def limit_text(limit: Limit) -> str:
    return f"{limit:%Y-%m-%d %H:%M}" if isinstance(limit, datetime) else str(limit)


@dataclass(frozen=True)
class Enrolled:
    """What an enrolment gave."""

    person: str  # their id
    label: str
    references: int
    coverage: float | None = None
    weakness: str | None = None
