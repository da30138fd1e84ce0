"""People."""

import json as jsonlib
from datetime import date
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer

from edged.cli.options import DEFAULT_SITE, JsonOption, SiteOption, YesOption
from edged.cli.output import print_json, print_table, remark
from edged.cli.prompts import confirm
from edged.domain.errors import EdgedError
from edged.host import files
from edged.site import people, rules, staff_import, staff_list
from edged.site.site import Site

app = typer.Typer()
group = typer.Typer(no_args_is_help=True)
app.add_typer(group, name="person", help="Add, change, list and remove people.")


class Order(StrEnum):
    dmy = "dmy"
    mdy = "mdy"


def _day(what: str) -> Any:
    return typer.Option(parser=date.fromisoformat, metavar="YYYY-MM-DD", help=what)


class Setting(StrEnum):
    groups = "groups"
    valid_from = "valid-from"
    valid_until = "valid-until"
    consent = "consent"
    card = "card"
    require = "require"


Groups = Annotated[list[str] | None, typer.Option("--group", help="Their group; repeat it for several.")]
ValidFrom = Annotated[date | None, _day("Their first day.")]
ValidUntil = Annotated[date | None, _day("Their last day.")]
Consent = Annotated[date | None, _day("When they consented to enrolment.")]
Card = Annotated[int | None, typer.Option(help="The number sent to an access panel.")]
Require = Annotated[str | None, typer.Option(help="Their own trait rule, in place of each door's.")]


@group.command("list")
def list_(json: JsonOption = False, site: SiteOption = DEFAULT_SITE) -> None:
    """List everyone."""
    records = people.listing(Site(site))
    if json:
        for record in records:
            print_json(record)
        return
    print_table(
        ("name", "groups", "enrolled", "from", "until", "state"),
        (
            (r["name"], ", ".join(r["groups"]), _enrolled(r), r["valid_from"], r["valid_until"], _state(r))
            for r in records
        ),
    )


@group.command()
def show(person: str, json: JsonOption = False, site: SiteOption = DEFAULT_SITE) -> None:
    """Show one person's record."""
    store = Site(site).store
    found = store.people.named(person)
    record = people.describe(found, store.enrolments.of(found.id))
    if json:
        print_json(record)
        return
    shown = record | {"groups": ", ".join(found.groups), "enrolments": _enrolled(record)}
    for key, value in (shown | {"suspended": "yes" if found.suspended else "no"}).items():
        print(f"{key.replace('_', ' '):12} {value or '-'}")


@group.command()
def add(
    person: str,
    groups: Groups = None,
    valid_from: ValidFrom = None,
    valid_until: ValidUntil = None,
    consent: Consent = None,
    card: Card = None,
    require: Require = None,
    site: SiteOption = DEFAULT_SITE,
) -> None:
    """Add a person, to be enrolled later."""
    given = _given(groups, valid_from, valid_until, consent, card, require)
    print(f"Added {people.add(Site(site), person, **given).name}.")


@group.command("set")
def set_(
    person: str,
    groups: Groups = None,
    valid_from: ValidFrom = None,
    valid_until: ValidUntil = None,
    consent: Consent = None,
    card: Card = None,
    require: Require = None,
    name: Annotated[str | None, typer.Option(help="Their new name.")] = None,
    clear: Annotated[list[Setting] | None, typer.Option(help="A setting to take away.")] = None,
    site: SiteOption = DEFAULT_SITE,
) -> None:
    """Change a person's record. `--group` gives all their groups, in place of the old ones."""
    given = {one.name: () if one is Setting.groups else None for one in clear or ()} | (
        {"name": name} if name else {}
    )
    given |= _given(groups, valid_from, valid_until, consent, card, require)
    if not given:
        raise typer.BadParameter("name something to change, such as --group or --valid-until.")
    print(f"Changed {people.change(Site(site), person, **given).name}.")


@group.command()
def suspend(person: str, site: SiteOption = DEFAULT_SITE) -> None:
    """Keep a person out until they are resumed. Their enrolments stay."""
    print(f"Suspended {people.change(Site(site), person, suspended=True).name}.")


@group.command()
def resume(person: str, site: SiteOption = DEFAULT_SITE) -> None:
    """End a suspension."""
    print(f"Resumed {people.change(Site(site), person, suspended=False).name}.")


@group.command()
def remove(person: str, yes: YesOption = False, site: SiteOption = DEFAULT_SITE) -> None:
    """Erase a person and their biometrics for good."""
    here = Site(site)
    found = here.store.people.named(person)
    confirm(f"Erase {found.name} and all their biometrics?", yes=yes, unattended=False)
    people.remove(here, found)
    print(f"Erased {found.name}. Backups made earlier still hold them: replace those.")


@group.command()
def export(
    person: str,
    out: Annotated[Path | None, typer.Option(help="A new file, in place of standard output.")] = None,
    site: SiteOption = DEFAULT_SITE,
) -> None:
    """Write all that is held on a person as JSON: record, enrolment pictures and events."""
    if out and out.exists():
        raise EdgedError(f"{out} exists already", "Choose another name")
    text = jsonlib.dumps(people.export(Site(site), person), indent=2)
    files.write_private(out, text.encode()) if out else print(text)
    remark("This holds their biometrics, unencrypted. Hand it to them, and keep no copy.")


@group.command("import")
def import_(
    file: Path,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only show what would change.")] = False,
    dates: Annotated[Order | None, typer.Option(help="How to read dates such as 03/04/2027.")] = None,
    yes: YesOption = False,
    site: SiteOption = DEFAULT_SITE,
) -> None:
    """Add and update people from a CSV staff list: all of it or nothing. It needs only a `name` column."""
    here, staff = Site(site), staff_list.read(file, dates.value if dates else None)
    plan = staff_import.plan(here, staff)
    for heading in staff.ignored:
        remark(f"The column {heading!r} is not one that edged reads, and is ignored.")
    for name in plan.new_groups:
        print(f"new group {name}")
    for change in plan.changes:
        settings = (f"{k} {', '.join(v) if isinstance(v, tuple) else v}" for k, v in change.settings.items())
        print("; ".join([f"{'add' if change.is_new else 'change'} {change.person.name}", *settings]))
    added = sum(change.is_new for change in plan.changes)
    print(f"{added} to add, {len(plan.changes) - added} to change, {plan.unchanged} unchanged.")
    if plan.new_groups and not here.store.policy().grouped:
        remark("These are the site's first groups: from then on, doors open only by `edged rule allow`.")
    if plan.changes and not dry_run:
        confirm("Apply these changes?", yes=yes)
        staff_import.apply(here, staff)
        print("Applied.")
        if count := rules.shut_out(here):
            remark(f"People whom no rule gives a door yet: {count}. See `edged rule allow`.")


def _given(*values: object) -> dict[str, Any]:
    return {one.name: value for one, value in zip(Setting, values, strict=True) if value is not None}


def _enrolled(record: dict[str, Any]) -> str:
    return ", ".join(f"{e['trait']} {e['label']!r}{' (duress)' * e['duress']}" for e in record["enrolments"])


def _state(record: dict[str, Any]) -> str:
    return "suspended" if record["suspended"] else ""
