"""A small process that owns the lock's line, and locks unless it keeps being told not to.

gpiod promises nothing about a line once its owner has gone, and some drivers leave the last level. So the
client, which is large and talks to the network, never holds this line. It sends the guard a time until which
to stay unlocked, never more than `HOLD_S` ahead. Times are absolute, so a late message opens nothing.
"""

import contextlib
import select
import signal
import socket
import subprocess
import sys
from pathlib import Path

from edged.domain.errors import EdgedError
from edged.door import gpio
from edged.door.clock import now_s

HOLD_S = 1.0
_ANSWER_S = 1.0
_START_S = 15.0
_LOOK_S = 0.05  # select's own timeout stands still while the box is suspended
_LOCKED, _UNLOCKED = b"locked", b"unlocked"
_SILENT = ("the lock's guard did not start", "See the lines above this one")


class GuardLostError(Exception):
    """The guard is dead or frozen, and the line may be at either level."""


class Guard:
    """The client's end. The line is locked by the time that this is made."""

    def __init__(self, chip: Path, line: int, unlock_low: bool) -> None:
        self._socket, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
        self._asked_s: float | None = None
        command = [sys.executable, "-P", "-m", __name__, str(chip), str(line), str(int(unlock_low))]
        with theirs:  # in a session of its own, Ctrl-Z and signals to the client's group pass it by
            self._process = subprocess.Popen(command, stdin=theirs.fileno(), start_new_session=True)
        answer = self._socket.recv(4096) if select.select([self._socket], [], [], _START_S)[0] else b""
        if answer != _LOCKED:
            self.kill()
            raise EdgedError(*(answer.decode().split("\0") if answer else _SILENT))
        self._socket.setblocking(False)

    def unlock_until(self, until_s: float) -> None:
        try:
            self._socket.send(repr(until_s).encode())
        except OSError as error:
            raise GuardLostError from error
        self._asked_s = self._asked_s or now_s()

    def answers(self) -> list[bool]:
        """Whether the line was unlocked, after each message that has been answered since the last call."""
        overdue = self._asked_s is not None and now_s() - self._asked_s > _ANSWER_S
        states = []
        with contextlib.suppress(OSError):  # no more for now, or a loss that the next send finds
            while answer := self._socket.recv(4096):
                states.append(answer == _UNLOCKED)
        if states:
            self._asked_s = None
        elif overdue:
            raise GuardLostError
        return states

    def close(self) -> None:
        self._socket.close()
        with contextlib.suppress(subprocess.TimeoutExpired):
            self._process.wait(_ANSWER_S)

    def kill(self) -> None:
        self._process.kill()
        self._process.wait()
        self._socket.close()

    @property
    def failed(self) -> bool:
        """It has not ended by itself with the line locked."""
        return self._process.returncode != 0


def _keep(client: socket.socket, lines: gpio.Lines, line: int) -> None:
    until_s, unlocked = 0.0, False
    client.send(_LOCKED)
    while True:
        wait_s = max(0.0, min(_LOOK_S, until_s - now_s())) if unlocked else None
        asked = select.select([client], [], [], wait_s)[0]
        if asked:
            if not (message := client.recv(64)):
                return
            until_s = min(float(message), now_s() + HOLD_S)
        if unlocked != (now_s() < until_s):
            unlocked = not unlocked
            lines.set(line, unlocked)
        if asked:
            with contextlib.suppress(BlockingIOError):
                client.send(_UNLOCKED if unlocked else _LOCKED)


def _main(chip: str, line: str, unlock_low: str) -> None:
    for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP, signal.SIGQUIT):
        signal.signal(number, signal.SIG_IGN)  # it ends when the client does, never before
    client = socket.socket(fileno=0)
    client.setblocking(False)
    try:
        lines = gpio.Lines(Path(chip), {int(line): gpio.output(unlock_low == "1")}, "lock")
    except EdgedError as error:
        client.send(f"{error.cause}\0{error.remedy}".encode(errors="replace"))
        sys.exit(1)
    try:
        with contextlib.suppress(ConnectionError):
            _keep(client, lines, int(line))
    finally:
        lines.set(int(line), False)
        lines.release()


if __name__ == "__main__":
    _main(*sys.argv[1:])
