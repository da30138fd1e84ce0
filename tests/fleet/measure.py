"""The fleet's speed: `python -m tests.fleet.measure BOXES PEOPLE`.

The boxes are followers without matchers, each a process with its own store and connection.
A change counts as applied when the hub has the last box's report of it, which is a little after the fact.
"""

import json
import multiprocessing
import statistics
import sys
import tempfile
import time
from pathlib import Path

import psycopg

from edged.admin import fleet, people, rules, setup
from edged.admin.site import Site
from edged.domain.people import Person
from edged.fleet.follower import Follower
from tests.fleet.cluster import Cluster
from tests.fleet.conftest import Bare

FORK = multiprocessing.get_context("fork")
CHANGES = 20
BEHIND = "SELECT count(*) FROM edged.boxes, edged.fleet WHERE role = 'door' AND applied < revision"


def new_site(folder):
    setup.init(Site(folder), simulated=True, require="card")
    return Site(folder)


def first_box(cluster, database, folder, count):
    site = new_site(folder / database)
    with site.changing("change people") as store:
        for number in range(1, count + 1):
            store.people.save(Person(f"p{number}", f"Person {number}", cards=(number,)))
    fleet.init(site, cluster.url(database), "first")
    return site


def joined(first, name):
    """The new box, and the seconds that its joining took."""
    site, file = new_site(first.folder.with_name(name)), first.folder.with_name(f"{name}.json")
    fleet.invite(first, name, "door", file, 1)
    started_s = time.monotonic()
    fleet.join(site, file)
    seconds = time.monotonic() - started_s
    site.store.close()
    return site, seconds


def follow(site, stop):
    Follower(Site(site.folder).store, Bare(site), stop).run()


def spread_ms(cluster, folder, boxes):
    database, stop, times = cluster.database(), FORK.Event(), {"removal": [], "lockdown": []}
    first = first_box(cluster, database, folder, CHANGES)
    followers = [
        FORK.Process(target=follow, args=(joined(first, f"b{n}")[0], stop), daemon=True) for n in range(boxes)
    ]
    for follower in followers:
        follower.start()
    with psycopg.connect(cluster.url(database), autocommit=True) as hub:

        def settle():
            while hub.execute(BEHIND).fetchone()[0]:
                time.sleep(0.01)

        for number in range(1, CHANGES + 1):
            settle()
            kind, started_s = "removal" if number % 2 else "lockdown", time.monotonic()
            if kind == "removal":
                people.remove(first, [f"p{number}"])
            else:
                rules.set_lockdown(first, "*", locked=True)
            settle()
            times[kind].append(round(1000 * (time.monotonic() - started_s)))
            if kind == "lockdown":
                rules.set_lockdown(first, "*", locked=False)
    stop.set()
    for follower in followers:
        follower.join()
    return {kind: {"median": statistics.median(ms), "most": max(ms)} for kind, ms in times.items()}


if __name__ == "__main__":
    boxes, count = map(int, sys.argv[1:])
    with Cluster(f"max_connections={boxes + 20}") as server, tempfile.TemporaryDirectory() as scratch:
        join_s = joined(first_box(server, server.database(), Path(scratch), count), "new")[1]
        print(json.dumps({"people": count, "join_s": round(join_s, 1)}), flush=True)
        print(json.dumps({"boxes": boxes, "ms": spread_ms(server, Path(scratch), boxes)}), flush=True)
