"""Real daemons, real doors and a real server."""

import subprocess
import sys

from tests.fleet.study import study
from tests.rig import until


def test_someone_enrolled_on_one_box_passes_at_the_others_until_removed(fleet, make_rig):
    a = make_rig("finger|card", "a")
    a.enrol("Ada", 1)
    fleet.start(a).start()
    b = fleet.add("b", "enrol", "finger|card").start()
    c = make_rig("finger|card", "c").start()  # it joins while its daemon runs
    c.run("fleet", "join", fleet.invite("c"))

    def settle():
        until(lambda: all(box["online"] and not box["behind"] for box in fleet.status().values()))

    b.enrol("Ben", 2)
    a.run("card", "add", "Ada", 4711)
    settle()
    for box in (a, c):
        box.site.tell_daemon()
    assert [box.show(1).opens for box in (a, b, c)] == [True] * 3
    assert [box.show(2).opens for box in (a, c)] == [True] * 2
    assert c.type("card0", "4711").opens

    a.run("lockdown", "on")
    settle()
    assert [box.type("card0", "4711").decision.reason for box in (a, b, c)] == ["lockdown"] * 3
    a.run("lockdown", "off")
    a.run("person", "remove", "Ben", "--yes")
    settle()
    assert [box.show(2, 6).opens for box in (b, c)] == [False] * 2

    fleet.proxy.set("stalled")
    assert c.show(1, 6).opens
    fleet.proxy.set("cut")
    a.run("person", "suspend", "Ada")
    assert not a.type("card0", "4711").opens
    fleet.proxy.set("open")
    settle()
    assert c.type("card0", "4711").decision.reason == "suspended"

    own = [row | {"box": box.folder.name} for box in (a, b, c) for row in box.audit("--kind", "decision")]
    until(lambda: len(a.audit("--fleet", "--kind", "decision")) >= len(own))
    assert a.audit("--fleet", "--kind", "decision") == own
    assert a.audit("--fleet", "--door", "c/front", "--outcome", "grant") == [
        row for row in own if row["box"] == "c" and row["outcome"] == "grant"
    ]

    b.stop()
    until(lambda: not fleet.status()["b"]["online"])
    fleet.sql("UPDATE edged.boxes SET seen = now() - interval '1 hour' WHERE name = 'b'")
    assert [(alarm["alarm"], alarm["door"]) for alarm in until(a.alarms)] == [("box_silent", "b/*")]
    assert a.status()["alarms"]

    a.run("fleet", "revoke", "c")
    until(lambda: "hub_lost" in [alarm["alarm"] for alarm in c.alarms()])


def test_the_study_in_its_short_form(cluster, tmp_path):
    counts = study(tmp_path, 1, 10, "fsync=off")
    assert counts["grants"] and counts["refused"]


def test_a_single_box_never_imports_psycopg(rig):
    program = (
        "import sys; from tests.rig import cli\n"
        "for words in (['person', 'add', 'Ada'], ['lockdown', 'on'], ['audit', 'export']):\n"
        "    assert cli(*words, '--site', sys.argv[1]).status == 0\n"
        "import edged.daemon.daemon; assert 'psycopg' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", program, rig.folder], check=True)
