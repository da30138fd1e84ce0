"""Whether the clock can be believed. Small boxes boot with a wrong one."""

import ctypes
import functools
import time
from dataclasses import dataclass
from pathlib import Path

from edged.store.database import Database
from edged.store.store import Store

_RTC = Path("/sys/class/rtc/rtc0")
_TIME_ERROR = 5  # adjtimex(2): the clock is not synchronised
_RTC_AGREES_S = 120


@dataclass(frozen=True)
class Clock:
    now: float
    trusted: bool
    detail: str


def read(store: Store) -> Clock:
    latest = store.audit.latest_time()
    now, source = time.time(), voucher(store.db)
    if source is None:
        return Clock(now, False, "neither NTP nor a real-time clock vouches for it")
    if now < latest:
        return Clock(now, False, f"it is {latest - now:.0f} s earlier than the audit log's last row")
    return Clock(now, True, f"{source} vouches for it")


def voucher(database: Database) -> str | None:
    """Who vouches for the clock. Once given, the word holds until the box boots again."""
    boot, _, source = (database.get("clock_vouched") or "").partition(" ")
    return str(source) if boot == _boot_id() else _system_voucher()


def remember(store: Store) -> None:
    """Some hours after NTP is lost the kernel calls the clock unsynchronised, though it is still good."""
    source = voucher(store.db)
    if source and store.db.get("clock_vouched") != f"{_boot_id()} {source}":
        store.db.put("clock_vouched", f"{_boot_id()} {source}")


def accept(store: Store) -> None:
    """An administrator vouches for the clock as it stands."""
    with store.db.transaction():
        store.db.put("clock_vouched", f"{_boot_id()} an administrator")
        store.db.put("latest_time", 0)
        store.audit.act("clock_accept")


def _system_voucher() -> str | None:
    timex = ctypes.create_string_buffer(512)  # all zero: read only
    if 0 <= ctypes.CDLL(None).adjtimex(timex) < _TIME_ERROR:
        return "NTP"
    try:  # one without a battery starts again at its epoch, and so disagrees or precedes the audit log
        agrees = abs(int((_RTC / "since_epoch").read_text()) - time.time()) < _RTC_AGREES_S
        return "the real-time clock" if agrees and (_RTC / "hctosys").read_text().strip() == "1" else None
    except (OSError, ValueError):
        return None


@functools.cache
def _boot_id() -> str:
    return Path("/proc/sys/kernel/random/boot_id").read_text().strip()
