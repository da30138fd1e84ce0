"""Carrying out an edit of this box's edged.toml: checked, audited, and taken up by the daemon, or undone."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Literal, cast

from edged.access import risk
from edged.access.snapshot import DoorRules, Snapshot
from edged.admin.accounts import keys
from edged.admin.people.edits import Edit as PersonEdit
from edged.admin.rules import rules
from edged.admin.site import Site
from edged.config import box, edits, weakening
from edged.config.box import Config
from edged.config.edits import Edit
from edged.domain.changes import Change
from edged.domain.errors import ConflictError, EdgedError
from edged.domain.events import EventKind
from edged.domain.records import Key
from edged.store.draft import Draft
from edged.traits import lowest_fmr
from edged.wire.connection import NoAnswerError


class WeakensError(ConflictError):
    """The edit makes a door easier to pass, and whoever asked has not agreed to that."""

    code = "weakens"


@dataclass(frozen=True)
class Ordered:
    """An edit of another box's file."""

    id: str
    box: str
    edit: Edit
    actor: str
    time: float
    state: Literal["waiting", "made", "refused"]
    cause: str | None  # of a refusal


def tried(site: Site, text: str, edit: Edit, *, weaken: bool) -> tuple[str, list[str]]:
    """The text of any box's file after the edit, and the ways in which that weakens its doors."""
    new = edits.applied(text, edit)
    before, after = box.parse(text), box.parse(new)
    _check_doors_still_work(site, before, after)
    weakened = weakening.between(before, after)
    if weakened and not weaken:
        raise WeakensError(" ".join(weakened).rstrip("."), "Agree to that, or leave it as it is")
    return new, weakened


def carry_out(
    site: Site, edit: Edit, *, weaken: bool, reload: Callable[[], None], ordered: bool = False
) -> list[str]:
    """Returns what it weakened. The admin box that `ordered` a door's removal sees to the door's rules."""
    with site.settings_turn():
        old = site.read_config()
        text, weakened = tried(site, old, edit, weaken=weaken)
        try:
            with site.changing("change the site") as draft:
                if (edit.act, edit.kind) == ("remove", "door"):
                    live = site.store.records.left(Key)
                    draft.add(*(keys.revoking(site, key) for key in live if key.door == edit.name))
                    if not ordered:
                        forget_door(site, draft, edit.name)
                draft.add(Change(cast(EventKind, f"{edit.kind}_{edit.act}"), audited(edit, weakened)))
                site.write_config(text)
        except BaseException:
            if site.config_text == text:
                site.write_config(old)
            raise
        try:
            reload()
        except NoAnswerError:
            raise
        except EdgedError as error:
            site.write_config(old)
            site.record("edit_refuse", detail=f"{edit}: {error.cause}")
            raise
    return weakened


def audited(edit: Edit, weakened: list[str]) -> dict[str, object]:
    subject = edit.kind if edit.kind in ("door", "reader") else "name"
    values = {subject: edit.name.rstrip("/"), "settings": edit.settings, "weakened": weakened}
    return {key: value for key, value in values.items() if value}


def forget_door(site: Site, draft: Draft, door: str) -> None:
    """Its rules go, so that a later door of that name inherits nothing."""
    policy = site.store.records.policy()
    draft.add(*(rules.removing(site, one) for one in policy.rules if one.door == door))
    draft.add(*(rules.removing(site, one) for one in policy.openings if one.door == door))
    draft.add(*_people_forgetting(site, draft, door))


def _people_forgetting(site: Site, draft: Draft, door: str) -> Iterator[Change]:
    for person in site.store.people.each_given():
        if door in person.exceptions or (person.visit and door in person.visit.doors):
            edit = PersonEdit(site.store, draft.author, person)
            edit.set_exceptions({at: rule for at, rule in edit.before.exceptions.items() if at != door})
            if person.visit:
                edit.set(visit=replace(person.visit, doors=tuple(d for d in person.visit.doors if d != door)))
            if change := edit.change():
                yield change


def _check_doors_still_work(site: Site, before: Config, after: Config) -> None:
    for door in (name for name in after.doors if name in before.doors):
        was, now = before.rules_at(door), after.rules_at(door)
        if (
            replace(was, title=now.title) != now
            and (problem := problem_at(site, now))
            and not problem_at(site, was)
        ):
            raise EdgedError(f"{now.title} would stop working: {problem.cause}", problem.remedy)


def problem_at(site: Site, door: DoorRules) -> EdgedError | None:
    """Why its rule cannot be met, as far as that shows without loading a matcher."""
    heads = max(1, site.store.enrolments.head_count(door.readers))
    return risk.problem(
        Snapshot(door=door, policy=site.store.policy(), head_count=heads, lowest_fmr=lowest_fmr())
    )
