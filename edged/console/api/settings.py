"""Operators, tokens and alerts."""

from typing import Annotated

from fastapi import APIRouter
from pydantic import Field

from edged.admin import alerts, operators
from edged.admin.rights import Actor, Role
from edged.console.api.fields import Body, Items, Text, checked
from edged.console.context import Here

router = APIRouter(tags=["settings"])
Password = Annotated[str, checked(operators.check_password)]
Url = Annotated[str, Field(min_length=1, max_length=2000)]


class NewToken(Body):
    name: Text
    role: Role


class NewOperator(NewToken):
    password: Password


class OperatorChange(Body):
    role: Role | None = None
    password: Password | None = None


class NewAlert(Body):
    name: Text
    url: Url
    alarms: list[Text] = []


class HeartbeatAddress(Body):
    url: Url | None


@router.get("/operators")
def list_operators(site: Here) -> Items[Actor]:
    return Items(items=operators.listing(site, "operator"))


@router.post("/operators", status_code=204)
def add_operator(site: Here, body: NewOperator) -> None:
    operators.add(site, body.name, body.role, body.password)


@router.patch("/operators/{name}", status_code=204)
def change_operator(site: Here, name: str, body: OperatorChange) -> None:
    """It ends their logins, even with nothing to change."""
    operators.change(site, name, body.role, body.password)


@router.delete("/operators/{name}", status_code=204)
def remove_operator(site: Here, name: str) -> None:
    operators.remove(site, name)


@router.get("/tokens")
def list_tokens(site: Here) -> Items[Actor]:
    return Items(items=operators.listing(site, "token"))


@router.post("/tokens", status_code=201)
def add_token(site: Here, body: NewToken) -> dict[str, str]:
    """The token is shown only this once."""
    return {"token": operators.add_token(site, body.name, body.role)}


@router.delete("/tokens/{name}", status_code=204)
def revoke_token(site: Here, name: str) -> None:
    operators.revoke_token(site, name)


@router.get("/alerts")
def list_alerts(site: Here) -> Items[alerts.ChannelRecord]:
    return Items(items=alerts.listing(site))


@router.post("/alerts", status_code=204)
def add_alert(site: Here, body: NewAlert) -> None:
    alerts.add(site, body.name, body.url, body.alarms)


@router.delete("/alerts/{name}", status_code=204)
def remove_alert(site: Here, name: str) -> None:
    alerts.remove(site, name)


@router.post("/alerts/{name}/test", status_code=204)
def try_alert(site: Here, name: str) -> None:
    alerts.send_test(site, name)


@router.put("/heartbeat", status_code=204)
def set_heartbeat(site: Here, body: HeartbeatAddress) -> None:
    alerts.set_heartbeat(site, body.url)
