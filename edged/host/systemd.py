"""Speaking to systemd, when it is what started us."""

import logging
import os

from edged.domain.errors import EdgedError


def notify(*states: str) -> None:
    if "NOTIFY_SOCKET" in os.environ:
        try:
            from systemd import daemon
        except ImportError:
            raise EdgedError(
                "a service needs systemd-python", "Install edged with its extra `systemd`"
            ) from None
        daemon.notify("\n".join(states))


def start_logging() -> None:
    """To the journal, with each record's EDGED_ fields, or else to standard error."""
    stderr = os.fstat(2)
    handler: logging.Handler = logging.StreamHandler()
    handler.setFormatter(logging.Formatter("%(asctime)s %(levelname)s %(message)s"))
    if (
        os.environ.get("JOURNAL_STREAM") == f"{stderr.st_dev}:{stderr.st_ino}"
        and "NOTIFY_SOCKET" in os.environ
    ):
        notify("STATUS=Starting")
        from systemd import journal

        handler = journal.JournalHandler(SYSLOG_IDENTIFIER="edged")
    logging.basicConfig(level=logging.INFO, format="%(message)s", handlers=[handler])
