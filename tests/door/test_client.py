"""`edged door watch` as a process, against a daemon's socket that the test speaks for."""

import json
import secrets
import signal
import subprocess
import time

import pytest
import zmq

from edged.door.client import Door, Link, StandOpen
from edged.wire.connection import Connection
from edged.wire.messages import LEASE_LIFE_S, Decision, Heartbeat, Lease
from edged.wire.pairing import Pairing
from tests.door.bench import freeze, until


class Speaker:
    def __init__(self, rig):
        self.context = zmq.Context()
        self.socket = self.context.socket(zmq.ROUTER)
        self.socket.curve_server = True
        self.socket.curve_secretkey = rig.site.server_key().encode()
        self.socket.rcvtimeo = 60_000
        self.socket.bind(rig.site.config.endpoint)
        self.door = rig.spawn("door", "watch", rig.pair("front"), "--json", stdout=subprocess.PIPE)

    def lease(self):
        """A lease issued just now."""
        while self.socket.poll(0):
            self.socket.recv_multipart()
        while True:
            self.route, data = self.socket.recv_multipart()
            if lease := json.loads(data).get("lease"):
                self.send(Heartbeat(proof="p" * 16, online=True).encode())
                return lease

    def send(self, data):
        self.socket.send_multipart([self.route, data])

    def grant(self, lease, **changes):
        fields = {
            "id": secrets.token_hex(12),
            "time": "",
            "door": "front",
            "outcome": "grant",
            "lease": lease,
        }
        self.send(Decision(**fields | changes, reason="granted", simulated=True).encode())

    def heard(self):
        line = json.loads(self.door.stdout.readline())
        return line["opened"], line["refusal"]


@pytest.fixture
def speaker(rig):
    speaker = Speaker(rig)
    yield speaker
    speaker.context.destroy(linger=0)


def test_a_fresh_grant_opens_once(speaker):
    lease = speaker.lease()
    speaker.grant(lease, id="a" * 16)
    speaker.grant(lease, id="a" * 16)
    assert [speaker.heard(), speaker.heard()] == [(True, None), (False, "repeated")]


def test_forged_foreign_late_and_malformed_grants_do_not_open(speaker):
    lease = speaker.lease()
    for junk in (b"", b"[" * 10_000, b'{"type": "decision", "outcome": "grant"}'):
        speaker.send(junk)
    speaker.grant(lease, door="front2")
    speaker.grant("f" * 32)
    speaker.grant(None)
    speaker.grant(lease, outcome="deny")
    refusals = ["other_door", "no_fresh_lease", "no_fresh_lease", None]
    assert [speaker.heard() for _ in refusals] == [(False, refusal) for refusal in refusals]
    issued_s = time.monotonic()
    while time.monotonic() - issued_s <= LEASE_LIFE_S:
        speaker.lease()
    speaker.grant(lease)
    assert speaker.heard() == (False, "no_fresh_lease")


def test_a_grant_that_waited_for_a_frozen_door_does_not_open(speaker):
    lease = speaker.lease()
    freeze(speaker.door.pid)
    speaker.grant(lease)
    time.sleep(LEASE_LIFE_S + 0.1)
    speaker.door.send_signal(signal.SIGCONT)
    assert speaker.heard() == (False, "no_fresh_lease")


def test_a_door_that_paused_does_not_blame_the_daemon(bench):
    with Door(Pairing.load(bench.folder / "door.json")) as door:
        until(lambda: door.poll(0.1) == Link(True, "connected"))
        time.sleep(2.5)
        assert "no answer" not in str(door.poll(0))


def report_all(bench, events):
    with Door(Pairing.load(bench.folder / "door.json")) as door:
        for event in events:
            door.report(event)
        until(lambda: door.poll(0.1) is None and len(bench.events) >= len(events) - 1)


def test_a_burst_of_reports_is_logged_whole_and_in_order(bench):
    events = ["forced", "closed"] * 20
    report_all(bench, events)
    until(lambda: bench.events == events)


def test_a_report_sent_again_to_a_slow_daemon_is_logged_once(bench):
    handle, delays_s = bench.handle, [2.5]
    bench.handle = lambda *request: time.sleep(delays_s.pop() if delays_s else 0) or handle(*request)
    report_all(bench, ["forced", "closed", "exit_button"])
    until(lambda: bench.events == ["forced", "closed", "exit_button"])


def test_the_daemon_learns_when_a_door_client_comes_and_when_it_falls_silent(bench):
    with Door(Pairing.load(bench.folder / "door.json")) as door:
        until(lambda: door.poll(0.1) == Link(True, "connected"))
        until(lambda: bench.door_changes == [("front", True), ("front", False)])


def test_a_lockdown_reaches_a_door_before_its_next_lease(bench):
    with Connection(Pairing.load(bench.folder / "door.json")) as door:
        door.send(Lease(lease="a" * 16))
        assert not door.receive(30).lockdown
        bench.lockdown = True
        bench.server.send_heartbeats()
        assert door.receive(30).lockdown


def test_only_the_holder_of_the_lease_is_told_to_stand_open(bench):
    bench.opening_hours = True
    pairing = Pairing.load(bench.folder / "door.json")
    with Connection(pairing) as holder, Connection(pairing) as second:
        for client, told in ((holder, "b" * 16), (second, None)):
            client.send(Lease(lease="a" * 16))
            first = client.receive(30)
            client.send(Lease(lease="b" * 16, heard=first.proof))
            assert (first.stand_open, client.receive(30).stand_open) == (None, told)


def test_a_heartbeat_that_waited_for_a_paused_door_does_not_unlock_it(bench):
    with Door(Pairing.load(bench.folder / "door.json")) as door:
        until(lambda: door.poll(0.1) == Link(True, "connected"))
        bench.opening_hours = True
        bench.server.send_heartbeats()
        time.sleep(LEASE_LIFE_S + 0.1)
        bench.opening_hours = False
        assert not any(isinstance(door.poll(0.05), StandOpen) for _ in range(10))
