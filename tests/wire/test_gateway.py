"""The limits on connections, handshakes and messages, tried on a daemon with little room to spare."""

import contextlib
import resource
import socket
from pathlib import Path

import pytest
import zmq

from edged.wire import gateway
from edged.wire.endpoint import listen
from edged.wire.framing import GREETING_BYTES, FrameSizes
from edged.wire.messages import WireError
from edged.wire.pairing import Pairing
from tests.rig import Rig, free_port, until

GREETING = (b"\xff" + bytes(8) + b"\x7f\x03\x01CURVE").ljust(GREETING_BYTES, b"\0")
SPARE_MB = 400  # of address space, beyond what the daemon had when it was ready
GROWTH_MB = 100


def memory_mb(rig, figure):
    status = Path(f"/proc/{rig.daemon.pid}/status").read_text()
    return int(status.partition(f"{figure}:")[2].split()[0]) / 1000


def key_file(rig):
    return rig.folder.with_name("greedy.json")


def descriptors(rig):
    return len(list(Path(f"/proc/{rig.daemon.pid}/fd").iterdir()))


@pytest.fixture(scope="module", params=["tcp", "ipc"])
def capped(request, tmp_path_factory):
    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
    with Rig(tmp_path_factory.mktemp("gateway") / "site") as rig:
        if request.param == "tcp":
            rig.configure(endpoint=f"tcp://127.0.0.1:{free_port()}")
        rig.enrol("one", 0)
        rig.run("key", "add", "greedy", "--out", key_file(rig))
        # Each new thread would otherwise reserve 64 MB of address space that it never uses.
        assert rig.start(env={"MALLOC_ARENA_MAX": "1"}).show(0).opens
        cap = int(memory_mb(rig, "VmSize") + SPARE_MB) * 1_000_000
        resource.prlimit(rig.daemon.pid, resource.RLIMIT_AS, (cap, cap))
        resource.prlimit(rig.daemon.pid, resource.RLIMIT_NOFILE, (1024, 1024))
        yield rig


@pytest.fixture
def crowd(capped):
    """Holds a test's connections. While they are all still open, a door and an administrator are served."""
    Path(f"/proc/{capped.daemon.pid}/clear_refs").write_text("5")  # forgets the peak
    before_mb, before = memory_mb(capped, "VmRSS"), descriptors(capped)
    with contextlib.ExitStack() as stack:
        yield stack
        growth_mb, held = memory_mb(capped, "VmHWM") - before_mb, descriptors(capped) - before
        print(f"the daemon grew by {growth_mb:.0f} MB and {held} descriptors")
        assert growth_mb < GROWTH_MB
        assert held <= 3 * (gateway.MAX_CLIENTS + gateway.MAX_HANDSHAKES)
        assert capped.status()["doors"]["front"]["online"]
        assert capped.show(0).opens
    until(lambda: descriptors(capped) <= before + 10)


def stranger(rig):
    scheme, _, place = Pairing.load(key_file(rig)).endpoint.partition("://")
    if scheme == "tcp":
        return socket.create_connection(("127.0.0.1", int(place.rpartition(":")[2])), 60)
    link = socket.socket(socket.AF_UNIX)
    link.connect(place.replace("@", "\0"))
    link.settimeout(60)
    return link


def clients(rig, stack, count):
    pairing, context = Pairing.load(key_file(rig)), zmq.Context()
    context.max_sockets = 4 * count
    stack.callback(context.destroy, linger=0)
    for _ in range(count):
        client = context.socket(zmq.DEALER)
        stack.callback(client.close, linger=0)
        client.curve_serverkey = pairing.server_key.encode()
        client.curve_publickey = pairing.public_key.encode()
        client.curve_secretkey = pairing.secret_key.encode()
        client.reconnect_ivl, client.rcvtimeo = -1, 60_000
        lost = stack.enter_context(client.get_monitor_socket(zmq.EVENT_DISCONNECTED))
        stack.callback(client.disable_monitor)
        client.connect(pairing.endpoint)
        yield client, lost


def test_idle_connections_without_a_key(capped, crowd):
    for _ in range(1100):
        crowd.enter_context(stranger(capped))


def test_unfinished_handshakes(capped, crowd):
    start = GREETING + b"\x06" + (5_900_000).to_bytes(8) + bytes(5_800_000)
    for _ in range(277):
        with contextlib.suppress(ConnectionError):
            crowd.enter_context(stranger(capped)).sendall(start)


def test_idle_connections_with_a_key(capped, crowd):
    made = []
    for client, lost in clients(capped, crowd, 400):
        client.send(b"{}")
        client.recv()
        made.append(lost)
    until(lambda: sum(bool(lost.poll(0)) for lost in made) >= 400 - gateway.MAX_CLIENTS)


@pytest.mark.parametrize(
    ("count", "frames", "size"), [(1, 600, 1_000_000), (1, 100_000, 1), (30, 9, 1_000_000)]
)
def test_messages_that_do_not_end_in_time(capped, crowd, count, frames, size):
    made = list(clients(capped, crowd, count))
    for client, _ in made:
        client.send_multipart([bytes(size)] * frames, copy=False)
    until(lambda: all(lost.poll(0) for _, lost in made))


def test_large_messages_that_end_are_not_held_against_a_client(capped, crowd):
    ((client, lost),) = clients(capped, crowd, 1)
    for _ in range(10):
        client.send(b" " * 3_000_000)
    assert all("oversized" in client.recv_json()["error"] for _ in range(10))
    assert not lost.poll(0)


def test_only_the_daemon_itself_can_connect_behind_the_gateway(capped):
    own = {path.readlink().name for path in Path(f"/proc/{capped.daemon.pid}/fd").iterdir()}
    rows = [row.split() for row in Path("/proc/net/unix").read_text().splitlines()]
    (name,) = {row[-1] for row in rows if "@edged-wire-" in row[-1] and f"socket:[{row[6]}]" in own}
    with socket.socket(socket.AF_UNIX) as link:
        link.connect(name.replace("@", "\0"))
        assert link.recv(1) == b""


@pytest.mark.parametrize("step", [1, 2, 7, 1000])
def test_frame_sizes_do_not_depend_on_how_the_bytes_arrive(step):
    stream = (
        GREETING + b"\x04\x03abc" + b"\x00\x00" + b"\x02" + (300).to_bytes(8) + b"\x02" * 300 + b"\x00\x09"
    )
    frames = FrameSizes()
    sizes = [size for at in range(0, len(stream), step) for size in frames.feed(stream[at : at + step])]
    assert sizes == [3, 0, 300, 9]


def test_endpoint_may_name_an_interface_and_one_in_use_is_refused():
    port = free_port()
    with listen(f"tcp://lo:{port}") as listener:
        assert listener.getsockname() == ("127.0.0.1", port)
        with pytest.raises(WireError, match="Address already in use"):
            listen(f"tcp://127.0.0.1:{port}")


def test_socket_file_of_the_last_run_is_replaced_but_no_other_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for _ in range(2):
        listen("ipc://wire").close()
    Path("notes").write_text("kept")
    with pytest.raises(WireError):
        listen("ipc://notes")
    assert Path("notes").read_text()
