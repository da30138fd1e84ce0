import os
import time

import pytest

from edged.diagnostics.doctor import box, storage
from edged.diagnostics.doctor.findings import guarded
from edged.site import clock
from edged.store import reserve


def only(findings):
    (finding,) = guarded("check", findings)
    return finding


@pytest.mark.parametrize("name", ["keys/site.key", "keys/server.key", "keys/admin.json", "store.db"])
def test_the_fix_for_a_loose_key_mends_it(make_rig, name):
    rig = make_rig(name="a site")
    (rig.folder / name).chmod(0o640)
    finding = only(storage.permissions(rig.site))
    assert finding.status == "fail"
    assert os.system(finding.fix.split("`")[1]) == 0
    assert only(storage.permissions(rig.site)).status == "ok"


def test_a_configuration_that_anyone_may_change_fails(rig):
    (rig.folder / "edged.toml").chmod(0o666)
    assert only(storage.permissions(rig.site)).status == "fail"


def test_lost_or_foreign_wire_keys_fail(make_rig):
    rig, other = make_rig(), make_rig(name="other")
    (rig.folder / "keys/admin.json").unlink()
    assert "key rotate" in only(storage.wire_keys(rig.site)).fix
    rig.run("key", "rotate", "local-admin")
    assert only(storage.wire_keys(rig.site)).status == "ok"
    for text in (other.site.server_key(), "short", ""):
        (rig.folder / "keys/server.key").write_text(text)
        assert "server.key" in only(storage.wire_keys(rig.site)).detail


def test_an_edited_audit_row_is_named(rig):
    assert only(storage.audit(rig.site)).status == "ok"
    rig.site.store.db.run("UPDATE audit SET time = 1 WHERE seq = 2")
    assert "row 2 was edited" in only(storage.audit(rig.site)).detail


@pytest.mark.parametrize(
    ("free_mb", "store_mb", "status"),
    [(10, 1, "fail"), (200, 1, "warn"), (900, 2000, "warn"), (900, 1, "ok")],
)
def test_the_disk_must_hold_the_reserve_and_a_backups_copy(free_mb, store_mb, status):
    assert storage.disk(free_mb << 20, store_mb << 20).status == status


def test_the_reserve_is_watched_as_it_is_spent(rig):
    reserve.top_up(rig.site.store.db)
    for kept, status in ((reserve.BALLAST_BYTES, "ok"), (1000, "warn"), (0, "fail")):
        os.truncate(rig.folder / "ballast", kept)
        assert only(storage.reserved(rig.site)).status == status


def test_a_backup_ages(rig, tmp_path, monkeypatch):
    monkeypatch.setenv("EDGED_PASSPHRASE", "long enough")
    rig.run("backup", tmp_path / "site.backup")
    assert only(storage.backup(rig.site)).status == "ok"
    for days, told in ((30, "30 days old"), (-5, "future")):
        rig.site.store.db.put("last_backup", time.time() - days * 86_400)
        finding = only(storage.backup(rig.site))
        assert finding.status == "warn" and told in finding.detail


def test_an_untrusted_clock_fails_once_a_rule_needs_it(rig, monkeypatch):
    monkeypatch.setattr(clock, "_system_voucher", lambda: None)
    assert only(box.time_kept(rig.site)).status == "warn"
    rig.run("group", "add", "staff")
    rig.run("rule", "allow", "staff", "front", "--hours", "mon-fri 08:00-18:00")
    assert only(box.time_kept(rig.site)).status == "fail"
    rig.run("clock", "--accept")
    assert only(box.time_kept(rig.site)).status == "ok"


def test_the_compile_cache_must_be_writable_and_filled(rig, tmp_path, monkeypatch):
    (tmp_path / "full").mkdir()
    (tmp_path / "full/kernel.nbi").touch()
    for name, told in (("new/cache", "empty"), ("full/kernel.nbi/x", "cannot be"), ("full", "1 kernel")):
        monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path / name))
        assert told in only(box.compile_cache(rig.site)).detail
