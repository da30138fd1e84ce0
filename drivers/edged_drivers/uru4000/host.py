"""Which scanners are plugged in, and which of them a reader may use."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

import usb.backend.libusb1

from edged_drivers.driver import DeviceFault
from edged_drivers.uru4000.protocol import MODELS, Model

SYSFS = Path("/sys/bus/usb/devices")

NO_LIBUSB = ("no_libusb", "libusb is not installed", "Install it with `apt install libusb-1.0-0`.")
NO_USB = (
    "no_usb",
    "libusb is installed but cannot start",
    "In a container or a sandbox, allow /dev/bus/usb, /sys and netlink sockets.",
)


@dataclass(frozen=True)
class PluggedScanner:
    usb_id: str  # such as "05ba:000a"
    port: str  # such as "1-2.3"
    serial: str | None
    bus: int
    address: int  # changes at every plugging
    autosuspend: bool = False  # the udev rule switches it off

    @property
    def model(self) -> Model:
        return MODELS[self.usb_id]

    @property
    def binding(self) -> str:
        """The line of a reader's configuration that binds it to this scanner."""
        safe = self.serial and all(c.isascii() and (c.isalnum() or c in "{}-_.") for c in self.serial)
        return f'serial = "{self.serial}"' if safe else f'port = "{self.port}"'

    def __str__(self) -> str:
        return f"{self.usb_id} on port {self.port}"


class Host(Protocol):
    """The machine's side of USB."""

    def plugged(self) -> list[PluggedScanner]:
        """The scanners that the kernel knows."""

    def library(self) -> Any:
        """A pyusb backend, or a `DeviceFault`."""

    def rescan(self) -> None:
        """Bring the backend's list of devices up to date with the kernel's."""


def list_scanners(sysfs: Path = SYSFS) -> list[PluggedScanner]:
    """Every supported scanner, by port. Needs no libusb and no permission, and disturbs no device."""
    found = []
    for vendor in sorted(sysfs.glob("*/idVendor")):
        folder = vendor.parent
        with suppress(OSError, ValueError):  # unplugged while it was being read
            usb_id = f"{_text(vendor)}:{_text(folder / 'idProduct')}"
            if usb_id in MODELS:
                serial = _text(folder / "serial") if (folder / "serial").exists() else None
                bus, address = int(_text(folder / "busnum")), int(_text(folder / "devnum"))
                autosuspend = any(_text(path) == "auto" for path in folder.glob("power/control"))
                found.append(PluggedScanner(usb_id, folder.name, serial or None, bus, address, autosuspend))
    return found


def _text(path: Path) -> str:
    return path.read_text(errors="replace").strip()


class SystemHost:
    """This machine: sysfs and libusb."""

    def __init__(self) -> None:
        # Earlier contexts are kept: pyusb frees a device through its context, whenever Python gets to it.
        self._contexts: list[Any] = []
        self._scanned: list[PluggedScanner] = []

    def plugged(self) -> list[PluggedScanner]:
        return list_scanners()

    def library(self) -> Any:
        if not self._contexts:
            backend = usb.backend.libusb1.get_backend()
            if backend is None:  # pyusb gives None for both causes, but keeps the library if it loaded
                loaded = usb.backend.libusb1._lib is not None
                raise DeviceFault(*(NO_USB if loaded else NO_LIBUSB))
            self._contexts.append(backend)
        return self._contexts[-1]

    def rescan(self) -> None:
        if (plugged := self.plugged()) != self._scanned:
            current = self.library()
            self._contexts.append(type(current)(current.lib))
            self._scanned = plugged


def choose(plugged: list[PluggedScanner], serial: str | None, port: str | None) -> PluggedScanner:
    """The one scanner that fits a binding. A guess would open the wrong door, so there is none."""
    fitting = [
        scanner
        for scanner in plugged
        if port in (None, scanner.port) and (serial is None or _bare(serial) == _bare(scanner.serial or ""))
    ]
    if len(fitting) == 1:
        return fitting[0]
    if fitting:
        lines = [scanner.binding for scanner in fitting]
        if len(set(lines)) < len(lines):
            lines = [f'port = "{scanner.port}"' for scanner in fitting]
        raise DeviceFault(
            "several_scanners",
            f"{len(fitting)} scanners fit this reader",
            f"Bind it to one by adding to its configuration: {' or '.join(lines)}.",
        )
    if not plugged:
        raise DeviceFault(
            "no_scanner", "no scanner is plugged in", "Plug one in, or check its cable and hub."
        )
    wanted = " and ".join(f"{key} {value}" for key, value in (("serial", serial), ("port", port)) if value)
    raise DeviceFault(
        "no_scanner",
        f"no scanner with {wanted} is plugged in",
        "Plug it in, or bind the reader to one that is: "
        f"{' or '.join(scanner.binding for scanner in plugged)}.",
    )


def _bare(serial: str) -> str:
    return serial.strip("{}").casefold()
