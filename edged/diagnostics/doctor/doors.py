"""Checks of each door: its link, its risk, and whether anybody can pass it."""

import collections
from collections.abc import Iterator, Mapping
from dataclasses import replace
from datetime import datetime
from typing import Any

from edged.access.person import Person
from edged.access.policy import EVERY_DOOR, judge
from edged.access.requirement import Requirement
from edged.daemon.matchers import Matchers
from edged.diagnostics.doctor.findings import Finding, cause_and_fix, counted, fail, ok, warn
from edged.domain.factors import Trait
from edged.site.site import Site


def link(site: Site, door: str, status: Mapping[str, Any] | None) -> Iterator[Finding]:
    check = f"door {door} link"
    if status and status["doors"].get(door, {}).get("online"):
        yield ok(check, "its client is connected, and has shown that it receives.")
    elif not any(key.door == door and key.revoked is None for key in site.store.keys.all()):
        yield warn(check, "no client is paired with it.", f"Run `edged door pair {door} --out FILE`.")
    elif not status:
        yield warn(check, "it is paired, but only a daemon can tell more.", "Start the daemon and ask again.")
    else:
        rehearsal = all(site.config.readers[name].simulated for name in site.config.doors[door].readers)
        yield (warn if rehearsal else fail)(
            check,
            "it is paired but no client is connected, so it cannot open.",
            "Start `edged door run` on the door's box, and check that it reaches `endpoint` in edged.toml.",
        )


def risks(site: Site, status: Mapping[str, Any] | None) -> Iterator[Finding]:
    config = site.config
    if status:
        problems = {name: door["problem"] for name, door in status["doors"].items() if name in config.doors}
    else:
        matchers = Matchers(site.store)
        matchers.sync(config)
        problems = {name: matchers.problem(config, name) for name in config.doors}
    for name, problem in problems.items():
        check, odds = f"door {name} risk", round(1 / config.risk_at(name))
        if problem:
            yield fail(check, *cause_and_fix(problem))
        else:
            yield ok(check, f"{config.doors[name].require} can hold a stranger's chance to 1 in {odds:,}.")


def access(site: Site) -> Iterator[Finding]:
    """Who could pass each door at some hour of today's rules."""
    config, policy, people = site.config, site.store.policy(), site.store.people.all()
    any_hour = replace(policy, locked=(), rules=tuple(replace(rule, hours=None) for rule in policy.rules))
    now = datetime.now(config.zone)
    enrolled: dict[str, set[Trait]] = collections.defaultdict(set)
    for enrolment in site.store.enrolments.all():
        enrolled[enrolment.person].add(enrolment.trait)

    def equipped(person: Person, door: str) -> bool:
        ways = Requirement.parse(person.require or config.doors[door].require).ways
        return any(way <= config.traits_at(door) & enrolled.get(person.id, set()) for way in ways)

    if not config.doors:
        yield warn("doors", "the site has none.", "Add one with `edged door add`.")
    for door, settings in config.doors.items():
        check = f"door {door} access"
        allowed = [person for person in people if judge(any_hour, person, door, now).allowed]
        able = sum(equipped(person, door) for person in allowed)
        if policy.locked_down(door):
            yield warn(check, "it is in lock-down.", "End that with `edged lockdown off`.")
        elif able:
            yield ok(check, f"{able:,} of {counted(len(people), 'person', 'people')} can pass it.")
        elif not enrolled:
            yield warn(check, "nobody is enrolled yet.", "Enrol someone with `edged enrol PERSON TRAIT`.")
        elif allowed:
            detail = f"it lets nobody in: none of those who may use it is enrolled for {settings.require}."
            yield fail(check, detail, "Enrol what they lack with `edged enrol`, or change its `require`.")
        else:
            yield fail(
                check,
                "it lets nobody in: everyone lacks a rule for it, is suspended or is out of date.",
                f"Give it to a group with `edged rule allow GROUP {door}`, or ask `edged explain`.",
            )


def groups(site: Site) -> Iterator[Finding]:
    """Groups are counted and never named: a group of one often bears that person's name."""
    policy, doors = site.store.policy(), {EVERY_DOOR, *site.config.doors}
    if not policy.grouped:
        yield ok("groups", "the site has none, so everyone may use every door.")
        return
    people = site.store.people.all()
    ruled = {rule.group for rule in policy.rules if rule.door in doors}
    empty = set(policy.groups).difference(*(person.groups for person in people))
    shut_out = [person for person in people if ruled.isdisjoint(person.groups)]
    stray = [rule for rule in policy.rules if rule.door not in doors]
    doubts = [
        (len(set(policy.groups) - ruled), "groups with no door", "Give them one with `edged rule allow`."),
        (len(empty), "groups with no member", "Find them with `edged group list`; fill or remove them."),
        (len(stray), "rules for a door that is gone", "Find them with `edged rule list`, and remove them."),
        (len(shut_out), "people with no door", "Find them with `edged person list`; put them in a group."),
    ]
    found = [warn("groups", f"{what}: {count:,}.", fix) for count, what, fix in doubts if count]
    yield from found or [ok("groups", "every group has members and a door, and everyone is in one.")]
