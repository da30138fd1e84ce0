"""A card reader or keypad that sends the kernel's key events to the real driver."""

import errno
import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import ClassVar

from edged_drivers.driver import DeviceFault
from edged_drivers.keyboard import keymap
from edged_drivers.keyboard.host import PluggedKeyboard, Read
from edged_drivers.keyboard.keymap import InputEvent
from edged_drivers.keystrokes import ENTER
from edged_drivers.simulated.stage import check_fault
from edged_drivers.simulated.turns import Turns

_CHORDS = {key: (keymap.KEY_LEFTSHIFT, code) for code, key in keymap.SHIFTED.items()} | {
    key: (code,) for code, key in keymap.PLAIN.items()
}


def key_events(text: str) -> list[InputEvent]:
    events = []
    for key in text:
        chord = _CHORDS.get(key, (keymap.KEY_UNKNOWN,))
        for value, codes in ((keymap.PRESSED, chord), (keymap.RELEASED, chord[::-1])):
            events += [InputEvent(keymap.EV_KEY, code, value) for code in codes]
            events.append(InputEvent(keymap.EV_SYN, keymap.SYN_REPORT, 0))
    return events


class SimulatedKeyboard:
    FAULTS: ClassVar = {"unplugged": "The cable is pulled."}

    def __init__(self) -> None:
        self.plugged = True
        self._turns: Turns[list[InputEvent]] = Turns()
        self._typed = threading.Event()

    def type(self, text: str, *, enter: bool = True) -> None:
        """Returns at once, on any thread. Nothing comes from a device that is unplugged."""
        if self.plugged:
            self._turns.add(key_events(text + ENTER * enter))
            self._typed.set()

    def inject(self, fault: str) -> None:
        check_fault(fault, self.FAULTS)
        self.plugged = False

    def heal(self) -> None:
        self.plugged = True

    def find(self, port: str | None) -> PluggedKeyboard:
        if not self.plugged:
            raise DeviceFault("no_reader", "the simulated reader is unplugged", "Plug it in.")
        return PluggedKeyboard("0000:0000", port or "0-0", "simulated reader", ())

    @contextmanager
    def grab(self, keyboard: PluggedKeyboard) -> Iterator[Read]:
        self._turns.pause()
        yield self._read

    def _read(self, timeout_s: float) -> list[InputEvent]:
        self._typed.wait(timeout_s)
        self._typed.clear()
        if not self.plugged:
            raise OSError(errno.ENODEV, os.strerror(errno.ENODEV))
        return self._turns.take() or []
