import base64
import hashlib
import io
import json
import shutil
from pathlib import Path

import numpy as np
import PIL.Image
import pytest

from edged.admin.people import people
from edged.recognition.roster import Roster
from edged.store import schema
from edged.store.integrity import crypto
from tests.rig import picture

FORMATS = Path(__file__).with_name("formats")


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def identified(rig, subject):
    return rig.run("identify", "finger", picture("finger", subject, 5), "--json").lines[0]["person"]


def test_no_file_shows_a_name_or_a_picture_and_all_are_private(rig):
    rig.enrol("a-findable-name", 0)
    for path, data in contents(rig.folder).items():
        assert b"a-findable-name" not in data and b"\x89PNG\r\n" not in data
        assert path.stat().st_mode & 0o077 == 0, path


def test_export_gives_back_the_very_pictures(rig):
    rig.enrol("one", 0)
    frames = json.loads(rig.run("person", "export", "one").out)["enrolments"][0]["frames"]
    exported = {np.array(PIL.Image.open(io.BytesIO(base64.b64decode(f["png"])))).tobytes() for f in frames}
    assert exported == {PIL.Image.open(picture("finger", 0, take)).tobytes() for take in range(4)}


def test_removal_leaves_no_trace_in_any_file_while_the_daemon_runs(rig):
    rig.start()
    rig.enrol("leaver", 0)
    rig.enrol("stayer", 1)
    assert rig.show(0).opens
    person = people.named(rig.site, "leaver")
    traces = [rig.sql(f"SELECT {column} FROM people WHERE id = ?", person.id) for column in ("key", "record")]
    traces.append(rig.sql("SELECT tag FROM tags WHERE person = ?", person.id))
    (enrolment,) = rig.site.store.enrolments.of(person.id)
    for table in ("frames", "templates"):
        sealed = rig.sql(f"SELECT sealed FROM {table} WHERE enrolment = ?", enrolment.id)
        traces += [sealed[at : at + 24] for at in range(0, len(sealed) - 24, 2000)]
    (rig.folder / "snapshots").mkdir()
    rig.sql("VACUUM INTO ?", str(rig.folder / "snapshots/format-1.db"))
    assert any(traces[0] in data for data in contents(rig.folder).values())

    assert "Backups" in rig.run("person", "remove", "leaver", "--yes").out

    for path, data in contents(rig.folder).items():
        assert not any(trace in data for trace in [*traces, b"leaver"]), path
    assert "leaver" not in rig.log.read_text() + rig.run("audit", "export").out
    rig.run("audit", "verify")
    assert not rig.show(0).opens and rig.show(1).opens


def test_removal_without_a_terminal_needs_yes(rig):
    rig.run("person", "add", "one")
    assert "--yes" in rig.fails("person", "remove", "one")
    assert len(rig.run("person", "list", "--json").lines) == 1


def test_biometrics_moved_to_another_person_do_not_open_for_them(rig):
    rig.enrol("one", 0)
    rig.run("person", "add", "two")
    rig.sql("UPDATE enrolments SET person = ?", people.named(rig.site, "two").id)
    assert identified(rig, 0) is None


def test_a_new_extractor_rebuilds_the_templates_from_the_frames(rig):
    rig.enrol("one", 0)
    rig.enrol("two", 1)
    store = rig.site.store
    for form in Roster(store, "finger").entries([]):
        for enrolment in store.enrolments.all():
            store.enrolments.cache(enrolment, form._replace(version=0), [b"of another extractor"])
    two = people.named(rig.site, "two").id
    store.log(lambda: store.doorways.saw(two))
    roster = Roster(store, "finger")
    roster.sync()
    roster.rebuild_one()
    assert roster.backlog == 1
    current = "SELECT group_concat(person) FROM templates JOIN enrolments ON id = enrolment WHERE version = ?"
    assert rig.sql(current, roster.extractor.version) == rig.sql(current, roster.form.version) == two
    assert rig.start().show(0).decision.person == "one"


@pytest.mark.parametrize("version", range(1, schema.FORMAT + 1))
def test_a_store_and_backup_of_each_format_open_whole(make_rig, monkeypatch, version):
    monkeypatch.setenv("EDGED_PASSPHRASE", "generated samples")
    rig = make_rig(init=False)
    rig.run("restore", FORMATS / f"{version}.backup")
    (person,) = rig.run("person", "list", "--json").lines
    assert (person["name"], person["groups"], person["card"]) == ("person-1", ["staff"], 1001)
    assert "group staff may use door front mon-fri 08:00-18:00" in rig.run("rule", "list").out
    assert rig.run("identify", "finger", FORMATS / "probe.png", "--json").lines[0]["person"] == "person-1"
    rig.run("audit", "verify")


def test_a_store_from_a_newer_edged_is_refused_untouched(rig):
    def contents():
        busy = rig.sql("PRAGMA wal_checkpoint(TRUNCATE)")  # what is still in the log counts too
        assert not busy
        return hashlib.sha256((rig.folder / "store.db").read_bytes()).hexdigest()

    rig.sql(f"PRAGMA user_version = {schema.FORMAT + 1}")
    before = contents()
    assert "newer edged" in rig.fails("person", "list")
    assert contents() == before


def test_the_site_key_rotates_under_a_running_daemon(rig):
    rig.enrol("one", 0)
    rig.start()
    key_file = rig.folder / "keys/site.key"
    old = key_file.read_text()
    rig.run("key", "rotate-site")
    assert old not in key_file.read_text()
    assert rig.show(0).opens
    rig.run("audit", "verify")
    key_file.write_text(old)
    assert "not this store's site key" in rig.fails("person", "list")


def test_a_rotation_cut_short_loses_nothing(rig, monkeypatch):
    rig.enrol("one", 0)
    monkeypatch.setattr(crypto, "seal", lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        rig.site.store.rotate_site_key("test")
    monkeypatch.undo()
    assert identified(rig, 0) == "one"


def test_the_site_key_may_live_on_other_media(rig, tmp_path):
    shutil.move(rig.folder / "keys/site.key", tmp_path / "stick.key")
    assert "Put it back" in rig.fails("person", "list")
    config = rig.folder / "edged.toml"
    config.write_text(f'site_key = "{tmp_path}/stick.key"\n{config.read_text()}')
    rig.run("person", "list")
