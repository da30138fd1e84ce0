"""People."""

from dataclasses import asdict
from datetime import date
from enum import StrEnum
from typing import Annotated, Any, cast

import typer

from edged.admin.doors import whereabouts
from edged.admin.people import credentials, people, records
from edged.admin.site import Site
from edged.cli import staff_import
from edged.cli.options import (
    DAY_PARSER,
    DEFAULT_SITE,
    JsonOption,
    PersonArgument,
    SiteOption,
    YesOption,
    limit_option,
    open_site,
)
from edged.cli.output import print_json, print_list, remark, some
from edged.cli.prompts import confirm
from edged.domain.people import Person
from edged.host import collector

app = typer.Typer()
group = typer.Typer(no_args_is_help=True)
app.add_typer(group, name="person", help="Add, change, list and remove people.")
group.command("import")(staff_import.import_)


class Setting(StrEnum):
    groups = "groups"
    valid_from = "valid-from"
    valid_until = "valid-until"
    consent = "consent"
    cards = "card"
    employee_id = "employee-id"
    exceptions = "require"


_CLEARED: dict[Setting, object] = {Setting.groups: (), Setting.cards: (), Setting.exceptions: {}}
Groups = Annotated[list[str] | None, typer.Option("--group", help="Their group; repeat it for several.")]
ValidFrom = Annotated[date | None, limit_option("Their first day, or the minute at which access begins.")]
ValidUntil = Annotated[date | None, limit_option("Their last day, or the minute at which access ends.")]
Consent = Annotated[
    date | None,
    typer.Option(parser=DAY_PARSER, metavar="YYYY-MM-DD", help="When they consented to enrolment."),
]
Notice = Annotated[
    str | None, typer.Option(help="The version of the notice that they consented to; by default, the site's.")
]
Card = Annotated[
    str | None,
    typer.Option(metavar="NUMBER", help="Their card's number, in place of any others."),
]
EmployeeId = Annotated[str | None, typer.Option(help="What staff lists know them by.")]
Require = Annotated[str | None, typer.Option(help="Their own factor rule, in place of a door's.")]
Doors = Annotated[
    list[str] | None, typer.Option("--door", help="A door at which --require holds; repeat it for several.")
]


@group.command("list")
@collector.paused()
def list_(
    search: Annotated[str, typer.Argument(help="Part of a name; case and accents do not matter.")] = "",
    json: JsonOption = False,
    site: SiteOption = DEFAULT_SITE,
) -> None:
    """List everyone, or search."""
    found = records.listing(open_site(site), search)
    print_list(
        found.records,
        json,
        ("name", "employee id", "groups", "has", "from", "until", "state"),
        lambda r: (r.name, r.employee_id, ", ".join(r.groups), _has(r), r.valid_from, r.valid_until, r.state),
        lambda r: vars(r) | {"enrolments": list(map(vars, r.enrolments))},
    )
    for id_ in found.damaged:
        remark(f"warning: the record {id_} is damaged. Erase it with `edged person remove {id_}`.")


@group.command()
def show(person: PersonArgument, json: JsonOption = False, site: SiteOption = DEFAULT_SITE) -> None:
    """Show one person's record."""
    here = open_site(site)
    record = records.record(here, people.named(here, person))
    if json:
        print_json(asdict(record))
        return
    shown = {
        key: getattr(record, key)
        for key in ("id", "name", "employee_id", "state", "valid_from", "valid_until")
    }
    shown |= {
        "consent": _consent(record),
        "groups": ", ".join(record.groups),
        "cards": ", ".join(map(str, record.cards)),
        "has": _has(record),
    }
    shown["own rules"] = ", ".join(f"{rule} at {door}" for door, rule in record.exceptions.items())
    for key, value in shown.items():
        print(f"{key.replace('_', ' '):12} {value or '-'}")


@group.command()
def add(
    person: str,
    groups: Groups = None,
    valid_from: ValidFrom = None,
    valid_until: ValidUntil = None,
    consent: Consent = None,
    card: Card = None,
    employee_id: EmployeeId = None,
    require: Require = None,
    doors: Doors = None,
    notice: Notice = None,
    site: SiteOption = DEFAULT_SITE,
) -> None:
    """Add a person. Two people may share a name if an employee id tells them apart."""
    here = open_site(site)
    given = _given(here, groups, valid_from, valid_until, consent, card, employee_id, require, doors)
    added = people.add(here, person, **given | {"notice": notice})
    print(f"Added {added.name}.")
    _show_rules(here, added, require)


@group.command("set")
def set_(
    person: PersonArgument,
    groups: Groups = None,
    valid_from: ValidFrom = None,
    valid_until: ValidUntil = None,
    consent: Consent = None,
    card: Card = None,
    employee_id: EmployeeId = None,
    require: Require = None,
    doors: Doors = None,
    notice: Notice = None,
    name: Annotated[str | None, typer.Option(help="Their new name.")] = None,
    clear: Annotated[
        list[Setting] | None,
        typer.Option(help="A setting to take away. Without consent, their biometrics are erased."),
    ] = None,
    yes: YesOption = False,
    site: SiteOption = DEFAULT_SITE,
) -> None:
    """Change a person's record. `--group` gives all their groups, in place of the old ones."""
    here = open_site(site)
    cleared = cast(people.Settings, {one.name: _CLEARED.get(one) for one in clear or ()})
    given = cleared | _given(
        here, groups, valid_from, valid_until, consent, card, employee_id, require, doors
    )
    if not given and name is None and notice is None:
        raise typer.BadParameter("name something to change, such as --group or --valid-until.")
    found = people.named(here, person)
    if given.get("consent", date.min) is None and here.store.enrolments.of(found.id):
        withdraw_consent_of(here, found, yes=yes, unattended=False)
    changed = people.change(here, found.id, name, **given | {"notice": notice})
    print(f"Changed {changed.name}.")
    _show_rules(here, changed, require)


@group.command()
def suspend(person: PersonArgument, site: SiteOption = DEFAULT_SITE) -> None:
    """Keep a person out until they are resumed. Their enrolments stay."""
    here = open_site(site)
    print(f"Suspended {people.suspend(here, people.named(here, person).id).name}.")


@group.command()
def resume(person: PersonArgument, site: SiteOption = DEFAULT_SITE) -> None:
    """End a suspension."""
    here = open_site(site)
    print(f"Resumed {people.resume(here, people.named(here, person).id).name}.")


@group.command()
def forgive(person: PersonArgument, site: SiteOption = DEFAULT_SITE) -> None:
    """Count a person as outside, so that anti-passback lets them in again."""
    here = open_site(site)
    whereabouts.forgive(here, found := people.named(here, person))
    print(f"{found.name} now counts as outside.")


@group.command()
def remove(person: PersonArgument, yes: YesOption = False, site: SiteOption = DEFAULT_SITE) -> None:
    """Erase a person and their biometrics for good."""
    here = open_site(site)
    found = people.locate(here, person)
    confirm(f"Erase {found.name} and all their biometrics?", yes=yes, unattended=False)
    people.remove(here, [found.id])
    print(f"Erased {found.name}.")
    _point_to_receipt(found.id)


@group.command("erase-expired")
def erase_expired(yes: YesOption = False, site: SiteOption = DEFAULT_SITE) -> None:
    """Erase everyone whose access has ended and who still has biometrics."""
    here = open_site(site)
    expired = people.expired_with_biometrics(here)
    if not expired:
        print(
            "Nobody whose access has ended has biometrics."
            if here.now().local
            else "Nobody was erased, since the clock is not trusted."
        )
        return
    print(f"Their access has ended: {some([person.name for person in expired], 100)}.")
    confirm(f"Erase these {len(expired)} and all their biometrics?", yes=yes, unattended=False)
    people.remove(here, [person.id for person in expired])
    print(f"Erased {len(expired)}. Backups made earlier still hold them: replace those.")


def withdraw_consent_of(site: Site, person: Person, *, yes: bool, unattended: bool) -> None:
    from edged.admin.people import consent

    if enrolled := site.store.enrolments.of(person.id):
        confirm(
            f"Withdraw {person.name}'s consent, and erase all their biometrics?",
            yes=yes,
            unattended=unattended,
        )
    consent.withdraw(site, person.id)
    outcome = "erased their biometrics" if enrolled else "found no biometrics of theirs at this box"
    print(f"Withdrew {person.name}'s consent, and {outcome}.")
    if site.author.role == "door":
        remark("warning: that holds at this box alone. For the whole fleet, repeat it on an admin box.")
    if enrolled:
        _point_to_receipt(person.id)


def _point_to_receipt(person_id: str) -> None:
    print(f"Backups made earlier still hold them. `edged person erasure {person_id}` gives a receipt.")


def _given(site: Site, *values: Any) -> people.Settings:
    """`values` are the options' in the order of `Setting`, and then the doors."""
    *settings, doors = values
    given = {one.name: value for one, value in zip(Setting, settings, strict=True) if value is not None}
    if doors and "exceptions" not in given:
        raise typer.BadParameter("--door says where --require holds; give both.")
    if "exceptions" in given:
        given["exceptions"] = people.exceptions(site, given["exceptions"], doors or ())
    return cast(people.Settings, given | ({"cards": [given["cards"]]} if "cards" in given else {}))


def _show_rules(site: Site, person: Person, require: str | None) -> None:
    for door, rule in people.rules_by_door(site, person).items() if require else ():
        usual = site.config.doors[door].requirement
        compared = "as everyone does" if rule == usual else f"in place of {usual}"
        print(f"At door {door} they show {rule}, {compared}.")
    if require and credentials.has_short_pin(site, person):
        remark("warning: their PIN may be too short for this rule. Give a new one with `edged pin issue`.")


def _consent(record: records.Record) -> str:
    notice = record.consent_notice and f"to notice {record.consent_notice}"
    taken_by = record.consent_taken_by and f"taken by {record.consent_taken_by}"
    return (
        "withdrawn"
        if record.consent_withdrawn
        else ", ".join(filter(None, (record.consent, notice, taken_by)))
    )


def _has(record: records.Record) -> str:
    held = []
    for one in record.enrolments:
        duress = " (duress)" if one.duress else ""
        untried = "" if one.tried else " (not yet tried at a reader)"
        held.append(f"{one.trait} {one.label!r}{duress}{untried}")
    tokens = {"card": record.cards, "PIN": record.pin, "QR code": record.qr, "badge": record.badge}
    return ", ".join(held + [name for name, has in tokens.items() if has])
