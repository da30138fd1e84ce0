import contextlib
from pathlib import Path
from types import SimpleNamespace

import gpiod
import pytest

from edged.domain.errors import EdgedError
from edged.door import board, gpio

PI_4 = b"raspberrypi,4-model-b\0brcm,bcm2711\0"
PI_5 = b"raspberrypi,5-model-b\0brcm,bcm2712\0"
INTERNAL = "gpio-brcmstb@107d508500"


def put(root, compatible, **persist):
    files = {"sys/firmware/devicetree/base/compatible": compatible}
    files |= {f"sys/module/{name}/parameters/persist_gpio_outputs": value for name, value in persist.items()}
    for name, data in files.items():
        (root / name).parent.mkdir(parents=True)
        (root / name).write_bytes(data)


def test_header_of_a_pi_5_is_driven_though_it_is_not_the_first_chip(tmp_path, monkeypatch):
    labels = {str(tmp_path / "gpiochip0"): INTERNAL, str(tmp_path / "gpiochip4"): "pinctrl-rp1"}
    for path in labels:
        Path(path).touch()
    requested = []

    def chip(path):
        return contextlib.nullcontext(SimpleNamespace(get_info=lambda: SimpleNamespace(label=labels[path])))

    monkeypatch.setattr(gpiod, "Chip", chip)
    monkeypatch.setattr(gpiod, "request_lines", lambda path, *_, **__: requested.append(Path(path).name))
    monkeypatch.setattr(gpio, "_DEVICES", tmp_path)
    gpio.Lines(None, {17: gpio.output(False)}, "lock")
    assert requested == ["gpiochip4"]


def test_pi_whose_header_is_not_found_gets_no_chip_and_another_board_gets_the_first(tmp_path):
    assert board.header_chip({Path("gpiochip1"): "gpio1"}, tmp_path) == tmp_path / "dev/gpiochip0"
    with pytest.raises(EdgedError, match="header was not found"):
        board.header_chip({Path("gpiochip0"): INTERNAL}, tmp_path)
    put(tmp_path, PI_5)
    with pytest.raises(EdgedError, match="header was not found"):
        board.header_chip({}, tmp_path)


@pytest.mark.parametrize(
    ("compatible", "persist", "said"),
    [
        (b"pine64,rock64\0", {}, "None"),
        (PI_4, {"pinctrl_bcm2835": b"N\n"}, "None"),
        (PI_4, {"pinctrl_bcm2835": b"Y\n"}, "Add dtparam=strict_gpiod"),
        (PI_4, {}, "Update the kernel"),
        (PI_5, {"pinctrl_bcm2835": b"Y\n", "pinctrl_rp1": b"N\n"}, "None"),
        (PI_5, {"pinctrl_bcm2835": b"N\n", "pinctrl_rp1": b"Y\n"}, "Add dtparam=strict_gpiod"),
    ],
)
def test_pi_that_keeps_its_outputs_driven_is_named(tmp_path, compatible, persist, said):
    put(tmp_path, compatible, **persist)
    assert said in str(board.gpio_problem(tmp_path))
