"""What goes to which MQTT topic, with the Home Assistant discovery messages that describe it."""

import hashlib
import json
import re
from typing import Any, get_args

from edged.door.base import DoorState, Happening, LockState, Notice
from edged.door.client import Link, Verdict
from edged.wire.messages import Alarm, DoorEvent, Health

EVENT_TYPES = ["grant", "deny", "retry", "next", *get_args(DoorEvent)]
_DECISION_KEYS = {"id", "time", "door", "reader", "reason", "next", "simulated"}


def slug(name: str) -> str:
    """Safe in a topic and in a discovery id. A name that had to change gets a hash, to stay distinct."""
    safe = re.sub("[^A-Za-z0-9_-]", "_", name)
    return safe if safe == name else f"{safe}-{hashlib.sha256(name.encode()).hexdigest()[:8]}"


class Topics:
    """`retained` holds state only. Events and alarms come back from `take`."""

    def __init__(self, prefix: str, node: str, door: str | None, discovery: str | None, names: bool) -> None:
        self._base = f"{prefix}/{slug(node)}"
        self._node = node
        self._door = door
        self._discovery = discovery
        self._personal = {"person"} if names else set()
        self.availability = f"{self._base}/availability"
        self.retained: dict[str, str] = {}
        self._from_health: set[str] = set()
        self._link(Link(False, "starting"))
        if door is None:
            self._announce("event", "alarm", "Alarm", event_types=["alarm"])
        else:
            self._event_topic(door)

    def take(self, notice: Notice) -> tuple[str, str] | None:
        match notice:
            case Verdict(decision, refusal=None | "observing"):  # any other is told as `refused`
                kind = "retry" if decision.retry else "next" if decision.next else "deny"
                fields = decision.model_dump(include=_DECISION_KEYS | self._personal)
                kind = "grant" if decision.outcome == "grant" else kind
                return self._event_topic(decision.door), json.dumps({"event_type": kind, **fields})
            case Happening(event, decision_id, detail) if self._door:
                fields = {"event_type": event, "id": decision_id, "door": self._door, "detail": detail}
                return self._event_topic(self._door), json.dumps(fields)
            case Alarm():
                fields = notice.model_dump(include={"time", "door", "alarm"} | self._personal)
                return f"{self._base}/alarm", json.dumps({"event_type": "alarm", **fields})
            case Link():
                self._link(notice)
            case Health():
                self._health(notice.status)
            case LockState(unlocked):
                self._flag("lock", "Lock", unlocked, device_class="lock")
            case DoorState(is_open):
                self._flag("contact", "Door", is_open, device_class="door")
        return None

    def _link(self, link: Link) -> None:
        self._flag("daemon", "Daemon", link.connected, device_class="connectivity")
        if self._door:
            self._flag("lockdown", "Lock-down", link.lockdown, **self._while_connected())

    def _health(self, status: dict[str, Any]) -> None:
        for topic in self._from_health:
            self.retained[topic] = ""  # clears a reader or door that has gone; the others are set again below
        before = dict(self.retained)
        live = self._while_connected()
        problem = {"device_class": "problem", **live}
        self._flag("problem", "Problem", not status["ready"], **problem)
        for name, reader in status["readers"].items():
            path = f"reader/{slug(name)}"
            details = self._details(path, reader)
            bad = not reader["ready"] or bool(reader["warning"])
            self._flag(f"{path}/problem", f"Reader {name} problem", bad, **problem, **details)
            self._announce(
                "sensor",
                f"{path}/health",
                f"Reader {name} latency",
                value_template="{{ value_json.latency_ms.median | default(None) }}",
                unit_of_measurement="ms",
                entity_category="diagnostic",
                **live,
            )
        for name, door in status["doors"].items():
            path = f"door/{slug(name)}"
            details = self._details(path, door)
            self._flag(f"{path}/problem", f"{name} problem", bool(door["problem"]), **problem, **details)
            self._flag(
                f"{path}/online", f"{name} client", door["online"], device_class="connectivity", **live
            )
            self._flag(f"{path}/lockdown", f"{name} lock-down", door["lockdown"], **live)
            self._event_topic(name)
        self._from_health = {
            topic for topic, payload in self.retained.items() if payload != before.get(topic)
        }

    def _details(self, path: str, values: dict[str, Any]) -> dict[str, Any]:
        topic = f"{self._base}/{path}/health"
        self.retained[topic] = json.dumps(values)
        return {"json_attributes_topic": topic}

    def _while_connected(self) -> dict[str, Any]:
        daemon = {"topic": f"{self._base}/daemon", "payload_available": "ON", "payload_not_available": "OFF"}
        return {"availability": [{"topic": self.availability}, daemon], "availability_mode": "all"}

    def _event_topic(self, door: str) -> str:
        path = f"door/{slug(door)}/event"
        self._announce("event", path, f"{door} event", event_types=EVENT_TYPES)
        return f"{self._base}/{path}"

    def _flag(self, path: str, name: str, on: bool, **config: Any) -> None:
        self._announce("binary_sensor", path, name, **config)
        self.retained[f"{self._base}/{path}"] = "ON" if on else "OFF"

    def _announce(self, component: str, path: str, name: str, **config: Any) -> None:
        if self._discovery is None:
            return
        node, entity = f"edged_{slug(self._node)}", path.replace("/", "_")
        self.retained[f"{self._discovery}/{component}/{node}/{entity}/config"] = json.dumps(
            {
                "name": name,
                "unique_id": f"{self._base}/{path}",
                "state_topic": f"{self._base}/{path}",
                "availability": [{"topic": self.availability}],
                "device": {"identifiers": [self._base], "name": f"edged {self._node}"},
                **config,
            }
        )
