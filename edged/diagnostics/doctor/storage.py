"""Checks of what the site keeps: its keys, store, audit log, disk and backups."""

import os
import shlex
import shutil
import time
from collections.abc import Iterator
from pathlib import Path

import zmq

from edged.diagnostics.doctor.findings import RESTORE, Finding, counted, fail, ok, warn
from edged.domain.progress import Progress
from edged.site.site import LOCAL_ADMIN, Site
from edged.store import reserve
from edged.store.crypto import StoreError
from edged.wire.pairing import Pairing

BACKUP_DAYS = 7
_MB = 1 << 20
_FULL_BYTES = 4 * (reserve.PAGES_BYTES + reserve.BALLAST_BYTES)  # below this the reserves are not refilled
_LOW_BYTES = 500 * _MB
_FREE_SPACE = "Free some space: old backups and the journal (`journalctl --vacuum-size=50M`) are the usual."


def permissions(site: Site) -> Iterator[Finding]:
    check, owner = "key permissions", site.folder.stat().st_uid
    secrets = [site.server_key_file, site.admin_file, site.store_file]
    if str(site.key_file.parent) != os.environ.get("CREDENTIALS_DIRECTORY"):  # systemd guards its own
        secrets.append(site.key_file)
    present = {path: path.stat() for path in secrets if path.exists()}
    loose = [path for path, stat in present.items() if stat.st_mode & 0o077]
    foreign = [  # a key on another medium may be root's: systemd hands it to the daemon
        path
        for path, stat in present.items()
        if owner not in (0, stat.st_uid) and site.folder in path.parents
    ]
    writable = [path for path in (site.config_file, site.keys_folder) if path.stat().st_mode & 0o002]
    if loose:
        yield fail(check, f"other users may open {_names(loose)}.", f"Run `chmod 600 {_words(loose)}`.")
    if foreign:
        detail = f"the site's owner, as whom the daemon runs, does not own {_names(foreign)}."
        yield fail(check, detail, f"Run `chown {owner} {_words(foreign)}`.")
    if writable:
        yield fail(check, f"anyone may change {_names(writable)}.", f"Run `chmod o-w {_words(writable)}`.")
    if not (loose or foreign or writable):
        yield ok(check, "only the site's owner can read the keys and the store.")


def wire_keys(site: Site) -> Iterator[Finding]:
    check, renew = "wire keys", f"Make a new one with `edged key rotate {LOCAL_ADMIN}`."
    try:
        public = zmq.curve_public(site.server_key().encode()).decode()
    except (FileNotFoundError, ValueError, zmq.ZMQError):
        yield fail(check, "keys/server.key is missing or damaged.", "Put it back, or restore a backup.")
        return
    if not site.admin_file.exists():
        yield fail(check, "keys/admin.json is missing, so no command can reach the daemon.", renew)
    elif (admin := Pairing.load(site.admin_file)).server_key != public:
        fix = "Put the site's own keys back, or restore a backup."
        yield fail(check, "keys/server.key and keys/admin.json belong to different sites.", fix)
    elif not site.store.keys.live(admin.public_key):
        yield fail(check, "keys/admin.json holds a key that the site does not accept.", renew)
    else:
        yield ok(check, "the daemon's key and this box's admin key fit each other.")


def store(site: Site, progress: Progress) -> Iterator[Finding]:
    """Reads every page, and opens every person's record and frames."""
    if site.store.db.value("PRAGMA quick_check(1)") != "ok":
        yield fail("store", "the store's pages are damaged.", RESTORE)
        return
    site.store.policy()
    people, enrolments, damaged = site.store.people.all(), site.store.enrolments.all(), 0
    for done, enrolment in enumerate(enrolments, 1):
        try:
            site.store.enrolments.frames(enrolment)
        except StoreError:
            damaged += 1
        if len(enrolments) > 500:
            progress("reading the store", done, len(enrolments))
    if damaged:
        yield fail("store", f"the frames of {counted(damaged, 'enrolment')} are damaged.", RESTORE)
    elif not os.access(site.store_file, os.W_OK):
        yield fail("store", "the store cannot be written.", "Use sudo, or mount its disk for writing.")
    else:
        held = f"{counted(len(people), 'person', 'people')} and {counted(len(enrolments), 'enrolment')}"
        yield ok("store", f"the site key opens it, and it is sound: {held}.")


def audit(site: Site) -> Iterator[Finding]:
    yield ok("audit chain", f"it is whole, with {counted(site.store.audit.verify(), 'row')}.")


def disk(free_bytes: int, store_bytes: int) -> Finding:
    free = f"{free_bytes // _MB:,} MB are free"
    if free_bytes < _FULL_BYTES:
        return fail("disk", f"{free}. Once the reserve is spent too, nobody is let in.", _FREE_SPACE)
    if free_bytes < store_bytes:
        return warn("disk", f"{free}, and a backup first copies {store_bytes // _MB:,} MB here.", _FREE_SPACE)
    if free_bytes < _LOW_BYTES:
        return warn("disk", f"only {free}.", _FREE_SPACE)
    return ok("disk", f"{free}.")


def space(site: Site) -> Iterator[Finding]:
    yield disk(shutil.disk_usage(site.folder).free, site.store_file.stat().st_size)


def reserved(site: Site) -> Iterator[Finding]:
    check, ballast, db = "reserved space", site.folder / "ballast", site.store.db
    refill = "Free some space on the disk. A running daemon then refills it within seconds."
    if not ballast.exists():
        yield warn(check, "nothing is kept back yet for the audit log on a full disk.", "Run the daemon.")
        return
    kept = ballast.stat().st_size
    total = kept + db.value("PRAGMA freelist_count") * db.value("PRAGMA page_size")
    if kept == 0:
        yield fail(check, "a full disk has used up the ballast kept for the audit log.", refill)
    elif kept < reserve.BALLAST_BYTES:
        yield warn(check, f"a full disk has drawn on it, and {total / _MB:.1f} MB are left.", refill)
    else:
        yield ok(check, f"{total / _MB:.0f} MB are kept back for the audit log.")


def backup(site: Site) -> Iterator[Finding]:
    made, fix = site.store.db.get("last_backup"), "Run `edged backup FILE`, and keep the file off this box."
    if made is None:
        yield warn("backup", "none has been made.", fix)
        return
    days = (time.time() - made) / 86_400
    if days < -1:
        yield warn("backup", "the last one is dated in the future.", f"Check `edged clock`. {fix}")
    elif days > BACKUP_DAYS:
        yield warn("backup", f"the last one is {days:.0f} days old.", fix)
    else:
        yield ok("backup", f"the last one is {counted(round(max(days, 0) * 24), 'hour')} old.")


def _names(paths: list[Path]) -> str:
    return " and ".join(path.name for path in paths)


def _words(paths: list[Path]) -> str:
    return shlex.join(map(str, paths))
