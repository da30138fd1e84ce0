"""What each block of the audit log holds, kept in memory so that a search skips most blocks.

An index in the file would cost each decision a write, and one damaged page of it would stop the log.
"""

import collections
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import date, datetime, tzinfo

from edged.store.database import Database, DatabaseError

BLOCK_ROWS = 4096
_MOST_ROWS = 2**25  # 64 MB of outline; one flipped bit can make the log seem endless
_BITS = 2**16  # of a block's Bloom filter, which errs for 1 id in 20 when every row has two of its own
_ID_START = 8  # characters by which a decision's id is known
_QUARTER_S = 900  # every time zone's day starts on a quarter of an hour
_SUMMARY = f"""
    SELECT min(time), max(time), kind, json_extract(body, '$.door'), json_extract(body, '$.outcome'),
        count(*), group_concat(json_extract(body, '$.person')),
        group_concat(substr(json_extract(body, '$.id'), 1, {_ID_START}))
    FROM audit WHERE seq > ? AND seq <= ? GROUP BY CAST(time / {_QUARTER_S} AS INTEGER), 3, 4, 5"""

Span = tuple[int, int]
"""The rows after the first number, up to and with the second."""
Counts = collections.Counter[tuple[date, str, str | None, str | None]]
"""Rows, by their day, kind, door and outcome."""


@dataclass(frozen=True)
class Filter:
    since: float | None = None
    until: float | None = None
    kind: str | None = None
    door: str | None = None
    person: str | None = None
    outcome: str | None = None
    id_prefix: str | None = None
    after: int = 0  # a row's number


@dataclass(frozen=True)
class _Block:
    earliest: float
    latest: float
    counts: Counts
    ids: bytearray

    def may_hold(self, wanted: Filter) -> bool:
        decision = (wanted.id_prefix or "")[:_ID_START]
        ids = filter(None, (wanted.person, decision if len(decision) == _ID_START else None))
        return (
            (wanted.since is None or self.latest >= wanted.since)
            and (wanted.until is None or self.earliest < wanted.until)
            and all(self.ids[bit >> 3] >> (bit & 7) & 1 for bit in _bits(ids))
            and any(
                wanted.kind in (None, kind) and wanted.door in (None, door) and wanted.outcome in (None, end)
                for _, kind, door, end in self.counts
            )
        )


class Outline:
    """It is empty, and so skips nothing, until one thread calls `extend`."""

    def __init__(self, database: Database) -> None:
        self._db = database
        self._zone: tzinfo | None = None
        self._blocks: dict[int, _Block | None] = {}  # by the row before their first; None if damaged

    def extend(self, zone: tzinfo) -> bool:
        """Read the newest full block that is not known yet. False if there is none."""
        full = self._full_blocks()
        blocks = {start: one for start, one in self._blocks.items() if start in full and zone == self._zone}
        start = next((start for start in reversed(full) if start not in blocks), None)
        if start is not None:
            blocks[start] = self._read((start, start + BLOCK_ROWS), zone)
        self._blocks, self._zone = blocks, zone
        return start is not None

    def spans(self, wanted: Filter, after: int, last: int) -> list[Span]:
        """The parts of a span that may hold such rows, newest first."""
        spans = []
        for start, block in sorted(self._blocks.items(), reverse=True):
            if block and after - BLOCK_ROWS < start < last and not block.may_hold(wanted):
                spans.append((start + BLOCK_ROWS, last))
                last = start
        return [(start, end) for start, end in (*spans, (after, last)) if start < end]

    def counts(self, zone: tzinfo) -> tuple[Counts, bool]:
        """With whether that is the whole log. Damaged blocks are left out."""
        full, known = self._full_blocks(), self._blocks if zone == self._zone else {}
        unread = [(start, start + BLOCK_ROWS) for start in full if start not in known]
        ends = [(0, full.start), (max(full.start, full.stop), 2**62), *unread[-1:]]
        counts: Counts = collections.Counter()
        for block in (*map(known.get, full), *(self._read(span, zone) for span in ends)):
            counts.update(block.counts if block else ())
        return counts, len(unread) <= 1

    def _full_blocks(self) -> range:
        first = self._db.value("SELECT min(seq) FROM audit") or 1
        last = min(self._db.value("SELECT max(seq) FROM audit") or 0, first + _MOST_ROWS)
        return range(-((1 - first) // BLOCK_ROWS) * BLOCK_ROWS, last // BLOCK_ROWS * BLOCK_ROWS, BLOCK_ROWS)

    def _read(self, span: Span, zone: tzinfo) -> _Block | None:
        counts: Counts = collections.Counter()
        ids = bytearray(_BITS // 8)
        try:
            groups = self._db.run(_SUMMARY, *span).fetchall()
            for time, _, kind, door, outcome, count, *named in groups:
                counts[datetime.fromtimestamp(time, zone).date(), kind, door, outcome] += count
                for bit in _bits(",".join(filter(None, named)).split(",")):
                    ids[bit >> 3] |= 1 << (bit & 7)
            return _Block(min(row[0] for row in groups), max(row[1] for row in groups), counts, ids)
        except (DatabaseError, ValueError, TypeError, OverflowError, OSError):
            return None


def _bits(ids: Iterable[str]) -> Iterator[int]:
    for code in map(hash, ids):
        yield code % _BITS
        yield code // _BITS % _BITS
