"""Weekly hours, as read on the site's wall clock: `mon-fri 08:00-18:00; sat 22:00-06:00`."""

import re
from collections.abc import Container
from dataclasses import dataclass
from datetime import date, datetime, timedelta

from edged.domain.errors import EdgedError

_DAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_SPAN = re.compile(r"(?P<days>[a-z, -]+?)(?: (\d\d?):([0-5]\d) ?- ?(\d\d?):([0-5]\d))?")
_DAY_MIN = 24 * 60


@dataclass(frozen=True)
class Span:
    """One that ends no later than it starts runs past midnight, and belongs to the day on which it starts."""

    days: frozenset[int]
    start_min: int
    end_min: int

    def started_on(self, local: datetime) -> date | None:
        """The day on which the stretch that holds this time began."""
        minute, day = local.hour * 60 + local.minute, local.date()
        overnight = self.end_min <= self.start_min
        if overnight and minute < self.end_min:
            day -= timedelta(days=1)
        elif minute < self.start_min or (not overnight and minute >= self.end_min):
            return None
        return day if day.weekday() in self.days else None


@dataclass(frozen=True)
class Schedule:
    spans: tuple[Span, ...]

    @classmethod
    def parse(cls, text: str) -> "Schedule":
        parts = " ".join(text.lower().replace("\u2013", "-").split()).strip(";").split(";")
        try:
            return cls(tuple(_span(part.strip()) for part in parts))
        except ValueError:
            raise EdgedError(
                f"{text!r} is not a schedule",
                "Write days and 24-hour times, as in 'mon-fri 08:00-18:00; sat,sun 22:00-06:00', or "
                "'daily' for every day",
            ) from None

    def covers(self, local: datetime, holidays: Container[date] = ()) -> bool:
        days = (span.started_on(local) for span in self.spans)
        return any(day is not None and day not in holidays for day in days)


def _span(text: str) -> Span:
    match = _SPAN.fullmatch(text)
    if match is None:
        raise ValueError(text)
    start, end = 0, _DAY_MIN
    if match[2]:
        start, end = int(match[2]) * 60 + int(match[3]), int(match[4]) * 60 + int(match[5])
    if start >= _DAY_MIN or end > _DAY_MIN or start == end:
        raise ValueError(text)
    days: set[int] = set()
    for part in match["days"].replace("daily", "mon-sun").split(","):
        first, dash, last = part.partition("-")
        low, high = _day(first), _day(last if dash else first)
        days.update((low + step) % 7 for step in range((high - low) % 7 + 1))
    return Span(frozenset(days), start, end)


def _day(word: str) -> int:
    word = word.strip()
    (index,) = (i for i, day in enumerate(_DAYS) if len(word) >= 3 and day.startswith(word))
    return index
