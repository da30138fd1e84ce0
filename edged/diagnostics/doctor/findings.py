"""What a check has found."""

import itertools
import traceback
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Literal

from edged.domain.errors import EdgedError

RESTORE = "Keep a copy of the site's folder, then restore a backup into a new one with `edged restore`."
_HOMES = "/home/"


@dataclass(frozen=True)
class Finding:
    check: str
    status: Literal["ok", "warn", "fail"]
    detail: str
    fix: str
    checked: bool = True  # False if it could not be judged, which is neither good nor bad news

    @property
    def mark(self) -> str:
        """What people are shown in place of the status."""
        return self.status if self.checked else "unchecked"


def ok(check: str, detail: str) -> Finding:
    return Finding(check, "ok", _private(detail), "")


def warn(check: str, detail: str, fix: str) -> Finding:
    return Finding(check, "warn", _private(detail), _private(fix))


def fail(check: str, detail: str, fix: str) -> Finding:
    return Finding(check, "fail", _private(detail), _private(fix))


def unchecked(check: str, detail: str) -> Finding:
    return Finding(check, "ok", _private(detail), "", checked=False)


def told(error: EdgedError) -> tuple[str, str]:
    """As a finding's detail and fix."""
    return f"{error.cause}.", error.next_step


def guarded(check: str, findings: Iterable[Finding]) -> Iterator[Finding]:
    """A check that cannot be finished has failed, and the others still run."""
    try:
        yield from findings
    except EdgedError as error:
        yield fail(check, *told(error))
    except OSError as error:
        subject = error.filename or "a file"
        yield fail(check, f"{subject}: {error.strerror}.", "Check its path and permissions, or use sudo.")
    except Exception as error:  # damaged data can raise anything, in words that may quote that data
        yield fail(check, *_unexpected(error))


def _unexpected(error: Exception) -> tuple[str, str]:
    code = getattr(error, "sqlite_errorname", "")
    if code.startswith(("SQLITE_CANTOPEN", "SQLITE_READONLY")):
        return f"the store cannot be opened: {error}.", "Use sudo, and check that its disk is not read-only."
    if code.startswith(("SQLITE_FULL", "SQLITE_IOERR")):
        return f"the store cannot be used: {error}.", "Free some space, and look for disk errors in `dmesg`."
    if code.startswith("SQLITE_BUSY"):
        return "another program keeps the store locked.", "Stop it; `fuser` on store.db shows which."
    if code:
        return f"the store is damaged: {error}.", RESTORE
    *_, (frame, line) = traceback.walk_tb(error.__traceback__)
    return (
        f"the check ended in a {type(error).__name__}, at line {line} of {frame.f_globals['__name__']}.",
        "If the store is damaged, restore a backup with `edged restore`. Otherwise report this as a bug.",
    )


def counted(number: int, one: str, many: str = "") -> str:
    return f"{number:,} {one if number == 1 else many or f'{one}s'}"


def _private(text: str) -> str:
    """A home folder bears its owner's name, and a control character would act on a terminal."""
    while (start := text.find(_HOMES)) >= 0:
        after = text[start + len(_HOMES) :]
        user = "".join(itertools.takewhile(lambda letter: letter not in "/ ", after))
        text = f"{text[:start]}~{after.removeprefix(user)}"
    return "".join(letter if letter.isprintable() else " " for letter in text)
