"""Changes, touches and faults on three real daemons: `python -m tests.fleet.study SEED STEPS`.

The doors read cards, so that no matcher is compiled. The study ends with a hub restored from an old copy.
"""

import collections
import contextlib
import random
import sys
import tempfile
from pathlib import Path

from tests.fleet.cluster import Cluster, Proxy
from tests.rig import Rig, until


class Study:
    def __init__(self, seed, folder, cluster, stack):
        self.random, self.cluster, self.database = random.Random(seed), cluster, cluster.database()
        self.boxes = {name: stack.enter_context(Rig(folder / name, "card")) for name in "abc"}
        self.proxy = stack.enter_context(contextlib.closing(Proxy(cluster.port)))
        self.added, self.suspended, self.removed, self.tried = set(), set(), set(), 0
        self.counts = collections.Counter()
        first = self.boxes["a"]
        first.run("fleet", "init", "--box", "a", "--hub", cluster.url(self.database, port=self.proxy.port))
        for name, role in (("b", "admin"), ("c", "door")):
            first.run("fleet", "invite", name, "--role", role, "--out", folder / f"{name}.json")
            self.boxes[name].run("fleet", "join", folder / f"{name}.json")
        for box in self.boxes.values():
            box.start()

    def run(self, steps, faults):
        for _ in range(4):
            self.add()
        self.cluster.copy(self.database, f"{self.database}_old")
        usual = (self.add, self.add, self.suspend, self.remove, self.touch, self.touch, self.touch)
        plan = [*faults, *self.random.choices(usual, k=steps)]
        self.random.shuffle(plan)
        for step in plan:
            step()
            self.counts[step.__name__] += 1
        self.mend()
        self.check()
        self.restore()
        return dict(self.counts)

    def change(self, *words):
        """Whether it was acknowledged."""
        done = self.boxes[self.random.choice("ab")].attempt(*words).status == 0
        self.counts["acknowledged" if done else "refused"] += 1
        return done

    def add(self):
        self.tried += 1
        if self.change("person", "add", f"P{self.tried}", "--card", self.tried):
            self.added.add(self.tried)

    def suspend(self):
        if self.change("person", "suspend", f"P{(card := self.someone())}"):
            self.suspended.add(card)

    def remove(self):
        if self.change("person", "remove", f"P{(card := self.someone())}", "--yes"):
            self.removed.add(card)

    def someone(self):
        return self.random.randint(1, self.tried)

    def touch(self):
        box, card = self.boxes[self.random.choice("abc")], self.someone()
        before = self.held(box).get(card)
        opens = box.type("card0", card).opens
        if before == self.held(box).get(card):
            assert opens == (before == "active"), (box.folder, card, before)
        self.counts["grants"] += opens

    def kill_hub(self):
        self.cluster.kill()
        self.suspend()
        self.touch()
        self.cluster.start()

    def kill_box(self):
        box = self.boxes[self.random.choice("abc")]
        box.daemon.kill()
        box.daemon.wait()
        until(lambda: not box.door.connected)
        self.remove()
        box.start()

    def cut(self):
        self.proxy.set("cut")
        self.remove()
        self.add()
        self.touch()
        self.mend()

    def stall(self):
        self.proxy.set("stalled")
        self.touch()
        self.suspend()
        self.mend()

    def mend(self):
        self.proxy.set("open")

    def held(self, box):
        return {
            one.cards[0]: "suspended" if one.suspended else "active" for one in box.site.store.people.all()
        }

    def check(self):
        boxes, first = self.boxes, self.boxes["a"]
        until(lambda: not any(box.site.store.replica.membership().unsent for box in boxes.values()))
        until(lambda: not any(line["behind"] for line in first.run("fleet", "status", "--json").lines))
        held = self.held(first)
        assert all(box.site.store.people.all() == first.site.store.people.all() for box in boxes.values())
        assert self.added - self.removed <= held.keys() and not self.removed & held.keys()
        assert all(held[card] == "suspended" for card in self.suspended & held.keys())
        own = lambda: [row | {"box": name} for name, box in boxes.items() for row in box.audit()]  # noqa: E731
        until(lambda: own() == first.audit("--fleet"))
        for box in boxes.values():
            box.run("audit", "verify")
            gone = set()
            for row in box.audit():
                gone |= {row["person_id"]} if row["kind"] == "person_remove" else set()
                assert row.get("outcome") != "grant" or row["person_id"] not in gone
        self.counts["audit rows"] = len(own())

    def restore(self):
        held = self.held(self.boxes["a"])
        self.cluster.copy(f"{self.database}_old", self.database)
        for box in self.boxes.values():
            until(lambda box=box: "hub_diverged" in [alarm["alarm"] for alarm in box.alarms()])
            assert self.held(box) == held
        self.touch()


def study(cluster, folder, seed, steps, rounds):
    """Each round is one fault of each kind."""
    with contextlib.ExitStack() as stack:
        one = Study(seed, folder, cluster, stack)
        return one.run(steps, [one.kill_hub, one.kill_box, one.cut, one.stall] * rounds)


if __name__ == "__main__":
    with Cluster() as server, tempfile.TemporaryDirectory() as scratch:
        print(study(server, Path(scratch), int(sys.argv[1]), int(sys.argv[2]), int(sys.argv[2]) // 30))
