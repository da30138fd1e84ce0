"""The daemon as a process, and clients that are unknown, revoked, mistaken or greedy."""

import contextlib
import json
import subprocess
import threading
import time

import pytest
import zmq

from edged.wire import messages
from edged.wire.connection import Connection
from edged.wire.pairing import Pairing, new_key_pair
from tests.rig import Rig, picture, until


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    with Rig(tmp_path_factory.mktemp("wire") / "site") as rig:
        rig.run("door", "add", "front2", "--reader", "finger1")
        rig.enrol("one", 0)
        yield rig.start()


@contextlib.contextmanager
def plain_socket(pairing, *, curve=True):
    """A client written from docs/reference/wire.md alone."""
    with zmq.Context() as context, context.socket(zmq.DEALER) as socket:
        socket.linger, socket.rcvtimeo = 0, 60_000
        if curve:
            socket.curve_serverkey = pairing.server_key.encode()
            socket.curve_publickey = pairing.public_key.encode()
            socket.curve_secretkey = pairing.secret_key.encode()
        socket.connect(pairing.endpoint)
        yield socket


def test_a_door_hears_only_its_own_decisions_and_an_observer_never_opens(site):
    other, observer = site.watch(site.pair("front2")), site.observer()
    assert site.show(0).opens
    seen = observer.next()
    assert (seen.decision.person, seen.decision.lease, seen.opens) == ("one", None, False)
    assert site.show(1, reader="finger1", door=other).decision.reason == "no_match"
    assert other.verdicts.empty() and site.door.verdicts.empty()
    other.close()
    observer.close()


def test_a_second_client_cannot_take_the_lease(site):
    second = site.watch(site.pair("front"), wait=False)
    until(lambda: second.link and "another client" in second.link.detail)
    assert site.show(0).opens
    assert not second.next().opens
    second.close()


@pytest.mark.parametrize("curve", [True, False], ids=["unknown key", "no key"])
def test_a_stranger_on_the_wire_receives_nothing(site, curve):
    public, secret = new_key_pair()
    pairing = Pairing.load(site.pair("front")).model_copy(update={"public_key": public, "secret_key": secret})
    with plain_socket(pairing, curve=curve) as socket:
        with contextlib.suppress(zmq.Again):
            socket.send_json({"v": 1, "type": "lease"}, zmq.NOBLOCK)
        assert site.show(0).opens
        assert not socket.poll(500)


def test_a_revoked_key_receives_nothing_more_though_it_stays_connected(site, tmp_path):
    site.run("key", "add", "leaked", "--out", tmp_path / "key.json")
    with plain_socket(Pairing.load(tmp_path / "key.json")) as socket:
        socket.send_json({"v": 1, "type": "lease"})
        until(lambda: socket.recv_json()["type"] == "heartbeat")  # open alarms come first
        site.run("key", "revoke", "leaked")
        while socket.poll(100):
            socket.recv()
        socket.send_json({"v": 1, "type": "lease"})
        socket.send_json({"v": 1, "type": "status"})
        assert site.show(0).opens
        assert not socket.poll(500)


def test_a_rotated_key_replaces_the_old_one(site, tmp_path):
    old, new = tmp_path / "old.json", tmp_path / "new.json"
    site.run("key", "add", "desk", "--out", old)
    site.run("key", "rotate", "desk", "--out", new)
    site.run("key", "rotate", "local-admin")
    assert site.run("status", "--json", "--key", new).lines[0]["ready"] and site.status()["ready"]
    assert "revoked" in site.fails("status", "--key", old)


def test_a_running_daemon_answers_only_under_its_new_server_key(rig, tmp_path):
    old, new = rig.start().pair("front"), tmp_path / "new.json"
    assert "--yes" in rig.fails("key", "rotate-server")
    assert "'front-2'" in rig.run("key", "rotate-server", "--yes").out
    until(lambda: not rig.door.connected)
    assert not rig.status()["doors"]["front"]["online"]
    rig.run("key", "rotate", "front-2", "--out", new)
    assert Pairing.load(new).server_key != Pairing.load(old).server_key and rig.watch(new).connected


def test_a_door_key_cannot_administer(site):
    with Connection(Pairing.load(site.pair("front"))) as connection:
        for request in (messages.Open(door="front", open_s=1.0), messages.Preview(reader="finger0")):
            with pytest.raises(messages.WireError, match="role door may not"):
                connection.call(request)


def test_bad_messages_get_an_error_and_the_daemon_goes_on(site):
    cases = [
        ([b"\xff\x00"], "malformed"),
        ([b"[" * 4000], "malformed"),
        ([b'{"v": 2, "type": "lease"}'], "lease.v"),
        ([b'{"v": 1, "type": "grant"}'], "malformed"),
        ([b'{"type": "lease", "lease": 5}'], "lease.lease"),
        ([b" " * 1_000_000], "oversized"),
        ([b"{}", b"{}"], "one frame"),
    ]
    with plain_socket(Pairing.load(site.pair("front"))) as socket:
        for frames, words in cases:
            socket.send_multipart(frames)
            assert words in socket.recv_json()["error"]
        socket.send(b" " * 8_000_000)
        assert site.show(0).opens


def test_a_refused_message_is_answered_under_its_ref(site):
    refused = [
        {"type": "report", "ref": 6, "event": "opened", "id": "short"},
        {"type": "status", "ref": 7},
        {"type": "unheard_of", "ref": 8},
    ]
    with plain_socket(Pairing.load(site.pair("front"))) as socket:
        for message in refused:
            socket.send_json(message)
            answer = socket.recv_json()
            assert (answer["type"], answer["ref"]) == ("error", message["ref"])


def test_a_flooding_client_does_not_keep_a_door_shut(site):
    stop, errors = threading.Event(), []

    def flood():
        deadline = time.monotonic() + 60
        with plain_socket(Pairing.load(file)) as socket:
            while not stop.is_set() and time.monotonic() < deadline:
                if socket.poll(10, zmq.POLLOUT):
                    socket.send(b"{}")
                while socket.poll(0):
                    errors.append(socket.recv_json()["error"])

    file, thread = site.pair("front2"), threading.Thread(target=flood)
    thread.start()
    try:
        until(lambda: any("messages a second" in error for error in errors))
        assert all(site.show(0).opens for _ in range(3))
    finally:
        stop.set()
        thread.join()


def test_daemon_and_door_each_recover_when_the_other_is_killed(rig):
    rig.enrol("one", 0)
    rig.start().door.close()
    file = rig.pair("front")

    def start_door():
        door = rig.spawn("door", "watch", file, "--json", stdout=subprocess.PIPE, stderr=subprocess.PIPE)
        until(lambda: door.stderr.readline() == "connected\n")
        return door

    def opens(door):
        rig.run("simulate", "present", "finger0", picture("finger", 0, 5))
        return json.loads(door.stdout.readline())["opened"]

    start_door().kill()
    door = start_door()
    assert opens(door)
    rig.daemon.kill()
    rig.daemon.wait()
    rig.spawn("run")
    until(lambda: door.stderr.readline() == "connected\n")
    assert opens(door)
    until(lambda: len(rig.audit("--kind", "door")) >= 1)
