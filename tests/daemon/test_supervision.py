"""What the daemon tells systemd, heard on a real notification socket."""

import shutil
import socket

import pytest

from tests.rig import until


def test_the_watchdog_is_fed_only_while_decisions_can_be_made(rig, tmp_path):
    pytest.importorskip("systemd.daemon", reason="needs the extra `systemd`")
    shutil.copy(rig.folder / "keys/site.key", tmp_path)  # as LoadCredential= does
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as listener:
        listener.bind(f"\0{tmp_path}")
        listener.settimeout(120)
        environment = {"NOTIFY_SOCKET": f"@{tmp_path}", "CREDENTIALS_DIRECTORY": str(tmp_path)}
        with rig.log.open("w") as log:
            rig.spawn("run", env=environment, stderr=log)
        heard = list(iter(lambda: listener.recv(1000).decode(), "WATCHDOG=1"))
        assert "READY=1" in heard and heard[-1].startswith("STATUS=1 of 1 readers ready")
        rig.run("key", "rotate-site")  # the daemon's copy of the key no longer opens the store
        until(lambda: "no decisions can be made" in rig.log.read_text())
        listener.settimeout(2)
        with pytest.raises(TimeoutError):
            for _ in range(20):  # what was sent before the rotation, and then nothing
                listener.recv(1000)


def test_a_door_with_a_new_trait_is_added_without_a_restart(rig):
    rig.start().run("door", "add", "side", "--reader", "palm0")
    rig.enrol("one", 0, trait="palm")
    assert rig.show(0, reader="palm0", door=rig.watch(rig.pair("side"))).opens


def test_status_reaches_a_daemon_whose_configuration_has_since_been_broken(rig):
    rig.start().append("mistake = 1\n")
    assert rig.status()["ready"]
    assert "unknown key" in rig.fails("reload")
