"""Work that the daemon does in the background, away from the doors."""

import logging
import threading
import time
from collections.abc import Callable

from edged.daemon.core import Core
from edged.domain.errors import EdgedError
from edged.site import clock
from edged.store import reserve

log = logging.getLogger(__name__)

_DAY_S = 86_400


class _StoppedError(Exception):
    """Ends long work from within its progress report."""


class Upkeep:
    """Chores and learning have a thread each, since a training may take minutes."""

    def __init__(self, core: Core, stop: threading.Event) -> None:
        self._core = core
        self._stop = stop
        self._complaints: dict[str, str] = {}
        self._failed_at: dict[str, int] = {}
        chores = {self._sync: 0.5, self._erase: 2.0, self._note: 2.0, self._reserve: 5.0, self._retire: 60.0}
        self._threads = [
            threading.Thread(target=self._repeat, args=(work,), name=name, daemon=True)
            for name, work in (("chores", chores), ("learning", {self._rebuild: 0.5, self._learn: 0.5}))
        ]

    def start(self) -> None:
        for thread in self._threads:
            thread.start()

    def join(self) -> None:
        for thread in self._threads:
            thread.join(5.0)

    def _repeat(self, periods_s: dict[Callable[[], None], float]) -> None:
        due_s = dict.fromkeys(periods_s, 0.0)
        while not self._stop.is_set():
            for work, period_s in periods_s.items():
                if time.monotonic() >= due_s[work]:
                    self._attempt(work)
                    due_s[work] = time.monotonic() + period_s
            self._stop.wait(0.25)

    def _attempt(self, work: Callable[[], None]) -> None:
        """A lasting failure is logged once."""
        try:
            work()
            self._complaints.pop(work.__name__, None)
        except _StoppedError:
            pass
        except Exception as error:
            if self._complaints.get(work.__name__) != str(error):
                log.error("background work failed: %s", error, exc_info=not isinstance(error, EdgedError))
            self._complaints[work.__name__] = str(error)

    def _sync(self) -> None:
        self._core.matchers.sync(self._core.config)

    def _erase(self) -> None:
        self._core.store.db.scrub(patience_s=0)
        for reader, guided in list(self._core.enrolling.items()):
            if guided.forgotten and self._core.enrolling[reader] is guided:
                del self._core.enrolling[reader]

    def _note(self) -> None:
        core = self._core
        if core.doorkeeper.log_failed:
            core.store.surely(lambda: core.store.audit.append("audit_recovered"))
            core.doorkeeper.log_failed = False
        clock.remember(core.store)
        for health in core.health.values():
            health.learn_baseline()

    def _reserve(self) -> None:
        reserve.top_up(self._core.store.db)

    def _retire(self) -> None:
        now = clock.read(self._core.store)
        before = now.now - self._core.config.audit_days * _DAY_S
        # A day's rows go together, since each retirement is itself a row.
        due = now.trusted and self._core.store.audit.has_older(before - _DAY_S)
        while due and self._core.store.audit.retire(before) and not self._stop.wait(0.05):
            pass

    def _rebuild(self) -> None:
        for roster in self._core.matchers.rosters.values():
            while roster.rebuild_one() and not self._stop.wait(0.002):  # the pause lets a `sync` in
                pass

    def _learn(self) -> None:
        for roster in self._core.matchers.rosters.values():
            roster.relearn(self._check_stop)
        revision = self._core.store.db.get("revision")
        for name, trained in self._core.matchers.trained.items():
            if trained.outdated and self._failed_at.get(name) != revision:
                self._failed_at[name] = revision  # with too few people, wait until they change
                log.info("training %s again", name)
                trained.train(self._check_stop)

    def _check_stop(self, stage: str, done: int, total: int) -> None:
        if self._stop.is_set():
            raise _StoppedError
