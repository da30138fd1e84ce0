"""A new box's disk, and the medium that the technician brings to it."""

import shutil
from collections.abc import Mapping
from pathlib import Path

import numpy as np
import PIL.Image

from edged.diagnostics.selftest import block_imprint
from edged_drivers.simulated import fingers, hands
from tools.box.harness import CHECKOUT, run

REGULAR, STRANGER = 1, 2
TAKES = 10  # the last is never enrolled
_HERE = Path(__file__).parent


def make_disk(disk: Path, system: Path) -> None:
    """edged is not on it."""
    tree = disk.with_name("tree")
    run("cp", "--archive", "--link", system, tree)
    run("cp", "--recursive", "--remove-destination", "--no-target-directory", _HERE / "overlay", tree)
    run("systemctl", f"--root={tree}", "enable", "box-shell.service")
    run("mkfs.ext4", "-q", "-E", "lazy_itable_init=0", "-d", tree, disk, "4G")
    shutil.rmtree(tree)


def make_medium(medium: Path, contents: Mapping[str, Path]) -> None:
    """The box sees it as /media. Each of `contents` is a folder, by the name that it has there."""
    shutil.rmtree(medium, ignore_errors=True)
    shutil.copytree(_HERE / "guest", medium / "tools/box/guest")
    shutil.copytree(CHECKOUT / "drivers/edged_drivers", medium / "edged_drivers")
    (medium / "kernels").mkdir()
    for name, folder in contents.items():
        run("cp", "--archive", "--link", "--no-target-directory", folder, medium / name)
    run("mkfs.ext4", "-q", medium / "key.ext4", "4M")
    (medium / "pictures").mkdir()
    PIL.Image.fromarray(block_imprint((10, 14), np.random.default_rng(0))).save(medium / "pictures/block.png")
    for device, draw in (("scanner", fingers.impression), ("camera", hands.impression)):
        for subject, takes in ((REGULAR, range(TAKES)), (STRANGER, [TAKES - 1])):
            for take in takes:
                PIL.Image.fromarray(draw(subject, take)).save(
                    medium / f"pictures/{device}-{subject}-{take}.png"
                )
