"""The machine's side: which USB keyboards are plugged in, and reading one through evdev."""

import errno
import re
import select
import struct
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from edged_drivers.driver import DeviceFault
from edged_drivers.keyboard.keymap import DIGIT_ROW, NUMBER_PAD, InputEvent

SYSFS = Path("/sys/class/input")
_USB_PORT = re.compile(r"\d+-[\d.]+")
_WORD_BITS = 8 * struct.calcsize("l")

Read = Callable[[float], list[InputEvent]]
"""Waits up to so many seconds for events. Raises `OSError` once the device has gone."""


@dataclass(frozen=True)
class PluggedKeyboard:
    usb_id: str  # such as "ffff:0035"
    port: str  # such as "1-2.3"
    name: str
    nodes: tuple[str, ...]  # one device may show as several keyboards

    @property
    def binding(self) -> str:
        """The line of a reader's configuration that binds it to this device."""
        return f'port = "{self.port}"'

    def __str__(self) -> str:
        return f"{self.name} ({self.usb_id} on port {self.port})"


class Host(Protocol):
    def find(self, port: str | None) -> PluggedKeyboard:
        """The device on a port, or a `DeviceFault`."""

    def grab(self, keyboard: PluggedKeyboard) -> AbstractContextManager[Read]:
        """Opens a device so that nothing else gets its keys. Raises `OSError` or a `DeviceFault`."""


def plugged(sysfs: Path = SYSFS) -> list[PluggedKeyboard]:
    """Every USB device that can type digits, by port. Needs no evdev and no permission."""
    found: dict[str, PluggedKeyboard] = {}
    for event in sorted(sysfs.glob("event*")):
        with suppress(OSError, ValueError):  # unplugged while it was being read
            device = event.resolve().parent
            usb = next((folder for folder in device.parents if _USB_PORT.fullmatch(folder.name)), None)
            if usb and _has_digits(_text(device / "capabilities/key")):
                usb_id = f"{_text(usb / 'idVendor')}:{_text(usb / 'idProduct')}"
                first = found.get(usb.name) or PluggedKeyboard(usb_id, usb.name, _text(device / "name"), ())
                nodes = (*first.nodes, f"/dev/input/{event.name}")
                found[usb.name] = PluggedKeyboard(usb_id, usb.name, first.name, nodes)
    return [found[port] for port in sorted(found)]


def _text(path: Path) -> str:
    return "".join(filter(str.isprintable, path.read_text(errors="replace"))).strip()


def _has_digits(bitmap: str) -> bool:
    keys = sum(int(word, 16) << _WORD_BITS * place for place, word in enumerate(reversed(bitmap.split())))
    return any(all(keys >> code & 1 for code in digits) for digits in (DIGIT_ROW, NUMBER_PAD))


class SystemHost:
    def find(self, port: str | None) -> PluggedKeyboard:
        """Even a lone keyboard is not guessed at: it may be the console's, and would be taken from it."""
        present = plugged()
        for keyboard in present:
            if keyboard.port == port:
                return keyboard
        choices = " or ".join(f"{keyboard.binding} for {keyboard.name}" for keyboard in present)
        remedy = f"Set {choices}." if present else "Plug it in, or check its cable and hub."
        if port is None:
            raise DeviceFault("unbound", "the reader is bound to no USB port", remedy)
        if present:
            remedy = f"Plug it in there, or set {choices}."
        raise DeviceFault("no_reader", f"no card reader or keypad is plugged in on port {port}", remedy)

    @contextmanager
    def grab(self, keyboard: PluggedKeyboard) -> Iterator[Read]:
        try:
            import evdev
        except ImportError:
            raise DeviceFault(
                "no_evdev", "a USB card reader or keypad needs evdev", "Install edged with its extra `cards`."
            ) from None
        with ExitStack() as stack:
            devices = [stack.enter_context(closing(evdev.InputDevice(node))) for node in keyboard.nodes]
            for device in devices:
                device.grab()  # ends when it is closed

            def read(timeout_s: float) -> list[InputEvent]:
                events: list[InputEvent] = []
                for device in select.select(devices, [], [], timeout_s)[0]:
                    with suppress(BlockingIOError):
                        events += (InputEvent(one.type, one.code, one.value) for one in device.read())
                return events

            yield read


def fault_of(error: OSError, keyboard: PluggedKeyboard) -> DeviceFault:
    if isinstance(error, PermissionError):
        remedy = "Install the udev rule with `edged service install`, then plug it in again."
        return DeviceFault("no_permission", f"{keyboard} cannot be opened: permission denied", remedy)
    if error.errno == errno.EBUSY:
        remedy = "Stop that program, or give each reader a port of its own."
        return DeviceFault("busy", f"another program or reader has taken {keyboard}", remedy)
    return DeviceFault("unplugged", f"{keyboard} has gone: {error.strerror}", "Check its cable and hub.")
