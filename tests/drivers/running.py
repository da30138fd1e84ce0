"""Runs a driver on the test's own thread."""

import threading
import time

from edged_drivers.events import State

LIMIT_S = 40


class Running:
    def __init__(self, driver):
        self.stop = threading.Event()
        self.events = driver.events(self.stop)
        self.states, self.readings = [], []

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self.events.close()

    def until(self, done):
        deadline = time.monotonic() + LIMIT_S
        while not done():
            assert time.monotonic() < deadline, f"still waiting, at {self.states[-1:]}"
            event = next(self.events)
            (self.states if isinstance(event, State) else self.readings).append(event)

    def wait(self, seconds):
        end = time.monotonic() + seconds
        self.until(lambda: time.monotonic() >= end)

    def state(self, wanted):
        start = len(self.states)
        self.until(lambda: len(self.states) > start and wanted(self.states[-1]))
        return self.states[-1]

    def ready(self):
        return self.state(lambda state: state.ready)

    def fault(self, code):
        return self.state(lambda state: state.fault == code)

    def reading(self):
        start = len(self.readings)
        self.until(lambda: len(self.readings) > start)
        return self.readings[-1]
