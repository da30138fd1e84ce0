"""Which box each check meets, and in what state."""

import shutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TypeVar

from tools.box import disk
from tools.box.box import Box
from tools.box.checks import (
    faults,
    first_day,
    fleets,
    installing,
    packaging,
    readers,
    recovery,
    safeguards,
    services,
)
from tools.box.containers import Containers
from tools.box.door import Door
from tools.box.harness import CheckFailedError, run, step
from tools.box.stages import RELEASE, Stages

Check = Callable[[Door], None]
Subject = TypeVar("Subject")

# Each meets the box as `edged setup` left it, and leaves its door working. Only the last does not.
ON_A_SET_UP_BOX: dict[str, Check] = {
    check.__name__.replace("_", "-"): check
    for check in (
        readers.finger,
        readers.usb_card,
        readers.wiegand,
        readers.osdp,
        readers.palm,
        readers.built_in_camera,
        safeguards.sealed,
        safeguards.login_prompt,
        services.console,
        services.journal,
        services.hardware_report,
        services.libraries,
        faults.kills,
        faults.freezes,
        faults.power_cuts,
        recovery.cleared_tpm,
        recovery.key_on_other_media,
        packaging.removal,
    )
}
UPGRADE = "upgrade"
IN_CONTAINERS: dict[str, Callable[[Containers], None]] = {
    check.__name__.replace("_", "-"): check
    for check in (installing.building, installing.pip, fleets.three_boxes, fleets.hub)
}
NAMES = (*ON_A_SET_UP_BOX, UPGRADE, *IN_CONTAINERS)


class Trial:
    def __init__(self, stages: Stages) -> None:
        self._stages, self._package = stages, stages.package()
        self._running, self._medium = stages.folder / "running", stages.folder / "medium"
        self._set_up_box = stages.folder / f"{self._package.parent.name}-box"

    def failures(self, names: Sequence[str]) -> list[str]:
        """Runs these checks, or with none named, everything from the install on.

        After one that fails, the next gets a fresh copy of the box.
        """
        if not names:
            shutil.rmtree(self._set_up_box, ignore_errors=True)
            names = NAMES
        if set(names) - set(IN_CONTAINERS):
            self._make_medium(with_release=UPGRADE in names)
        failed, waiting = [], [name for name in ON_A_SET_UP_BOX if name in names]
        while waiting:
            with self._copy_of(self._set_up_box, first_day.install, first_day.set_up) as door:
                while waiting:
                    name = waiting.pop(0)
                    if not _holds(name, ON_A_SET_UP_BOX[name], door):
                        failed.append(name)
                        break
        if UPGRADE in names:
            with self._copy_of(self._stages.folder / f"{RELEASE}-box", packaging.release) as door:
                if not _holds(UPGRADE, packaging.upgrade, door):
                    failed.append(UPGRADE)
        for name, check in IN_CONTAINERS.items():
            if name in names:
                with Containers(self._stages, self._package) as containers:
                    if not _holds(name, check, containers):
                        failed.append(name)
        return failed

    def card_only(self) -> None:
        """A short trial that needs no compiled kernel, no TPM, and only the GPIO chip of QEMU's own board."""
        disk.make_medium(self._medium, {"package": self._package.parent})
        self._prepare((first_day.install, first_day.set_up_for_cards, services.libraries))

    def _make_medium(self, with_release: bool) -> None:
        stages = self._stages
        contents = {"package": self._package.parent, "gpio-sim": stages.gpio_sim()}
        if with_release:
            contents["release"] = stages.released_package().parent
            stages.kernels(stages.released_package())
        contents["kernels"] = stages.kernels(self._package)
        disk.make_medium(self._medium, contents)

    @contextmanager
    def _copy_of(self, saved: Path, *preparations: Check) -> Iterator[Door]:
        """A box that went through the preparations, now or in an earlier run, and was then shut down."""
        if not saved.exists():
            self._prepare(preparations)
            self._running.rename(saved)
        shutil.rmtree(self._running, ignore_errors=True)
        run("cp", "--archive", "--sparse=always", saved, self._running)
        with self._switched_on() as door:
            with step("After a boot, the scanner and the door's client are ready."):
                door.connect_scanner()
                door.await_ready()
            yield door

    def _prepare(self, preparations: Sequence[Check]) -> None:
        shutil.rmtree(self._running, ignore_errors=True)
        self._running.mkdir()
        disk.make_disk(self._running / "disk", self._stages.system())
        with self._switched_on() as door:
            for preparation in preparations:
                with step(str(preparation.__doc__)):
                    preparation(door)
            door.box.shut_down()

    @contextmanager
    def _switched_on(self) -> Iterator[Door]:
        box = Box(self._running, self._stages.system(), self._medium, self._stages.architecture)
        try:
            yield Door(box)
        finally:
            with suppress(CheckFailedError, OSError):  # it may be off already
                box.sh("sudo journalctl --boot --no-pager --lines 200 --unit 'edged*' --unit 'box-*'")
            box.machine.cut_power()


def _holds(name: str, check: Callable[[Subject], None], subject: Subject) -> bool:
    try:
        with step(f"{name}: {check.__doc__}"):
            check(subject)
    except CheckFailedError as error:
        print(error, flush=True)
        return False
    return True
