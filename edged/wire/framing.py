"""The little that can be seen of a CURVE connection from outside: ZeroMQ's RFC 23 and RFC 26."""

GREETING_BYTES = 64
SEAL_BYTES = 33  # that CURVE adds to each frame of a message
_LONG = 0x02  # a flag: the frame's size takes eight bytes, not one
_READY = b"\x05READY"
_READY_AT = GREETING_BYTES + 2 + 168 + 2  # after the server's WELCOME, and the next frame's header


class FrameSizes:
    """Follows what a client sends, and tells each frame's size as soon as its header has come."""

    def __init__(self) -> None:
        self.body_left = GREETING_BYTES
        self._header = b""

    def feed(self, data: bytes) -> list[int]:
        sizes, at = [], self.body_left
        data = self._header + data
        while at < len(data) and (end := at + (9 if data[at] & _LONG else 2)) <= len(data):
            sizes.append(int.from_bytes(data[at + 1 : end]))
            at = end + sizes[-1]
        self._header, self.body_left = data[at:], max(0, at - len(data))
        return sizes


class Handshake:
    """Follows what the server sends, until it has accepted the client's key."""

    def __init__(self) -> None:
        self._sent = b""

    def feed(self, data: bytes) -> None:
        self._sent += data[: _READY_AT + len(_READY) - len(self._sent)]

    @property
    def accepted(self) -> bool:
        return self._sent[_READY_AT:] == _READY
