"""Watching the readers for a moment: through the daemon if it runs, and through their drivers if not."""

import collections
import itertools
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from dataclasses import dataclass, field
from pathlib import Path

import cv2
import numpy as np

from edged.admin.site import Site
from edged.config.box import ReaderConfig
from edged.daemon import drivers
from edged.diagnostics.preview import look
from edged.domain.errors import EdgedError
from edged.traits.base import Image, grey
from edged.wire.messages import Status, WireError
from edged.wire.status import SiteStatus
from edged_drivers.driver import DeviceFault
from edged_drivers.events import Frame, State
from edged_drivers.geometry import upright
from edged_drivers.qr import CodeSpotter

PICTURE_SIDE = 320  # as the daemon's previews are
_SETTLE_S = 15.0  # further time for a device that is neither ready nor faulty
_POLL_S = 0.02
_KEPT_EVERY_S = 0.25


@dataclass
class Watched:
    """The pictures stay in memory, and only figures made from them are told."""

    state: State = field(default_factory=lambda: State(ready=False))
    times_s: list[float] = field(default_factory=list)  # of each new frame
    pictures: list[Image] = field(default_factory=list)  # a few a second
    grey: bool = False  # the camera gives no colour

    @property
    def settled(self) -> bool:
        return self.state.ready or self.state.fault is not None

    @property
    def gaps_s(self) -> list[float]:
        return [later - earlier for earlier, later in itertools.pairwise(self.times_s)]

    def saw(self, picture: Image, taken_s: float) -> None:
        self.times_s.append(taken_s)
        if taken_s - self.times_s[0] >= len(self.pictures) * _KEPT_EVERY_S:
            scale = min(1.0, PICTURE_SIDE / max(picture.shape))
            small = cv2.resize(picture, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
            self.pictures.append(np.asarray(small, np.uint8))


def through_daemon(site: Site, seconds: float) -> tuple[SiteStatus, dict[str, Watched]]:
    """The daemon's status when the time is up, and what each of its readers did."""
    watched: dict[str, Watched] = collections.defaultdict(Watched)
    readers, end_s = _status(site).readers, time.monotonic() + seconds
    cameras = [
        name for name, one in site.config.readers.items() if one.device == "camera" and name in readers
    ]

    def follow(name: str) -> None:
        last = None
        with site.connect() as connection, suppress(WireError):  # refused while it cannot be audited
            while (asked_s := time.monotonic()) < end_s:
                view = look(connection, name, site.actor.name)
                if view.picture is not None and (last is None or not np.array_equal(view.picture, last)):
                    watched[name].saw(last := view.picture, asked_s - view.age_s)
                time.sleep(_POLL_S * max(1, len(cameras) / 4))

    with ThreadPoolExecutor(len(cameras) or 1) as pool:
        list(pool.map(follow, cameras))
    time.sleep(max(0, end_s - time.monotonic()))
    while True:
        status = _status(site)
        for name, one in status.readers.items():
            watched[name].state = State(one.ready, one.fault, one.cause, one.retries, one.remedy)
            watched[name].grey = one.grey
        if all(one.settled for one in watched.values()) or time.monotonic() > end_s + _SETTLE_S:
            return status, {name: watched[name] for name in status.readers}
        time.sleep(0.2)


def _status(site: Site) -> SiteStatus:
    return SiteStatus.model_validate(site.call(Status()))


def directly(site: Site, seconds: float) -> dict[str, Watched]:
    """Only while no daemon runs. Each device is opened as the daemon would open it, and let go again."""
    devices = site.config.devices()

    def watch(names: tuple[str, ...]) -> Watched:
        readers = [site.config.readers[name] for name in names]
        try:
            if any(reader.trait == "qr" for reader in readers):
                CodeSpotter()
            return _drive(names[0], readers[0], seconds, site.folder)
        except DeviceFault as fault:
            return Watched(State(False, fault.code, str(fault), remedy=fault.remedy))
        except EdgedError as error:
            return Watched(State(False, error.code, error.cause, remedy=error.next_step))

    with ThreadPoolExecutor(len(devices) or 1) as pool:
        results = zip(devices, pool.map(watch, devices), strict=True)
        return {name: result for names, result in results for name in names}


def _drive(name: str, reader: ReaderConfig, seconds: float, folder: Path) -> Watched:
    watched, end_s = Watched(), time.monotonic() + seconds
    simulator = drivers.simulator_for(reader, folder)
    with closing(drivers.events(name, reader, simulator, threading.Event(), folder)) as events:
        for event in events:
            if isinstance(event, State):
                watched.state = event
            elif isinstance(event, Frame):
                watched.grey = event.pixels.ndim == 2
                watched.saw(grey(upright(event.pixels, event.geometry)), event.taken_s)
            if time.monotonic() > end_s + (0 if watched.settled else _SETTLE_S):
                break
    return watched
