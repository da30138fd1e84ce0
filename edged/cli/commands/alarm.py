"""Alarms."""

import typer

from edged.admin import alarms
from edged.cli.options import DEFAULT_SITE, JsonOption, SiteOption, open_site
from edged.cli.output import print_json, print_table, remark

app = typer.Typer()
group = typer.Typer(no_args_is_help=True)
app.add_typer(group, name="alarm", help="See and acknowledge alarms.")


@group.command("list")
def list_(json: JsonOption = False, site: SiteOption = DEFAULT_SITE) -> None:
    """List the alarms that nobody has acknowledged."""
    found = alarms.open_alarms(open_site(site))
    for alarm in found if json else ():
        print_json(alarm.model_dump(exclude={"v", "type"}) | {"door": alarm.door or None})
    if not json and found:
        print_table(("id", "time", "alarm"), ((alarm.id, alarm.time, alarm) for alarm in found))
    elif not json:
        remark("No alarm is open.")


@group.command()
def acknowledge(alarm: str, site: SiteOption = DEFAULT_SITE) -> None:
    """Close an alarm. For `tampering` and `rollback`, this takes the store as it stands: check it first."""
    print(f"Acknowledged the {alarms.acknowledge(open_site(site), alarm).alarm} alarm.")
