"""Making a site, and changing its configuration without losing its comments."""

import secrets
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import tomlkit

from edged.access.requirement import Requirement
from edged.config import box as config
from edged.config.loader import read_text
from edged.domain import names
from edged.domain.errors import EdgedError
from edged.domain.factors import TRAITS
from edged.host import files
from edged.site import clock, keys
from edged.site.site import LOCAL_ADMIN, Site
from edged.store.database import Database
from edged.store.store import Store
from edged.wire.pairing import new_key_pair

_HEAD = """\
# edged's configuration. After a change, run `edged reload`. docs/configuration.md lists every setting.

# The chance that one attempt by a stranger is granted, against everyone enrolled.
false_accept = 0.0001

# Schedules and validity dates are read in this time zone.
time_zone = "{zone}"

# Where doors connect. For doors on other boxes, listen on the network: "tcp://0.0.0.0:7420".
endpoint = "{endpoint}"

# The longest wait that repeated failures put on a reader; 0 turns the wait off.
max_delay_s = {delay}

# Audit rows older than this are dropped.
audit_days = 365
"""
_SCANNER = '# With several scanners, bind each by the line that `edged devices` prints:\n# port = "1-2"\n'
_CAMERA = '# Name the camera as `edged devices` prints it:\n# camera = "/dev/v4l/by-id/..."\n'
_DOOR = """
[doors.front]
readers = {readers}
# finger, palm and face, joined with + (both) or | (either).
require = "{rule}"
# The time within which the traits of one attempt must be shown.
window_s = 10
"""


def init(site: Site, *, simulated: bool, require: str, time_zone: str | None = None) -> None:
    text = _template(simulated, Requirement.parse(require), time_zone or _system_zone())
    site.config = config.parse(text)
    for path in (site.config_file, site.store_file, site.keys_folder):
        if path.exists():
            raise EdgedError(f"{path} exists already", "Name an empty or new folder with --site")
    try:
        site.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        site.keys_folder.mkdir(mode=0o700)
    except PermissionError:
        raise EdgedError(
            f"{site.folder} cannot be written", "Use sudo, or choose a folder with --site"
        ) from None
    files.adopt(site.keys_folder)
    files.write_private(site.server_key_file, f"{new_key_pair()[1]}\n".encode())
    site.store = Store(Database.create(site.store_file, site.key_file), site.actor, clock.voucher)
    site.store.audit.start()
    site.store.audit.act("init")
    keys.issue(site, LOCAL_ADMIN, "admin", site.admin_file)
    files.write_private(site.config_file, text.encode())


def add_door(site: Site, name: str, readers: Sequence[str], require: str | None) -> None:
    """A reader that is not there yet is added if its name starts with its trait, as `finger1` does."""
    if names.identifier(name, "door") in site.config.doors:
        raise EdgedError(f"there is already a door {name!r}", "Choose another name, or edit edged.toml")
    simulated = bool(site.config.readers) and all(one.simulated for one in site.config.readers.values())
    with _editing(site, "door_add", door=name) as document:
        traits = []
        for reader in dict.fromkeys(readers):
            trait = next((trait for trait in TRAITS if reader.startswith(trait)), None)
            if trait and reader not in site.config.readers:
                settings = {"trait": trait} | ({"simulated": True} if simulated else {})
                _tables(document, "readers")[names.identifier(reader, "reader")] = settings
                traits.append(trait)
            else:
                traits.append(site.config.reader(reader).trait)
        rule = Requirement.parse(require or "+".join(set(traits)))
        if missing := [trait for trait in rule.traits if trait not in traits]:
            raise EdgedError(f"the rule {rule} needs a {missing[0]} reader", "Name one with --reader")
        _tables(document, "doors")[name] = {"readers": list(dict.fromkeys(readers)), "require": str(rule)}


def add_reader(site: Site, name: str, settings: dict[str, Any]) -> None:
    if names.identifier(name, "reader") in site.config.readers:
        raise EdgedError(f"there is already a reader {name!r}", "Choose another name, or edit edged.toml")
    with _editing(site, "reader_add", reader=name) as document:
        _tables(document, "readers")[name] = settings


def bind_reader(site: Site, name: str, binding: dict[str, str]) -> None:
    site.config.reader(name)
    with _editing(site, "reader_bind", reader=name) as document:
        table = _tables(document, "readers")[name]
        for key in ("serial", "port", "camera"):
            table.pop(key, None)
        table.update(binding)


@contextmanager
def _editing(site: Site, act: str, **about: object) -> Iterator[tomlkit.TOMLDocument]:
    with site.store.db.transaction():  # also keeps two editors apart
        document = tomlkit.parse(read_text(site.config_file))
        yield document
        text = tomlkit.dumps(document)
        site.config = config.parse(text, "nothing was changed")
        site.store.audit.act(act, **about)
        files.write_private(site.config_file, text.encode())
    site.tell_daemon(config=True)


def _tables(document: tomlkit.TOMLDocument, name: str) -> Any:
    return document.setdefault(name, tomlkit.table(is_super_table=True))


def _template(simulated: bool, rule: Requirement, zone: str) -> str:
    # An abstract socket has no path to grow too long, and moves with the site when it is restored.
    endpoint = f"ipc://@edged-{secrets.token_hex(8)}" if simulated else config.Config().endpoint
    text = _HEAD.format(zone=zone.replace('"', ""), endpoint=endpoint, delay=0 if simulated else 30)
    for trait in rule.traits:
        device = "simulated = true\n" if simulated else _SCANNER if trait == "finger" else _CAMERA
        text += f'\n[readers.{trait}0]\ntrait = "{trait}"\n{device}'
    return text + _DOOR.format(readers=tomlkit.item([f"{t}0" for t in rule.traits]).as_string(), rule=rule)


def _system_zone() -> str:
    return str(Path("/etc/localtime").resolve()).partition("/zoneinfo/")[2] or "UTC"
