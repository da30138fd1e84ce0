"""What all requests share, and who is behind one."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated

from fastapi import Depends, Request

from edged.admin import operators
from edged.admin.directory import Directory
from edged.admin.logins import Logins
from edged.admin.rights import Actor
from edged.admin.site import Site


@dataclass(frozen=True)
class Caller:
    actor: Actor
    csrf: str | None  # None for a token, which a browser never sends by itself


class Console:
    def __init__(self, site: Site, hosts: frozenset[str], *, tls: bool) -> None:
        self.hosts = hosts
        self.tls = tls
        self.cookie = "__Host-edged" if tls else "edged"
        self.logins = Logins(site.store)
        self.directory = Directory()
        self.streams = 0
        self.stopping: Callable[[], bool] = lambda: False
        self._site = site

    def caller(self, request: Request) -> Caller | None:
        if "authorization" in request.headers:
            scheme, _, token = request.headers["authorization"].partition(" ")
            actor = operators.by_token(self._site.store, token) if scheme.lower() == "bearer" else None
            return Caller(actor, None) if actor else None
        login = self.logins.find(request.cookies.get(self.cookie, ""))
        return Caller(login.actor, login.csrf) if login else None

    def site_for(self, actor: Actor) -> Site:
        """It reads the configuration afresh, and shares the open store."""
        site = Site(self._site.folder, actor)
        site.store = self._site.store
        return site


async def _console(request: Request) -> Console:
    console: Console = request.app.state.console
    return console


Shared = Annotated[Console, Depends(_console)]


async def _site(request: Request, console: Shared) -> Site:
    return console.site_for(request.state.caller.actor)


Here = Annotated[Site, Depends(_site)]
