"""Anti-passback, the two-person rule, opening hours and alarms, at card doors of the real daemon."""

import pytest

from edged.wire.connection import Connection
from edged.wire.messages import AlarmCleared, Heartbeat, Lease, Report
from edged.wire.pairing import Pairing
from tests.rig import PATIENCE_S, Rig, until

DOORS = """
[readers.in1]
trait = "card"
simulated = true
[readers.out1]
trait = "card"
simulated = true
direction = "out"
[readers.vault1]
trait = "card"
simulated = true
[readers.shop1]
trait = "card"
simulated = true
[doors.gate]
readers = ["in1", "out1"]
require = "card"
passback = "deny"
[doors.vault]
readers = ["vault1"]
require = "card"
two_person = true
window_s = 120
[doors.shop]
readers = ["shop1"]
require = "card"
"""


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    with Rig(tmp_path_factory.mktemp("office") / "site", "card|pin") as rig:
        rig.append(DOORS)
        for number, name in enumerate(("one", "two"), 1):
            rig.run("person", "add", name, "--card", number)
        rig.run("clock", "--accept")
        yield rig.start()


def open_alarm(site, kind):
    return until(lambda: next((alarm for alarm in site.alarms() if alarm["alarm"] == kind), None))


def test_passback_bars_a_second_entry_and_never_the_way_out(site):
    gate = site.watch(site.pair("gate"))
    passages = [
        site.type(reader, 1, gate).decision.reason for reader in ("in1", "in1", "out1", "out1", "in1")
    ]
    assert passages == ["granted", "passback", "granted", "granted", "granted"]
    assert open_alarm(site, "passback")["person"] == "one"
    assert "one" in [row["name"] for row in site.run("report", "inside", "--json").lines]
    site.type("out1", 1, gate)
    assert "one" not in site.run("report", "inside").out


def test_two_different_permitted_people_open_the_vault(site):
    vault = site.watch(site.pair("vault"))
    reasons = [site.type("vault1", card, vault).decision.reason for card in (1, 1, 2, 2)]
    assert reasons == ["next_person", "next_person", "granted", "next_person"]
    assert "second permitted person" in site.run("explain", "--person", "one", "--door", "vault").out


def test_a_door_stands_open_after_the_first_person_until_a_lock_down(site):
    with Connection(Pairing.load(site.pair("shop"))) as door:
        proof = None

        def stands_open():
            nonlocal proof
            for _ in range(2):
                door.send(Lease(lease="a" * 16, heard=proof))
                beat = until(lambda: m if isinstance(m := door.receive(PATIENCE_S), Heartbeat) else None)
                proof = beat.proof
            return beat.stand_open is not None

        site.run("opening", "set", "shop", "--hours", "daily", "--first-in")
        assert site.run("opening", "list", "--json").lines[0]["first_in"] and not stands_open()
        site.run("simulate", "type", "shop1", 2)
        until(stands_open)
        site.run("lockdown", "on", "--door", "shop")
        assert not stands_open()
        site.run("lockdown", "off")
        until(stands_open)
        site.run("opening", "remove", "shop")
        assert not stands_open()


def test_a_duress_alarm_waits_through_a_restart_for_an_observer_and_an_acknowledgement(site):
    pin = site.run("pin", "issue", "two", "--duress", "--json").lines[0]["pin"]
    assert site.type("pin0", pin).opens
    site.stop()
    site.start()
    observer, alarm = site.observer(), open_alarm(site, "duress")
    assert (
        until(lambda: (told := observer.alarms.get(timeout=PATIENCE_S)).id == alarm["id"] and told).person
        == "two"
    )
    assert f"ALARM {alarm['id']}: duress" in site.run("status").out
    site.run("alarm", "acknowledge", alarm["id"])
    until(lambda: AlarmCleared(id=alarm["id"]) in observer.events)
    assert alarm not in site.alarms()


def test_a_forced_door_is_an_alarm_in_the_log_and_the_list(site):
    with Connection(Pairing.load(site.pair("front"))) as door:
        door.send(Report(event="forced"))
        assert open_alarm(site, "forced")["door"] == "front"
    assert "forced" in [row["alarm"] for row in site.audit("--kind", "alarm")]


def test_an_unplugged_reader_is_logged_and_raises_an_alarm_and_the_others_go_on(site):
    site.run("simulate", "fault", "pin0", "unplugged")
    assert open_alarm(site, "reader_down")["reader"] == "pin0"
    assert "needs attention" in site.run("status").out and site.type("card0", 2).opens
    site.run("simulate", "fault", "pin0", "--heal")
    for kind in ("outage", "recovery"):
        until(lambda kind=kind: "pin0" in [row.get("reader") for row in site.audit("--kind", kind)])


def test_a_dead_door_client_is_an_alarm_and_explain_does_not_say_that_it_opened(site):
    site.run("door", "add", "side", "--reader", "card9")
    side = site.watch(site.pair("side"))
    until(lambda: site.status()["readers"]["card9"]["ready"] and site.status()["doors"]["side"]["online"])
    side.close()
    until(lambda: ("door_down", "side") in [(alarm["alarm"], alarm["door"]) for alarm in site.alarms()])
    site.run("simulate", "type", "card9", 1)
    assert "No door reported opening" in site.run("explain").out


def test_a_held_store_delays_neither_a_decision_nor_a_lock_down(site):
    with site.write_lock("store.db"):
        assert site.type("card0", 2).opens
        site.run("lockdown", "on")
        assert site.type("card0", 2).decision.reason == "lockdown"
        site.run("lockdown", "off")
