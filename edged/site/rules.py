"""Administering groups, their rules, holidays and lock-downs."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import date

from edged.access.policy import EVERY_DOOR, Rule
from edged.access.schedule import Schedule
from edged.domain import names
from edged.domain.errors import EdgedError
from edged.site.site import Site


def add_group(site: Site, name: str) -> str:
    store, group = site.store, names.clean(name, "group name").casefold()
    if any(mark in group for mark in ",;|"):
        raise EdgedError(f"{name!r} cannot name a group: lists are split at , ; and |", "Leave those out")
    with store.db.transaction():
        policy = store.policy()
        if group not in policy.groups:
            groups = tuple(sorted((*policy.groups, group)))
            store.set_policy(replace(policy, grouped=True, groups=groups), "group_add", group=group)
    return group


def remove_group(site: Site, name: str) -> None:
    """Its rules and memberships go too, so that a later group of that name inherits nobody."""
    store = site.store
    with store.db.transaction():
        policy = store.policy()
        group = policy.group(name)
        for person in store.people.all():
            if group in person.groups:
                store.people.save(replace(person, groups=tuple(g for g in person.groups if g != group)))
        groups = tuple(one for one in policy.groups if one != group)
        rules = tuple(rule for rule in policy.rules if rule.group != group)
        store.set_policy(replace(policy, groups=groups, rules=rules), "group_remove", group=group)


def allow(site: Site, group: str, door: str, hours: str | None, on_holidays: bool) -> Rule:
    """A group has one rule for a door; a new one takes the old one's place."""
    _check_door(site, door)
    if hours is not None:
        Schedule.parse(hours)
    with site.store.db.transaction():
        policy = site.store.policy()
        rule = Rule(policy.group(group), door, hours and " ".join(hours.split()), on_holidays)
        others = tuple(one for one in policy.rules if (one.group, one.door) != (rule.group, door))
        site.store.set_policy(replace(policy, rules=(*others, rule)), "rule_set", rule=str(rule))
    return rule


def disallow(site: Site, group: str, door: str) -> None:
    with site.store.db.transaction():
        policy = site.store.policy()
        gone = [one for one in policy.rules if (one.group, one.door) == (policy.group(group), door)]
        if not gone:
            raise EdgedError(f"group {group} has no rule for door {door}", "See `edged rule list`")
        rules = tuple(one for one in policy.rules if one not in gone)
        site.store.set_policy(replace(policy, rules=rules), "rule_remove", rule=str(gone[0]))


def set_holidays(site: Site, days: Sequence[date], *, closed: bool) -> None:
    with site.store.db.transaction():
        policy = site.store.policy()
        if not closed and (unknown := set(days) - set(policy.holidays)):
            raise EdgedError(f"{min(unknown)} is not a holiday", "See `edged holiday list`")
        holidays = {*policy.holidays, *days} if closed else set(policy.holidays) - set(days)
        act = "holiday_add" if closed else "holiday_remove"
        site.store.set_policy(replace(policy, holidays=tuple(sorted(holidays))), act, days=days)


def set_lockdown(site: Site, door: str, *, locked: bool) -> None:
    _check_door(site, door)

    def write() -> None:
        policy = site.store.policy()
        doors = set(policy.locked)
        if locked:
            doors.add(door)
        elif door == EVERY_DOOR:
            doors.clear()
        else:
            doors = (set(site.config.doors) if EVERY_DOOR in doors else doors) - {door}
        act = "lockdown_on" if locked else "lockdown_off"
        site.store.set_policy(replace(policy, locked=tuple(sorted(doors))), act, door=door)

    site.store.surely(write)


def shut_out(site: Site) -> int:
    """How many people the rules give no door at all."""
    policy = site.store.policy()
    allowed = {rule.group for rule in policy.rules}
    return (
        sum(allowed.isdisjoint(person.groups) for person in site.store.people.all()) if policy.grouped else 0
    )


def _check_door(site: Site, door: str) -> None:
    if door != EVERY_DOOR:
        site.config.door(door)
