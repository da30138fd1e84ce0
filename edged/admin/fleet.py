"""Administering a fleet. Importing this needs the extra `fleet`."""

import functools
from dataclasses import dataclass
from pathlib import Path

from edged.admin.site import Site
from edged.domain import names
from edged.domain.errors import ForbiddenError
from edged.fleet import connection, joining, reports, sharing
from edged.fleet.hub import Hub
from edged.store.replica.values import BoxRole, Membership


@dataclass(frozen=True)
class BoxStatus:
    box: str
    role: BoxRole
    state: str  # invited, joined, revoked or left
    online: bool
    behind: int  # changes that it has not applied
    erasures_pending: int  # removed people whom it may still hold
    alarms: int
    doors: list[str]


@dataclass(frozen=True)
class FleetStatus:
    boxes: list[BoxStatus]
    unscrubbed: int  # removed people whose keys may still be in the hub's files


def init(site: Site, url: str, box: str) -> None:
    store = site.may("change the site")
    joining.start(store, site.actor.name, url, names.identifier(box, "box"), site.config)
    store.acts.relay()


def invite(
    site: Site,
    box: str,
    role: BoxRole,
    out: Path,
    hours: float,
    host: str | None = None,
    certificate: Path | None = None,
) -> None:
    """`host` and `certificate` say how the new box reaches the hub, if not as this one does."""
    store = site.may("change the site")
    address = store.replica.membership().login.address
    pinned = connection.read_certificate(certificate) if certificate else address.certificate
    address = address.but(host=host or address.host, certificate=pinned)
    joining.invite(store, site.actor.name, names.identifier(box, "box"), role, out, address, hours * 3600)
    store.acts.relay()


def join(site: Site, file: Path, *, replace: bool = False) -> Membership:
    store = site.may("change the site")
    member = joining.join(store, site.actor.name, file, site.config, replace=replace)
    store.acts.relay()
    store.scrub()
    site.tell_daemon()
    return member


def revoke(site: Site, box: str) -> None:
    joining.revoke(site.may("change the site"), site.actor.name, box)
    site.store.acts.relay()


def leave(site: Site, *, force: bool = False) -> None:
    joining.leave(site.may("change the site"), site.actor.name, force=force)
    site.store.acts.relay()


def scrub(site: Site, url: str) -> None:
    site.actor.check("change the site")
    with Hub(connection.parse(url)) as hub:
        try:
            hub.scrub()
        except ForbiddenError:
            raise ForbiddenError("that user may not scrub the hub", "Name a superuser") from None


def unsent(site: Site) -> list[str]:
    """The restrictions that hold at this box alone so far."""
    replica = site.may("see people").replica
    found = [f"{one.kind} {one.id}" for one in replica.membership().unsent]
    return [*dict.fromkeys(found), *(f"lock-down of {door}" for door in sorted(replica.lockdowns().unsent))]


def status(site: Site) -> FleetStatus:
    with sharing.in_step(site.may("see people")) as exchange:
        hub, member = exchange.hub, site.store.replica.membership()
        rows, (head, scrubbed) = hub.boxes(), hub.head()
        newest = {row.name: row for row in sorted(rows, key=lambda row: row.state == "joined")}
        erasures = functools.cache(lambda after: len(hub.erasures(after)))
        boxes, profiles = [], site.store.replica.register.profiles()
        for name, row in sorted(newest.items()):
            joined = row.state == "joined"
            applied = member.revision if name == member.box and not site.running() else row.applied
            online = joined and row.following and (row.silent_s or 0) < reports.ONLINE_S
            pending = 0 if row.state == "invited" else erasures(applied)
            behind = max(0, head - applied)
            doors = [door.name for door in profiles[name].doors] if name in profiles else []
            boxes.append(BoxStatus(name, row.role, row.state, online, behind, pending, row.alarms, doors))
        return FleetStatus(boxes, erasures(scrubbed))
