"""A site's folder, and the way from a command to its store and its daemon."""

import fcntl
import functools
import os
import pwd
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from edged.config import box as config
from edged.config.box import Config
from edged.config.loader import read_text
from edged.domain.errors import EdgedError
from edged.host import files
from edged.site import clock
from edged.store.store import Store
from edged.wire.connection import Connection, NoAnswerError
from edged.wire.messages import Request, Sync
from edged.wire.pairing import Pairing

LOCAL_ADMIN = "local-admin"
_START_PATIENCE_S = 300.0  # a daemon that is still compiling answers late


class Site:
    def __init__(self, folder: Path, actor: str | None = None) -> None:
        self.folder = folder
        self.actor = actor or _account()
        self.config_file = folder / "edged.toml"
        self.store_file = folder / "store.db"
        self.keys_folder = folder / "keys"
        self.server_key_file = self.keys_folder / "server.key"
        self.admin_file = self.keys_folder / "admin.json"

    @functools.cached_property
    def config(self) -> Config:
        return self.read_config()

    def read_config(self) -> Config:
        try:
            return config.parse(read_text(self.config_file), self.config_file)
        except (FileNotFoundError, NotADirectoryError):
            raise EdgedError(
                f"there is no site in {self.folder}", "Make one with `edged init`, or name yours with --site"
            ) from None
        except PermissionError:
            raise EdgedError(
                f"the site {self.folder} belongs to another user", "Run this with sudo"
            ) from None

    @property
    def key_file(self) -> Path:
        credential = Path(os.environ.get("CREDENTIALS_DIRECTORY", "/nonexistent")) / "site.key"
        if credential.exists():
            return credential
        return self.folder / (self.config.site_key or "keys/site.key")

    @functools.cached_property
    def store(self) -> Store:
        return Store(Store.connect(self.store_file, self.key_file), self.actor, clock.voucher)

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
        """One daemon for each site. The lock goes with the process, however that ends."""
        with self._lock_file() as lock:
            for _ in range(20):  # `running` takes the lock for an instant
                if _try_lock(lock, fcntl.LOCK_EX):
                    print(self.endpoint().ljust(120), file=lock, flush=True)  # in place: the disk may be full
                    yield
                    return
                time.sleep(0.05)
        raise EdgedError(f"a daemon already runs on {self.folder}", "Stop it first, or see `edged status`")

    def running(self) -> bool:
        if not os.access(self.config_file, os.R_OK):
            self.read_config()  # raises, with the cause. A file with a mistake must not hide a running daemon
        with self._lock_file() as lock:
            return not _try_lock(lock, fcntl.LOCK_SH)

    def connect(self) -> Connection:
        if not self.running():
            raise NoAnswerError(f"no daemon runs on {self.folder}", "Start its service, or `edged run`")
        # A daemon keeps the endpoint that it started with, whatever the file says by now.
        endpoint = (self.folder / "daemon.lock").read_text().strip() or self.endpoint()
        return Connection(Pairing.load(self.admin_file).model_copy(update={"endpoint": endpoint}))

    def call(self, request: Request, timeout_s: float = 10.0) -> dict[str, Any]:
        with self.connect() as connection:
            return connection.call(request.model_copy(update={"actor": self.actor}), timeout_s, self.running)

    def tell_daemon(self, *, config: bool = False) -> None:
        """Return once a running daemon has taken up what was just changed."""
        try:
            self.call(Sync(config=config), _START_PATIENCE_S)
        except NoAnswerError:
            if self.running():
                raise NoAnswerError("the change is saved, but the daemon is silent", "Restart it") from None

    def _lock_file(self) -> IO[str]:
        path = self.folder / "daemon.lock"
        lock = os.fdopen(os.open(path, os.O_RDWR | os.O_CREAT | os.O_NOFOLLOW, 0o600), "r+")
        files.adopt(path)
        return lock


def _try_lock(file: IO[str], mode: int) -> bool:
    try:
        fcntl.flock(file, mode | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


def _account() -> str:
    """Who is at the keyboard. Only root's SUDO_USER is believed: anyone can set a variable."""
    try:
        name = pwd.getpwuid(os.getuid()).pw_name
    except KeyError:
        name = f"uid {os.getuid()}"
    return os.environ.get("SUDO_USER", name) if os.getuid() == 0 else name
