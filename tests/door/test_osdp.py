import binascii
import os
import pty
import signal
import subprocess
import termios
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import osdp
import pytest

from edged.config.door import Outputs
from edged.door import osdp_pairing
from edged.door.base import Context
from edged.door.osdp import COLLECT_S, Output
from tests.door.bench import LOCK, RELAY, freeze, until
from tests.rig import EDGED, cli

KEY = bytes.fromhex("8f1c5a7e02d94b63a1e7c0b4956d3f28")
ADDRESS = 5
OSDP = '[osdp]\nport = "port"\naddress = 5\nkey_file = "key"\nfacility = 1\n'


class Cable(osdp.Channel):
    """The panel's end of a pseudo-terminal."""

    def __init__(self, link):
        self.link = link
        self.plug()

    def plug(self):
        self.master, self.slave = pty.openpty()
        os.set_blocking(self.master, False)
        self.link.unlink(missing_ok=True)
        self.link.symlink_to(os.ttyname(self.slave))

    def unplug(self):
        os.close(self.master)
        os.close(self.slave)

    def read(self, max_bytes):
        try:
            return os.read(self.master, max_bytes)
        except BlockingIOError:
            return b""

    def write(self, buf):
        return os.write(self.master, buf)

    def flush(self):
        pass


class Panel:
    """libosdp's own controller."""

    def __init__(self, bench):
        self.bench = bench
        self.cable = Cable(bench.folder / "port")
        self.cards = []
        self.statuses = []
        self.controller = None
        (bench.folder / "key").write_text(KEY.hex() + "\r\n")

    def start(self, key=KEY, *, installing=False):
        self.stop()
        while self.cable.read(4096):
            time.sleep(0.1)
        flags = [osdp.LibFlag.EnforceSecure] if key and not installing else []
        info = osdp.PDInfo(address=ADDRESS, channel=self.cable, scbk=key, flags=flags)
        self.controller = osdp.ControlPanel([info], osdp.LogLevel.Emergency, self._hear)
        self.controller.start()

    def connect(self):
        """After a late or stray answer the controller stays away for minutes, so a new one tries."""

        def attempt():
            self.start()
            return self.controller.online_wait(ADDRESS, 3) and self.controller.is_sc_active(ADDRESS)

        until(attempt)

    def connect_new_client(self):
        client = self.bench.run(OSDP)
        self.connect()
        return client

    def stop(self):
        if self.controller:
            self.controller.teardown()
        self.controller = None

    def _hear(self, address, event):
        if isinstance(event, osdp.events.CardRead):
            value = int.from_bytes(event.data) >> 6
            self.cards.append((event.bits, value >> 17 & 0xFF, value >> 1 & 0xFFFF))
        elif isinstance(event, osdp.events.Status):
            self.statuses.append(event.report)
        return 0

    def gets_only(self, card):
        """Cards arrive in order, so anything that had been kept back would come before this one."""
        until(lambda: self.bench.outcome(card=card) == "opened" or self.connect())
        assert set(until(lambda: self.cards)) == {(26, 1, card)}


@pytest.fixture
def panel(bench):
    made = Panel(bench)
    yield made
    made.stop()
    made.cable.unplug()


def test_only_a_real_grant_with_a_card_that_fits_reaches_the_panel(bench, panel):
    panel.connect_new_client()
    bench.decide(outcome="deny", card=1)
    assert bench.outcome(card=2, simulated=True) == "refused"
    assert bench.outcome(card=(1 << 24) + 3) == "refused"
    assert bench.outcome(card=None) == "refused"
    panel.gets_only(4242)
    panel.controller.submit_command(ADDRESS, osdp.commands.Status(type=osdp.StatusReportType.Local))
    assert until(lambda: panel.statuses) == [bytes(2)]


@pytest.mark.parametrize("key", [bytes(reversed(KEY)), None], ids=["wrong key", "plain text"])
def test_panel_without_the_key_gets_no_card_then_or_later(bench, panel, key):
    bench.run(OSDP)
    panel.start(key)
    until(lambda: "no secure channel yet" in bench.log)
    time.sleep(0.5)
    assert bench.outcome(card=1) == "refused"
    panel.connect()
    panel.gets_only(2)


def test_panel_cannot_change_the_address(bench, panel):
    panel.connect_new_client()
    settled = []
    panel.controller.set_command_completion_handler(lambda address, command, status: settled.append(status))
    panel.controller.submit_command(ADDRESS, osdp.commands.Comset(address=9, baud_rate=9600))
    assert until(lambda: settled) == [osdp.CompletionStatus.Failed]
    panel.connect()
    panel.gets_only(2)


def test_card_is_withdrawn_from_a_panel_that_pauses(bench, panel):
    panel.connect_new_client()
    with panel.controller.lock:
        time.sleep(0.5)
        assert bench.outcome(card=1) == "refused"
    assert "did not collect" in bench.log
    panel.gets_only(2)


def test_card_is_not_sent_by_a_client_that_thaws(bench, panel):
    client = panel.connect_new_client()
    with panel.controller.lock:
        time.sleep(0.5)
        made = bench.decide(card=1)
        until(lambda: made in bench.log)
        time.sleep(0.1)
        freeze(client.pid)
    time.sleep(COLLECT_S + 0.2)
    client.send_signal(signal.SIGCONT)
    until(lambda: ("refused", made) in bench.reports)
    panel.connect()
    panel.gets_only(2)


def test_card_lost_on_the_cable_is_not_repeated_late(bench, panel):
    panel.connect_new_client()
    with panel.controller.lock:
        time.sleep(0.1)
        made = bench.decide(card=1)
        until(lambda: made in bench.log)
        # The cable loses the answer that carries the card, which is longer than an acknowledgement.
        read = panel.cable.read
        panel.cable.read = lambda size: b"" if len(data := read(size)) > 20 else data
    until(lambda: made in dict(map(reversed, bench.reports)))
    time.sleep(COLLECT_S + 0.2)
    del panel.cable.read
    time.sleep(2)
    assert panel.cards == []


def test_adapter_that_is_plugged_in_again_works_and_the_relay_never_waited(bench, panel):
    bench.run(RELAY + OSDP)
    panel.cable.unplug()
    until(lambda: "opening it again" in bench.log)
    assert bench.outcome(card=1) == "opened"
    assert bench.chip.levels(LOCK) == [0, 1]
    panel.cable.plug()
    until(lambda: bench.log.endswith("address and baud.\n"))
    panel.connect()
    panel.gets_only(2)
    assert "refused" not in bench.events


@pytest.mark.parametrize("text", ["00" * 16, bytes(range(0x30, 0x40)).hex(), "abcd"])
def test_default_or_short_key_is_refused(bench, panel, text):
    (bench.folder / "key").write_text(text)
    assert bench.launch(OSDP).wait(30) == 1
    assert "openssl rand -hex 16" in bench.log


def packet(address, code):
    """A poll (0x60) or its acknowledgement (0x40), in the clear."""
    start = bytes([0x53, address, 8, 0, 0x04, code])
    return b"\xff" + start + binascii.crc_hqx(start, 0x1D0F).to_bytes(2, "little")


OTHERS = b"".join(packet(address, 0x60) + packet(0x80 | address, 0x40) for address in range(10, 17))


def test_one_tick_gets_through_the_other_readers_packets_to_its_own(bench, panel):
    (bench.folder / "outputs.toml").write_text(OSDP)
    output = Output(Outputs.load(bench.folder / "outputs.toml").osdp, Context(None, print))
    panel.cable.write(OTHERS * 5 + packet(ADDRESS, 0x60))
    time.sleep(0.2)  # a pseudo-terminal passes bytes on in its own time
    output.tick()
    assert bytes([0x53, 0x80 | ADDRESS]) in until(lambda: panel.cable.read(100), 5)
    output.close()


def test_cards_reach_the_panel_on_a_bus_with_seven_other_readers(bench, panel):
    write = panel.cable.write
    panel.cable.write = lambda buf: write(OTHERS * 3 + bytes(buf)) - len(OTHERS * 3)
    panel.connect_new_client()
    panel.gets_only(2)


@pytest.fixture
def unpaired(bench, panel):
    (bench.folder / "key").unlink()
    (bench.folder / "outputs.toml").write_text(f"# the front door\n{OSDP}")
    return bench.folder / "outputs.toml"


def test_pairing_saves_the_panels_key_address_and_speed_and_ends(bench, panel, unpaired):
    command = [*EDGED, "door", "pair-osdp", "--outputs", unpaired, "--timeout", "60", "--replace"]
    (bench.folder / "key").write_text("the key of the last panel")
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as pairing:
        assert "Waiting for the panel" in pairing.stderr.readline()
        panel.start(installing=True)  # it falls back on the default key, and then sets its own
        until(lambda: KEY.hex() in (bench.folder / "key").read_text())
        until(lambda: panel.controller.is_sc_active(ADDRESS) and panel.controller.is_online(ADDRESS))
        panel.controller.submit_command(ADDRESS, osdp.commands.Comset(address=9, baud_rate=38400))
        assert pairing.wait(60) == 0
    saved = Outputs.load(unpaired).osdp
    assert (saved.address, saved.baud, saved.key_file.stat().st_mode & 0o777) == (9, 38400, 0o600)
    assert termios.tcgetattr(panel.cable.slave)[4] == termios.B38400
    assert "# the front door" in unpaired.read_text()
    panel.stop()
    panel.connect_new_client()
    panel.gets_only(2)


def test_pairing_refuses_a_guessable_key(bench, panel, unpaired):
    with ThreadPoolExecutor() as pool:
        pairing = pool.submit(osdp_pairing.pair, unpaired, threading.Event(), 30)
        until(lambda: not termios.tcgetattr(panel.cable.slave)[3] & termios.ECHO)
        panel.start(b"\x11" * 16, installing=True)
        assert "anybody can guess" in str(pairing.exception())
    assert not (bench.folder / "key").exists()


def test_pairing_keeps_a_key_that_is_there_and_gives_up_without_a_panel(bench, unpaired):
    assert "no panel sent a key" in cli("door", "pair-osdp", "--outputs", unpaired, "--timeout", 1).err
    (bench.folder / "key").write_text(KEY.hex())
    assert "--replace" in cli("door", "pair-osdp", "--outputs", unpaired).err


def test_everyday_client_lets_no_panel_install_a_key(bench, panel):
    bench.run(OSDP)
    panel.start(bytes(reversed(KEY)), installing=True)
    assert not panel.controller.sc_wait(ADDRESS, 2)
    assert KEY.hex() in (bench.folder / "key").read_text()
