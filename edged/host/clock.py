"""What this box knows about its own clock."""

import ctypes
import functools
import struct
import time
from dataclasses import dataclass
from pathlib import Path

_RTC = Path("/sys/class/rtc/rtc0")
_TIME_ERROR = 5  # adjtimex(2): the clock is not synchronised
_TIMEX_TO_SECONDS = "illllilll" + "l"  # struct timex, up to its `time.tv_sec`
AGREES_S = 120


@dataclass(frozen=True)
class Reading:
    now: float
    boot: str
    uptime_s: float  # no setting of the clock moves it
    ntp: bool  # the kernel says that this very time is synchronised
    rtc: bool  # a real-time clock set the time, and still agrees with it


def read() -> Reading:
    now = time.time()
    return Reading(now, _boot_id(), time.clock_gettime(time.CLOCK_BOOTTIME), _ntp(now), _rtc(now))


def _ntp(now: float) -> bool:
    timex = ctypes.create_string_buffer(512)  # all zero: read only
    state = _libc().adjtimex(timex)
    return bool(
        0 <= state < _TIME_ERROR and abs(struct.unpack_from(_TIMEX_TO_SECONDS, timex)[-1] - now) < AGREES_S
    )


def _rtc(now: float) -> bool:
    try:
        set_the_time = (_RTC / "hctosys").read_text().strip() == "1"
        return set_the_time and abs(int((_RTC / "since_epoch").read_text()) - now) < AGREES_S
    except (OSError, ValueError):
        return False


@functools.cache
def _libc() -> ctypes.CDLL:
    return ctypes.CDLL(None)


@functools.cache
def _boot_id() -> str:
    return Path("/proc/sys/kernel/random/boot_id").read_text().strip()
