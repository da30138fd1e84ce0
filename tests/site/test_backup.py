import io
import random

import pytest

from edged.store import archive, schema
from edged.store.crypto import StoreError


@pytest.fixture
def saved(rig, tmp_path, monkeypatch):
    monkeypatch.setenv("EDGED_PASSPHRASE", "a passphrase")
    rig.run("person", "add", "a-findable-name")
    rig.run("backup", tmp_path / "site.backup")
    return tmp_path / "site.backup"


def test_a_paired_door_opens_from_a_backup_taken_while_the_daemon_ran(rig, make_rig, saved):
    rig.start().enrol("one", 0)
    rig.run("backup", saved)
    assert b"SQLite" not in saved.read_bytes() and b"endpoint" not in saved.read_bytes()
    rig.stop()
    other = make_rig(name="elsewhere", init=False)
    said = other.run("restore", saved).out
    assert "backup of 20" in said and "removed since then come back" in said
    other.door = rig.door
    assert other.start().show(0).opens
    other.run("audit", "verify")


def test_a_refused_backup_leaves_nothing_behind(make_rig, saved, monkeypatch):
    other, whole = make_rig(name="elsewhere", init=False), saved.read_bytes()
    for data, words in [
        (whole[:-20], "cut off"),
        (whole[:-99] + b"x" * 99, "damaged"),
        (b"", "not an edged"),
    ]:
        saved.write_bytes(data)
        assert words in other.fails("restore", saved)
    saved.write_bytes(whole)
    monkeypatch.setattr(schema, "MIGRATIONS", ())
    assert "newer edged" in other.fails("restore", saved)
    monkeypatch.setenv("EDGED_PASSPHRASE", "another")
    assert "passphrase is wrong" in other.fails("restore", saved)
    assert not other.folder.exists()


def test_restore_and_backup_overwrite_nothing_else(rig, saved):
    assert "not empty" in rig.fails("restore", saved)
    assert "not a backup" in rig.fails("backup", rig.folder / "store.db")
    rig.run("person", "show", "a-findable-name")


def test_a_folder_keeps_the_newest_backups(rig, saved, tmp_path):
    for year in (2001, 2002):
        (tmp_path / f"edged-{year}0101T000000Z.backup").touch()
    rig.run("backup", tmp_path, "--keep", 2)
    kept = sorted(path.name for path in tmp_path.glob("edged-*"))
    assert len(kept) == 2 and kept[0].startswith("edged-2002") and saved.exists()


def test_no_cut_or_changed_byte_goes_unnoticed(monkeypatch):
    monkeypatch.setattr(archive, "_key", lambda passphrase, salt: salt * 2)  # scrypt would take minutes
    file, rng = io.BytesIO(), random.Random(0)
    archive.write(file, "", [b"one", b"two"])
    whole = file.getvalue()
    assert list(archive.read(io.BytesIO(whole), "")) == [b"one", b"two"]
    for at in range(len(whole)):
        changed = whole[:at] + bytes([whole[at] ^ rng.randrange(1, 256)]) + whole[at + 1 :]
        for data in (whole[:at], changed):
            with pytest.raises(StoreError):
                list(archive.read(io.BytesIO(data), ""))
