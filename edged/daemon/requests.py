"""What the daemon does for each request on the wire."""

import base64
import threading
import time
from collections.abc import Callable
from typing import Any

import cv2
import numpy as np

from edged.daemon.core import Core
from edged.daemon.decisions import timestamp
from edged.daemon.devices import Device
from edged.daemon.drivers import Simulator
from edged.daemon.enrolment import Enroller
from edged.daemon.guided import TOUCHES, Guided
from edged.domain.errors import EdgedError
from edged.traits.base import grey
from edged.wire import messages
from edged.wire.messages import Alarm, Report, Request
from edged.wire.server import Credential
from edged_drivers.geometry import upright

Body = dict[str, Any]
_PRESENT_S = 45.0
_PREVIEW_S = 3.0  # a preview that stops asking has ended
_PREVIEW_SIDE = 320


class Requests:
    def __init__(self, core: Core, status: Callable[[], Body], alarm: Callable[[Alarm], None]) -> None:
        self._core = core
        self._status = status
        self._alarm = alarm
        self._starting = threading.Lock()
        self._previews: dict[tuple[str, str], float] = {}

    def handle(self, credential: Credential, request: Request | Report) -> Body:
        if isinstance(request, Report):
            return self._report(credential, request)
        actor = f"{request.actor} (key {credential.name})".strip()
        handlers: dict[type, Callable[[Any, str], Body]] = {
            messages.Status: lambda *_: self._status(),
            messages.Sync: self._sync,
            messages.Open: self._open,
            messages.Reset: self._reset,
            messages.Present: self._present,
            messages.Fault: self._fault,
            messages.Preview: self._preview,
            messages.Enrol: self._enrol,
            messages.FollowEnrol: self._follow_enrol,
        }
        with self._core.store.audit.acting(actor):
            return handlers[type(request)](request, actor)

    def _report(self, credential: Credential, report: Report) -> Body:
        door, store = credential.door or "", self._core.store
        if report.event in ("forced", "held_open"):
            self._alarm(Alarm(time=timestamp(), door=door, alarm=report.event))
        about = {"decision": report.id} if report.id else {}
        store.surely(
            lambda: store.audit.append("door", door=door, event=report.event, key=credential.name, **about)
        )
        return {}

    def _sync(self, request: messages.Sync, actor: str) -> Body:
        if request.config:
            self._core.reload(actor)
        self._core.matchers.sync(self._core.config)
        return {}

    def _open(self, request: messages.Open, actor: str) -> Body:
        self._core.config.door(request.door)
        if not self._status()["doors"][request.door]["online"]:
            raise EdgedError(f"door {request.door} is not connected", "Start its client, then try again")
        decision = self._core.doorkeeper.open(request.door, request.open_s, actor)
        if decision.outcome != "grant":
            raise EdgedError("the audit log cannot be written, so the door stays shut", "Run `edged doctor`")
        return {"id": decision.id}

    def _reset(self, request: messages.Reset, actor: str) -> Body:
        self._device(request.reader)
        self._core.store.audit.act("reader_reset", reader=request.reader)
        self._core.doorkeeper.reset(request.reader)
        self._core.health[request.reader].reset()
        return {}

    def _present(self, request: messages.Present, actor: str) -> Body:
        simulator = self._simulator(request.reader)
        self._core.matchers.roster(self._core.config.reader(request.reader).trait)
        try:
            pixels = np.frombuffer(base64.b64decode(request.pixels), np.uint8)
            image = pixels.reshape(request.height, request.width).copy()
        except ValueError:
            raise EdgedError("`pixels` does not hold width x height bytes in base64", "Correct it") from None
        health = self._core.health[request.reader]
        if not simulator.present(image).wait(_PRESENT_S) or health.state.fault:
            raise EdgedError(f"reader {request.reader} has a fault: {health.state.detail}", "Mend it")
        return {}

    def _fault(self, request: messages.Fault, actor: str) -> Body:
        simulator = self._simulator(request.reader)
        if request.fault is not None and request.fault not in simulator.FAULTS:
            raise EdgedError(
                f"there is no fault {request.fault!r}", f"Choose from: {', '.join(simulator.FAULTS)}"
            )
        self._core.store.audit.act("simulate_fault", reader=request.reader, fault=request.fault)
        if request.fault is None:
            simulator.heal()
        else:
            simulator.inject(request.fault)
        return {}

    def _preview(self, request: messages.Preview, actor: str) -> Body:
        device, now_s = self._device(request.reader), time.monotonic()
        watching = {watcher: until_s for watcher, until_s in self._previews.items() if until_s > now_s}
        if (request.reader, actor) not in watching:
            self._core.store.audit.act("preview", reader=request.reader)
        device.watched_until_s = now_s + _PREVIEW_S
        self._previews = watching | {(request.reader, actor): device.watched_until_s}
        state, frame = self._core.health[request.reader].state, device.latest
        body: Body = {"ready": state.ready, "fault": state.fault, "detail": state.detail}
        if frame is None:
            return body
        image = upright(frame.pixels, frame.geometry)
        roster = self._core.matchers.roster(device.readers[request.reader].trait)
        found = roster.extractor.extract(image)
        scale = min(1.0, _PREVIEW_SIDE / max(image.shape))
        small = cv2.resize(grey(image), None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
        return body | {
            "width": small.shape[1],
            "height": small.shape[0],
            "pixels": base64.b64encode(small.tobytes()).decode(),
            "age_s": time.monotonic() - frame.taken_s,
            "quality": float(found.quality),
            "reason": found.refusal and found.refusal.reason,
            "advice": found.refusal and found.refusal.advice,
        }

    def _enrol(self, request: messages.Enrol, actor: str) -> Body:
        core = self._core
        fitting = [name for name, one in core.config.readers.items() if one.trait == request.trait]
        reader = request.reader or (fitting[0] if len(fitting) == 1 else None)
        if reader not in fitting:
            raise EdgedError(
                f"choose the {request.trait} reader at which the person stands, with --reader",
                f"{', '.join(fitting) or 'the site has none, so see `edged reader add`'}",
            )
        roster, state = core.matchers.roster(request.trait), core.health[reader].state
        if state.fault:
            raise EdgedError(f"reader {reader} is not ready: {state.detail}", "Mend it")
        risk = core.config.false_accept
        enroller = Enroller(core.store, roster, risk, request.person, request.label, request.duress)
        with self._starting:
            if reader in core.enrolling and core.enrolling[reader].active:
                raise EdgedError(f"someone is being enrolled at {reader}", "Wait, or choose another reader")
            core.store.audit.act("enrol_start", reader=reader, trait=request.trait)
            simulated = core.config.readers[reader].simulated
            guided = core.enrolling[reader] = Guided(enroller, actor, request.timeout_s, simulated=simulated)
        return {"enrolment": guided.id, "reader": reader, "touches": TOUCHES}

    def _follow_enrol(self, request: messages.FollowEnrol, actor: str) -> Body:
        for guided in list(self._core.enrolling.values()):
            if guided.id == request.enrolment:
                return guided.follow(cancel=request.cancel)
        raise EdgedError("that enrolment has ended", "Start another")

    def _device(self, reader: str) -> Device:
        self._core.config.reader(reader)
        return self._core.devices[reader]

    def _simulator(self, reader: str) -> Simulator:
        simulator = self._device(reader).simulator
        if simulator is None:
            raise EdgedError(f"reader {reader} is a real device", "Name one with `simulated = true`")
        return simulator
