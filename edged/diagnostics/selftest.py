"""Takes the owner of a scanner through what recordings cannot show. The result holds no picture or key."""

import time
from collections.abc import Callable, Generator
from dataclasses import dataclass, field
from typing import Any, Literal, TypeVar

import cv2
import numpy as np
from numpy.typing import NDArray

from edged.diagnostics.traffic import NotingLink, Traffic
from edged_drivers.driver import DeviceFault
from edged_drivers.geometry import HEIGHT, WIDTH
from edged_drivers.simulated.fingers import impression
from edged_drivers.simulated.scanner import SimulatedScanner
from edged_drivers.uru4000 import calibration
from edged_drivers.uru4000.frames import BadFrame, decode, is_noise, parse, shows_skin
from edged_drivers.uru4000.host import Host, choose
from edged_drivers.uru4000.protocol import LOW_POWER, Mode, ScannerEvent
from edged_drivers.uru4000.scanner import AT_ONCE_S, IDLE_CHECK_S

TOUCHES, FRAMES_PER_TOUCH = 3, 3
IMPRINTS, IMPRINT_TRIES = 3, 6
MOST_SPREAD = 8.0  # pixels, about a ridge
PERSON_S = 60.0

Thing = Literal["finger", "block"]
Operator = Callable[[str, Thing | None], None]
"""Is told what to do next, and what that lays on the glass."""
Status = Literal["ok", "warn", "fail"]
Result = TypeVar("Result")


@dataclass(frozen=True)
class Options:
    serial: str | None = None
    port: str | None = None
    block_mm: tuple[float, float] | None = None  # width and length
    idle_s: float = 10.0


@dataclass(frozen=True)
class Finding:
    check: str
    status: Status
    detail: str
    data: dict[str, Any] = field(default_factory=dict)


def run(
    host: Host, options: Options, operator: Operator, traffic: Traffic | None = None
) -> Generator[Finding, None, None]:
    """Each finding as it is made. A fault is the last one. The scanner is left switched off."""
    try:
        host.library()
        link = NotingLink(host, choose(host.plugged(), options.serial, options.port), traffic)
        try:
            yield from _Session(link, options, operator).findings()
        finally:
            link.close()
    except DeviceFault as fault:
        yield Finding("scanner", "fail", f"{fault}. {fault.remedy}", {"fault": fault.code})


def simulated_operator(scanner: SimulatedScanner, options: Options, say: Callable[[str], None]) -> Operator:
    """Does on a simulated scanner what a person would."""
    rng = np.random.default_rng(0)

    def act(instruction: str, thing: Thing | None) -> None:
        say(instruction)
        if thing == "finger":
            scanner.present(impression(0, int(rng.integers(1000))))
        elif thing == "block" and options.block_mm:
            scanner.present(block_imprint(options.block_mm, rng))

    return act


def block_imprint(block_mm: tuple[float, float], rng: np.random.Generator) -> NDArray[np.uint8]:
    """What the measuring block leaves on a simulated glass, laid down a little askew."""
    size = np.multiply(block_mm, calibration.PIXELS_PER_MM)
    centre = rng.normal((WIDTH / 2, HEIGHT / 2), 3)
    box = cv2.boxPoints((centre.tolist(), (size - 1).tolist(), rng.uniform(-3, 3)))
    glass = np.full((HEIGHT, WIDTH), 245, np.uint8)
    cv2.fillConvexPoly(glass, np.rint(16 * box).astype(np.int32), (60,), cv2.LINE_8, shift=4)
    return glass


def _finish(steps: Generator[None, None, Result]) -> Result:
    while True:
        try:
            next(steps)
        except StopIteration as end:
            result: Result = end.value
            return result


class _Session:
    def __init__(self, link: NotingLink, options: Options, operator: Operator) -> None:
        self._link, self._options, self._tell = link, options, operator
        self._frames: list[dict[str, Any]] = []
        self._keys: list[int] = []

    def findings(self) -> Generator[Finding, None, None]:
        yield self._identity()
        self._link.set_mode(Mode.CAPTURE)
        bare = self._picture(touch=0)
        yield from self._touches()
        yield self._geometry(bare)
        yield self._idle()

    def _identity(self) -> Finding:
        link = self._link
        self._tell("Wipe the scanner's window and keep it clear.", None)
        link.claim()
        information = _finish(link.power_up())
        data = {
            "usb_id": link.plugged.usb_id,
            "descriptors": link.descriptors().hex(),
            "statuses": [f"{status:02x}" for status in link.statuses],
            "information": information.hex(),
        }
        return Finding("identity", "ok", f"{link.plugged.model.name} powers up", data)

    def _heard(self, mode: Mode, seconds: float) -> bool:
        self._link.set_mode(mode)
        event = ScannerEvent.FINGER_ON if mode == Mode.AWAIT_FINGER else ScannerEvent.FINGER_OFF
        return _finish(self._link.await_event(event, seconds))

    def _ask(self, instruction: str, thing: Thing | None) -> None:
        """For something to be laid on the glass or, with None, lifted."""
        mode, event = (
            (Mode.AWAIT_FINGER, ScannerEvent.FINGER_ON)
            if thing
            else (Mode.AWAIT_LIFT, ScannerEvent.FINGER_OFF)
        )
        self._link.set_mode(mode)  # first, as a scanner may not report what happened before it watched
        self._tell(instruction, thing)
        if not _finish(self._link.await_event(event, PERSON_S)):
            what = f"no {thing}" if thing else "no lift"
            raise self._link.fault("silent", f"felt {what} in {PERSON_S:.0f} s", "Run the self-test again.")

    def _key(self, number: int) -> int:
        self._keys.append(self._link.key(number))
        return self._keys[-1]

    def _picture(self, touch: int) -> NDArray[np.uint8] | None:
        """Read a frame, and note what it was like but not what it showed."""
        started_s = time.monotonic()
        data = self._link.frame()
        note: dict[str, Any] = {
            "touch": touch,
            "bytes": len(data),
            "ms": round(1000 * (time.monotonic() - started_s)),
        }
        self._frames.append(note)
        try:
            frame = parse(data)
            note["key_number"], note["scrambled"] = frame.key_number, is_noise(frame.rows)
            note["blocks"] = " ".join(f"{block.flags:02x}/{block.rows}" for block in frame.blocks)
            picture = decode(frame, self._key, None)
        except BadFrame as bad:
            note["problem"], note["detail"] = bad.problem, str(bad)
            return None
        note["skin"], note["mean_grey"] = shows_skin(picture), round(float(picture.mean()))
        return picture

    def _touches(self) -> Generator[Finding, None, None]:
        for touch in range(1, TOUCHES + 1):
            self._ask(f"Touch {touch} of {TOUCHES}: lay a finger on the glass and keep it there.", "finger")
            self._link.set_mode(Mode.CAPTURE)
            for _ in range(FRAMES_PER_TOUCH):
                self._picture(touch)
            if touch == TOUCHES:
                already_on = self._heard(Mode.AWAIT_FINGER, AT_ONCE_S)
            self._ask("Lift it.", None)
        already_off = self._heard(Mode.AWAIT_LIFT, AT_ONCE_S)

        frames = list(self._frames)
        whole = sum("blocks" in note for note in frames)
        scrambled = sum(note.get("scrambled", False) for note in frames)
        noise = sum(note.get("problem") == "scrambled" for note in frames)
        seen = len({note["touch"] for note in frames if note["touch"] and note.get("skin")})
        keys = {"fetched": len(self._keys), "different": len(set(self._keys))}
        yield Finding(
            "scrambling",
            "fail" if noise else "ok",
            f"{scrambled} of {whole} frames came scrambled, and {noise} stayed so",
            {"keys": keys},
        )
        yield Finding(
            "frames",
            "ok" if whole == len(frames) else "warn" if whole else "fail",
            f"{whole} of {len(frames)} frames came whole",
            {"frames": frames},
        )
        yield Finding(
            "touches", "ok" if seen == TOUCHES else "fail", f"{seen} of {TOUCHES} touches showed skin"
        )
        said = {True: "is reported at once", False: "is not reported"}
        yield Finding(
            "events",
            "ok",
            f"a finger already on {said[already_on]}; one already off {said[already_off]}",
            {"already_on": already_on, "already_off": already_off},
        )

    def _geometry(self, bare: NDArray[np.uint8] | None) -> Finding:
        if self._options.block_mm is None:
            return Finding(
                "geometry", "warn", "not measured. Run again with --block; see docs/guide/scanners.md."
            )
        if bare is None:
            return Finding("geometry", "fail", "not measured: the bare glass gave no picture.")
        outlines: list[calibration.Points] = []
        for _ in range(IMPRINT_TRIES):
            self._ask(
                "Press the block flat on the middle of the glass, its length along the window.", "block"
            )
            self._link.set_mode(Mode.CAPTURE)
            pictures = [self._picture(touch=0) for _ in range(2 * FRAMES_PER_TOUCH)]  # time to press it flat
            found = None if pictures[-1] is None else calibration.outline(pictures[-1], bare)
            outlines += [] if found is None else [found]
            self._ask("Lift it." if found is not None else "Lift it: its four sides did not all show.", None)
            if len(outlines) == IMPRINTS:
                break
        else:
            return Finding(
                "geometry", "fail", "the block left no clear rectangle. Dampen it, or cut it smaller."
            )
        fit = calibration.fit(outlines, *self._options.block_mm)
        turned, corners = fit.geometry.turned, [list(corner) for corner in fit.geometry.corners or ()]
        data = {
            "block_mm": self._options.block_mm,
            "turned": turned,
            "corners": corners,
            "spread": round(fit.spread, 1),
        }
        if fit.spread > MOST_SPREAD:
            return Finding(
                "geometry", "warn", f"the imprints differ by {fit.spread:.0f} pixels. Try again.", data
            )
        return Finding("geometry", "ok", f"turned = {str(turned).lower()}, corners = {corners}", data)

    def _idle(self) -> Finding:
        link, seconds = self._link, self._options.idle_s
        self._tell(f"Leave the scanner alone for {seconds:.0f} s.", None)
        link.statuses.clear()
        felt, end_s = 0, time.monotonic() + seconds
        link.set_mode(Mode.AWAIT_FINGER)
        while (left_s := end_s - time.monotonic()) > 0:
            if _finish(link.await_event(ScannerEvent.FINGER_ON, min(left_s, IDLE_CHECK_S))):
                felt += 1
                self._heard(Mode.AWAIT_LIFT, AT_ONCE_S)
                link.set_mode(Mode.AWAIT_FINGER)
            link.status()
        worries = [f"it felt {felt} fingers: shade it and wipe it"] if felt else []
        if any(status & LOW_POWER for status in link.statuses):
            worries.append("it fell into low power")
        if link.plugged.autosuspend:
            worries.append("USB autosuspend is on: run `edged service install` and plug it in again")
        data = {
            "seconds": seconds,
            "false_fingers": felt,
            "statuses": [f"{status:02x}" for status in link.statuses],
            "autosuspend": link.plugged.autosuspend,
        }
        return Finding(
            "idle", "warn" if worries else "ok", "; ".join(worries) or f"quiet for {seconds:.0f} s", data
        )
