"""The audit log: a keyed chain of rows, with a sealed mark at each end."""

import json
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any

from edged.store import crypto
from edged.store.crypto import StoreError
from edged.store.database import Database

_COLUMNS = "seq, time, vouched, kind, body, mac"
_PAGE = 2000


@dataclass(frozen=True)
class Event:
    seq: int
    time: float
    kind: str
    body: dict[str, Any]


@dataclass(frozen=True)
class Filter:
    since: float | None = None
    until: float | None = None
    kind: str | None = None
    door: str | None = None
    person: str | None = None
    outcome: str | None = None


class Audit:
    """`head` marks the last row and `tail` the last one retired, so rows cannot be cut from either end."""

    def __init__(self, database: Database, actor: str, vouched: Callable[[Database], object]) -> None:
        self._actor = ContextVar("actor", default=actor)
        self._db = database
        self._vouched = vouched
        self._key = database.secret("audit")

    def start(self) -> None:
        for end in ("head", "tail"):
            self._mark(end, 0, b"")

    def act(self, kind: str, **body: object) -> None:
        """An administrator's act; call it in the transaction that makes the change."""
        self.append(kind, **{"actor": self._actor.get()} | body)

    @contextmanager
    def acting(self, actor: str) -> Iterator[None]:
        """Within the block, this thread's acts are someone else's: the daemon acts for many."""
        token = self._actor.set(actor)
        try:
            yield
        finally:
            self._actor.reset(token)

    def append(self, kind: str, **body: object) -> None:
        with self._db.transaction():
            newest = self._db.value("SELECT max(seq) FROM audit") or 0
            # A damaged head must not lock people out, nor be healed: the chain breaks here for good.
            seq, mac = self._marked("head") or (newest, b"damaged")
            now, vouched = time.time(), int(bool(self._vouched(self._db)))
            row = (max(seq, newest) + 1, now, vouched, kind, json.dumps(body, default=str))
            mac = self._link(mac, row)
            self._db.run("INSERT INTO audit VALUES (?, ?, ?, ?, ?, ?)", *row, mac)
            self._mark("head", row[0], mac)
            if vouched and now > (self._db.get("latest_time") or 0):
                self._db.put("latest_time", now)

    def latest_time(self) -> float:
        """The clock cannot truly be earlier: the last row's time, or the latest that was vouched for."""
        last = self._db.value("SELECT time FROM audit ORDER BY seq DESC LIMIT 1")
        return float(max(last or 0, self._db.get("latest_time") or 0))

    def events(self, wanted: Filter = Filter()) -> Iterator[Event]:
        """Oldest first, a page at a time, so that a slow reader holds nothing up."""
        tests = {
            "time >= ?": wanted.since,
            "time < ?": wanted.until,
            "kind = ?": wanted.kind,
            "json_extract(body, '$.door') = ?": wanted.door,
            "json_extract(body, '$.person') = ?": wanted.person,
            "json_extract(body, '$.outcome') = ?": wanted.outcome,
        }
        used = {test: value for test, value in tests.items() if value is not None}
        sql = f"SELECT seq, time, kind, body FROM audit WHERE {' AND '.join(['seq > ?', *used])} ORDER BY seq"
        after = 0
        while rows := self._db.run(f"{sql} LIMIT {_PAGE}", after, *used.values()).fetchall():
            yield from map(_event, rows)
            after = rows[-1][0]

    def decision(self, id_prefix: str = "") -> Event | None:
        """The latest decision whose id starts so."""
        rows = self._db.run(
            "SELECT seq, time, kind, body FROM audit WHERE kind = 'decision' "
            "AND substr(json_extract(body, '$.id'), 1, ?) = ? ORDER BY seq DESC LIMIT 1",
            len(id_prefix),
            id_prefix,
        ).fetchall()
        return _event(rows[0]) if rows else None

    def verify(self) -> int:
        """The number of rows, all sound; or an error that names the first that is not."""
        with self._db.transaction(write=False):
            first, last = self._walk(None)
            if last != self._marked("head"):
                raise _broken(f"rows after {last[0]} are missing, or its end mark was altered")
        return last[0] - first

    def has_older(self, before: float) -> bool:
        oldest = self._db.value("SELECT time FROM audit WHERE vouched ORDER BY seq LIMIT 1")
        return oldest is not None and bool(oldest < before)

    def retire(self, before: float) -> int:
        """Drop some of the oldest rows. Only a time that was vouched for shows that a row is old."""
        with self._db.transaction():
            oldest = self._db.value("SELECT min(seq) FROM audit")
            end = self._db.value(
                "SELECT max(seq) FROM (SELECT seq, time FROM audit WHERE vouched ORDER BY seq LIMIT ?) "
                "WHERE time < ?",
                _PAGE,
                before,
            )
            if end is None:
                return 0
            self._mark("tail", *self._walk(end)[1])  # so tampering is never retired out of sight
            self._db.run("DELETE FROM audit WHERE seq <= ?", end)
            self.append("audit_retire", through=end)
        return int(end - oldest + 1)

    def _walk(self, end: int | None) -> tuple[int, tuple[int, bytes]]:
        tail = self._marked("tail")
        if tail is None:
            raise _broken("its start mark was altered")
        seq, mac = tail
        for *row, stored in self._db.run(
            f"SELECT {_COLUMNS} FROM audit WHERE seq <= ? ORDER BY seq", 2**62 if end is None else end
        ):
            seq, mac = seq + 1, self._link(mac, tuple(row))
            if row[0] != seq:
                raise _broken(f"row {seq} is missing")
            if stored != mac:
                raise _broken(f"row {seq} was edited, moved or added")
        return tail[0], (seq, mac)

    def _link(self, previous: bytes, row: tuple[object, ...]) -> bytes:
        return crypto.derive(self._key, previous + json.dumps(row, default=repr).encode())

    def _mark(self, end: str, seq: int, mac: bytes) -> None:
        mark = seq.to_bytes(8) + mac
        self._db.put(f"audit_{end}", crypto.derive(self._key, end.encode() + mark) + mark)

    def _marked(self, end: str) -> tuple[int, bytes] | None:
        value = self._db.get(f"audit_{end}")
        if not isinstance(value, bytes) or value[:32] != crypto.derive(self._key, end.encode() + value[32:]):
            return None
        return int.from_bytes(value[32:40]), value[40:]


def _event(row: tuple[Any, ...]) -> Event:
    try:
        return Event(row[0], float(row[1]), row[2], dict(json.loads(row[3])))
    except (ValueError, TypeError):
        raise _broken(f"row {row[0]} cannot be read") from None


def _broken(what: str) -> StoreError:
    return StoreError(
        f"the audit log is broken: {what}", "Keep a copy of the site, and compare with a backup"
    )
