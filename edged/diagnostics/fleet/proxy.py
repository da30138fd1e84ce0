"""A way to a server on loopback that can be slowed, stalled or cut."""

import contextlib
import socket
import threading
import time
from typing import Literal

State = Literal["open", "slow", "stalled", "cut"]
SLOW_S = 0.25  # each way


class Proxy:
    """A stalled one swallows what it is given, so its connections end when it is opened again."""

    def __init__(self, port: int) -> None:
        self.state: State = "open"
        self.accepted = 0
        self._target = port
        self._lines: list[socket.socket] = []
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.port: int = self._listener.getsockname()[1]
        threading.Thread(target=self._accept, daemon=True).start()

    def set(self, state: State) -> None:
        was, self.state = self.state, state
        while self._lines and (state == "cut" or was == "stalled"):
            _shut(self._lines.pop())

    def close(self) -> None:
        self.set("cut")
        _shut(self._listener)

    def _accept(self) -> None:
        with contextlib.suppress(OSError):
            while True:
                near = self._listener.accept()[0]
                self.accepted += 1
                try:
                    if self.state == "cut":
                        raise ConnectionError
                    far = socket.create_connection(("127.0.0.1", self._target))
                except OSError:
                    _shut(near)
                    continue
                self._lines += [near, far]
                for pair in ((near, far), (far, near)):
                    threading.Thread(target=self._pump, args=pair, daemon=True).start()

    def _pump(self, source: socket.socket, sink: socket.socket) -> None:
        with contextlib.suppress(OSError):
            sink.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            while data := source.recv(1 << 16):
                if self.state == "slow":
                    time.sleep(SLOW_S)
                if self.state in ("open", "slow"):
                    sink.sendall(data)
        _shut(sink)


def _shut(line: socket.socket) -> None:
    with contextlib.suppress(OSError):
        line.shutdown(socket.SHUT_RDWR)
    line.close()
