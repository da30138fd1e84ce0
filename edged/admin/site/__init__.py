"""A site's folder as one actor uses it: the way from an operation to the store and the daemon."""

from __future__ import annotations

import copy
import fcntl
import functools
import os
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

from edged.config.loader import ConfigError, read_text
from edged.domain import times
from edged.domain.errors import ConflictError, EdgedError, ForbiddenError, NotFoundError
from edged.domain.events import EventKind
from edged.domain.factors import TRAITS
from edged.domain.rights import Actor, Right
from edged.domain.times import Limit
from edged.host import files
from edged.wire.messages import Request, Sync
from edged.wire.pairing import Pairing

if TYPE_CHECKING:  # each is imported where it is first needed, since most commands need only one or two
    from edged.access.snapshot import Now
    from edged.config.box import Config
    from edged.domain.changes import Author, Change
    from edged.fleet.sync.replica import Replica
    from edged.store.draft import Draft
    from edged.store.records.enrolments import Enrolment, StoredFrame
    from edged.store.store import Store
    from edged.wire.connection import Connection

Check = Callable[["Store"], None]
"""Run just before a change, which it refuses by raising."""
LOCAL_ADMIN = "local-admin"
_START_PATIENCE_S = 300.0  # a daemon that is still compiling answers late
_IN_MEMORY = (*TRAITS, "model")  # the daemon reads all else from the store as it decides


class Site:
    def __init__(self, folder: Path, actor: Actor | None = None) -> None:
        self.folder = folder
        self.actor = actor or Actor.at_keyboard()
        self.config_file = folder / "edged.toml"
        self.good_config_file = folder / "last-good.toml"
        self.keys_folder = folder / "keys"
        self.outputs_folder = folder / "doors"
        self.server_key_file = self.keys_folder / "server.key"
        self.admin_file = self.keys_folder / "admin.json"
        self.config_fault: ConfigError | None = None
        self.confirm_s = 0.0  # how long a withdrawal waits to name the fleet's boxes that lack it
        self._is_daemon = False
        self._lock_path = folder / "daemon.lock"

    @functools.cached_property
    def config(self) -> Config:
        """edged.toml; or, if that has a mistake, the last good one, with the mistake in `config_fault`."""
        return self.parse_config(self.config_text)

    @functools.cached_property
    def config_text(self) -> str:
        try:
            return self.read_config()
        except ConfigError as error:
            if not self.good_config_file.exists():
                raise
            self.config_fault = error
            return read_text(self.good_config_file)

    def read_config(self) -> str:
        """The text of edged.toml as it is now, checked."""
        try:
            text = read_text(self.config_file)
        except (FileNotFoundError, NotADirectoryError):
            raise NotFoundError(
                f"there is no site in {self.folder}", "Name yours with --site, or make one", "init"
            ) from None
        except PermissionError:
            raise ForbiddenError(
                f"the site {self.folder} belongs to another user", "Run this with sudo"
            ) from None
        self.parse_config(text)
        return text

    def parse_config(self, text: str) -> Config:
        from edged.config import box

        config = box.parse(text, self.config_file)
        if not config.readers and not config.doors:
            raise ConfigError(
                f"{self.config_file} names no reader and no door",
                f"Put them back; see {self.good_config_file}",
            )
        return config

    def settings_turn(self) -> AbstractContextManager[None]:
        """One editor of edged.toml at a time. A turn may include the daemon's compiling for a new reader."""
        from edged.store.database import take_turn

        return take_turn(self.folder / "settings", 2 * _START_PATIENCE_S)

    def write_config(self, text: str) -> None:
        config = self.parse_config(text)
        files.write_private(self.config_file, text.encode())
        self.config, self.config_text = config, text
        self.keep_config(text)

    def reader_key_files(self, config: Config) -> list[Path]:
        """OSDP readers' keys, as far as they are in the site's own `keys` folder."""
        paths = (self.folder / one.key_file for one in config.readers.values() if one.key_file)
        return [path for path in paths if self.may_hold_reader_key(path) and path.is_file()]

    def may_hold_reader_key(self, path: Path) -> bool:
        own = (self.key_file, self.keys_folder / "site.key", self.server_key_file, self.admin_file)
        return path.parent == self.keys_folder and path not in own

    def outputs_copies(self) -> list[Path]:
        """Of the doors' outputs files, for a box that takes this one's place."""
        return sorted(self.outputs_folder.glob("*.toml"))

    def keep_outputs(self, name: str, text: str) -> None:
        self.outputs_folder.mkdir(mode=0o700, exist_ok=True)
        files.adopt(self.outputs_folder)
        files.write_private(self.outputs_folder / Path(name).name, text.encode())

    def keep_config(self, text: str) -> None:
        """Remember it as the last good one."""
        with suppress(OSError):  # a full disk must not stop the daemon
            if not self.good_config_file.exists() or read_text(self.good_config_file) != text:
                files.write_private(self.good_config_file, text.encode())

    @property
    def key_file(self) -> Path:
        credential = Path(os.environ.get("CREDENTIALS_DIRECTORY", "/nonexistent")) / "site.key"
        if credential.exists():
            return credential
        with suppress(ConfigError):  # a lock-down must work whatever edged.toml says
            return self.folder / (self.config.site_key or "keys/site.key")
        return self.keys_folder / "site.key"

    @functools.cached_property
    def replica(self) -> Replica:
        from edged.fleet.sync.replica import Replica
        from edged.store import opening

        replica = Replica(opening.open_store(self.folder, self.key_file, self._check_upgrade))
        replica.store.pictures = functools.partial(_pictures, replica)
        return replica

    @property
    def store(self) -> Store:
        return self.replica.store

    @property
    def author(self) -> Author:
        return self.replica.author(self.actor.name)

    def acting(self, name: str) -> Site:
        """With the same rights, under another name."""
        site = copy.copy(self)
        site.actor = replace(self.actor, name=name)
        return site

    def may(self, right: Right) -> Store:
        """The store, for an actor who has this right."""
        self.actor.check(right)
        return self.store

    def withdraw(self, right: Right, changes: Sequence[Change], expected: Check | None = None) -> None:
        """Changes that only take away. They hold here at once, and are then sent to the fleet."""
        store = self.may(right)
        if expected:
            expected(store)
        store.apply(self.actor.name, changes)
        taken = [one for change in changes for one in change.withdrawals if one.declared.shared]
        if taken and self.replica.joined:
            from edged.fleet.sync import sharing

            sharing.spread(self.replica, taken, self.confirm_s)
        if any(one.erases for one in taken):
            self.erase_withdrawn()

    def lift(self, right: Right, plan: Callable[[], Sequence[Change]], expected: Check | None = None) -> None:
        """Changes that give back without a new record. They need a fleet's hub, but wait for no import."""
        from edged.admin.rules import restricted

        store = self.may(right)

        def checked() -> Sequence[Change]:
            if expected:
                expected(store)
            restricted.check_changes(self.actor, store, changes := plan())
            return changes

        if self.replica.joined:
            from edged.fleet.sync import sharing

            store.apply(self.actor.name, sharing.lift(self.replica, checked))
        else:
            store.apply(self.actor.name, checked())

    @contextmanager
    def changing(self, right: Right, expected: Check | None = None) -> Iterator[Draft]:
        """Changes that give. When the block ends, all are stored, audited and in force; or none is."""
        from edged.admin.rules import restricted

        store, joined = self.may(right), self.replica.joined
        before = store.revisions.newest(*_IN_MEMORY)
        with self._link(joined) as share, store.changing(self.author) as draft:
            if self.replica.joined != joined:
                raise ConflictError("this box joined or left a fleet at the same moment", "Try again")
            if expected:
                expected(store)
            yield draft
            restricted.check_changes(self.actor, store, draft.changes)
            share(draft.changes)
        if store.revisions.newest(*_IN_MEMORY) != before:
            self.tell_daemon()

    def erase_withdrawn(self) -> None:
        """Return once removed people and enrolments are off the disk, and out of the daemon's memory."""
        from edged.store.database import BusyError

        store = self.store
        before = store.revisions.newest(*_IN_MEMORY)
        try:
            store.erase_withdrawn()
        except BusyError as error:
            raise BusyError(
                f"every door denies what was removed, but it is not erased yet, since {error.cause}",
                "The daemon erases it once that has ended",
            ) from None
        store.finish()
        if store.revisions.newest(*_IN_MEMORY) != before:
            self.tell_daemon()

    def record(self, kind: EventKind, **body: object) -> None:
        """Audit an act that changes no record."""
        self.store.log(lambda: self.store.audit.append(kind, actor=self.actor.name, **body))

    def now(self, config: Config | None = None) -> Now:
        from edged.access.snapshot import Now

        clock = self.store.clock.read()
        zone = (config or self.config).zone
        return Now(time.monotonic(), datetime.fromtimestamp(clock.now, zone) if clock.trusted else None)

    def wall_clock(self) -> datetime:
        """The site's time, trusted or not."""
        return datetime.now(self.config.zone)

    def limit_text(self, limit: Limit) -> str:
        """On this site's clock; with its offset from UTC where the fleet has several zones."""
        return times.limit_text(
            limit, self.config.zone, with_offset=isinstance(limit, datetime) and self.has_zones
        )

    @functools.cached_property
    def has_zones(self) -> bool:
        return any(one.time_zone != self.config.time_zone for one in self.replica.others().values())

    def server_key(self) -> str:
        return self.server_key_file.read_text().strip()

    def endpoint(self, host: str = "127.0.0.1") -> str:
        """Where clients connect. `host` stands in when the daemon listens on every address."""
        scheme, _, rest = self.config.endpoint.partition("://")
        address, _, port = rest.rpartition(":")
        wild = scheme == "tcp" and address in ("*", "0.0.0.0", "[::]")
        return f"tcp://{host}:{port}" if wild else self.config.endpoint

    @contextmanager
    def as_daemon(self) -> Iterator[None]:
        """One daemon for each site."""
        with files.lock_file(self._lock_path) as lock:
            for _ in range(20):  # `running` takes the lock for an instant
                if files.try_lock(lock, fcntl.LOCK_EX):
                    print(self.endpoint().ljust(120), file=lock, flush=True)  # in place: the disk may be full
                    self._is_daemon = True
                    yield
                    return
                time.sleep(0.05)
        raise ConflictError(
            f"a daemon already runs on {self.folder}", "Stop it first, or look at it", "status"
        )

    def move_daemon(self, config: Config) -> None:
        """Tell commands that the daemon listens at this configuration's endpoint from now on."""
        self.config = config
        self._lock_path.write_text(self.endpoint())

    def running(self) -> bool:
        if not os.access(self.config_file, os.R_OK):
            self.read_config()  # raises, with the cause. A file with a mistake must not hide a running daemon
        with files.lock_file(self._lock_path) as lock:
            return not files.try_lock(lock, fcntl.LOCK_SH)

    def connect(self) -> Connection:
        from edged.wire.connection import Connection, NoAnswerError

        if not self.running():
            raise NoAnswerError(f"no daemon runs on {self.folder}", "Start its service, or start it", "run")
        # A daemon keeps the endpoint that it started with, whatever the file says by now.
        endpoint = self._lock_path.read_text().strip() or self.endpoint()
        return Connection(Pairing.load(self.admin_file).model_copy(update={"endpoint": endpoint}))

    def call(self, request: Request, timeout_s: float = 10.0) -> dict[str, Any]:
        with self.connect() as connection:
            return connection.call(
                request.model_copy(update={"actor": self.actor.name}), timeout_s, self.running
            )

    def tell_daemon(self, *, config: bool = False) -> None:
        """Return once a running daemon has taken up what was just changed."""
        from edged.wire.connection import NoAnswerError

        try:
            if not self._is_daemon:
                self.call(Sync(config=config), _START_PATIENCE_S)
        except NoAnswerError:
            if self.running():
                raise NoAnswerError("the change is saved, but the daemon is silent", "Restart it") from None

    def _link(self, joined: bool) -> AbstractContextManager[Callable[[Sequence[Change]], None]]:
        if not joined:
            return nullcontext(lambda changes: None)
        from edged.fleet.sync import sharing

        return sharing.link(self.replica, self.confirm_s)

    def _check_upgrade(self) -> None:
        if not self._is_daemon and self.running():
            raise EdgedError(
                "the running daemon has not upgraded the store yet",
                "Restart it, so that it runs this version",
            )


def _pictures(replica: Replica, enrolment: Enrolment) -> list[StoredFrame]:
    """A door box keeps none, and borrows them from the hub."""
    frames = replica.store.enrolments.frames(enrolment)
    if frames or not replica.joined or replica.membership().role != "door":
        return frames
    from edged.fleet.sync import sharing

    return sharing.borrow_pictures(replica.membership(), enrolment.id)
