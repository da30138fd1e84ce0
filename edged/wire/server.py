"""The daemon's end of the wire: who may connect, and what each key may ask."""

import collections
import logging
import math
import os
import threading
import time
import weakref
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import Any

import zmq
from zmq.utils import z85

from edged.domain.errors import EdgedError
from edged.domain.rights import KeyRole
from edged.wire import messages
from edged.wire.allowance import MAX_REQUESTS, MESSAGES_PER_S, Allowance
from edged.wire.gateway import Gateway
from edged.wire.host import Host, KeyHolder
from edged.wire.listeners import Listeners
from edged.wire.messages import (
    Alarm,
    AlarmCleared,
    Bye,
    Decision,
    Failure,
    Health,
    Lease,
    Look,
    Message,
    Reply,
    Report,
    Request,
    Status,
    WireError,
)

log = logging.getLogger(__name__)

_TURN_MS = 100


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
        self._listeners = Listeners(host, self._send)
        self._allowances: dict[str, Allowance] = collections.defaultdict(Allowance)
        self._reported: dict[KeyHolder, Report] = {}  # the last that each key had logged
        self._outbox: collections.deque[Callable[[], None]] = collections.deque()
        self._wake = os.eventfd(0, os.EFD_NONBLOCK | os.EFD_CLOEXEC)
        weakref.finalize(self, os.close, self._wake)  # others may still post after `serve` has ended
        self._requests = ThreadPoolExecutor(MAX_REQUESTS, "request")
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
        self._post(lambda: self._listeners.deliver(message, decided_s))

    def send_heartbeats(self) -> None:
        """Tell every door now, and not at its next lease, of a lock-down or a change in opening hours."""
        self._post(self._listeners.beat)

    def online(self, door: str) -> bool:
        return self._listeners.online(door)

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
            if mechanism == b"CURVE" and self._host.key_holder(key.decode()):
                verdict = [b"200", b"OK", key]
        finally:
            self._zap.send_multipart([version, request_id, *verdict, b""])

    def _receive(self) -> None:
        address, first, *rest = self._socket.recv_multipart(copy=False)
        route, key = address.bytes, str(first.get("User-Id"))
        connected = self._gateway.read([first, *rest], key)
        allowance, now_s = self._allowances[key], time.monotonic()
        if not allowance.take(now_s):
            if now_s - allowance.warned_s > 1 and self._host.key_holder(key):
                allowance.warned_s = now_s
                self._send(route, Failure(error=f"over {MESSAGES_PER_S} messages a second. Send fewer."))
            if connected:
                time.sleep(0.001)  # lets the flood back up into its sender; others are served in turn
            return
        key_holder = self._host.key_holder(key)
        if key_holder is None:  # revoked since it connected
            return
        limit = messages.MAX_ADMIN_BYTES if key_holder.role == "admin" else messages.MAX_BYTES
        if rest or len(first) > limit:
            oversized = WireError("oversized message", f"Send one frame of at most {limit} bytes")
            self._send(route, Failure.of(oversized))
            return
        try:
            self._dispatch(route, key, key_holder, messages.parse_to_daemon(first.bytes))
        except WireError as error:
            self._send(route, Failure.of(error, messages.ref_of(first.bytes)))

    def _dispatch(self, route: bytes, key: str, key_holder: KeyHolder, message: messages.ToDaemon) -> None:
        if key_holder.role == "screen" and not isinstance(message, Look):
            raise WireError(f"a screen's key may not send {message.type!r}", "Use another key")
        if isinstance(message, Lease):
            self._listeners.renew(route, key, key_holder, message)
        elif isinstance(message, Bye):
            self._listeners.drop(route, key_holder.door)
        elif not _may(key_holder.role, message):
            raise WireError(
                f"a key of role {key_holder.role} may not send {message.type!r}", "Use another key"
            )
        elif not self._allowances[key].slots.acquire(blocking=False):
            busy = WireError(f"over {MAX_REQUESTS} requests under way", "Wait for their replies")
            self._send(route, Failure.of(busy))  # without its `ref`, so that a door repeats its report
        else:
            if key_holder.door:
                key_holder = replace(key_holder, holds_lease=self._listeners.holds(route, key_holder.door))
            pool = self._reports if isinstance(message, Report) else self._requests
            work = pool.submit(self._answer, route, key_holder, message)
            work.add_done_callback(lambda _: self._allowances[key].slots.release())

    def _answer(self, route: bytes, key_holder: KeyHolder, message: Request | Report) -> None:
        ref = message.ref
        answer: Message
        try:
            answer = Reply(ref=ref, body=self._handle(key_holder, message))
        except EdgedError as error:
            answer = Failure.of(error, ref)
        except Exception as error:
            log.exception("a request failed")
            answer = Failure(ref=ref, error=f"the daemon failed: {error}. See its log.")
        self._post(lambda: self._send(route, answer))

    def _handle(self, key_holder: KeyHolder, message: Request | Report) -> dict[str, Any]:
        if not isinstance(message, Report):
            return self._host.handle(key_holder, message)
        if not message.ref or self._reported.get(key_holder) != message:
            self._host.handle(key_holder, message)
            self._reported[key_holder] = message
        return {}

    def _watch_doors(self) -> None:
        online = self._listeners.online_doors()
        for door in sorted(online ^ self._online):
            self._reports.submit(self._tell_of_door, door, door in online)
        self._online = online

    def _tell_of_door(self, door: str, online: bool) -> None:
        try:
            self._on_door(door, online)
        except Exception:
            log.exception("the change at door %s could not be recorded", door)

    def _send(self, route: bytes, message: Message) -> None:
        self._socket.send_multipart([route, message.encode()])  # a ROUTER drops rather than waits

    def _post(self, action: Callable[[], None]) -> None:
        self._outbox.append(action)
        os.eventfd_write(self._wake, 1)


def _may(role: KeyRole, message: Request | Report) -> bool:
    if isinstance(message, Report):
        return role == "door"
    if isinstance(message, Look):
        return role == "screen"
    return role == "admin" or (role == "observer" and isinstance(message, Status))
