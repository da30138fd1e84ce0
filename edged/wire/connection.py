"""A client's end of the wire."""

import itertools
import os
import time
from collections.abc import Callable
from typing import Any, Self

import zmq

from edged.wire import messages
from edged.wire.messages import Failure, FromDaemon, Message, Reply, Request, WireError
from edged.wire.pairing import Pairing


class NoAnswerError(WireError):
    """The daemon is not there, or does not know this key."""


class Connection:
    """One thread at a time may use it."""

    def __init__(self, pairing: Pairing) -> None:
        self._pairing = pairing
        self._refs = itertools.count(1)
        self._context = zmq.Context()
        self._socket = self._connect()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        self._context.destroy()

    def rebuild(self) -> None:
        """Start afresh: a socket whose handshake was refused never tries again by itself."""
        self._socket.close(linger=0)
        self._socket = self._connect()

    def send(self, message: Message) -> None:
        """Never waits. What cannot be queued is dropped, as it would be by a dead link."""
        if self._socket.poll(0, zmq.POLLOUT):
            self._socket.send(message.encode(), zmq.NOBLOCK)

    def receive(self, timeout_s: float) -> FromDaemon | None:
        if not self._socket.poll(max(0, round(timeout_s * 1000))):
            return None
        return messages.parse_from_daemon(self._socket.recv_multipart()[0])

    def call(
        self, request: Request, timeout_s: float = 10.0, alive: Callable[[], bool] = lambda: True
    ) -> dict[str, Any]:
        """Send a request and return the body of its reply. The wait ends early once `alive` says no."""
        ref = next(self._refs)
        self.send(request.model_copy(update={"ref": ref}))
        deadline = time.monotonic() + timeout_s
        while (answer := self.receive(0.2)) or (time.monotonic() < deadline and alive()):
            if isinstance(answer, Reply) and answer.ref == ref:
                return answer.body
            if isinstance(answer, Failure) and answer.ref in (ref, None):
                raise answer.raised()
        raise NoAnswerError(
            f"the daemon did not answer at {self._pairing.endpoint}",
            "Check that `edged run` is running, and with `edged key list` that this key is not revoked",
        )

    def _connect(self) -> "zmq.Socket[bytes]":
        socket: zmq.Socket[bytes] = self._context.socket(zmq.DEALER)
        try:
            socket.routing_id = os.urandom(16).hex().encode()
            socket.maxmsgsize = messages.MAX_ADMIN_BYTES
            socket.sndhwm = 64
            socket.linger = 200  # ms: time for a last `bye`
            socket.ipv6 = "[" in self._pairing.endpoint
            socket.curve_serverkey = self._pairing.server_key.encode()
            socket.curve_publickey = self._pairing.public_key.encode()
            socket.curve_secretkey = self._pairing.secret_key.encode()
            socket.connect(self._pairing.endpoint)
        except zmq.ZMQError as error:
            socket.close(linger=0)
            raise WireError(
                f"cannot connect to {self._pairing.endpoint}: {error.strerror}",
                "Check the endpoint and keys in the pairing file, or make it again",
            ) from None
        return socket
