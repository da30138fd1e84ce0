"""The box as a reader on an OSDP bus: what everyday work and pairing have in common."""

import logging
import re
from collections.abc import Callable
from pathlib import Path

import osdp

from edged.config.door import Osdp, read_secret
from edged.domain.errors import EdgedError
from edged.door.serial_port import SerialPort

log = logging.getLogger(__name__)

TICK_S = 0.01
_MAX_READS = 1000  # in one tick, so that a babbling bus holds up nothing else
_PUBLIC_KEY = bytes(range(0x30, 0x40))  # SCBK-D, which the standard prints
_CAPABILITIES = [
    (osdp.Capability.CardDataFormat, 1, 0),
    (osdp.Capability.LEDControl, 1, 1),
    (osdp.Capability.AudibleControl, 1, 1),
]


class Reader:
    """Without a key it is in install mode, in which a panel can connect with the standard's default key."""

    def __init__(self, settings: Osdp, key: bytes | None, on_command: Callable[[object], object]) -> None:
        osdp.set_log_handler(lambda address, level, message, file, line: log.debug("libosdp: %s", message))
        self.port = SerialPort(settings.port, settings.baud)
        info = osdp.PDInfo(
            address=settings.address,
            channel=self.port,
            scbk=key,
            flags=[osdp.LibFlag.EnforceSecure if key else osdp.LibFlag.InstallMode],
            baud_rate=settings.baud,
        )
        capabilities = osdp.PDCapabilities(_CAPABILITIES)
        self.device = osdp.PeripheralDevice(info, capabilities, osdp.LogLevel.Error, on_command)

    def drain(self, before_each_read: Callable[[], None] = lambda: None) -> None:
        """libosdp takes one packet for each `refresh`, and a shared bus carries every other reader's too."""
        for _ in range(_MAX_READS):
            before_each_read()
            self.device.ctx.refresh()
            if self.port.drained:
                break
        while not self.device.command_queue.empty():  # the library keeps a copy of every command
            self.device.command_queue.get()


def answer(command: object) -> object:
    """Lights and sounds are acknowledged. A new key, address or speed is taken only while pairing."""
    if isinstance(command, osdp.commands.Status) and command.type == osdp.StatusReportType.Local:
        return osdp.commands.Status(type=command.type, report=bytes(2))  # no tamper, no power fault
    if isinstance(command, osdp.commands.LED | osdp.commands.Buzzer):
        return None
    raise osdp.NakError(osdp.NakCode.Record)


def is_guessable(key: bytes) -> bool:
    return key == _PUBLIC_KEY or len(set(key)) == 1


def read_key(path: Path) -> bytes:
    advice = "Make one with `openssl rand -hex 16` and give the panel the same, or take the panel's own"
    text = read_secret(path).strip() if path.exists() else ""
    if not re.fullmatch("[0-9a-fA-F]{32}", text):
        raise EdgedError(f"{path} does not hold a key of 32 hexadecimal digits", advice, "door pair-osdp")
    key = bytes.fromhex(text)
    if is_guessable(key):
        raise EdgedError(f"{path} holds a default key that anybody can guess", advice, "door pair-osdp")
    return key
