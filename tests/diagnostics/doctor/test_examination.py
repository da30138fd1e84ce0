import json
import platform
import random
import re
import shutil
import sqlite3
from contextlib import closing
from datetime import UTC, datetime
from html.parser import HTMLParser
from importlib.metadata import version

import pytest

from edged.admin.site import Site
from edged.diagnostics.doctor import examination, findings
from edged.wire.connection import NoAnswerError
from edged_drivers.uru4000.host import SystemHost
from tests.diagnostics.doctor.checks import doctor, failed
from tests.rig import until


def test_a_fresh_simulated_site_passes(make_rig):
    found = doctor(make_rig("finger+palm"), "--watch", 3)
    assert not failed(found)
    assert found["daemon"]["status"] == found["backup"]["status"] == "warn"
    assert found["reader finger0"]["status"] == found["door front risk"]["status"] == "ok"
    assert "reader palm0 rate" in found


def test_card_pin_and_code_readers_are_checked(make_rig):
    rig = make_rig("card|pin|qr")
    for found in (doctor(rig), doctor(rig.start())):
        assert not failed(found)
        assert {found[f"reader {name}0"]["status"] for name in ("card", "pin", "qr")} == {"ok"}


def test_the_report_says_where_and_when_and_greys_what_was_not_checked(make_rig, tmp_path):
    day = f"{datetime.now(UTC):%Y-%m}"
    make_rig("palm").run("doctor", "--watch", 2, "--report", tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text()
    assert all(part in page for part in (platform.node(), f"edged {version('edged')}", day))
    assert '<tr class="unchecked"><td>unchecked<td>reader palm0 mirroring' in page


def test_no_site_is_a_failing_check_and_makes_none(make_rig):
    rig = make_rig(init=False)
    assert "edged init" in doctor(rig)["configuration"]["fix"]
    assert not rig.folder.exists()


@pytest.mark.parametrize(("text", "told"), [("[oops", "not valid TOML"), ("windw_s = 3", "windw_s")])
def test_a_broken_configuration_is_a_failing_check(rig, text, told):
    rig.append(text)
    found = doctor(rig)
    assert failed(found) == {"configuration"}
    assert told in found["configuration"]["detail"]
    assert found["reader finger0"]["status"] == "ok"


def test_a_wrong_site_key_fails_and_the_readers_are_still_checked(rig):
    (rig.folder / "keys/site.key").write_text("ab" * 32)
    found = doctor(rig)
    assert failed(found) == {"store"}
    assert "not this store's site key" in found["store"]["detail"]
    assert found["reader finger0"]["status"] == "ok"
    assert found["not checked"]["status"] == "warn"


def test_no_damage_to_the_store_crashes_it(rig):
    rig.enrol("ada", 1)
    with closing(sqlite3.connect(rig.folder / "store.db")) as database:
        database.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchall()
    whole, rng = (rig.folder / "store.db").read_bytes(), random.Random(0)
    starts = [0, 4096, *(rng.randrange(len(whole) - 8192) for _ in range(10))]
    for number, start in enumerate(starts):
        site = Site(shutil.copytree(rig.folder, rig.folder.with_name(f"damaged-{number}")))
        (site.folder / "store.db").write_bytes(whole[:start] + rng.randbytes(8192) + whole[start + 8192 :])
        failures = [one for one in examination.examine(site, 0) if one.status == "fail"]
        assert {one.check for one in failures} == {"store"}
        assert "restore" in failures[0].fix.lower()


def test_simulated_faults_are_told_apart_through_the_daemon(make_rig):
    rig = make_rig("finger+palm").start()
    found = doctor(rig, "--watch", 2)
    assert not failed(found)
    assert found["daemon"]["status"] == found["door front link"]["status"] == "ok"
    assert [row["reader"] for row in rig.audit("--kind", "preview")][:1] == ["palm0"]

    rig.run("simulate", "fault", "palm0", "dark")
    until(lambda: doctor(rig).get("reader palm0 light", {}).get("status") == "warn")
    rig.run("simulate", "fault", "palm0", "unplugged")
    until(lambda: rig.status()["readers"]["palm0"]["fault"] == "no_camera")
    told = {
        "no_libusb": ("no_libusb", "apt install"),
        "no_permission": ("no_permission", "udev rule"),
        "unplugged": ("no_scanner", "cable"),
        "busy": ("busy", "fprintd"),
        "silent": ("silent", "powered hub"),
    }
    for fault, (code, fix) in told.items():
        rig.run("simulate", "fault", "finger0", "--heal")
        rig.run("simulate", "fault", "finger0", fault)
        until(lambda code=code: rig.status()["readers"]["finger0"]["fault"] == code)
        found = doctor(rig)
        assert failed(found) == {"reader finger0", "reader palm0"}
        assert found["reader finger0"]["detail"].startswith(code)
        assert fix in found["reader finger0"]["fix"]

    rig.run("simulate", "fault", "finger0", "--heal")
    until(lambda: rig.status()["readers"]["finger0"]["ready"])
    rig.configure(require="finger")
    found = doctor(rig)
    assert "recovered" in found["reader finger0"]["detail"]
    assert "edged reload" in found["daemon"]["fix"]


def test_the_devices_of_a_silent_daemon_are_left_alone(rig, monkeypatch):
    def silent(*_):
        raise NoAnswerError("no answer", "Wait")

    monkeypatch.setattr(Site, "call", silent)
    with rig.site.as_daemon():
        found = doctor(rig)
    assert failed(found) == {"daemon"}
    assert "reader finger0" not in found


def test_real_readers_that_are_absent_fail(make_rig, monkeypatch):
    monkeypatch.setattr(SystemHost, "library", lambda _: None)
    monkeypatch.setattr(SystemHost, "plugged", lambda _: [])
    rig = make_rig(init=False)
    rig.run("init", "--require", "finger+palm")
    rig.run("reader", "add", "desk", "palm", "--camera", rig.folder / "gone")
    found = doctor(rig)
    codes = [found[f"reader {name}"]["detail"].partition(":")[0] for name in ("finger0", "palm0", "desk")]
    assert codes == ["no_scanner", "unbound", "no_camera"]


def test_a_missing_face_detector_fails(make_rig, monkeypatch, tmp_path):
    monkeypatch.setenv("EDGED_MODELS", str(tmp_path))
    found = doctor(make_rig("face+palm"))
    assert failed(found) == {"model", "door front risk"}
    assert "edged models fetch" in found["model"]["fix"]


def test_output_and_report_hold_no_name_key_or_picture(make_rig, tmp_path):
    rig, report = make_rig("finger+palm"), tmp_path / "report.html"
    rig.enrol("Zenobia Quill", 1)
    rig.enrol("Zenobia Quill", 1, "--label", "zenobia-left", trait="palm")
    rig.run("group", "add", "zenobia", "--yes")
    rig.run("key", "add", "zenobia-laptop", "--out", tmp_path / "laptop.json")
    told = rig.attempt("doctor", "--watch", 2, "--report", report)
    text = told.out + told.err + report.read_text() + json.dumps(doctor(rig))
    assert "groups with no door: 1" in told.out and "groups with no door: 1" in report.read_text()
    assert not re.search("zenobia|quill", text, re.IGNORECASE)
    admin = json.loads((rig.folder / "keys/admin.json").read_text())
    secrets = [(rig.folder / "keys" / name).read_text().strip() for name in ("site.key", "server.key")]
    assert not any(key in text for key in [*secrets, admin["secret_key"], admin["public_key"]])
    assert not re.search(r"<img|<svg|data:|[A-Za-z0-9+/]{100}", text)


def test_a_home_folder_is_not_named():
    assert (
        findings.warn("a", "/home/zenobia/site is odd.", "See '/home/zenobia'/x.").detail == "~/site is odd."
    )


def test_an_unexpected_error_is_placed_but_not_quoted():
    (finding,) = findings.guarded("store", (int(name) for name in ["zenobia"]))
    assert finding.status == "fail" and "ValueError" in finding.detail and __name__ in finding.detail
    assert "zenobia" not in finding.detail + finding.fix


def test_users_text_stays_text(rig, tmp_path):
    rig.append("'<script>`</code><img src=x>[bold]' = 1\n")
    told = rig.attempt("doctor", "--report", tmp_path / "report.html")
    tags, text, parser = [], [], HTMLParser()
    parser.handle_starttag, parser.handle_data = lambda tag, _: tags.append(tag), text.append
    parser.feed((tmp_path / "report.html").read_text())
    assert not {"script", "img"} & set(tags)
    assert "<img src=x>[bold]" in "".join(text) and "<img src=x>[bold]" in told.out


def test_a_report_that_cannot_be_written_is_refused_first(rig, tmp_path):
    result = rig.attempt("doctor", "--report", tmp_path / "nowhere/report.html")
    assert (result.status, result.out) == (1, "")
    assert "no folder" in result.err
