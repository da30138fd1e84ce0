"""libosdp's controller on a serial line, serviced from the caller's thread."""

import errno
import termios
import time
from collections.abc import Iterator
from typing import Any

import osdp
import serial

from edged_drivers.driver import DeviceFault
from edged_drivers.keystrokes import STALE_S
from edged_drivers.osdp_reader.settings import OsdpSettings

TICK_S = 0.01  # the standard asks for service every 50 ms
WRITE_TIMEOUT_S = 0.2
HANDSHAKE_S = 3.0  # about ten exchanges, each of which a reader must answer within 200 ms
SILENCE_S = 2.0


class _Line(osdp.Channel):  # type: ignore[misc]
    """libosdp calls this from C, so a failure is noted and not raised."""

    def __init__(self, settings: OsdpSettings) -> None:
        self.port = serial.Serial(
            settings.line, settings.baud, timeout=0, write_timeout=WRITE_TIMEOUT_S, exclusive=True
        )
        self.failed = False
        self.heard_s: float | None = None

    def read(self, max_bytes: int) -> bytes:
        try:
            data = self.port.read(max_bytes)
        except OSError:
            self.failed, data = True, b""
        if data:
            self.heard_s = time.monotonic()
        return data

    def write(self, buf: bytes) -> int:
        try:
            self.port.write(buf)
        except OSError:
            self.failed = True
        return len(buf)

    def flush(self) -> None:
        self.read(4096)


class Session:
    """Ends at the first trouble, because libosdp itself would stay away from the reader for minutes.

    With `installing`, libosdp falls back on the standard's public key, and sets ours through that.
    """

    def __init__(self, settings: OsdpSettings, *, installing: bool = False) -> None:
        settings.check_key()
        self._settings = settings
        try:
            self._line = _Line(settings)
        except (OSError, ValueError, termios.error) as error:
            raise _opening_fault(error, settings) from None
        flags = [] if installing else [osdp.LibFlag.EnforceSecure]
        info = osdp.PDInfo(settings.address, self._line, settings.key, flags=flags, baud_rate=settings.baud)
        self._panel = osdp.ControlPanel([info], osdp.LogLevel.Emergency)
        self._ticked_s = time.monotonic()

    def handshake(self) -> Iterator[None]:
        """Yields after each short wait, until the secure channel is up."""
        deadline_s = time.monotonic() + HANDSHAKE_S
        while not self._secure():
            if time.monotonic() > deadline_s:
                raise self._silent() if self._line.heard_s is None else self._insecure()
            self.tick()
            yield None

    def ask_status(self) -> None:
        query = osdp.commands.Status(type=osdp.StatusReportType.Local)
        self._panel.submit_command(self._settings.address, query)

    def poll(self) -> list[Any]:
        """libosdp's events that came over the secure channel within one short wait."""
        if time.monotonic() - self._ticked_s > STALE_S:  # an answer that waited for us is too old to act on
            raise DeviceFault("stalled", f"{self._settings} was not polled in time", "Check the box's load.")
        events = self.tick()
        if not self._secure() or time.monotonic() - (self._line.heard_s or 0) > SILENCE_S:
            raise self._silent()
        return events

    def tick(self) -> list[Any]:
        time.sleep(TICK_S)
        self._panel.ctx.refresh()
        self._ticked_s = time.monotonic()
        if self._line.failed:
            raise DeviceFault("unplugged", f"{self._settings.line} has gone", "Check the adapter's cable.")
        queue = self._panel.event_queue[0]
        return [queue.get() for _ in range(queue.qsize())]

    def close(self) -> None:
        self._line.port.close()
        self._panel._ctx = None  # `teardown` insists on libosdp's thread, and the collector cannot free this

    def _secure(self) -> bool:
        return bool(self._panel.is_sc_active(self._settings.address))

    def _silent(self) -> DeviceFault:
        remedy = "Check its power and wiring, and `address` and `baud`."
        return DeviceFault("no_answer", f"{self._settings} does not answer", remedy)

    def _insecure(self) -> DeviceFault:
        remedy = "Check `baud` and `key_file`, or put the reader in install mode and pair it."
        return DeviceFault("no_secure_channel", f"{self._settings} sets up no secure channel", remedy)


def _opening_fault(error: Exception, settings: OsdpSettings) -> DeviceFault:
    number = getattr(error, "errno", None)
    if number in (errno.EACCES, errno.EPERM):
        remedy = "Run `edged service install`, which puts the daemon in the group `dialout`."
        return DeviceFault("no_permission", f"{settings.line} cannot be opened: permission denied", remedy)
    if number in (errno.EAGAIN, errno.EBUSY):
        remedy = "Stop that program, or give each reader a line of its own."
        return DeviceFault("busy", f"another program or reader has taken {settings.line}", remedy)
    remedy = "Plug the adapter in, and check `line` against /dev/serial/by-id."
    return DeviceFault("no_line", f"{settings.line} is no serial port of {settings.baud} baud", remedy)
