"""Groups, rules, holidays, lock-down and the clock."""

from datetime import date, datetime
from enum import StrEnum
from typing import Annotated

import typer

from edged.access.policy import EVERY_DOOR
from edged.cli.options import DEFAULT_SITE, JsonOption, SiteOption, YesOption
from edged.cli.output import print_json, print_table, remark
from edged.cli.prompts import confirm
from edged.site import clock, explain, rules
from edged.site.site import Site

app = typer.Typer()
groups, rule, holiday = (typer.Typer(no_args_is_help=True) for _ in range(3))
app.add_typer(groups, name="group", help="Groups of people, which rules give doors to.")
app.add_typer(rule, name="rule", help="Which group may use which door, and when.")
app.add_typer(holiday, name="holiday", help="Days on which rules with hours do not apply.")

DoorName = Annotated[str, typer.Argument(help="A door, or '*' for every door.")]
Days = Annotated[list[datetime], typer.Argument(formats=["%Y-%m-%d"], metavar="YYYY-MM-DD...")]


class Switch(StrEnum):
    on = "on"
    off = "off"


@groups.command("add")
def group_add(name: str, yes: YesOption = False, site: SiteOption = DEFAULT_SITE) -> None:
    """Add a group. Once a site has one, a door opens only for those whom a rule gives it."""
    here = Site(site)
    if not here.store.policy().grouped and here.store.enrolments.all():
        confirm("With its first group, the site lets nobody in until rules give them doors. Go on?", yes=yes)
    print(f"Added the group {rules.add_group(here, name)}.")
    _warn_shut_out(here)


@groups.command("remove")
def group_remove(name: str, site: SiteOption = DEFAULT_SITE) -> None:
    """Remove a group, with its rules and memberships."""
    here = Site(site)
    rules.remove_group(here, name)
    print(f"Removed the group {name}.")
    _warn_shut_out(here)


@groups.command("list")
def group_list(json: JsonOption = False, site: SiteOption = DEFAULT_SITE) -> None:
    """List the groups."""
    store = Site(site).store
    everyone = store.people.all()
    rows = [(name, sum(name in person.groups for person in everyone)) for name in store.policy().groups]
    if not json:
        print_table(("group", "people"), rows)
    for name, count in rows if json else ():
        print_json({"name": name, "people": count})


@rule.command()
def allow(
    group: str,
    door: DoorName,
    hours: Annotated[str | None, typer.Option(help="Such as 'mon-fri 08:00-18:00; sat 22:00-06:00'.")] = None,
    on_holidays: Annotated[
        bool, typer.Option("--on-holidays", help="The hours hold on holidays too.")
    ] = False,
    site: SiteOption = DEFAULT_SITE,
) -> None:
    """Give a group a door, at any time or in weekly hours. It replaces the group's rule for that door."""
    here = Site(site)
    print(f"Now {rules.allow(here, group, door, hours, on_holidays)}.")
    if hours and not (now := clock.read(here.store)).trusted:
        remark(f"Hours let nobody in until the clock is trusted, and {now.detail}. See `edged clock`.")


@rule.command("remove")
def rule_remove(group: str, door: DoorName, site: SiteOption = DEFAULT_SITE) -> None:
    """Take a door from a group."""
    here = Site(site)
    rules.disallow(here, group, door)
    print("Removed the rule.")
    _warn_shut_out(here)


@rule.command("list")
def rule_list(json: JsonOption = False, site: SiteOption = DEFAULT_SITE) -> None:
    """List the rules."""
    policy = Site(site).store.policy()
    for one in policy.rules:
        print_json(vars(one)) if json else print(one)
    if not policy.grouped:
        remark("The site has no groups, so everyone may use every door.")


@holiday.command("add")
def holiday_add(days: Days, site: SiteOption = DEFAULT_SITE) -> None:
    """Add holidays."""
    rules.set_holidays(Site(site), _dates(days), closed=True)


@holiday.command("remove")
def holiday_remove(days: Days, site: SiteOption = DEFAULT_SITE) -> None:
    """Remove holidays."""
    rules.set_holidays(Site(site), _dates(days), closed=False)


@holiday.command("list")
def holiday_list(site: SiteOption = DEFAULT_SITE) -> None:
    """List the holidays."""
    for day in Site(site).store.policy().holidays:
        print(f"{day:%Y-%m-%d %a}")


@app.command()
def lockdown(
    switch: Switch,
    door: Annotated[str, typer.Option(help="One door; by default, all.")] = EVERY_DOOR,
    site: SiteOption = DEFAULT_SITE,
) -> None:
    """Let nobody in, or end that. It survives a restart, and never keeps anyone from getting out."""
    rules.set_lockdown(Site(site), door, locked=switch is Switch.on)
    print(f"Lock-down is {switch} for {'every door' if door == EVERY_DOOR else f'door {door}'}.")


@app.command("clock")
def clock_(
    accept: Annotated[
        bool, typer.Option("--accept", help="Vouch for it, until the box boots again.")
    ] = False,
    site: SiteOption = DEFAULT_SITE,
) -> None:
    """Show the site's time, and whether schedules and validity dates may rely on it."""
    here = Site(site)
    if accept:
        clock.accept(here.store)
    now = clock.read(here.store)
    local = datetime.fromtimestamp(now.now, here.config.zone)
    print(f"{local:%a %Y-%m-%d %H:%M:%S %Z}: {'trusted' if now.trusted else 'not trusted'}; {now.detail}.")
    if not now.trusted:
        remark(
            "Turn on NTP or fit a real-time clock. If the time above is right, run `edged clock --accept`."
        )


@app.command("explain")
def explain_(
    decision: Annotated[str, typer.Argument(help="A decision's id or its start; by default, the last.")] = "",
    person: Annotated[str | None, typer.Option(help="Ask instead whether this person could pass.")] = None,
    door: Annotated[str | None, typer.Option(help="With --person; by default, each door.")] = None,
    at: Annotated[datetime | None, typer.Option(formats=["%Y-%m-%d %H:%M"], help="The site's time.")] = None,
    json: JsonOption = False,
    site: SiteOption = DEFAULT_SITE,
) -> None:
    """Say why a decision was made, or whether a person could pass a door now."""
    if (person and decision) or (not person and (door or at)):
        raise typer.BadParameter("give a decision's id, or --person with --door and --at.")
    here = Site(site)
    if person:
        answers = [
            explain.passage(here, person, name, at) for name in ([door] if door else here.config.doors)
        ]
    else:
        answers = [explain.decision(here, decision)]
    for answer in answers:
        print_json(vars(answer)) if json else print("\n".join(answer.lines))


def _dates(days: list[datetime]) -> list[date]:
    return [day.date() for day in days]


def _warn_shut_out(site: Site) -> None:
    if count := rules.shut_out(site):
        remark(f"People whom no rule gives a door: {count}. See `edged rule allow` and `edged person set`.")
