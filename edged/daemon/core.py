"""The daemon's state, and the way of one touch through it."""

import logging
import threading
import time
from typing import Any

import cv2

from edged.config.box import Config
from edged.daemon.decisions import Doorkeeper, Publish, Verdict
from edged.daemon.devices import Device, Sighting
from edged.daemon.enrolment import Sample
from edged.daemon.guided import Guided
from edged.daemon.health import ReaderHealth
from edged.daemon.identity import Probe
from edged.daemon.matchers import Matchers
from edged.daemon.warm_up import warm_up
from edged.site import clock
from edged.site.site import Site
from edged.wire.messages import Decision

log = logging.getLogger(__name__)

_JOIN_S = 15.0  # longer than any read that a driver can be stuck in


class Core:
    def __init__(self, site: Site, publish: Publish) -> None:
        cv2.setNumThreads(1)  # on pictures this small its threads burn the other doors' core for little
        self.site = site
        self.store = site.store
        self.config = site.config
        self.matchers = Matchers(self.store, lambda method: warm_up(method, self.store))
        self.doorkeeper = Doorkeeper(self.store, self.matchers, publish)
        self.devices: dict[str, Device] = {}  # by reader; replaced whole
        self.health: dict[str, ReaderHealth] = {}
        self.enrolling: dict[str, Guided] = {}  # by reader
        self._configuring = threading.Lock()

    def on_sighting(self, sighting: Sighting) -> None:
        config, started_s = self.config, time.monotonic()
        door = config.door_of(sighting.reader)
        try:
            decision = self._answer(config, door, sighting)
        except Exception:
            log.exception("reader %s: a touch could not be decided", sighting.reader)
            verdict = Verdict("error", simulated=sighting.simulated)
            decision = self.doorkeeper.announce(door, sighting.reader, verdict) if door else None
        if decision:
            latency_s = time.monotonic() - (sighting.frame.taken_s if sighting.frame else started_s)
            outcome = "retry" if decision.retry else decision.outcome
            self.health[sighting.reader].count(outcome, latency_s, sighting.extraction.quality)

    def _answer(self, config: Config, door: str | None, seen: Sighting) -> Decision | None:
        """template -> candidates -> identity -> verdict -> audit -> wire. A desk reader has no door."""
        read = self._read(seen)
        if door is None:
            return None
        if isinstance(read, Verdict):
            return self.doorkeeper.announce(door, seen.reader, read)
        return self.doorkeeper.decide(config, door, seen.reader, read)

    def _read(self, seen: Sighting) -> Probe | Verdict:
        """A probe to decide on, unless the picture is poor or an enrolment takes it."""
        frame, found, guided = seen.frame, seen.extraction, self.enrolling.get(seen.reader)
        if found.refusal:
            if guided:
                guided.refused(found.refusal)
            return Verdict.try_again(found.refusal, seen.simulated)
        assert frame is not None and found.template is not None
        matches = self.matchers.roster(seen.trait).search(found.template)
        if guided and (advice := guided.offer(Sample(frame, found.template, found.quality), matches)):
            return Verdict("enrolling", advice, retry=True, simulated=seen.simulated)
        return Probe(seen.trait, frame, found.template, matches, seen.simulated)

    def configure(self, config: Config) -> None:
        """Readers whose settings have not changed are not disturbed."""
        with self._configuring:
            self.matchers.sync(config)
            wanted = [{name: config.readers[name] for name in names} for names in config.devices()]
            kept = {name: device for name, device in self.devices.items() if device.readers in wanted}
            _stop({device for name, device in self.devices.items() if name not in kept})
            self.health = {name: ReaderHealth(self.store, name) for name in config.readers} | self.health
            added = [
                Device(readers, self.health, self.matchers, self.on_sighting)
                for readers in wanted
                if not readers.keys() <= kept.keys()
            ]
            self.devices = kept | {name: device for device in added for name in device.readers}
            self.config = config
            for device in added:
                device.start()
            for door in config.doors:
                if problem := self.matchers.problem(config, door):
                    log.warning("door %s denies: %s", door, problem, extra={"EDGED_DOOR": door})

    def reload(self, actor: str) -> None:
        """A configuration with a mistake in it raises, and the old one stays."""
        config = self.site.read_config()
        if config.endpoint != self.site.config.endpoint:
            log.warning("the new endpoint is used from the next start")
        if config != self.config:
            self.configure(config)
            self.store.audit.act("reload", actor=actor)
            log.info("the configuration was reloaded")

    def stop(self) -> None:
        with self._configuring:
            _stop(set(self.devices.values()))

    def status(self) -> dict[str, Any]:
        config, policy, now = self.config, self.store.policy(), clock.read(self.store)
        rosters = self.matchers.rosters.values()
        readers = {
            name: {"trait": reader.trait, "simulated": reader.simulated, "door": config.door_of(name)}
            | self.health[name].report()
            | {"wait_s": round(self.doorkeeper.wait_s(config, name), 1)}
            | {"enrolling": name in self.enrolling and self.enrolling[name].active}
            for name, reader in config.readers.items()
        }
        doors = {
            name: {
                "require": door.require,
                "lockdown": policy.locked_down(name),
                "problem": self.matchers.problem(config, name),
            }
            for name, door in config.doors.items()
        }
        return {
            "people": self.store.db.value("SELECT count(*) FROM people"),
            "rebuilding": sum(roster.backlog for roster in rosters),
            "clock": {"trusted": now.trusted, "detail": now.detail},
            "audit_failing": self.doorkeeper.log_failed,
            "readers": readers,
            "doors": doors,
        }


def _stop(devices: set[Device]) -> None:
    for device in devices:
        device.stop()
    for device in devices:
        device.join(_JOIN_S)
