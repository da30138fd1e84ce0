"""The daemon's end of the wire: who may connect, who holds each door's lease, and who is sent what."""

import collections
import logging
import math
import os
import secrets
import threading
import time
import weakref
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Any, Protocol

import zmq
from zmq.utils import z85

from edged.domain.errors import EdgedError
from edged.wire import messages
from edged.wire.gateway import Gateway
from edged.wire.messages import (
    Alarm,
    AlarmCleared,
    Bye,
    Decision,
    Failure,
    Health,
    Heartbeat,
    Lease,
    Message,
    Reply,
    Report,
    Request,
    Status,
    WireError,
)
from edged.wire.pairing import Role

log = logging.getLogger(__name__)

MESSAGES_PER_S = 500  # for each key
MAX_LISTENERS = 16  # for each key
_MAX_REQUESTS = 8  # under way at once, for each key
_TURN_MS = 100
_SEND_WITHIN_S = 1.0  # a grant that waited longer for the socket goes out without a lease


@dataclass(frozen=True)
class Credential:
    name: str
    role: Role
    door: str | None


class Host(Protocol):
    """What the server asks of the daemon."""

    def credential(self, public_key: str) -> Credential | None: ...

    def locked_down(self, door: str) -> bool: ...

    def stands_open(self, door: str) -> bool:
        """Whether the door is within opening hours during which it stays unlocked."""

    def open_alarms(self) -> list[Alarm]:
        """Those that nobody has acknowledged, oldest first."""

    def handle(self, credential: Credential, request: Request | Report) -> dict[str, Any]: ...


@dataclass
class _Listener:
    key: str
    seen_s: float
    proof: str = field(default_factory=lambda: secrets.token_hex(16))
    lease: str | None = None
    proved: bool = False


@dataclass
class _Allowance:
    """One key's share of the daemon."""

    left: float = MESSAGES_PER_S
    filled_s: float = 0.0
    warned_s: float = -math.inf
    slots: threading.Semaphore = field(default_factory=lambda: threading.Semaphore(_MAX_REQUESTS))

    def take(self, now_s: float) -> bool:
        self.left = min(MESSAGES_PER_S, self.left + (now_s - self.filled_s) * MESSAGES_PER_S)
        self.filled_s = now_s
        if self.left < 1:
            return False
        self.left -= 1
        return True


class Server:
    """`serve` runs on one thread; the other methods may be called from any.

    `on_door(door, online)` is called when a door gains a client that can open it, and when it loses that
    client. The calls come in order, on the thread that logs the doors' reports, so they may wait for a disk.
    """

    def __init__(
        self,
        endpoint: str,
        secret_key: str,
        host: Host,
        on_door: Callable[[str, bool], None] = lambda door, online: None,
    ) -> None:
        self._on_door = on_door
        self._online: set[str] = set()
        self.alive_s = time.monotonic()
        self._host = host
        self._listeners: dict[bytes, _Listener] = {}
        self._holders: dict[str, _Listener] = {}
        self._allowances: dict[str, _Allowance] = collections.defaultdict(_Allowance)
        self._sequences: collections.Counter[str] = collections.Counter()
        self._reported: dict[Credential, Report] = {}  # the last that each key had logged
        self._outbox: collections.deque[Callable[[], None]] = collections.deque()
        self._wake = os.eventfd(0, os.EFD_NONBLOCK | os.EFD_CLOEXEC)
        weakref.finalize(self, os.close, self._wake)  # others may still post after `serve` has ended
        self._requests = ThreadPoolExecutor(_MAX_REQUESTS, "request")
        self._reports = ThreadPoolExecutor(1, "report")  # one thread keeps them in order
        self._context = zmq.Context()
        self._zap = self._context.socket(zmq.REP)
        self._zap.bind("inproc://zeromq.zap.01")
        self._socket = self._context.socket(zmq.ROUTER)
        self._socket.curve_server = True
        self._socket.curve_secretkey = secret_key.encode()
        self._socket.zap_domain = b"edged"
        self._socket.setsockopt(zmq.ZAP_ENFORCE_DOMAIN, 1)
        self._socket.maxmsgsize = 2 * messages.MAX_ADMIN_BYTES  # past it libzmq drops the connection
        self._socket.rcvhwm = 8
        try:
            self._gateway = Gateway(endpoint, self._socket)
        except WireError:
            self._context.destroy(linger=0)
            raise

    def publish(
        self, message: Decision | Alarm | AlarmCleared | Health, decided_s: float = -math.inf
    ) -> None:
        self._post(lambda: self._deliver(message, decided_s))

    def send_heartbeats(self) -> None:
        """Tell every door now, and not at its next lease, of a lock-down or a change in opening hours."""
        self._post(self._beat)

    def online(self, door: str) -> bool:
        holder = self._holder(door)
        return holder is not None and holder.proved

    def serve(self, stop: threading.Event) -> None:
        poller = zmq.Poller()
        for source in (self._zap, self._socket, self._wake):
            poller.register(source, zmq.POLLIN)
        while not stop.is_set() or self._outbox:
            ready = dict(poller.poll(_TURN_MS))
            self.alive_s = time.monotonic()
            try:
                if self._wake in ready:
                    os.eventfd_read(self._wake)
                while self._outbox:
                    self._outbox.popleft()()
                if self._zap in ready:
                    self._admit()
                if self._socket in ready:
                    self._receive()
                self._watch_doors()
            except Exception:
                log.exception("a message could not be handled")
        self._requests.shutdown(cancel_futures=True)
        self._reports.shutdown()
        self._context.destroy(linger=200)
        self._gateway.close()

    def _admit(self) -> None:
        version, request_id, _, _, _, mechanism, *keys = self._zap.recv_multipart()
        verdict = [b"400", b"unknown key", b""]
        try:
            key = z85.encode(keys[0])
            if mechanism == b"CURVE" and self._host.credential(key.decode()):
                verdict = [b"200", b"OK", key]
        finally:
            self._zap.send_multipart([version, request_id, *verdict, b""])

    def _receive(self) -> None:
        address, first, *rest = self._socket.recv_multipart(copy=False)
        route, key = address.bytes, str(first.get("User-Id"))
        connected = self._gateway.read([first, *rest], key)
        allowance, now_s = self._allowances[key], time.monotonic()
        if not allowance.take(now_s):
            if now_s - allowance.warned_s > 1 and self._host.credential(key):
                allowance.warned_s = now_s
                self._send(route, Failure(error=f"over {MESSAGES_PER_S} messages a second. Send fewer."))
            if connected:
                time.sleep(0.001)  # lets the flood back up into its sender; others are served in turn
            return
        credential = self._host.credential(key)
        if credential is None:  # revoked since it connected
            return
        limit = messages.MAX_ADMIN_BYTES if credential.role == "admin" else messages.MAX_BYTES
        try:
            if rest or len(first) > limit:
                raise WireError("oversized message", f"Send one frame of at most {limit} bytes")
            self._dispatch(route, key, credential, messages.parse_to_daemon(first.bytes))
        except WireError as error:
            self._send(route, Failure.of(error))

    def _dispatch(self, route: bytes, key: str, credential: Credential, message: messages.ToDaemon) -> None:
        if isinstance(message, Lease):
            self._renew(route, key, credential, message)
        elif isinstance(message, Bye):
            if listener := self._listeners.pop(route, None):
                listener.seen_s = -math.inf
        elif not _may(credential.role, message):
            raise WireError(
                f"a key of role {credential.role} may not send {message.type!r}", "Use another key"
            )
        elif not self._allowances[key].slots.acquire(blocking=False):
            raise WireError(f"over {_MAX_REQUESTS} requests under way", "Wait for their replies")
        else:
            pool = self._reports if isinstance(message, Report) else self._requests
            work = pool.submit(self._answer, route, credential, message)
            work.add_done_callback(lambda _: self._allowances[key].slots.release())

    def _answer(self, route: bytes, credential: Credential, message: Request | Report) -> None:
        ref = message.ref
        answer: Message
        try:
            answer = Reply(ref=ref, body=self._handle(credential, message))
        except EdgedError as error:
            answer = Failure.of(error, ref)
        except Exception as error:
            log.exception("a request failed")
            answer = Failure(ref=ref, error=f"the daemon failed: {error}. See its log.")
        self._post(lambda: self._send(route, answer))

    def _handle(self, credential: Credential, message: Request | Report) -> dict[str, Any]:
        if not isinstance(message, Report):
            return self._host.handle(credential, message)
        if not message.ref or self._reported.get(credential) != message:
            self._host.handle(credential, message)
            self._reported[credential] = message
        return {}

    def _renew(self, route: bytes, key: str, credential: Credential, message: Lease) -> None:
        now_s = time.monotonic()
        self._listeners = {r: one for r, one in self._listeners.items() if _is_live(one)}
        listener, alarms = self._listeners.get(route), None
        if listener is None or listener.key != key:
            if sum(one.key == key for one in self._listeners.values()) >= MAX_LISTENERS:
                raise WireError(f"over {MAX_LISTENERS} clients use this key", "Give each its own")
            if credential.role != "door":
                alarms = self._send_open_alarms(route)
            listener = self._listeners[route] = _Listener(key, now_s)
        listener.seen_s, listener.lease = now_s, message.lease
        listener.proved = message.heard == listener.proof
        if credential.door is None:
            self._send(route, Heartbeat(proof=listener.proof, online=False, alarms=alarms))
            return
        if message.lease and self._holder(credential.door) is None:
            self._holders[credential.door] = listener
        self._send(route, self._heartbeat(credential.door, listener))

    def _send_open_alarms(self, route: bytes) -> tuple[str, ...]:
        alarms = self._host.open_alarms()
        for alarm in alarms:
            self._send(route, alarm)
        return tuple(alarm.id for alarm in alarms if alarm.id)

    def _heartbeat(self, door: str, listener: _Listener) -> Heartbeat:
        holder, lockdown = self._holder(door), self._host.locked_down(door)
        online = holder is listener and listener.proved
        return Heartbeat(
            proof=listener.proof,
            online=online,
            held=holder is not None and holder is not listener,
            lockdown=lockdown,
            stand_open=listener.lease if online and not lockdown and self._host.stands_open(door) else None,
        )

    def _beat(self) -> None:
        for route, listener in self._listeners.items():
            credential = self._host.credential(listener.key)
            if credential and credential.door is not None:
                self._send(route, self._heartbeat(credential.door, listener))

    def _watch_doors(self) -> None:
        online = set(filter(self.online, self._holders))
        for door in sorted(online ^ self._online):
            self._reports.submit(self._tell_of_door, door, door in online)
        self._online = online

    def _tell_of_door(self, door: str, online: bool) -> None:
        try:
            self._on_door(door, online)
        except Exception:
            log.exception("the change at door %s could not be recorded", door)

    def _holder(self, door: str) -> _Listener | None:
        holder = self._holders.get(door)
        return holder if holder and holder.lease and _is_live(holder) else None

    def _deliver(self, message: Decision | Alarm | AlarmCleared | Health, decided_s: float) -> None:
        holder = None
        if isinstance(message, Decision):
            self._sequences[message.door] += 1
            message = message.model_copy(update={"seq": self._sequences[message.door]})
            if message.outcome == "grant" and time.monotonic() - decided_s <= _SEND_WITHIN_S:
                holder = self._holder(message.door)
        for route, listener in self._listeners.items():
            credential = self._host.credential(listener.key)
            if credential is None:
                continue
            if credential.role != "door" or (
                isinstance(message, Decision) and message.door == credential.door
            ):
                lease = {"lease": listener.lease} if listener is holder else {}
                self._send(route, message.model_copy(update=lease))

    def _send(self, route: bytes, message: Message) -> None:
        self._socket.send_multipart([route, message.encode()])  # a ROUTER drops rather than waits

    def _post(self, action: Callable[[], None]) -> None:
        self._outbox.append(action)
        os.eventfd_write(self._wake, 1)


def _is_live(listener: _Listener) -> bool:
    return time.monotonic() - listener.seen_s <= messages.LEASE_LIFE_S


def _may(role: Role, message: Request | Report) -> bool:
    if isinstance(message, Report):
        return role == "door"
    return role == "admin" or (role == "observer" and isinstance(message, Status))
