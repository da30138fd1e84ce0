"""A serial port as libosdp's channel. It never waits, and never keeps a frame to send later."""

import fcntl
import math
import os
import termios
import tty
from pathlib import Path

import osdp

from edged.domain.errors import EdgedError
from edged.door.clock import now_s

_SHORTEST_PACKET_BYTES = 7


class SerialPort(osdp.Channel):  # type: ignore[misc]
    def __init__(self, path: Path, baud: int) -> None:
        self.fault: str | None = None  # libosdp calls from C, so failures are noted here and not raised
        self.drained = True  # the last read found nothing
        self._last = self._perishable = b""
        self._perishes_s = math.inf
        self._handle = -1
        try:
            self._handle = os.open(path, os.O_RDWR | os.O_NOCTTY | os.O_NONBLOCK)
            fcntl.flock(self._handle, fcntl.LOCK_EX | fcntl.LOCK_NB)
            tty.setraw(self._handle)
            self.set_baud(baud)
        except (OSError, termios.error) as error:
            self.close()
            cause = "another program has it" if isinstance(error, BlockingIOError) else error.args[-1]
            raise EdgedError(
                f"{path} cannot be used as a serial port: {cause}",
                "Check `port` against /dev/serial/by-id, and that this user is in the port's group, "
                "often `dialout`",
            ) from None

    def read(self, max_bytes: int) -> bytes:
        """Never more than one packet's end, so that no whole packet is left waiting inside libosdp."""
        data = self._take(min(max_bytes, _SHORTEST_PACKET_BYTES))
        self.drained = not data
        return data

    def set_baud(self, baud: int) -> None:
        """Once what has been written has left."""
        mode = termios.tcgetattr(self._handle)
        mode[tty.CFLAG] = termios.CS8 | termios.CLOCAL | termios.CREAD
        mode[tty.ISPEED] = mode[tty.OSPEED] = getattr(termios, f"B{baud}")
        termios.tcsetattr(self._handle, termios.TCSAFLUSH, mode)

    def _take(self, max_bytes: int) -> bytes:
        try:
            if data := os.read(self._handle, max_bytes):
                return data
            self.fault = "hung up"
        except BlockingIOError:
            pass
        except OSError as error:
            self.fault = error.strerror
        return b""

    def write(self, buf: bytes) -> int:
        self._last = bytes(buf)
        if self._last != self._perishable or now_s() < self._perishes_s:
            try:
                if os.write(self._handle, buf) < len(buf):
                    self.fault = "it takes no more data"
            except OSError as error:
                self.fault = error.strerror
        return len(buf)

    def flush(self) -> None:
        self._take(4096)

    def expire_last_frame(self, at_s: float) -> None:
        """libosdp repeats a reply for as long as the panel asks again. From `at_s`, this one is dropped."""
        self._perishable, self._perishes_s = self._last, at_s

    def close(self) -> None:
        if self._handle >= 0:
            os.close(self._handle)
            self._handle = -1
