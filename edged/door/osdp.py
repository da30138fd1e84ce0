"""The box as a card reader on a panel's OSDP bus, over a secure channel only."""

import logging
from dataclasses import dataclass

import osdp

from edged.config.door import Osdp
from edged.domain.errors import EdgedError
from edged.door import wiegand
from edged.door.base import FRESH_S, Context, Happening, Notice
from edged.door.client import Link, Verdict
from edged.door.clock import now_s
from edged.door.osdp_reader import TICK_S, Reader, answer, read_key
from edged.wire.messages import Decision

log = logging.getLogger(__name__)

COLLECT_S = 1.0  # a card that the panel has not polled for by then is withdrawn


@dataclass(frozen=True)
class _Offer:
    decision_id: str
    until_s: float


class Output:
    """Services the bus from `tick`, not from libosdp's thread: an old card is gone before a poll is read."""

    tick_s = TICK_S

    def __init__(self, settings: Osdp, context: Context) -> None:
        self._settings = settings
        self._post = context.post
        self._key = read_key(settings.key_file)
        self._offer: _Offer | None = None
        self._state = ""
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
        self._reader.drain(self._withdraw_if_late)
        if self._device.is_sc_active():
            self._say("the secure channel is up")
        elif self._device.is_online():
            self._say("the panel is there, with no secure channel yet. If this lasts, compare the keys.")
        else:
            self._say("no panel is polling. If this lasts, check the wiring, address and baud.")

    def close(self) -> None:
        self._withdraw("the client is stopping")
        self._port.close()

    def _connect(self) -> None:
        self._reader = Reader(self._settings, self._key, answer)
        self._port, self._device = self._reader.port, self._reader.device
        self._device.set_event_completion_handler(self._settle)

    def _withdraw_if_late(self) -> None:
        if self._offer and now_s() >= self._offer.until_s:
            self._withdraw("the panel did not collect the card in time")

    def _submit(self, grant: Decision, at_s: float) -> None:
        if grant.card is None:
            raise EdgedError("the grant has no card number, and a panel takes nothing else", "Give one")
        data, bits = wiegand.encode(self._settings, grant.card)
        if now_s() - at_s > FRESH_S:
            raise EdgedError("the serial port was not ready in time", "Try again")
        if self._port.fault or not self._device.is_sc_active():
            raise EdgedError("there is no secure channel to the panel", "Check its cable and key")
        self._withdraw("a later grant took its place")
        if not self._device.submit_event(osdp.events.CardRead(data=data, bits=bits)):
            raise EdgedError("libosdp did not take the card", "Try again")
        self._offer = _Offer(grant.id, at_s + COLLECT_S)

    def _withdraw(self, detail: str) -> None:
        offer, self._offer = self._offer, None
        if offer:
            self._device.flush_events()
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
