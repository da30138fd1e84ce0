"""A whole site in one encrypted file. The first chunk is the manifest; `store.db` and `audit.db` follow."""

import fcntl
import functools
import itertools
import shutil
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import cast

from pydantic import AwareDatetime, BaseModel

from edged.admin.site import Site
from edged.config.loader import read_text
from edged.domain.errors import EdgedError
from edged.domain.events import AlarmKind
from edged.domain.progress import Progress, silent
from edged.host import files
from edged.store import archive
from edged.store.database import DatabaseError
from edged.store.integrity import inspection
from edged.store.integrity.inspection import Flaw
from edged.store.store import AUDIT_FILE, BACKUP_LOCK, BACKUP_SCRATCH, STORE_FILE

MIN_PASSPHRASE = 8
DUE_DAYS = 7
_DATED = "edged-????????T??????Z"
_GOOD, _DAMAGED = ".backup", ".damaged.backup"


class Manifest(BaseModel):
    made: AwareDatetime
    config: str
    site_key: str
    server_key: str
    admin: str
    store_bytes: int | None = None  # None in format 1, which has no `audit.db`
    reader_keys: dict[str, str] = {}  # OSDP readers' keys that are kept in the site's `keys` folder
    outputs: dict[str, str] = {}  # the copies of the doors' outputs files


@dataclass(frozen=True)
class Written:
    file: Path
    flaws: list[Flaw]  # the site's damage, which the backup holds too


def make(
    site: Site,
    target: Path,
    passphrase: str,
    keep: int = 14,
    progress: Progress = silent,
    *,
    kept: bool = True,
) -> Written:
    """`target` is a file, or a folder in which the newest `keep` dated backups stay.

    The copy is checked first. One of a damaged site never takes the place of a good one.
    One that is not `kept` here counts only when `note_kept` is called.
    """
    store = site.may("change the site")
    check_passphrase(passphrase)
    store.watch()
    if target.is_file() and target.stat().st_size and not archive.is_backup(target):
        raise EdgedError(f"{target} exists and is not a backup", "Choose another name")
    try:
        written = _make(site, target, passphrase, keep, progress)
    except (EdgedError, OSError, DatabaseError) as error:
        cause = error.cause if isinstance(error, EdgedError) else str(error)
        with suppress(EdgedError, DatabaseError):
            store.log(lambda: store.alarms.raise_("backup_failed", cause))
        raise
    inspection.raise_alarms(store, written.flaws)
    if kept and not written.flaws:
        note_kept(site)
    site.record("backup", file=str(written.file.resolve()), sound=not written.flaws)
    return written


def note_kept(site: Site) -> None:
    site.may("change the site").set_note("last_backup", datetime.now(UTC).timestamp())
    site.store.clear_alarms("backup_failed")


def check_passphrase(passphrase: str) -> None:
    if len(passphrase) < MIN_PASSPHRASE:
        raise EdgedError(
            "the passphrase is too short to protect biometrics", f"Use {MIN_PASSPHRASE} characters or more"
        )


def last_made(site: Site) -> float | None:
    """The time of the last sound one."""
    made: float | None = site.may("change the site").note("last_backup")
    return made


def overdue(made: float | None) -> bool:
    return made is None or datetime.now(UTC).timestamp() - made > DUE_DAYS * 86_400


def _make(site: Site, target: Path, passphrase: str, keep: int, progress: Progress) -> Written:
    with _scratch(site) as folder:
        site_key, flaws = _checked_copy(site, folder)
        flaws += [
            Flaw(cast(AlarmKind, one.alarm), one.detail)
            for one in site.store.alarms.open()
            if one.doubts_the_store
        ]
        now, suffix = datetime.now(UTC), _DAMAGED if flaws else _GOOD
        if target.is_dir():
            file = target / f"edged-{now:%Y%m%dT%H%M%SZ}{suffix}"
        else:
            file = target.with_name(f"{target.name}.damaged") if flaws and target.exists() else target
        parts = [folder / STORE_FILE, folder / AUDIT_FILE]
        manifest = Manifest(
            made=now,
            config=site.config_text,
            site_key=site_key.hex(),
            server_key=site.server_key(),
            admin=site.admin_file.read_text(),
            store_bytes=parts[0].stat().st_size,
            reader_keys={path.name: path.read_text() for path in site.reader_key_files(site.config)},
            outputs={path.name: read_text(path) for path in site.outputs_copies()},
        )
        with files.replacing(file) as out:
            head = [manifest.model_dump_json().encode()]
            archive.write(out, passphrase, itertools.chain(head, _chunks(parts, progress)))
    others = sorted(set(target.glob(_DATED + suffix)) - {file}, reverse=True) if target.is_dir() else []
    for old in others[keep - 1 :]:  # a wrong clock never costs the new one
        old.unlink()
    return Written(file, flaws)


def _checked_copy(site: Site, folder: Path) -> tuple[bytes, list[Flaw]]:
    with closing(site.store.copy_to(folder)) as copy:
        return copy.keyring.site_key(), inspection.flaws(copy)


def _chunks(parts: list[Path], progress: Progress) -> Iterator[bytes]:
    """No chunk holds parts of two files."""
    total = sum(-(-path.stat().st_size // archive.CHUNK_BYTES) for path in parts)
    done = itertools.count(1)
    for path in parts:
        with path.open("rb") as source:
            for chunk in iter(functools.partial(source.read, archive.CHUNK_BYTES), b""):
                yield chunk
                progress("encrypting, MB", next(done), total)


@contextmanager
def _scratch(site: Site) -> Iterator[Path]:
    """A folder for the copy, for one backup at a time."""
    folder = site.folder / BACKUP_SCRATCH
    with files.lock_file(site.folder / BACKUP_LOCK) as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(mode=0o700)
        files.adopt(folder)
        try:
            yield folder
        finally:
            shutil.rmtree(folder)
