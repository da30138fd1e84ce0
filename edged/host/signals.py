"""Stopping a long-running command cleanly."""

import signal
import threading


def stop_on_signal() -> threading.Event:
    """An event that SIGTERM or SIGINT sets."""
    stop = threading.Event()
    for number in (signal.SIGTERM, signal.SIGINT):
        # The handler may interrupt `stop.wait` while that holds the event's lock, so another thread sets it.
        signal.signal(number, lambda *_: threading.Thread(target=stop.set).start())
    return stop
