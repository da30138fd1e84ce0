"""A whole site in one encrypted file, and back. The first chunk is the manifest; the rest is the store."""

import fcntl
import functools
import itertools
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path

import tomlkit
from pydantic import AwareDatetime, BaseModel, ValidationError

from edged.config import box as config
from edged.config.loader import read_text
from edged.domain.errors import EdgedError
from edged.domain.progress import Progress, silent
from edged.host import files
from edged.site.site import Site
from edged.store import archive

MIN_PASSPHRASE = 8
_SCHEDULED = "edged-????????T??????Z.backup"


class Manifest(BaseModel):
    made: AwareDatetime
    config: str
    site_key: str
    server_key: str
    admin: str


def make(site: Site, target: Path, passphrase: str, progress: Progress = silent) -> None:
    if len(passphrase) < MIN_PASSPHRASE:
        raise EdgedError(
            "the passphrase is too short to protect biometrics", f"Use {MIN_PASSPHRASE} characters or more"
        )
    if target.is_file() and target.stat().st_size and not archive.is_backup(target):
        raise EdgedError(f"{target} exists and is not a backup", "Choose another name")
    store = site.store
    with _alone(site.keys_folder):
        with store.db.transaction(write=False):
            site_key = store.db.site_key()
        snapshot = store.db.snapshot("backup.db")
        with snapshot.open("rb") as source, files.replacing(target) as file:
            total = -(-snapshot.stat().st_size // archive.CHUNK_BYTES)
            snapshot.unlink()  # it lives on as an open file, and no crash can leave it behind
            if store.db.site_key() != site_key:
                raise EdgedError("the site key was rotated during the backup", "Run it again")
            manifest = Manifest(
                made=datetime.now(UTC),
                config=read_text(site.config_file),
                site_key=site_key.hex(),
                server_key=site.server_key(),
                admin=site.admin_file.read_text(),
            )
            chunks = _counted(iter(functools.partial(source.read, archive.CHUNK_BYTES), b""), total, progress)
            archive.write(file, passphrase, itertools.chain([manifest.model_dump_json().encode()], chunks))
    with store.db.transaction():
        store.db.put("last_backup", manifest.made.timestamp())
        store.audit.act("backup")


def make_in(site: Site, folder: Path, passphrase: str, keep: int, progress: Progress = silent) -> Path:
    """A dated backup in a folder, of which the newest `keep` stay."""
    target = folder / f"edged-{datetime.now(UTC):%Y%m%dT%H%M%SZ}.backup"
    make(site, target, passphrase, progress)
    others = sorted(
        set(folder.glob(_SCHEDULED)) - {target}, reverse=True
    )  # a wrong clock never costs this one
    for old in others[keep - 1 :]:
        old.unlink()
    return target


def restore(site: Site, source: Path, passphrase: str) -> Manifest:
    """The site is built aside and checked; edged.toml, which makes it a site, is moved in last."""
    folder, made_folder = site.folder, not site.folder.exists()
    if not made_folder and any(
        one.name != "lost+found" and not one.name.startswith(".restore-") for one in folder.iterdir()
    ):
        raise EdgedError(f"{folder} is not empty", "Restore into an empty or new folder, named with --site")
    with source.open("rb") as file:
        chunks = archive.read(file, passphrase)
        manifest = _manifest(next(chunks, b""))
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        draft = Path(tempfile.mkdtemp(dir=folder, prefix=".restore-"))
        try:
            _build(Site(draft, site.actor), manifest, chunks)
            for path in sorted(draft.iterdir(), key=lambda one: one.name == "edged.toml"):
                path.rename(folder / path.name)
            files.sync_folder(folder)
        finally:
            for leftover in folder.glob(".restore-*"):
                shutil.rmtree(leftover)
            if made_folder and not any(folder.iterdir()):
                folder.rmdir()
    return manifest


def _manifest(data: bytes) -> Manifest:
    try:
        return Manifest.model_validate_json(data)
    except ValidationError:
        raise EdgedError("the backup has no usable manifest", "Use an earlier one") from None


def _build(site: Site, manifest: Manifest, chunks: Iterator[bytes]) -> None:
    site.keys_folder.mkdir(mode=0o700)
    files.adopt(site.folder)
    files.adopt(site.keys_folder)
    with files.replacing(site.store_file) as file:
        file.writelines(chunks)
    config.parse(manifest.config, "the backup's edged.toml")
    document = tomlkit.parse(manifest.config)
    document.pop("site_key", None)  # the other medium is not on this box
    files.write_private(site.config_file, tomlkit.dumps(document).encode())
    files.write_private(site.keys_folder / "site.key", f"{manifest.site_key}\n".encode())
    files.write_private(site.server_key_file, f"{manifest.server_key}\n".encode())
    files.write_private(site.admin_file, manifest.admin.encode())
    site.store.audit.act("restore", made=manifest.made)
    site.store.db.close()


def _counted(chunks: Iterator[bytes], total: int, progress: Progress) -> Iterator[bytes]:
    for done, chunk in enumerate(chunks, 1):
        yield chunk
        progress("encrypting, MB", done, total)


@contextmanager
def _alone(folder: Path) -> Iterator[None]:
    """One backup at a time."""
    handle = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(handle, fcntl.LOCK_EX)
        yield
    finally:
        os.close(handle)
