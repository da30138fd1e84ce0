"""What is known of a person, biometrics apart."""

from dataclasses import dataclass
from datetime import date

MAX_CARD = 2**53 - 1  # every JSON parser holds it exactly


@dataclass(frozen=True)
class Person:
    id: str  # opaque: the audit log and the journal hold this, never the name
    name: str
    groups: tuple[str, ...] = ()
    valid_from: date | None = None
    valid_until: date | None = None  # the last day on which they may enter
    suspended: bool = False
    consent: date | None = None
    card: int | None = None  # what an access panel knows them by
    require: str | None = None  # their own trait rule, in place of each door's
