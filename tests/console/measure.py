"""Times the console on a large generated site: `python -m tests.console.measure [PEOPLE [ROWS]]`."""

import json
import statistics
import sys
import tempfile
import time
from pathlib import Path

from edged.domain.people import Person
from tests.console.serving import Served
from tests.rig import Rig

PATHS = (
    "/", "/people", "/people?search=nobody", "/visitors", "/rules", "/history", "/history?door=none",
    "/settings", "/api/v1/people", "/metrics",
)  # fmt: skip


def main(people=100_000, rows=1_000_000):
    with tempfile.TemporaryDirectory() as folder, Rig(Path(folder, "site")) as rig:
        store = rig.site.store
        with store.changing("measure"):
            for number in range(people):
                store.people.write(Person.new(f"Generated Person {number}"), bytes(32))
        body = json.dumps({"id": "0" * 24, "door": "front", "outcome": "deny", "reason": "no_match"})
        for _ in range(rows // 10_000):
            store.audit.extend([(time.time(), "decision", body)] * 10_000)
        served = Served(rig)
        client, process = served.logged_in("admin"), Path(f"/proc/{served.process.pid}")
        print(f"first list after {client.get('/people').elapsed.total_seconds():.1f} s")
        for path in PATHS:
            times_s = [client.get(path).raise_for_status().elapsed.total_seconds() for _ in range(5)]
            print(f"{path}: {1000 * statistics.median(times_s):.0f} ms")
        print(*(line for line in (process / "status").open() if line.startswith(("VmRSS", "VmHWM"))), sep="")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
