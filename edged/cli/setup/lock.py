"""A door's lock: its relay's line, a trial pulse, and the client that drives it."""

import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import tomlkit

from edged.admin.accounts import keys
from edged.admin.site import replacement
from edged.cli.output import remark, say
from edged.cli.setup.box import Box, FolderBox, door_unit
from edged.cli.setup.questions import Questions, one_of
from edged.config import loader
from edged.config.door import Outputs, Relay
from edged.domain.errors import ConflictError, EdgedError
from edged.domain.records import Key
from edged.door.clock import now_s
from edged.door.extras import import_extra
from edged.host import files
from edged.wire.pairing import Pairing

PULSE_S = 2.0
_NO_LOCK = "none"
_RESTING_LOCKED = {"fail-secure": "NO", "fail-safe": "NC"}  # the terminal at which a relay at rest locks


@dataclass(frozen=True)
class LockOptions:
    lock: str | None = None
    line: int | None = None
    chip: Path | None = None
    active_low: bool | None = None
    pulse: bool | None = None

    @property
    def given(self) -> bool:
        return any(one is not None for one in (self.lock, self.line, self.chip, self.active_low))


def set_up(box: Box, questions: Questions, door: str, options: LockOptions, *, ask: bool) -> None:
    """A lock that is set up stays as it is, unless an option names it or `ask` is answered with yes."""
    config, outputs = box.site.config, box.outputs_file(door)
    simulated = any(config.readers[name].simulated for name in config.doors[door].readers)
    if not outputs.exists() and (ask or keys.find(box.site, _key_name(door))):
        _take_over(box, door)
    old = Outputs.load(outputs).relay if outputs.exists() else None
    if isinstance(box, FolderBox) and simulated and not (options.chip or old):
        say(f"Door {door} drives no lock in this trial. To drive one, name its GPIO chip with --chip.")
        _pair(box, door)
        box.start(door_unit(door), "door", "watch", box.pairing_file(door))
        box.await_door(door)
        return
    wanted = options.given
    if old and ask and not wanted:
        wanted = questions.confirm(f"Its lock is on line {old.line}. Change that?", None, default=False)
    elif not outputs.exists():
        wanted = wanted or ask or not _is_driven_elsewhere(box, door)
    try:
        if wanted:
            _choose(box, questions, door, options, old)
        elif old and options.pulse:
            box.stop(door_unit(door))
            _pulse(box, door, old)
    finally:  # a client that was stopped for a pulse runs again, also after Ctrl-C
        if outputs.exists():
            _pair(box, door)
            box.start_door(door, simulated=simulated)
    if outputs.exists():
        driven = Outputs.load(outputs)
        if driven.relay or driven.osdp:  # any other client only listens, and never holds the door
            box.await_door(door)
        box.site.keep_outputs(outputs.name, loader.read_text(outputs))
        replacement.publish(box.site)
        say(f"Door {door} is paired, and its client runs.")
    elif wanted:
        say(f"Door {door} has no lock on this box. For another box or a panel, see docs/guide/wiring.md.")
    else:
        say(f"Door {door} is paired with a client elsewhere. If its lock is wired here, add `--door {door}`.")


def _take_over(box: Box, door: str) -> None:
    """The earlier box's lock, if it had one and this box has that line."""
    copy = box.site.outputs_folder / box.outputs_file(door).name
    if not copy.exists():
        return
    try:
        if relay := Outputs.load(copy).relay:
            check_free(box, relay.chip, relay.line, "lock")
    except EdgedError as error:
        remark(f"warning: {error}")
        return
    files.write_private(box.outputs_file(door), copy.read_bytes())
    for path in Outputs.load(box.outputs_file(door)).named_files():
        if not path.exists():
            remark(f"warning: only the earlier box had {path}. Put it back, and restart {door_unit(door)}.")


def _choose(box: Box, questions: Questions, door: str, options: LockOptions, old: Relay | None) -> None:
    while relay := _ask(box, questions, door, options, old):
        question = f"Unlock door {door} for {PULSE_S:g} s now, to check the wiring?"
        if questions.confirm(question, options.pulse, default=False):
            box.stop(door_unit(door))
            _pulse(box, door, relay)
            if not questions.confirm("Did it unlock, and then lock again?", None, default=True):
                remark(
                    "If nothing moved, check the line and the supply. If it moved the wrong way, the level."
                )
                options = LockOptions(chip=options.chip)
                continue
        if not old or old != old.model_copy(update=relay.model_dump(exclude_unset=True)):
            _write(box.outputs_file(door), relay)
            box.stop(door_unit(door))
        return


def _ask(box: Box, questions: Questions, door: str, options: LockOptions, old: Relay | None) -> Relay | None:
    if not questions.attended and not (options.lock or old) and options.given:
        raise EdgedError("the kind of lock is not named", "Add --lock fail-secure or --lock fail-safe")
    lock = questions.ask(
        f"The lock of door {door}: fail-secure (locked without power), fail-safe (a magnet) or {_NO_LOCK}",
        options.lock,
        old.lock if old else "fail-secure" if questions.attended else _NO_LOCK,
        one_of(*_RESTING_LOCKED, _NO_LOCK),
    )
    if lock == _NO_LOCK:
        if old:
            say(f"To take the lock off, disable {door_unit(door)} and revoke the key {_key_name(door)}.")
        return None
    terminal = old.terminal if old and old.lock == lock else _RESTING_LOCKED[lock]
    say(f"Feed the lock from the relay's {terminal} terminal. The way out must work without this box.")
    chip = options.chip.absolute() if options.chip else old.chip if old else None

    def take_line(text: str) -> int:
        if not (text.isascii() and text.isdecimal() and len(text) < 5):
            raise EdgedError(
                f"{text!r} is not the number of a GPIO line"
                if text
                else "the relay's GPIO line is not named",
                "Give the line's number, such as 17, and not its pin's. As an option, that is --line",
            )
        if not (old and (old.chip, old.line) == (chip, int(text))):
            check_free(box, chip, int(text), "lock")
        return int(text)

    given = None if options.line is None else str(options.line)
    line = questions.ask("The relay's GPIO line", given, str(old.line) if old else "", take_line)
    active_low = questions.confirm(
        "Does the relay switch on at a low level? Many modules do, and say `low level trigger`.",
        options.active_low,
        default=bool(old and old.active_low),
    )
    settings = {"line": line, "lock": lock, "terminal": terminal, "active_low": active_low}
    return Relay.model_validate(settings | ({"chip": str(chip)} if chip else {}))


def check_free(box: Box, chip: Path | None, line: int, purpose: str) -> None:
    """Neither in use now nor promised to something that is stopped. The line's level does not change."""
    gpio = import_extra("edged.door.gpio", "relay", f"a {purpose}")

    def place(named: Path | str | None) -> Path:
        return Path(named or gpio.default_chip()).resolve()

    for user, their_chip, lines in _promised(box):
        if line in lines and place(their_chip) == place(chip):
            raise ConflictError(f"GPIO line {line} is in use by {user}", "Choose another line")
    gpio.Lines(chip, {line: gpio.as_it_is()}, purpose).release()


def _promised(box: Box) -> list[tuple[str, Path | str | None, list[Any]]]:
    found: list[tuple[str, Path | str | None, list[Any]]] = [
        (f"reader {name}", reader.chip, reader.wiegand)
        for name, reader in box.site.config.readers.items()
        if reader.wiegand and not reader.simulated
    ]
    for door in box.site.config.doors:
        if not box.outputs_file(door).exists():
            continue
        outputs = Outputs.load(box.outputs_file(door))
        if relay := outputs.relay:
            found.append((f"the lock of door {door}", relay.chip, [relay.line]))
        if contact := outputs.contact:
            lines = [contact.door, contact.exit_button, contact.fire]
            found.append((f"a contact of door {door}", contact.chip, lines))
        if feedback := outputs.feedback:
            found.append((f"a light or the buzzer of door {door}", feedback.chip, [*feedback.lines.values()]))
    return found


def _pulse(box: Box, door: str, relay: Relay) -> None:
    """Through the lock's guard, so that it ends even if this program dies."""
    gpio = import_extra("edged.door.gpio", "relay", "a lock")
    chip = relay.chip or gpio.default_chip()
    guard = import_extra("edged.door.guard", "relay", "a lock").Guard(chip, relay.line, relay.unlock_low)
    try:
        box.site.record("lock_test", door=door)
        end_s = now_s() + PULSE_S
        while now_s() < end_s:
            guard.unlock_until(end_s)
            time.sleep(0.1)
    finally:
        guard.close()
        gpio.Lines(chip, {relay.line: gpio.undriven()}, "lock").release()  # its level may be the wrong one


def _write(path: Path, relay: Relay) -> None:
    """The file's other settings and its comments stay."""
    document: Any = tomlkit.parse(loader.read_text(path) if path.exists() else "")
    document.setdefault("relay", {}).update(relay.model_dump(mode="json", exclude_unset=True))
    files.write_private(path, tomlkit.dumps(document).encode())


def _key_name(door: str) -> str:
    """It tells a box that takes this one's place that the lock was wired here."""
    return f"{door}-relay"


def _is_driven_elsewhere(box: Box, door: str) -> bool:
    paired = [key.name for key in box.site.store.records.left(Key) if (key.role, key.door) == ("door", door)]
    return bool(paired) and _key_name(door) not in paired


def _pair(box: Box, door: str) -> None:
    """A key whose file is lost or outdated is replaced, so that whoever finds the file cannot use it."""
    file, site = box.pairing_file(door), box.site
    live = {key.public for key in site.store.records.left(Key) if key.door == door}
    if file.exists():
        pairing = Pairing.load(file)
        if pairing.public_key in live and pairing.server_key == Pairing.load(site.admin_file).server_key:
            return
    name = _key_name(door)
    listens_everywhere = site.endpoint() != site.config.endpoint
    host = "127.0.0.1" if listens_everywhere else None
    keys.issue(site, name, "door", file, door=door, host=host, replacing=keys.find(site, name))
    box.stop(door_unit(door))
