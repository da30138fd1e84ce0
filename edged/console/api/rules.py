"""Groups, rules, holidays and opening hours. A group's name may hold a slash, so it is never in a path."""

from datetime import date
from typing import Annotated

from fastapi import APIRouter
from pydantic import Field

from edged.access.policy import Opening, Policy, Rule
from edged.access.schedule import Schedule
from edged.admin import rules
from edged.console.api.fields import Body, Name, Text, checked
from edged.console.context import Here

router = APIRouter(tags=["rules"])
Hours = Annotated[str, Field(max_length=500), checked(Schedule.parse)]


class Group(Body):
    name: Name
    restricted: bool | None = None


class NewRule(Body):
    group: Text
    door: Text
    hours: Hours | None = None
    on_holidays: bool = False


class Holiday(Body):
    day: date


class NewOpening(Body):
    door: Text
    hours: Hours
    first_in: bool = False


@router.get("/rules")
def policy(site: Here) -> Policy:
    return rules.policy(site)


@router.put("/groups", status_code=204)
def set_group(site: Here, body: Group) -> None:
    """Adds the group if it is new. Once a site has a group, doors open only by rules."""
    with site.changing("change rules"):
        group = rules.add_group(site, body.name)
        if body.restricted is not None:
            rules.restrict_group(site, group, restricted=body.restricted)


@router.delete("/groups", status_code=204)
def remove_group(site: Here, name: str) -> None:
    rules.remove_group(site, name)


@router.put("/rules")
def allow(site: Here, body: NewRule) -> Rule:
    return rules.allow(site, body.group, body.door, body.hours, body.on_holidays)


@router.delete("/rules", status_code=204)
def disallow(site: Here, group: str, door: str) -> None:
    rules.disallow(site, group, door)


@router.put("/holidays", status_code=204)
def add_holiday(site: Here, body: Holiday) -> None:
    rules.set_holidays(site, [body.day], closed=True)


@router.delete("/holidays", status_code=204)
def remove_holiday(site: Here, day: date) -> None:
    rules.set_holidays(site, [day], closed=False)


@router.put("/openings")
def set_opening(site: Here, body: NewOpening) -> Opening:
    return rules.set_opening(site, body.door, body.hours, first_in=body.first_in)


@router.delete("/openings", status_code=204)
def remove_opening(site: Here, door: str) -> None:
    rules.remove_opening(site, door)
