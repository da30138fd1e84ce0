"""An enrolment at a live reader, which lasts only while its command keeps asking for news."""

import secrets
import threading
import time
from collections.abc import Sequence
from typing import Any

from edged.daemon.enrolment import Enroller, Sample
from edged.daemon.roster import Match
from edged.domain.errors import EdgedError
from edged.traits.base import Refusal

TOUCHES = 4
_MAX_TRIES = 12
_ABANDONED_S = 2.0


class Guided:
    def __init__(self, enroller: Enroller, actor: str, timeout_s: float, *, simulated: bool) -> None:
        self.id = secrets.token_hex(16)
        self._enroller = enroller
        self._actor = actor
        self._timeout_s = timeout_s
        self._simulated = simulated  # such a camera has no lens to be dirty
        self._unmoved = False
        self._started_s = self._followed_s = time.monotonic()
        self._samples: list[Sample] = []
        self._agreeing: list[Sample] = []
        self._conflicts: list[str] = []
        self._news: list[str] = []
        self._passed = False
        self._error: str | None = None
        self._lock = threading.Lock()

    @property
    def active(self) -> bool:
        return not self._passed and self._failure() is None

    @property
    def forgotten(self) -> bool:
        """Nobody will ask for it again, so its pictures can be let go."""
        return time.monotonic() - self._followed_s > 5 * _ABANDONED_S

    def refused(self, refusal: Refusal) -> None:
        with self._lock:
            self._news.append(f"Not taken ({refusal.reason}): {refusal.advice}")

    def offer(self, sample: Sample, matches: Sequence[Match]) -> str | None:
        """What to tell the person if the sample is taken. None leaves it to the door: it is someone known."""
        with self._lock:
            if not self.active:
                return None
            if conflict := self._enroller.conflict(matches):
                self._news.append(f"Not taken: {conflict}.")
                self._conflicts.append(conflict)
                if self._conflicts[-TOUCHES:] == [conflict] * TOUCHES:
                    self._error = f"{conflict}. Use another, or remove that one with `edged unenrol`."
                return None
            self._conflicts.clear()
            self._news.append(self._take(sample))
            return self._news[-1]

    def follow(self, *, cancel: bool = False) -> dict[str, Any]:
        """Nothing is saved but here, so an enrolment whose command has ended leaves no trace."""
        with self._lock:
            if failure := self._failure():
                raise EdgedError(*failure.rstrip(".").split(". ", 1))
            self._followed_s = time.monotonic()
            news, self._news = self._news, []
            if cancel or self._passed:
                self._error = "this enrolment has ended. Start another."
            if cancel or not self._passed:
                return {"news": news}
        enrolment = self._enroller.save(self._agreeing, self._actor)
        self._enroller.roster.sync()
        return {"news": news, "label": enrolment.label, "references": len(self._agreeing)}

    def _take(self, sample: Sample) -> str:
        quality = f"quality {sample.quality:.0%}"
        on_trial = len(self._agreeing) >= TOUCHES and not self._unmoved
        if on_trial and self._enroller.passes_trial(self._agreeing, sample):
            self._passed = True
            return f"The trial matched ({quality})."
        self._samples.append(sample)
        self._agreeing = self._enroller.agreeing(self._samples)
        enough = len(self._agreeing) >= TOUCHES
        self._unmoved = enough and not self._simulated and self._enroller.dirty(self._agreeing) is None
        if len(self._samples) >= _MAX_TRIES:
            trait = self._enroller.roster.trait
            self._error = (
                "the hand was held at one place throughout. Start again, and shift it between tries."
                if self._unmoved
                else f"{_MAX_TRIES} tries did not agree. Clean the reader, and show one {trait} throughout."
            )
        if on_trial:
            return f"The trial did not match ({quality}). Once more."
        if sample not in self._agreeing:
            return f"That does not agree with the earlier ones ({quality}). Again, with the same one."
        then = "Once more, as a trial." if enough else "Lift, and show it again."
        then = "Show it again, a finger's width to one side." if self._unmoved else then
        return f"{min(len(self._agreeing), TOUCHES)} of {TOUCHES} taken ({quality}). {then}"

    def _failure(self) -> str | None:
        now_s = time.monotonic()
        if self._error is None and now_s - self._followed_s > _ABANDONED_S:
            self._error = "the enrolment was cancelled, as its command fell silent. Start it again."
        if self._error is None and not self._passed and now_s - self._started_s > self._timeout_s:
            self._error = f"the enrolment timed out after {self._timeout_s:g} s. Start it again when ready."
        return self._error
