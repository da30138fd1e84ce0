"""Cutting off a TCP client that sends without ever ending its message.

libzmq limits a frame but not their number, and gathers a whole message before it shows any of it. The
kernel's count of each connection's bytes is the only sign of one that is still growing.
"""

import contextlib
import logging
import socket
import struct
from collections.abc import Iterator

import zmq
from zmq.utils.monitor import recv_monitor_message

log = logging.getLogger(__name__)

MAX_UNREAD_BYTES = 8_000_000
_PERIOD_S = 0.05
_BYTES_RECEIVED = struct.Struct("128xQ")  # tcpi_bytes_received, in Linux's struct tcp_info


class Meter:
    """For the thread that reads the socket. That calls `follow` whenever `events` can be read."""

    def __init__(self, router: "zmq.Socket[bytes]") -> None:
        self.events = router.get_monitor_socket(zmq.EVENT_ACCEPTED | zmq.EVENT_DISCONNECTED)
        self.events.rcvhwm = 0  # a full queue would stop libzmq's own thread
        self._due_s = 0.0
        self._marks: dict[int, int] = {}  # by descriptor: the bytes received when its last message was read

    def follow(self) -> None:
        while self.events.poll(0):
            event = recv_monitor_message(self.events)
            if event["event"] == zmq.EVENT_ACCEPTED:
                self._marks[event["value"]] = 0
            else:
                self._marks.pop(event["value"], None)

    def read(self, frame: zmq.Frame) -> None:
        """A whole message has come with this frame."""
        descriptor = frame.get(zmq.SRCFD)
        if descriptor in self._marks:
            with contextlib.suppress(OSError), _borrowed(descriptor) as link:
                self._marks[descriptor] = _received(link)

    def cut_excess(self, now_s: float) -> None:
        if now_s < self._due_s:
            return
        self._due_s = now_s + _PERIOD_S
        for descriptor, mark in list(self._marks.items()):
            with contextlib.suppress(OSError), _borrowed(descriptor) as link:  # closed by now, or not TCP
                if _received(link) - mark > MAX_UNREAD_BYTES:
                    log.warning("%s was cut off: its message did not end", link.getpeername()[0])
                    link.shutdown(socket.SHUT_RDWR)
                    del self._marks[descriptor]


@contextlib.contextmanager
def _borrowed(descriptor: int) -> Iterator[socket.socket]:
    """It stays libzmq's to close."""
    link = socket.socket(fileno=descriptor)
    try:
        yield link
    finally:
        link.detach()


def _received(link: socket.socket) -> int:
    info = link.getsockopt(socket.IPPROTO_TCP, socket.TCP_INFO, _BYTES_RECEIVED.size)
    return int(_BYTES_RECEIVED.unpack(info.ljust(_BYTES_RECEIVED.size, b"\0"))[0])
