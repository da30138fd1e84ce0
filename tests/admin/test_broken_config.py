"""A mistake in edged.toml."""

import pytest


def test_a_typo_stops_neither_emergency_commands_nor_a_restart(rig, monkeypatch, tmp_path):
    monkeypatch.setenv("EDGED_PASSPHRASE", "a passphrase")
    rig.enrol("ann", 0)
    rig.enrol("bob", 1)
    rig.run("key", "add", "screen", "--out", tmp_path / "screen.json")
    rig.append("\nrequier = 'finger'\n")
    rig.start()
    assert "LAST GOOD" in rig.log.read_text() and "config" in [alarm["alarm"] for alarm in rig.alarms()]
    rig.run("person", "suspend", "bob")
    rig.run("key", "revoke", "screen")
    rig.run("backup", tmp_path / "site.backup")
    assert rig.show(0).opens and not rig.show(1).opens

    rig.site.config_file.write_text("")
    assert "no reader and no door" in rig.fails("reload")
    assert rig.show(0).opens
    rig.run("lockdown", "on")
    assert rig.show(0).decision.reason == "lockdown"


@pytest.mark.parametrize("text", [b"", b"[doors", b"\xff\xfe\xfd"])
def test_emergency_commands_need_no_good_configuration_at_all(rig, text):
    rig.run("person", "add", "bob")
    rig.pair("front")
    rig.site.good_config_file.unlink()
    rig.site.config_file.write_bytes(text)
    rig.run("lockdown", "on")
    rig.run("person", "suspend", "bob")
    rig.run("key", "revoke", "front")
    assert rig.site.store.policy().locked_down("front") and rig.site.store.people.all()[0].suspended
