"""Bounding what clients can make the daemon hold: descriptors, handshakes and unfinished messages.

libzmq accepts any number of connections, reserves whatever size a frame announces even before the client
has shown a key, and gathers any number of frames into one message. So it does not listen on the endpoint
itself. The gateway does, and passes the bytes on, still encrypted, for as long as they are within limits.
"""

import asyncio
import collections
import contextlib
import logging
import math
import os
import secrets
import socket
import threading
import time
from collections.abc import Callable, Coroutine, Hashable, Sequence
from dataclasses import dataclass, field

import zmq

from edged.wire.endpoint import listen
from edged.wire.framing import SEAL_BYTES, FrameSizes, Handshake

log = logging.getLogger(__name__)

# A connection takes three descriptors, and a process commonly may have 1,024.
MAX_HANDSHAKES = 64
MAX_CLIENTS = 128
MAX_UNREAD_BYTES = 8_000_000  # for one client
MAX_UNREAD_BYTES_IN_ALL = 32_000_000
_HANDSHAKE_MS = 5000
_HANDSHAKE_BYTES = 2048  # a client's HELLO and INITIATE come to about 530
_CHUNK_BYTES = 65_536
_AHEAD_BYTES = 512  # read past the present frame at once, which bounds how many frames one read brings
_FRAME_COST_BYTES = 16_384  # beyond its size: a small frame can keep one of libzmq's buffers alive
_STALL_S = 3.0  # for which a client may leave what it is sent unread
_ROOM_S = 1.0  # for which a client at its limit waits for the server to read
_LOOK_S = 0.01
_CROWDED_PAUSE_S = 0.002  # between connections, so that a handshake has at least MAX_HANDSHAKES times this
_WARN_EVERY_S = 10.0


class _ExcessError(Exception):
    """Says which limit a client has passed."""


@dataclass(eq=False)
class _Connection:
    outer: socket.socket
    inner: socket.socket
    name: bytes  # the address under which libzmq knows it
    peer: str
    handshake: Handshake = field(default_factory=Handshake)
    key: str | None = None  # known from its first message
    heard_s: float = field(default_factory=time.monotonic)
    unread: collections.deque[int] = field(default_factory=collections.deque)  # each frame's size
    unread_bytes: int = 0
    pumps: list[asyncio.Task[None]] = field(default_factory=list)

    def close(self) -> None:
        self.outer.close()
        self.inner.close()

    def add_frame(self, size: int) -> None:
        self.unread.append(size)
        self.unread_bytes += size + _FRAME_COST_BYTES

    def drop_frame(self, size: int) -> None:
        """Any before it were commands, such as PING, which libzmq answers itself."""
        while self.unread:
            oldest = self.unread.popleft()
            self.unread_bytes -= oldest + _FRAME_COST_BYTES
            if oldest == size:
                return


class Gateway:
    """Has a thread of its own from the moment that it is made. The router's reader calls `read`."""

    def __init__(self, endpoint: str, router: "zmq.Socket[bytes]") -> None:
        self._listener = listen(endpoint)
        self._inner_name = f"edged-wire-{secrets.token_hex(16)}"
        router.handshake_ivl = _HANDSHAKE_MS
        router.backlog = MAX_HANDSHAKES + MAX_CLIENTS
        router.setsockopt(zmq.IPC_FILTER_PID, os.getpid())  # nobody goes round the gateway
        router.bind(f"ipc://@{self._inner_name}")
        self._connections: dict[bytes, _Connection] = {}
        self._warned_s = -math.inf
        self._loop = asyncio.new_event_loop()
        self._accepting = self._loop.create_task(self._accept())
        self._thread = threading.Thread(target=self._run, name="gateway", daemon=True)
        self._thread.start()

    def read(self, frames: Sequence[zmq.Frame], key: str) -> bool:
        """Frees the room that a whole message took. False if its sender has gone."""
        connection = self._connections.get(_sender(frames[0]))
        if connection:
            self._loop.call_soon_threadsafe(self._free, connection, key, [len(one) for one in frames])
        return connection is not None

    def close(self) -> None:
        """After the router has closed, so that its last messages are still passed on."""
        self._loop.call_soon_threadsafe(self._accepting.cancel)
        self._thread.join()

    def _run(self) -> None:
        with self._listener, contextlib.suppress(asyncio.CancelledError):
            self._loop.run_until_complete(self._accepting)
        self._loop.run_until_complete(self._finish())
        self._loop.close()

    async def _finish(self) -> None:
        if pumps := [pump for one in self._connections.values() for pump in one.pumps]:
            await asyncio.wait(pumps, timeout=_ROOM_S)
        for connection in list(self._connections.values()):
            self._end(connection)
        await asyncio.sleep(_LOOK_S)  # for the pumps to end and their sockets to close

    async def _accept(self) -> None:
        while True:
            try:
                outer, address = await self._loop.sock_accept(self._listener)
                self._open(outer, address[0] if isinstance(address, tuple) else "a local client")
                crowded = self._thin_out(accepted=False)
            except OSError as error:
                self._warn(f"a connection could not be taken: {error.strerror}")
                crowded = True
            await asyncio.sleep(_CROWDED_PAUSE_S if crowded else 0)

    def _open(self, outer: socket.socket, peer: str) -> None:
        with contextlib.ExitStack() as on_failure:
            on_failure.enter_context(outer)
            if outer.family != socket.AF_UNIX:
                outer.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                outer.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
            inner = on_failure.enter_context(socket.socket(socket.AF_UNIX))
            inner.setblocking(False)
            inner.bind("")  # the kernel chooses a name
            inner.connect(f"\0{self._inner_name}")
            on_failure.pop_all()
        connection = _Connection(outer, inner, inner.getsockname(), peer)
        self._connections[connection.name] = connection
        for direction in (self._pass_in, self._pass_out):
            connection.pumps.append(self._loop.create_task(self._pump(direction, connection)))

    async def _pump(
        self, direction: Callable[[_Connection], Coroutine[None, None, None]], connection: _Connection
    ) -> None:
        try:
            with contextlib.suppress(OSError):  # which a stall is, too
                await direction(connection)
        except _ExcessError as excess:
            self._warn(f"{connection.peer} was cut off: {excess}")
        finally:
            self._end(connection)

    async def _pass_in(self, connection: _Connection) -> None:
        frames, handshake_bytes = FrameSizes(), 0
        while data := await self._loop.sock_recv(
            connection.outer, min(frames.body_left + _AHEAD_BYTES, _CHUNK_BYTES)
        ):
            sizes = frames.feed(data)
            if connection.handshake.accepted:
                await self._make_room(connection, sizes)
            elif (handshake_bytes := handshake_bytes + sum(sizes) + len(sizes)) > _HANDSHAKE_BYTES:
                raise _ExcessError("its handshake is too long")
            await self._loop.sock_sendall(connection.inner, data)
            await asyncio.sleep(0)  # neither call gives way to the others unless it has to wait

    async def _pass_out(self, connection: _Connection) -> None:
        while data := await self._loop.sock_recv(connection.inner, _CHUNK_BYTES):
            if not connection.handshake.accepted:
                connection.handshake.feed(data)
                self._thin_out(accepted=True)
            async with asyncio.timeout(_STALL_S):
                await self._loop.sock_sendall(connection.outer, data)
            await asyncio.sleep(0)

    async def _make_room(self, connection: _Connection, sizes: list[int]) -> None:
        """Frames count in full from their header on, as they do for libzmq."""
        deadline_s = time.monotonic() + _ROOM_S
        while sizes and connection.unread_bytes + sum(sizes) > MAX_UNREAD_BYTES:
            if time.monotonic() > deadline_s or not connection.unread:
                raise _ExcessError("its message is too long")
            await asyncio.sleep(_LOOK_S)
        for size in sizes:
            connection.add_frame(size)
        everyone = self._connections.values()
        while sizes and sum(one.unread_bytes for one in everyone) > MAX_UNREAD_BYTES_IN_ALL:
            greediest = _greediest(list(everyone), lambda one: one.key, lambda one: one.unread_bytes)
            if greediest is connection:
                raise _ExcessError("too many messages are unfinished")
            self._warn(f"{greediest.peer} was cut off: too many messages are unfinished")
            self._end(greediest)

    def _free(self, connection: _Connection, key: str, sizes: list[int]) -> None:
        connection.key, connection.heard_s = key, time.monotonic()
        for size in sizes:
            connection.drop_frame(size + SEAL_BYTES)

    def _thin_out(self, *, accepted: bool) -> bool:
        """A newcomer is never turned away. The address or key with the most connections loses one."""
        crowd = [one for one in self._connections.values() if one.handshake.accepted == accepted]
        if len(crowd) <= (MAX_CLIENTS if accepted else MAX_HANDSHAKES):
            return False
        greediest = _greediest(crowd, lambda one: one.key if accepted else one.peer, lambda one: 1)
        self._warn(f"{greediest.peer} was cut off: there are too many connections")
        self._end(greediest)
        return True

    def _end(self, connection: _Connection) -> None:
        if self._connections.pop(connection.name, None):
            for pump in connection.pumps:
                pump.cancel()
            ended = asyncio.gather(*connection.pumps, return_exceptions=True)
            ended.add_done_callback(lambda _: connection.close())  # until then the loop may watch its sockets

    def _warn(self, text: str) -> None:
        if time.monotonic() - self._warned_s >= _WARN_EVERY_S:
            self._warned_s = time.monotonic()
            log.warning("%s", text)


def _greediest(
    crowd: list[_Connection], owner: Callable[[_Connection], Hashable], weight: Callable[[_Connection], int]
) -> _Connection:
    """Of the owner whose connections weigh most, the one that has been silent for longest."""
    totals: collections.Counter[Hashable] = collections.Counter()
    for one in crowd:
        totals[owner(one)] += weight(one)
    return max(filter(weight, crowd), key=lambda one: (totals[owner(one)], -one.heard_s))


def _sender(frame: zmq.Frame) -> bytes:
    descriptor = frame.get(zmq.SRCFD)
    assert isinstance(descriptor, int)
    try:
        borrowed = socket.socket(fileno=descriptor)
        try:
            address = borrowed.getpeername()
        finally:
            borrowed.detach()  # it stays libzmq's to close
    except (OSError, ValueError):  # it has done so
        return b""
    return address if isinstance(address, bytes) else b""
