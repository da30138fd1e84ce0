"""The daemon's side of a fleet. It runs on a thread of its own, and no door waits for it."""

import logging
import threading
import time
from typing import Protocol

from edged.config.box import Config
from edged.domain.errors import EdgedError
from edged.fleet import profiles, reports, trail
from edged.fleet.errors import OtherHistoryError, RefusedError
from edged.fleet.exchange import Exchange
from edged.fleet.hub import Hub
from edged.fleet.orders import Desk, Order
from edged.fleet.reports import REPORT_S, Report
from edged.store.replica.replica import HELD_NOTE
from edged.store.replica.values import Membership
from edged.store.store import Store
from edged.wire.status import SiteStatus

log = logging.getLogger(__name__)

POLL_S = 1.0
SILENT_S = 300.0  # a box that is cut off for this long is an alarm, there and at the admin boxes
_BUSY_S = 0.05  # between two looks at a store that another program is changing
_NOTE_S = 600.0


class Host(Protocol):
    """What a follower asks of its daemon."""

    @property
    def config(self) -> Config: ...

    def status(self) -> SiteStatus | None:
        """How the readers and doors are, for the admin boxes."""

    def obey(self, order: Order) -> str:
        """Carry out an admin box's order, and return its result; or raise an `EdgedError`."""


class Follower:
    def __init__(self, store: Store, host: Host, stop: threading.Event) -> None:
        self._store = store
        self._host = host
        self._desk = Desk(host.obey)
        self._stop = stop
        self._heard_s = time.monotonic()
        self._complaint: str | None = None

    def run(self) -> None:
        """Until the daemon stops, or the box leaves its fleet."""
        while not self._stop.is_set() and self._store.replica.joined:
            try:
                self._store.people.retag()
                member = self._store.replica.membership()
                with Hub(member.login) as hub:
                    self._follow(member, hub)
            except Exception as error:
                self._stop.wait(POLL_S)
                self._complain(error)

    def _follow(self, member: Membership, hub: Hub) -> None:
        store, exchange, sender = self._store, Exchange(self._store, hub), trail.Sender(self._store, hub)
        reported, report_due_s, note_due_s = -1, 0.0, 0.0
        hub.listen()
        exchange.recall_lockdowns()
        while not self._stop.is_set() and store.replica.membership().login == member.login:
            if store.replica.busy:
                exchange.swap_lockdowns()
                self._desk.serve(hub, exchange.peek())
                hub.wait(_BUSY_S)
                continue
            started, behind = time.time(), exchange.step()
            self._heard_s, now = time.monotonic(), store.replica.membership()
            self._desk.serve(hub, now)
            profiles.publish(store, exchange, self._host.config)
            if self._complaint:
                log.info("the hub is back")
                self._complaint = None
            unsent = sender.send_some()
            if not unsent and self._heard_s >= note_due_s:
                note_due_s = self._heard_s + _NOTE_S
                store.set_note(HELD_NOTE, started)
            applied = max(0, now.enrolled[0] - 1) if behind else now.revision
            if applied != reported or self._heard_s >= report_due_s:
                reports.send(hub, now, applied, self._report(sender))
                if member.role == "admin" and self._heard_s >= report_due_s:
                    self._watch_others(hub)
                reported, report_due_s = applied, self._heard_s + REPORT_S
            if not behind and not unsent:
                hub.wait(POLL_S)

    def _report(self, sender: trail.Sender) -> Report:
        status = self._host.status()
        return Report(
            status=status and status.model_copy(update={"alarms": []}),
            alarms=tuple(self._store.alarms.open()),
            logged=sender.held,
            ticket=self._desk.ticket(),
        )

    def _watch_others(self, hub: Hub) -> None:
        for box in hub.boxes():
            if box.state == "joined" and (box.silent_s or 0) > SILENT_S:
                detail = f"box {box.name} is silent, so changes do not reach its doors"
                self._store.alarms.raise_("box_silent", detail, door=f"{box.name}/*")

    def _complain(self, error: Exception) -> None:
        if not self._store.replica.joined:
            return
        cause = error.cause if isinstance(error, EdgedError) else repr(error)
        if cause != self._complaint:
            log.warning(
                "not following the fleet: %s", cause, exc_info=not isinstance(error, EdgedError) and error
            )
        self._complaint = cause
        if isinstance(error, OtherHistoryError):
            self._store.alarms.raise_("hub_diverged", cause)
        elif isinstance(error, RefusedError) or time.monotonic() - self._heard_s > SILENT_S:
            self._store.alarms.raise_("hub_lost", f"changes made elsewhere do not reach this box: {cause}")
