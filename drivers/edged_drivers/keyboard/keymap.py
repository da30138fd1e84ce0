"""The kernel's key events as characters of the US layout. The codes are linux/input-event-codes.h's."""

from collections.abc import Iterable
from typing import NamedTuple

from edged_drivers.keystrokes import BACKSPACE, CLEAR, ENTER, UNKNOWN

EV_SYN, EV_KEY = 0, 1
SYN_REPORT, SYN_DROPPED = 0, 3
RELEASED, PRESSED = 0, 1
KEY_LEFTSHIFT, KEY_RIGHTSHIFT, KEY_CAPSLOCK, KEY_NUMLOCK, KEY_UNKNOWN = 42, 54, 58, 69, 240

DIGIT_ROW = dict(zip(range(2, 12), "1234567890", strict=True))
NUMBER_PAD = dict(zip((82, 79, 80, 81, 75, 76, 77, 71, 72, 73), "0123456789", strict=True))
_LETTERS = dict(zip((30, 48, 46, 32, 18, 33), "abcdef", strict=True))
_ENDS = dict.fromkeys((15, 96, 28), ENTER)  # Tab, the pad's Enter, Enter
_EDITS = {1: CLEAR, 111: CLEAR, 14: BACKSPACE, 55: "*"}  # Escape, Delete, Backspace, the pad's star
PLAIN = NUMBER_PAD | DIGIT_ROW | _LETTERS | _ENDS | _EDITS
SHIFTED = {code: letter.upper() for code, letter in _LETTERS.items()} | _ENDS | {4: "#", 9: "*"}


class InputEvent(NamedTuple):
    type: int
    code: int
    value: int


class Keymap:
    """Remembers the shift keys. A key that is held down counts once."""

    def __init__(self) -> None:
        self._shifts: dict[int, bool] = {}

    def characters(self, events: Iterable[InputEvent]) -> str:
        return "".join(map(self._character, events))

    def _character(self, event: InputEvent) -> str:
        if (event.type, event.code) == (EV_SYN, SYN_DROPPED):  # the kernel's queue overflowed
            self._shifts.clear()
            return UNKNOWN
        if event.type != EV_KEY or event.code in (KEY_CAPSLOCK, KEY_NUMLOCK):
            return ""
        if event.code in (KEY_LEFTSHIFT, KEY_RIGHTSHIFT):
            self._shifts[event.code] = event.value != RELEASED
            return ""
        layer = SHIFTED if any(self._shifts.values()) else PLAIN
        return layer.get(event.code, UNKNOWN) if event.value == PRESSED else ""
