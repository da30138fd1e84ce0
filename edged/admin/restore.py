"""Making a site again from a backup."""

import json
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path
from typing import Any

import tomlkit
from pydantic import TypeAdapter, ValidationError

from edged.admin import audit
from edged.admin.backup import Manifest
from edged.admin.site import LOCAL_ADMIN, Site
from edged.config import box
from edged.domain.errors import EdgedError
from edged.domain.people import Limit, Person
from edged.host import files
from edged.store import archive, crypto
from edged.store.store import AUDIT_FILE, STORE_FILE, Store

_LIMIT: TypeAdapter[Limit] = TypeAdapter(Limit)
_MAX_LINE = 1_000_000
Row = dict[str, Any]


@dataclass(frozen=True)
class Restored:
    made: datetime
    restrictions: int | None  # how many later ones were applied; None if no later history was given
    can_pass: list[str]  # names
    live_keys: list[str]


def restore(site: Site, source: Path, passphrase: str, newer: Path | None = None) -> Restored:
    """`newer` is the site as it was later, or its audit log as JSON lines. Its restrictions are applied.

    The site is built aside and checked; edged.toml, which makes it a site, is moved in last.
    """
    site.actor.check("change the site")
    folder, made_folder = site.folder, not site.folder.exists()
    if not made_folder and any(
        one.name != "lost+found" and not one.name.startswith(".restore-") for one in folder.iterdir()
    ):
        raise EdgedError(f"{folder} is not empty", "Restore into an empty or new folder, named with --site")
    with source.open("rb") as file:
        chunks = archive.read(file, passphrase)
        manifest = _manifest(next(chunks, b""))
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        draft = Site(Path(tempfile.mkdtemp(dir=folder, prefix=".restore-")), site.actor)
        try:
            _unpack(draft, manifest, chunks)
            restored = _revive(draft, manifest, newer)
            for path in sorted(draft.folder.iterdir(), key=lambda one: one.name == "edged.toml"):
                path.rename(folder / path.name)
            files.sync_folder(folder)
        finally:
            for leftover in folder.glob(".restore-*"):
                shutil.rmtree(leftover)
            if made_folder and not any(folder.iterdir()):
                folder.rmdir()
    return restored


def _manifest(data: bytes) -> Manifest:
    try:
        return Manifest.model_validate_json(data)
    except ValidationError:
        raise EdgedError("the backup has no usable manifest", "Use an earlier one") from None


def _unpack(site: Site, manifest: Manifest, chunks: Iterator[bytes]) -> None:
    site.keys_folder.mkdir(mode=0o700)
    files.adopt(site.folder)
    files.adopt(site.keys_folder)
    with files.replacing(site.folder / STORE_FILE) as file:
        while file.tell() != manifest.store_bytes and (chunk := next(chunks, None)):
            file.write(chunk)
    if manifest.store_bytes is not None:
        with files.replacing(site.folder / AUDIT_FILE) as file:
            file.writelines(chunks)
    box.parse(manifest.config, "the backup's edged.toml")
    document = tomlkit.parse(manifest.config)
    document.pop("site_key", None)  # the other medium is not on this box
    files.write_private(site.config_file, tomlkit.dumps(document).encode())
    crypto.write_keys(site.keys_folder / "site.key", bytes.fromhex(manifest.site_key))
    files.write_private(site.server_key_file, f"{manifest.server_key}\n".encode())
    files.write_private(site.admin_file, manifest.admin.encode())
    for name, key in manifest.reader_keys.items():
        files.write_private(site.keys_folder / Path(name).name, key.encode())


def _revive(site: Site, manifest: Manifest, newer: Path | None) -> Restored:
    store = site.store
    store.acts.relay()
    known = (
        store.audit.last_seq() if manifest.store_bytes else store.audit.last_seq() - 1
    )  # less the upgrade's row
    store.audit.reincarnate()
    site.record("restore", made=manifest.made)
    site.keep_config(site.config_text)
    applied = None
    if newer:
        with site.changing("change the site"):
            applied = sum(_restrict(store, row) for row in _later(site, newer, known))
    policy, now = store.policy(), site.wall_clock()
    current = (one for one in store.people.all() if one.state(now) in ("active", "not_yet_valid"))
    can_pass = [one.name for one in current if any(policy.gives(one, door) for door in site.config.doors)]
    keys = [key.name for key in store.keys.all() if not key.revoked and key.name != LOCAL_ADMIN]
    store.close()
    return Restored(manifest.made, applied, can_pass, keys)


def _later(site: Site, newer: Path, known: int) -> Iterable[Row]:
    if newer.is_dir():
        return list(audit.events(Site(newer, site.actor), audit.Filter(after=known), []))
    try:
        with newer.open(encoding="utf-8-sig") as file:
            rows = (json.loads(line) for line in iter(lambda: file.readline(_MAX_LINE), "") if line.strip())
            return [row | {"kind": row["kind"]} for row in rows if row["seq"] > known]
    except (ValueError, KeyError, TypeError, RecursionError):
        raise EdgedError(
            f"{newer} is neither a site nor its audit log",
            "Give the folder, or a file made",
            "audit export --json",
        ) from None


def _restrict(store: Store, row: Row) -> bool:
    """Apply whatever this later event took away. What it gave is not given again."""
    kind, person = row["kind"], store.people.by_id(row.get("person_id") or "")
    if kind == "person_remove" and store.people.exists(row["person_id"]):
        store.erase(row["person_id"])
    elif kind == "unenrol" and person and row["enrolment"] in store.enrolments.ids_of(person.id):
        store.unenrol(row["enrolment"])
    elif kind == "person_change" and person and (after := _restricted(person, row)) != person:
        store.people.save(after, person)
    elif kind == "key_revoke" and row["key"] != LOCAL_ADMIN and (key := store.keys.find(row["key"])):
        store.keys.revoke(key)
    elif kind in ("rule_remove", "group_remove"):
        policy = store.rules.read()
        kept = (
            rule for rule in policy.rules if str(rule) != row.get("rule") and rule.group != row.get("group")
        )
        store.rules.write(replace(policy, rules=tuple(kept)))
    else:
        return False
    return True


def _restricted(person: Person, row: Row) -> Person:
    """The log does not say which card, PIN or code went, so all of that kind go."""
    ending = (
        replace(person, valid_until=_LIMIT.validate_python(row["valid_until"]))
        if row.get("valid_until")
        else person
    )
    earlier = ending.ends is not None and (person.ends is None or ending.ends < person.ends)
    return replace(
        ending if earlier else person,
        suspended=row.get("suspended", person.suspended),
        groups=tuple(group for group in person.groups if group in row.get("groups", person.groups)),
        cards=() if row.get("cards") == "revoked" else person.cards,
        pins=() if row.get("pins") == "revoked" else person.pins,
        code=None if "code" in row else person.code,
    )
