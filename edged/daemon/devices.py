"""A device and its thread: driver events in, one sighting for each touch or presentation out."""

import logging
import threading
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass

from edged.config.box import ReaderConfig
from edged.daemon import drivers
from edged.daemon.health import ReaderHealth
from edged.daemon.matchers import Matchers
from edged.domain.factors import Trait
from edged.recognition.presentations import Presentations
from edged.recognition.touches import Touches
from edged.traits.base import Extraction, Refusal
from edged_drivers.events import Frame, State, Touch

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Sighting:
    reader: str
    trait: Trait
    frame: Frame | None
    extraction: Extraction
    simulated: bool


class Device:
    """A scanner with its reader, or a camera with one or two."""

    def __init__(
        self,
        readers: Mapping[str, ReaderConfig],
        health: Mapping[str, ReaderHealth],
        matchers: Matchers,
        on_sighting: Callable[[Sighting], None],
    ) -> None:
        self.readers = dict(readers)
        self.alive_s = time.monotonic()
        self.watched_until_s = 0.0  # a frame is kept for `edged preview` only while someone watches
        self.latest: Frame | None = None
        self._config = next(iter(readers.values()))
        self._names: dict[Trait, str] = {one.trait: name for name, one in readers.items()}
        self._health = health
        self._matchers = matchers
        self._on_sighting = on_sighting
        self._watched: tuple[Trait, ...] = ()
        self._presentations = Presentations([])
        self._touches: Touches | None = None
        self._stop = threading.Event()
        self._thread = threading.Thread(target=self._run, name="+".join(readers), daemon=True)
        self.simulator = drivers.simulator_for(self._config)

    def start(self) -> None:
        self._thread.start()

    def stop(self) -> None:
        self._stop.set()

    def join(self, timeout_s: float) -> None:
        self._thread.join(timeout_s)

    def _run(self) -> None:
        while not self._stop.is_set():
            try:
                for event in drivers.events(
                    next(iter(self.readers)), self._config, self.simulator, self._stop
                ):
                    self._take(event)
            except Exception:
                log.exception("reader %s failed, and starts again", self._thread.name)
                self._take(State(False, "error", "the reader failed; the daemon's log has the cause"))
            self._stop.wait(1.0)

    def _take(self, event: State | Touch | Frame) -> None:
        self.alive_s = time.monotonic()
        if self.alive_s > self.watched_until_s:
            self.latest = None
        if isinstance(event, State):
            self._note(event)
            return
        sighting = self._touched(event) if isinstance(event, Touch) else self._saw(event)
        if self.alive_s <= self.watched_until_s:
            self.latest = event if isinstance(event, Frame) else next(iter(event.frames), None)
        if sighting:
            self._on_sighting(sighting)
            if self.simulator:
                self.simulator.release()

    def _note(self, state: State) -> None:
        for name, reader in self.readers.items():
            own = state
            if reader.trait not in self._matchers.rosters:
                own = State(
                    False, "no_model", self._matchers.unavailable.get(reader.trait, ""), state.retries
                )
            before, self._health[name].state = self._health[name].state, own
            if (own.ready, own.fault) != (before.ready, before.fault):
                level = logging.WARNING if own.fault else logging.INFO
                word = own.fault or ("ready" if own.ready else "starting")
                log.log(level, "reader %s: %s: %s", name, word, own.detail, extra={"EDGED_READER": name})

    def _touched(self, touch: Touch) -> Sighting:
        self._touches = self._touches or Touches(self._matchers.roster("finger").extractor)
        read = self._touches.feed(touch)
        frame, found = (
            (None, Extraction(None, read)) if isinstance(read, Refusal) else (read.frame, read.extraction)
        )
        return Sighting(self._names["finger"], "finger", frame, found, self._config.simulated)

    def _saw(self, frame: Frame) -> Sighting | None:
        rosters = self._matchers.rosters
        traits = tuple(trait for trait in self._names if trait in rosters)
        if traits != self._watched:  # the face model may arrive while the daemon runs
            self._watched, self._presentations = traits, Presentations([rosters[t].extractor for t in traits])
        shown = self._presentations.feed(frame) if traits else None
        if shown is None:
            return None
        return Sighting(
            self._names[shown.trait], shown.trait, shown.frame, shown.extraction, self._config.simulated
        )
