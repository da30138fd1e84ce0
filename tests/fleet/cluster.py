"""A PostgreSQL server of the tests' own, and a proxy that can cut or stall the way to it."""

import contextlib
import os
import pwd
import secrets
import shutil
import signal
import socket
import subprocess
import tempfile
import threading
from pathlib import Path

import psycopg

from tests.rig import free_port, until

PROGRAMS = max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=Path("initdb")).parent
PASSWORD = "the-owners-password"


class Cluster:
    """On loopback. Hubs belong to `owner`, who is no superuser. The server refuses to run as root."""

    def __init__(self, *settings):
        self.folder = Path(tempfile.mkdtemp(prefix="edged-hub-"))
        self.data, self.port, self._settings, self._as = self.folder / "data", free_port(), settings, {}
        if os.getuid() == 0:
            nobody = pwd.getpwnam("nobody")
            self._as = {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
            os.chown(self.folder, nobody.pw_uid, nobody.pw_gid)
        (self.folder / "password").write_text(PASSWORD)
        options = ["-A", "scram-sha-256", "--pwfile=password", "--no-sync", "--wal-segsize=1", "-E", "UTF8"]
        self._run(PROGRAMS / "initdb", "-U", "postgres", "--locale=C", *options, self.data)
        self.certificate = self.new_certificate("data/server")
        self.start()
        self.sql("postgres", f"CREATE ROLE owner LOGIN CREATEROLE PASSWORD '{PASSWORD}'")

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.server.send_signal(signal.SIGQUIT)
        self.server.wait()
        shutil.rmtree(self.folder)

    def new_certificate(self, name):
        key = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes", "-keyout", f"{name}.key"]
        self._run("openssl", "req", "-x509", *key, "-subj", "/CN=hub", "-out", f"{name}.crt")
        return self.folder / f"{name}.crt"

    def start(self):
        settings = ["listen_addresses=127.0.0.1", "unix_socket_directories=", "ssl=on", "wal_recycle=off"]
        options = [f"--{one}" for one in (*settings, "shared_buffers=32MB", *self._settings)]
        self.server = None

        def ready():
            if self.server is None or self.server.poll() is not None:  # a killed one's memory may linger
                command = [PROGRAMS / "postgres", "-D", self.data, "-p", str(self.port), *options]
                self.server = subprocess.Popen(
                    command, cwd=self.folder, stderr=subprocess.DEVNULL, **self._as
                )
            with contextlib.suppress(psycopg.OperationalError):
                return self.sql("postgres", "SELECT 1")

        until(ready)

    def kill(self):
        """`kill -9` of the server and of every process that it started."""
        self.server.send_signal(signal.SIGSTOP)
        for pid in [*map(int, self._children()), self.server.pid]:
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)
        self.server.wait()

    def _children(self):
        for stat in Path("/proc").glob("[0-9]*/stat"):
            with contextlib.suppress(OSError):
                if int(stat.read_text().rpartition(")")[2].split()[1]) == self.server.pid:
                    yield stat.parent.name

    def database(self):
        name = f"hub_{secrets.token_hex(4)}"
        self.sql("postgres", f"CREATE DATABASE {name} OWNER owner")
        return name

    def copy(self, source, target):
        """The database as it is now, in place of `target`: a backup, or the restoring of one."""
        self.sql("postgres", f"DROP DATABASE IF EXISTS {target} WITH (FORCE)")
        self.sql("postgres", f"ALTER DATABASE {source} ALLOW_CONNECTIONS false")
        self.sql(
            "postgres", "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = %s", source
        )
        self.sql("postgres", f"CREATE DATABASE {target} TEMPLATE {source} OWNER owner")
        self.sql("postgres", f"ALTER DATABASE {source} ALLOW_CONNECTIONS true")

    def url(self, database, user="owner", port=None):
        return f"postgresql://{user}:{PASSWORD}@127.0.0.1:{port or self.port}/{database}"

    def sql(self, database, statement, *values):
        with psycopg.connect(self.url(database, "postgres"), autocommit=True) as connection:
            cursor = connection.execute(statement, values or None)
            return cursor.fetchall() if cursor.description else []

    def holds(self, data):
        """Whether any of the server's files has these bytes."""
        self.sql("postgres", "CHECKPOINT")
        for path in self.data.rglob("*"):
            with contextlib.suppress(FileNotFoundError, IsADirectoryError):
                if data in path.read_bytes():
                    return True
        return False

    def _run(self, *command):
        subprocess.run(command, cwd=self.folder, check=True, capture_output=True, **self._as)


class Proxy:
    """`state` is "open", "cut" or "stalled"."""

    def __init__(self, port):
        self.state, self._target, self._lines = "open", port, []
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.port = self._listener.getsockname()[1]
        threading.Thread(target=self._accept, daemon=True).start()

    def set(self, state):
        was, self.state = self.state, state
        while self._lines and (state == "cut" or was == "stalled"):
            _shut(self._lines.pop())

    def close(self):
        self.set("cut")
        _shut(self._listener)

    def _accept(self):
        with contextlib.suppress(OSError):
            while True:
                near = self._listener.accept()[0]
                try:
                    if self.state == "cut":
                        raise ConnectionError
                    far = socket.create_connection(("127.0.0.1", self._target))
                except OSError:
                    _shut(near)
                    continue
                self._lines += [near, far]
                for pair in ((near, far), (far, near)):
                    pair[0].setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                    threading.Thread(target=self._pump, args=pair, daemon=True).start()

    def _pump(self, source, sink):
        with contextlib.suppress(OSError):
            while data := source.recv(1 << 16):
                if self.state == "open":
                    sink.sendall(data)
        _shut(sink)


def _shut(line):
    with contextlib.suppress(OSError):
        line.shutdown(socket.SHUT_RDWR)
    line.close()
