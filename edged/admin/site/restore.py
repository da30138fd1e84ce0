"""Making a site again from a backup."""

import shutil
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

import tomlkit
from pydantic import ValidationError

from edged.admin.accounts import keys
from edged.admin.site import LOCAL_ADMIN, Site, later_history
from edged.admin.site.backup import Manifest
from edged.config import box
from edged.domain.errors import EdgedError
from edged.domain.records import ApiToken, Key, Operator, Provider
from edged.host import files
from edged.store import archive, opening, schema
from edged.store.integrity import crypto
from edged.store.store import AUDIT_FILE, STORE_FILE


@dataclass(frozen=True)
class Restored:
    made: datetime
    later: later_history.CaughtUp | None  # None if no later history was given
    can_pass: list[str]  # names
    live_keys: list[str]
    operators: list[str]
    tokens: list[str]
    locked: tuple[str, ...]  # doors


def restore(site: Site, source: Path, passphrase: str, newer: Path | None = None) -> Restored:
    """`newer` is the site as it was later, or its audit log as JSON lines. Its withdrawals are merged.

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
        manifest = read_manifest(next(chunks, b""))
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        draft = Site(Path(tempfile.mkdtemp(dir=folder, prefix=".restore-")), site.actor)
        try:
            unpack(draft, manifest, chunks)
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


def read_manifest(data: bytes) -> Manifest:
    try:
        return Manifest.model_validate_json(data)
    except ValidationError:
        raise EdgedError("the backup has no usable manifest", "Use an earlier one") from None


def unpack(site: Site, manifest: Manifest, chunks: Iterator[bytes]) -> None:
    """Write the site's files as the backup holds them, in whichever format."""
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
    for name, text in manifest.outputs.items():
        site.keep_outputs(name, text)


def _revive(site: Site, manifest: Manifest, newer: Path | None) -> Restored:
    backup_format, known = opening.format_and_last_row(site.folder)
    store = site.store
    if newer and newer.is_dir() and backup_format == schema.FORMAT:
        store.audit.continue_with(Site(newer, site.actor).store.audit)
    store.acts.relay()
    store.audit.reincarnate()
    store.log(store.evacuations.forget)
    site.record("restore", made=manifest.made)
    site.keep_config(site.config_text)
    later = later_history.apply(site, newer, known, backup_format) if newer else None
    site.erase_withdrawn()
    if newer and not keys.find(site, LOCAL_ADMIN):  # it was rotated since
        keys.issue(site, LOCAL_ADMIN, "admin", site.admin_file)
    policy, now = store.policy(), site.wall_clock()
    current = (
        one for one in store.people.all() if one.state(now) in ("active", "not_yet_valid") and not one.spent
    )
    restored = Restored(
        manifest.made,
        later,
        [one.name for one in current if any(policy.gives(one, door) for door in site.config.doors)],
        sorted(key.name for key in store.records.left(Key) if key.name != LOCAL_ADMIN),
        [one.name for one in store.records.left(Operator)]
        + [f"groups of {one.issuer}" for one in store.records.left(Provider)],
        [one.name for one in store.records.left(ApiToken)],
        policy.locked,
    )
    store.close()
    return restored
