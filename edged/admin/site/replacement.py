"""Keeping at the hub what a box's replacement needs, and taking that up at the replacement."""

import time
from collections.abc import Callable
from contextlib import suppress

import tomlkit
import zmq

from edged.admin.site import LOCAL_ADMIN, Site
from edged.config.loader import read_text
from edged.domain.changes import Change
from edged.domain.errors import EdgedError
from edged.domain.records import Key
from edged.fleet.values import BoxKeys, Inheritance
from edged.host import files
from edged.wire.connection import NoAnswerError
from edged.wire.messages import Status
from edged.wire.pairing import Pairing

PREDECESSOR_FILE = "predecessor.toml"
_PATIENCE_S = 1.0  # for the records, which an import may hold
_REBINDING_S = 30.0


def publish(site: Site) -> None:
    """Tell a fleet this box's settings, if they are news. What cannot be sent now, the daemon sends later."""
    replica = site.replica
    if not replica.joined or replica.inheritance.read() or replica.membership().repairing:
        return
    from edged.fleet.members import profiles, settings
    from edged.fleet.sync import sharing

    text = read_text(site.good_config_file) if site.running() else Site(site.folder).config_text
    keys = _keys(site, text)
    if settings.are_published(replica, text, keys):
        return
    with suppress(EdgedError), sharing.connected(replica, _PATIENCE_S) as exchange:
        profiles.publish(exchange, site.parse_config(text))
        settings.publish(exchange, text, keys)


def is_bare(site: Site) -> bool:
    """Whether nothing is lost if the site takes another box's settings: it is much as `init` made it."""
    paired = [key for key in site.store.records.left(Key) if key.name != LOCAL_ADMIN]
    return not paired and not site.store.people.count() and site.config.doors.keys() <= {"front"}


def take_up(site: Site, reload: Callable[[], None]) -> None:
    """What this box inherited as it joined. Each step can be repeated, so the daemon can finish it."""
    if not site.replica.inheritance.read():
        return
    with site.settings_turn():
        if (inherited := site.replica.inheritance.read()) is None:
            return
        if inherited.keys:
            _take_clients(site, inherited.keys)
        site.write_config(_with_own_site_key(site, inherited))
        with suppress(NoAnswerError):
            reload()
        if inherited.keys:
            take_identity(site, inherited.keys.server)
        site.record("fleet_inherit")
        with site.store.writing():
            site.replica.inheritance.clear()


def await_daemon(site: Site) -> None:
    """One that runs needs a moment to answer under the key that it has inherited."""
    deadline_s = time.monotonic() + _REBINDING_S
    while site.running() and time.monotonic() < deadline_s:
        with suppress(NoAnswerError):
            site.call(Status(), 0.5)
            return


def _keys(site: Site, text: str) -> BoxKeys:
    paths = [*site.reader_key_files(site.parse_config(text)), *site.outputs_copies()]
    clients = (key for key in site.store.records.left(Key) if key.name != LOCAL_ADMIN)
    return BoxKeys(
        server=site.server_key(),
        clients=tuple(sorted(clients, key=lambda key: key.public)),
        files={str(path.relative_to(site.folder)): read_text(path) for path in paths},
    )


def _take_clients(site: Site, keys: BoxKeys) -> None:
    for name, text in keys.files.items():
        path = site.folder / name
        if path.parent == site.outputs_folder:
            site.keep_outputs(path.name, text)
        elif site.may_hold_reader_key(path):
            files.write_private(path, text.encode())
    with site.changing("change the site") as draft:
        for key in set(keys.clients) - set(site.store.records.given(Key)):
            draft.add(Change("key_add", {"key": key.name, "role": key.role, "door": key.door}, gives=(key,)))


def take_identity(site: Site, secret: str) -> None:
    """Door clients know their box by its key."""
    own = {"server_key": zmq.curve_public(secret.encode()).decode(), "endpoint": site.endpoint()}
    files.write_private(site.admin_file, Pairing.load(site.admin_file).model_copy(update=own).encode())
    files.write_private(site.server_key_file, f"{secret}\n".encode())


def _with_own_site_key(site: Site, inherited: Inheritance) -> str:
    document = tomlkit.parse(inherited.text)
    document.pop("site_key", None)
    if site.config.site_key:
        document["site_key"] = site.config.site_key
    return tomlkit.dumps(document)
