"""Who may use which door, and when."""

from dataclasses import dataclass
from datetime import date, datetime

from edged.access.person import Person
from edged.access.schedule import Schedule
from edged.domain import names
from edged.domain.errors import EdgedError

EVERY_DOOR = "*"


@dataclass(frozen=True)
class Rule:
    group: str
    door: str
    hours: str | None = None  # None: at any time, holidays too
    on_holidays: bool = False

    def __str__(self) -> str:
        door = "every door" if self.door == EVERY_DOOR else f"door {self.door}"
        holidays = "holidays too" if self.on_holidays else "except on holidays"
        when = f"{self.hours}, {holidays}" if self.hours else "at any time"
        return f"group {self.group} may use {door} {when}"


@dataclass(frozen=True)
class Policy:
    grouped: bool = False  # set by the first group and never cleared: removing the last one opens nothing
    groups: tuple[str, ...] = ()
    rules: tuple[Rule, ...] = ()
    holidays: tuple[date, ...] = ()
    locked: tuple[str, ...] = ()  # doors in lock-down

    def locked_down(self, door: str) -> bool:
        return door in self.locked or EVERY_DOOR in self.locked

    def group(self, name: str) -> str:
        if names.fold(name) not in self.groups:
            raise EdgedError(f"there is no group {name!r}", "Add it", "group add")
        return names.fold(name)


@dataclass(frozen=True)
class Ruling:
    allowed: bool
    reason: str
    because: str  # the rule that decided, in words; it never holds a person's name


def judge(policy: Policy, person: Person, door: str, local: datetime | None) -> Ruling:
    """May this person pass? `local` is the site's time, or None while the clock is not trusted."""
    if policy.locked_down(door):
        return Ruling(False, "lockdown", f"door {door} is in lock-down")
    if person.suspended:
        return Ruling(False, "suspended", "the person is suspended")
    return _by_dates(person, local) or _by_rules(policy, person, door, local)


def _by_dates(person: Person, local: datetime | None) -> Ruling | None:
    if person.valid_from is None and person.valid_until is None:
        return None
    if local is None:
        return Ruling(False, "clock_untrusted", "the person has validity dates and the clock is not trusted")
    if person.valid_from and local.date() < person.valid_from:
        return Ruling(False, "not_yet_valid", f"the person's access begins on {person.valid_from}")
    if person.valid_until and local.date() > person.valid_until:
        return Ruling(False, "expired", f"the person's last day was {person.valid_until}")
    return None


def _by_rules(policy: Policy, person: Person, door: str, local: datetime | None) -> Ruling:
    if not policy.grouped:
        return Ruling(True, "granted", "the site has no groups, so everyone may use every door")
    rules = [r for r in policy.rules if r.group in person.groups and r.door in (door, EVERY_DOOR)]
    if not rules:
        groups = f"no rule gives door {door} to {' or '.join(person.groups)}"
        return Ruling(False, "not_allowed", groups if person.groups else "the person is in no group")
    for rule in rules:
        holidays = () if rule.on_holidays else policy.holidays
        if rule.hours is None or (local and Schedule.parse(rule.hours).covers(local, holidays)):
            return Ruling(True, "granted", str(rule))
    listed = "; ".join(map(str, rules))
    if local is None:
        return Ruling(False, "clock_untrusted", f"the clock is not trusted, and {listed}")
    if any(rule.hours and Schedule.parse(rule.hours).covers(local) for rule in rules):
        return Ruling(False, "holiday", f"it is a holiday, and {listed}")
    return Ruling(False, "outside_hours", f"it is {local:%a %H:%M}, and {listed}")
