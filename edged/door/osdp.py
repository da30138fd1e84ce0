"""The box as a card reader on a panel's OSDP bus, over a secure channel only."""

import logging
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal

import osdp
from pydantic import Field

from edged.domain.errors import EdgedError
from edged.door import wiegand
from edged.door.base import FRESH_S, Context, FilePath, Happening, Notice, read_secret
from edged.door.client import Link, Verdict
from edged.door.clock import now_s
from edged.door.serial_port import SerialPort
from edged.wire.messages import Decision

log = logging.getLogger(__name__)

COLLECT_S = 1.0  # a card that the panel has not polled for by then is withdrawn
_PUBLIC_KEY = bytes(range(0x30, 0x40))  # SCBK-D, which the standard prints
_CAPABILITIES = [
    (osdp.Capability.CardDataFormat, 1, 0),
    (osdp.Capability.LEDControl, 1, 1),
    (osdp.Capability.AudibleControl, 1, 1),
]


class Settings(wiegand.Format):
    port: FilePath
    baud: Literal[9600, 19200, 38400, 57600, 115200, 230400] = 9600
    address: Annotated[int, Field(ge=0, le=126)] = 0
    key_file: FilePath


@dataclass(frozen=True)
class _Offer:
    decision_id: str
    until_s: float


class Output:
    """Services the bus from `tick`, not from libosdp's thread: an old card is gone before a poll is read."""

    tick_s = 0.01

    def __init__(self, settings: Settings, context: Context) -> None:
        self._settings = settings
        self._post = context.post
        self._key = _read_key(settings.key_file)
        self._offer: _Offer | None = None
        self._state = ""
        osdp.set_log_handler(lambda address, level, message, file, line: log.debug("libosdp: %s", message))
        self._connect()

    def handle(self, notice: Notice, at_s: float) -> None:
        match notice:
            case Verdict(decision, opens=True):
                try:
                    self._submit(decision, at_s)
                except EdgedError as error:
                    self._post(Happening("refused", decision.id, error.cause))
            case Link(lockdown=True):
                self._withdraw("the door is locked down")

    def tick(self) -> None:
        if self._port.fault:
            self._withdraw("the serial port failed")
            self._say(f"{self._settings.port} failed ({self._port.fault}); opening it again")
            self._port.close()
            self._connect()
        if self._offer and now_s() >= self._offer.until_s:
            self._withdraw("the panel did not collect the card in time")
        self._reader.ctx.refresh()
        while not self._reader.command_queue.empty():  # the library keeps a copy of every command
            self._reader.command_queue.get()
        if self._reader.is_sc_active():
            self._say("the secure channel is up")
        elif self._reader.is_online():
            self._say("the panel is there, with no secure channel yet. If this lasts, compare the keys.")
        else:
            self._say("no panel is polling. If this lasts, check the wiring, address and baud.")

    def close(self) -> None:
        self._withdraw("the client is stopping")
        self._port.close()

    def _connect(self) -> None:
        self._port = SerialPort(self._settings.port, self._settings.baud)
        info = osdp.PDInfo(
            address=self._settings.address,
            channel=self._port,
            scbk=self._key,
            flags=[osdp.LibFlag.EnforceSecure],
            baud_rate=self._settings.baud,
        )
        capabilities = osdp.PDCapabilities(_CAPABILITIES)
        self._reader = osdp.PeripheralDevice(info, capabilities, osdp.LogLevel.Error, _answer, self._settle)

    def _submit(self, grant: Decision, at_s: float) -> None:
        if grant.card is None:
            raise EdgedError("the grant has no card number, and a panel takes nothing else", "Give one")
        data, bits = self._settings.encode(grant.card)
        if now_s() - at_s > FRESH_S:
            raise EdgedError("the serial port was not ready in time", "Try again")
        if self._port.fault or not self._reader.is_sc_active():
            raise EdgedError("there is no secure channel to the panel", "Check its cable and key")
        self._withdraw("a later grant took its place")
        if not self._reader.submit_event(osdp.events.CardRead(data=data, bits=bits)):
            raise EdgedError("libosdp did not take the card", "Try again")
        self._offer = _Offer(grant.id, at_s + COLLECT_S)

    def _withdraw(self, detail: str) -> None:
        offer, self._offer = self._offer, None
        if offer:
            self._reader.flush_events()
            self._post(Happening("refused", offer.decision_id, detail))

    def _settle(self, event: object, status: object) -> None:
        if self._offer and status == osdp.CompletionStatus.Ok and not self._port.fault:
            self._port.expire_last_frame(self._offer.until_s)
            self._post(Happening("opened", self._offer.decision_id, "the card went to the panel"))
            self._offer = None

    def _say(self, state: str) -> None:
        if state != self._state:
            self._state = state
            log.info("osdp: %s", state)


def _answer(command: object) -> object:
    """Lights and sounds are acknowledged. A new key, address or speed would be lost at the next start."""
    if isinstance(command, osdp.commands.Status) and command.type == osdp.StatusReportType.Local:
        return osdp.commands.Status(type=command.type, report=bytes(2))  # no tamper, no power fault
    if isinstance(command, osdp.commands.LED | osdp.commands.Buzzer):
        return None
    raise osdp.NakError(osdp.NakCode.Record)


def _read_key(path: Path) -> bytes:
    text = read_secret(path).strip()
    advice = "Make one with `openssl rand -hex 16`, and give the panel the same"
    if not re.fullmatch("[0-9a-fA-F]{32}", text):
        raise EdgedError(f"{path} does not hold a key of 32 hexadecimal digits", advice)
    key = bytes.fromhex(text)
    if key == _PUBLIC_KEY or len(set(key)) == 1:
        raise EdgedError(f"{path} holds a default key that anybody can guess", advice)
    return key
