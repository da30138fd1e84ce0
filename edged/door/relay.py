"""A lock on a relay: a bounded pulse for each grant, through the guard that owns the line."""

import logging
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from edged.door.base import FRESH_S, Context, FilePath, Happening, Line, LockState, Notice, Table
from edged.door.client import Link, Verdict
from edged.door.clock import now_s
from edged.door.guard import HOLD_S, Guard, GuardLostError
from edged.wire.messages import MAX_OPEN_S

log = logging.getLogger(__name__)

Seconds = Annotated[float, Field(ge=0.1, le=MAX_OPEN_S)]


class Settings(Table):
    chip: FilePath = Path("/dev/gpiochip0")
    line: Line
    active_low: bool = False  # a low level energises the relay
    lock: Literal["fail-secure", "fail-safe"]
    terminal: Literal["NO", "NC"] = "NO"  # the relay's terminal that feeds the lock
    pulse_s: Seconds = 5.0
    max_open_s: Seconds = 60.0

    @model_validator(mode="after")
    def _pulse_is_within_the_cap(self) -> Self:
        if self.pulse_s > self.max_open_s:
            raise ValueError(f"pulse_s is longer than max_open_s ({self.max_open_s:g})")
        return self

    @property
    def energised_to_lock(self) -> bool:
        return (self.lock == "fail-safe") == (self.terminal == "NO")

    @property
    def unlock_low(self) -> bool:
        return self.active_low != self.energised_to_lock


class Output:
    tick_s = 0.05

    def __init__(self, settings: Settings, context: Context) -> None:
        self._settings = settings
        self._post = context.post
        self._guard = self._new_guard()
        self._end_s = self._held_s = 0.0  # when the pulse ends, and how far the guard has been told to go
        self._waiting: list[str] = []  # grants for which the guard has not yet said that it unlocked
        self._granted_s = 0.0
        self._unlocked = False
        self._post(LockState(False))
        if settings.energised_to_lock:
            log.warning(
                "relay: wired like this the door is unlocked while the box is off, and may be whenever this "
                "program is not running. Feed the lock from the relay's other terminal; see docs/wiring.md."
            )

    def handle(self, notice: Notice, at_s: float) -> None:
        match notice:
            case Verdict(decision, opens=True) if now_s() - at_s > FRESH_S:
                self._post(Happening("refused", decision.id, "the relay was not ready in time"))
            case Verdict(decision, opens=True):
                open_s = decision.open_s or self._settings.pulse_s
                if open_s > self._settings.max_open_s:
                    open_s = self._settings.max_open_s
                    log.warning("relay: opening for %g s only, which is max_open_s", open_s)
                self._forget_a_lapsed_pulse(now_s())
                self._end_s = max(self._end_s, now_s() + open_s)
                self._held_s = min(self._end_s, at_s + HOLD_S)
                self._granted_s = at_s
                self._waiting.append(decision.id)
            case Link(connected, _, lockdown) if (
                lockdown or not connected
            ):  # cut off, it would miss a lock-down
                self._end_s = 0.0

    def tick(self) -> None:
        try:
            for unlocked in self._guard.answers():
                self._hear(unlocked)
            time_s = now_s()
            self._forget_a_lapsed_pulse(time_s)
            self._held_s = min(self._end_s, time_s + HOLD_S)
            self._guard.unlock_until(self._held_s)
        except GuardLostError:
            self._end_s = 0.0
            self._refuse_waiting("the lock's guard failed")
            self._guard.kill()
            self._guard = self._new_guard()
            self._hear(False)
            log.error("relay: the lock's guard died or froze; a new one has locked the door")

    def close(self) -> None:
        self._guard.close()
        if self._guard.failed:
            self._guard.kill()
            self._new_guard().close()

    def _new_guard(self) -> Guard:
        return Guard(self._settings.chip, self._settings.line, self._settings.unlock_low)

    def _forget_a_lapsed_pulse(self, time_s: float) -> None:
        """A pulse that the guard ended while this process was frozen stays ended."""
        if time_s >= self._held_s:
            self._end_s = 0.0

    def _hear(self, unlocked: bool) -> None:
        if unlocked != self._unlocked:
            self._unlocked = unlocked
            self._post(LockState(unlocked))
        if unlocked:
            while self._waiting:
                self._post(Happening("opened", self._waiting.pop(0)))
        elif now_s() > self._granted_s + HOLD_S:
            self._refuse_waiting("the pulse was over before the lock moved")

    def _refuse_waiting(self, detail: str) -> None:
        while self._waiting:
            self._post(Happening("refused", self._waiting.pop(0), detail))
