"""Many touches at several doors, with random device faults and door restarts.

python -m tests.long.soak --touches 50000
"""

import argparse
import base64
import collections
import queue
import random
import tempfile
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from edged.door.client import Verdict
from edged.wire.messages import Fault, Present, Status, WireError
from edged_drivers.simulated import fingers
from edged_drivers.simulated.scanner import SimulatedScanner
from tests.rig import Rig, Watcher, until

DOORS, REGULARS, STRANGERS, TAKES = 3, 10, 10, range(4, 10)


def footprint(pid):
    status = dict(line.split(":") for line in Path(f"/proc/{pid}/status").read_text().splitlines())
    descriptors = len(list(Path(f"/proc/{pid}/fd").iterdir()))
    return {
        "rss_mb": int(status["VmRSS"].split()[0]) // 1024,
        "threads": int(status["Threads"]),
        "files": descriptors,
    }


class Lane:
    """One door, its reader, and the people who come to it. A listener of its own hears every decision."""

    def __init__(self, rig, number, seed, trouble):
        self.rig, self.reader, self.trouble = rig, f"lane{number}", trouble
        self.rng, self.tally = random.Random(f"{seed}/{number}"), collections.Counter()
        self.file = rig.pair(self.reader)
        self.door, self.listener = Watcher(self.file), rig.watch(self.file, observe=True)
        self.connection = rig.site.connect()

    def health(self):
        return self.connection.call(Status(), 60)["readers"][self.reader]

    def heal(self):
        self.connection.call(Fault(reader=self.reader), 60)
        until(lambda: self.health()["ready"])

    def touch(self, pictures):
        subject = self.rng.randrange(REGULARS + STRANGERS)
        faulty, healer, retries = self.rng.random() < self.trouble, None, None
        if faulty:
            retries = self.health()["retries"]
            self.connection.call(
                Fault(reader=self.reader, fault=self.rng.choice(sorted(SimulatedScanner.FAULTS))), 60
            )
            healer = threading.Timer(
                self.rng.uniform(0.1, 1.5), self.rig.site.call, [Fault(reader=self.reader), 60]
            )
            healer.start()
            self.tally["faults"] += 1
        if self.rng.random() < self.trouble:
            self.count_opens()
            self.door.close()
            self.door = Watcher(self.file)
            self.tally["door restarts"] += 1
        reported = False
        try:
            self.connection.call(
                self.rng.choice(pictures[subject]).model_copy(update={"reader": self.reader}), 90
            )
        except WireError as error:
            assert "has a fault" in str(error), error
            reported = True
        if healer:
            healer.join()
            self.heal()
        try:
            decision = self.listener.verdicts.get(timeout=2 if reported else 20).decision
        except queue.Empty:
            assert reported or (faulty and self.health()["retries"] > retries), "a touch went unanswered"
            self.tally["no decision, fault reported"] += 1
            return
        assert self.listener.verdicts.empty(), "a touch was answered twice"
        assert decision.person in (None, f"person-{subject}"), "a wrong grant"
        self.tally[f"{'regular' if subject < REGULARS else 'stranger'}: {decision.reason}"] += 1

    def count_opens(self):
        self.tally["doors opened"] += sum(isinstance(one, Verdict) and one.opens for one in self.door.events)
        self.door.events.clear()
        self.listener.events.clear()


def run(folder, touches, seed=0, trouble=0.005, rounds=10, say=lambda line: None):
    """Returns what happened, and the daemon's footprint after each round."""
    with Rig(folder / "site") as rig:
        for number in range(DOORS):
            rig.append(f'[readers.lane{number}]\ntrait = "finger"\nsimulated = true\nframe_s = 0\n')
            rig.append(f'[doors.lane{number}]\nreaders = ["lane{number}"]\n')
        for subject in range(REGULARS):
            rig.enrol(f"person-{subject}", subject)
        pictures = [
            [request(fingers.impression(s, take)) for take in TAKES] for s in range(REGULARS + STRANGERS)
        ]
        rig.start()
        lanes, footprints = [Lane(rig, number, seed, trouble) for number in range(DOORS)], []
        each = -(-touches // (rounds * DOORS))
        try:
            with ThreadPoolExecutor(DOORS) as pool:
                for done in range(1, rounds + 1):
                    list(pool.map(lambda lane: [lane.touch(pictures) for _ in range(each)], lanes))
                    for lane in lanes:
                        lane.count_opens()
                    footprints.append(footprint(rig.daemon.pid))
                    say(f"{done * each * DOORS} touches: {footprints[-1]}")
        finally:
            for lane in lanes:
                lane.door.close()
                lane.connection.close()
        rig.stop()
        rig.run("audit", "verify")
        assert "Traceback" not in rig.log.read_text(), rig.log.read_text()[-3000:]
        return sum((lane.tally for lane in lanes), collections.Counter()), footprints


def request(image):
    return Present(
        reader="any",
        width=image.shape[1],
        height=image.shape[0],
        pixels=base64.b64encode(image.tobytes()).decode(),
    )


def assert_flat(footprints):
    """Pools and caches may fill during the first half; a thread of a pool holds two files of the store."""
    settled, last = footprints[len(footprints) // 2 - 1], footprints[-1]
    allowed = {"rss_mb": 20, "threads": 2, "files": 6}
    assert all(last[name] <= settled[name] + allowed[name] for name in allowed), footprints


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--touches", type=int, default=50_000)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        tally, sizes = run(
            Path(scratch), arguments.touches, arguments.seed, say=lambda line: print(line, flush=True)
        )
    for what, count in sorted(tally.items()):
        print(f"{count:6} {what}")
    assert_flat(sizes)
