import threading

from edged.domain.errors import EdgedError
from edged.door.base import Happening, LockState
from edged.door.worker import Worker
from edged.wire.messages import Alarm
from tests.door.bench import until


class Recorder(list):
    tick_s = 0.01

    def handle(self, notice, at_s):
        self.append(notice)

    def tick(self):
        pass

    def close(self):
        pass


def test_output_that_starts_late_ends_up_with_the_latest_state(caplog):
    recorder, plugged_in = Recorder(), threading.Event()

    def start():
        if not plugged_in.is_set():
            raise EdgedError("not plugged in", "Plug it in")
        return recorder

    worker = Worker("late", start, essential=False)
    until(lambda: "late: not plugged in" in caplog.text)
    for notice in (LockState(True), *[Happening("closed")] * 1000, LockState(False)):
        worker.tell(notice, 0.0)
    plugged_in.set()
    until(lambda: recorder[-1:] == [LockState(False)])
    worker.stop()
    worker.join()
    assert len(recorder) < 1000


def test_output_that_is_far_behind_misses_no_alarm():
    recorder, plugged_in = Recorder(), threading.Event()
    worker = Worker("late", lambda: plugged_in.wait() and recorder, essential=False)
    alarms = [Alarm(id=str(number), time="now", door="", alarm="damage") for number in range(300)]
    for alarm in alarms:
        worker.tell(alarm, 0.0)
    plugged_in.set()
    until(lambda: recorder == alarms)
    worker.stop()
    worker.join()
