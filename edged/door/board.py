"""What a door has to know about the board that it runs on. It needs no optional library."""

from collections.abc import Mapping
from pathlib import Path

from edged.domain.errors import EdgedError

_HEADER_LABELS = ("pinctrl-rp1", "pinctrl-bcm2711", "pinctrl-bcm2835")  # Raspberry Pi 5, 4, and the rest
_PI_INTERNAL_LABELS = ("gpio-brcmstb", "raspberrypi-exp-gpio")
_FIRST_CHIP = "dev/gpiochip0"


def header_chip(labels: Mapping[Path, str], root: Path = Path("/")) -> Path:
    """The chip to use when none is named, given the label of each chip that can be opened.

    A Raspberry Pi 5 before Linux 6.6.45 has its header on chip 4, while chip 0 is internal and accepts the
    same line numbers (raspberrypi/linux 6144).
    """
    for chip, label in labels.items():
        if label in _HEADER_LABELS:
            return chip
    if _pi_driver(root) or any(label.startswith(_PI_INTERNAL_LABELS) for label in labels.values()):
        raise EdgedError(
            "the GPIO chip of this Raspberry Pi's header was not found",
            "Check that this user is in the group `gpio`, or set `chip` to the one that `gpiodetect` labels "
            "pinctrl-rp1, pinctrl-bcm2711 or pinctrl-bcm2835",
        )
    return root / _FIRST_CHIP


def gpio_problem(root: Path = Path("/")) -> EdgedError | None:
    """Whether a lock's line would keep its level if every process of the door died (raspberrypi/linux 6117).

    None on a board that is no Raspberry Pi, and on one that is known to release its lines.
    """
    driver = _pi_driver(root)
    if driver is None:
        return None
    setting = root / "sys/module" / driver / "parameters/persist_gpio_outputs"
    remedy = "dtparam=strict_gpiod to /boot/firmware/config.txt and restart the box"
    try:
        persists = setting.read_text().strip() != "N"
    except OSError:
        return EdgedError(
            "this Raspberry Pi's kernel does not say whether a GPIO output is released when its program dies",
            f"Update the kernel, add {remedy}",
        )
    cause = (
        "this Raspberry Pi keeps a GPIO output at its level when its program dies, so a lock can stay open"
    )
    return EdgedError(cause, f"Add {remedy}") if persists else None


def _pi_driver(root: Path) -> str | None:
    """The kernel's driver for the header, on a Raspberry Pi."""
    try:
        compatible = (root / "sys/firmware/devicetree/base/compatible").read_bytes()
    except OSError:
        return None
    if b"raspberrypi," not in compatible:
        return None
    return "pinctrl_rp1" if b"brcm,bcm2712" in compatible else "pinctrl_bcm2835"
