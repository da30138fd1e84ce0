"""Lights and a buzzer. Each answer has a rhythm of its own, so that the buzzer alone tells them apart."""

from edged.config.door import Feedback
from edged.door import gpio
from edged.door.base import FRESH_S, Context, Happening, LockState, Notice
from edged.door.client import Verdict
from edged.door.clock import now_s

Pattern = tuple[tuple[float, tuple[str, ...]], ...]  # seconds, and what is on for that long

GRANT: Pattern = ((0.15, ("green", "buzzer")), (0.85, ("green",)))
DENIAL: Pattern = ((0.8, ("red", "buzzer")), (0.7, ("red",)))
RETRY: Pattern = ((0.1, ("red", "buzzer")), (0.1, ())) * 3
NEXT_TRAIT: Pattern = ((0.1, ("green", "buzzer")), (0.1, ())) * 2 + ((0.2, ()), (0.2, ("green",))) * 4
ALARM: Pattern = ((0.5, ("red", "buzzer")), (0.5, ())) * 10


def pattern_for(notice: Notice) -> Pattern | None:
    """Green follows what the lock did, not what the daemon said."""
    match notice:
        case Happening("opened"):
            return GRANT
        case Happening("refused"):
            return DENIAL
        case Happening("forced" | "held_open"):
            return ALARM
        case Verdict(decision) if decision.outcome == "deny":
            return RETRY if decision.retry else NEXT_TRAIT if decision.next else DENIAL
    return None


class Output:
    tick_s = 0.025

    def __init__(self, settings: Feedback, context: Context) -> None:
        self._numbers = settings.lines
        lines = {line: gpio.output(settings.active_low) for line in self._numbers.values()}
        self._lines = gpio.Lines(settings.chip, lines, "feedback")
        self._pattern: Pattern = ()
        self._began_s = 0.0
        self._unlocked = False
        self._shown: tuple[str, ...] = ()

    def handle(self, notice: Notice, at_s: float) -> None:
        if isinstance(notice, LockState):
            self._unlocked = notice.unlocked
        elif notice == Happening("closed") and self._pattern is ALARM:
            self._pattern = ()
        elif (pattern := pattern_for(notice)) and now_s() - at_s <= FRESH_S:
            self._pattern, self._began_s = pattern, now_s()

    def tick(self) -> None:
        left_s = now_s() - self._began_s
        for length_s, parts in self._pattern:
            left_s -= length_s
            if left_s < 0:
                return self._show(parts)
        return self._show(("green",) if self._unlocked else ())

    def close(self) -> None:
        self._show(())
        self._lines.release()

    def _show(self, parts: tuple[str, ...]) -> None:
        if parts != self._shown:
            for name, line in self._numbers.items():
                self._lines.set(line, name in parts)
            self._shown = parts
