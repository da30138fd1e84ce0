"""Readers and doors that go down: each outage is logged, and one that lasts is an alarm."""

import collections
import functools
import time
from typing import Literal

from edged.config.box import Config
from edged.store.store import Store
from edged_drivers.events import State

Part = tuple[Literal["reader", "door"], str]
_ALARM_AFTER_S = 3.0  # a driver's own recovery takes less
_RECONNECT_S = 30.0  # for the doors, after the daemon has started


class Outages:
    """Any thread may report a change; `check` does the writing, so that no device waits for it."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._changes: collections.deque[tuple[Part, str | None, float]] = collections.deque()
        self._down: dict[Part, tuple[str, float | None]] = {}  # the cause, and when it becomes an alarm

    def expect_doors(self, config: Config) -> None:
        """A door that was connected in an earlier run should come back."""
        for door in config.doors:
            if self._store.note(f"connected/{door}"):
                self._down["door", door] = ("", time.monotonic() + _RECONNECT_S)

    def reader_changed(self, name: str, state: State) -> None:
        if state.ready or state.fault:
            cause = f"{state.fault}: {state.detail}" if state.fault else None
            self._changes.append((("reader", name), cause, time.monotonic()))

    def door_changed(self, name: str, online: bool) -> None:
        self._changes.append(
            (("door", name), None if online else "its client is not connected", time.monotonic())
        )

    def check(self, config: Config) -> None:
        while self._changes:
            self._store.log(functools.partial(self._log, *self._changes[0]))
            self._changes.popleft()
        for (kind, name), (cause, due_s) in list(self._down.items()):
            if name not in (config.readers if kind == "reader" else config.doors):
                del self._down[kind, name]
            elif due_s is not None and time.monotonic() >= due_s:
                self._store.log(functools.partial(self._raise, config, (kind, name), cause))
                self._down[kind, name] = (cause or "it did not come back", None)

    def _log(self, part: Part, cause: str | None, at_s: float) -> None:
        (kind, name), known = part, self._down.get(part)
        if cause is None:
            if self._down.pop(part, ("", None))[0]:
                self._store.audit.append("recovery", **{kind: name})
            if kind == "door":
                self._store.set_note(f"connected/{name}", 1)
            return
        if known is None:
            self._store.audit.append("outage", detail=cause, **{kind: name})
        self._down[part] = (cause, known[1] if known else at_s + _ALARM_AFTER_S)
        if cause.startswith("tampered:"):
            self._store.alarms.raise_("tampering", "the reader's case was opened", reader=name)

    def _raise(self, config: Config, part: Part, cause: str) -> None:
        kind, name = part
        if kind == "reader":
            self._store.alarms.raise_("reader_down", cause, door=config.door_of(name), reader=name)
        else:
            self._store.alarms.raise_("door_down", cause or "it has not connected since the start", door=name)
