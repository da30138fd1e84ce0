"""Biometrics that are locked to a badge, at a door."""

import base64
import resource
import time
from unittest import mock

import cv2
import numpy as np
import PIL.Image
import pytest

from edged.admin.people import people, qr_codes
from edged.cli import prompts
from edged.lab.in_process import Door
from edged.recognition import references
from edged.recognition.roster import Roster
from edged.store import locking
from edged.store.integrity.badges import Badge
from edged.wire.messages import Preview
from edged_drivers import qr
from edged_drivers.events import Frame, Geometry
from tests.rig import Rig, cli, picture, until


@pytest.fixture(scope="module")
def shared_rig(tmp_path_factory):
    """A visitor's code opens this door alone, as does a finger that is in the index."""
    with Rig(tmp_path_factory.mktemp("badges") / "site", "finger|qr+finger|qr") as rig:
        rig.configure(max_delay_s=0)
        rig.enrol("ordinary", 1)
        yield rig.start()


def holder(rig, name, subject):
    badge = rig.folder.with_name(f"{name}.png")
    rig.enrol(name, subject, "--badge", badge)
    return badge


def show(rig, badge):
    return rig.present(badge, reader="qr0").decision.reason


def touch(rig, subject, take=5):
    return rig.show(subject, take).decision.reason


def test_only_a_badge_with_its_own_finger_opens(shared_rig):
    rig = shared_rig
    first, second = holder(rig, "first", 2), holder(rig, "second", 3)
    assert touch(rig, 1) == "granted"
    assert touch(rig, 2) == "no_match"
    assert (show(rig, first), touch(rig, 2)) == ("next_trait", "granted")
    assert touch(rig, 2) == "no_match"  # the references were for one attempt
    assert (show(rig, second), touch(rig, 2)) == ("next_trait", "mismatch")
    assert rig.run("explain", "--person", "first", "--json").lines[0]["allowed"]
    assert rig.run("identify", "finger", picture("finger", 2, 0), "--json").lines[0]["person"] is None
    assert first.stat().st_mode & 0o077 == 0

    (secret,) = qr_codes.read(first)
    written = b"".join(path.read_bytes() for path in (*rig.folder.rglob("*"), rig.log) if path.is_file())
    assert secret.encode() not in written and secret not in str(rig.audit())
    assert resource.prlimit(rig.daemon.pid, resource.RLIMIT_CORE) == (0, 0)


def test_someone_is_locked_as_they_are_and_enrols_again_after_losing_the_badge(shared_rig, tmp_path):
    rig, badge, new = shared_rig, tmp_path / "badge.png", tmp_path / "new.png"
    rig.enrol("third", 4, "--duress", "--label", "left")
    rig.run("badge", "issue", "third", "--out", badge)
    (kept,) = rig.run("person", "show", "third", "--json").lines[0]["enrolments"]
    assert (kept["label"], kept["duress"], kept["locked"]) == ("left", True, True)
    assert touch(rig, 4) == "no_match"
    assert (show(rig, badge), touch(rig, 4)) == ("next_trait", "granted")
    assert "has a badge" in rig.fails("badge", "issue", "third", "--out", new) and not new.exists()

    assert show(rig, badge) == "next_trait"
    with mock.patch.object(prompts, "sys"), mock.patch("typer.confirm", return_value=False):
        assert "nothing was changed" in rig.fails("badge", "remove", "third")
    rig.run("badge", "remove", "third", "--yes")
    assert touch(rig, 4) != "granted" and show(rig, badge) == "unknown_code"
    assert "does not show this person's badge" in rig.fails(
        "enrol", "third", "finger", "--badge", badge, "--from", picture("finger", 4, 0)
    )
    rig.enrol("third", 4, "--badge", new)
    assert (show(rig, new), touch(rig, 4)) == ("next_trait", "granted")


def test_a_live_enrolment_sends_the_daemon_no_secret(shared_rig, tmp_path):
    rig, badge = shared_rig, tmp_path / "badge.png"
    command = rig.spawn("enrol", "fourth", "finger", "--badge", badge, "--notice", "v2")
    until(lambda: rig.status()["readers"]["finger0"]["enrolling"])
    assert {touch(rig, 5, take) for take in range(5)} == {"enrolling"}
    assert command.wait() == 0
    record = rig.run("person", "show", "fourth", "--json").lines[0]
    assert record["badge"] and record["consent_notice"] == "v2" and record["consent_taken_by"]
    assert (show(rig, badge), touch(rig, 5)) == ("next_trait", "granted")


def test_a_bad_badge_gives_one_denial_and_only_a_readable_one_is_a_failure(shared_rig, tmp_path):
    rig, file = shared_rig, tmp_path / "shown.png"
    (secret,) = qr_codes.read(holder(rig, "fifth", 6))
    altered = secret[:-1] + ("A" if secret[-1] != "A" else "B")
    torn = qr.picture(secret)
    torn[110:230, 110:230] = 255
    for pixels, reason, retry in (
        (qr.picture(Badge.new().text), "unknown_code", False),
        (qr.picture(altered), "unknown_code", False),
        (torn, "blurred", True),
    ):
        before = len(rig.audit("--kind", "decision"))
        PIL.Image.fromarray(pixels).save(file)
        decision = rig.present(file, reader="qr0").decision
        assert (decision.outcome, decision.reason, decision.retry) == ("deny", reason, retry)
        assert len(rig.audit("--kind", "decision")) == before + 1


def test_a_blurred_code_is_told_of_once_and_not_on_its_way_in():
    sharp = qr.picture("EDGED1" + "A" * 32)
    blurred, spotter = cv2.GaussianBlur(sharp, (0, 0), 5), qr.CodeSpotter()

    def fed(pixels, start_s, seconds):
        times = np.arange(start_s, start_s + seconds, 0.1)
        return [read.problem for at in times if (read := spotter.feed(Frame(pixels, at, "", Geometry())))]

    assert fed(blurred, 0, 0.3) == [] and fed(sharp, 0.3, 1) == [None] and fed(blurred, 1.3, 3) == []
    assert fed(np.full_like(sharp, 255), 4.3, 2) == [] and fed(blurred, 6.3, 5) == ["blurred"]


def test_a_preview_never_shows_a_badge(shared_rig):
    rig = shared_rig
    showing = rig.spawn("simulate", "present", "qr0", holder(rig, "sixth", 7))
    seen = []
    with rig.site.connect() as connection:
        while showing.poll() is None:
            time.sleep(0.01)  # within the wire's limit of messages a second
            body = connection.call(Preview(reader="qr0"))
            if "pixels" in body:
                pixels = np.frombuffer(base64.b64decode(body["pixels"]), np.uint8)
                seen.append(pixels.reshape(body["height"], body["width"]))
    assert rig.door.next().decision.reason == "next_trait"
    assert any((one == 128).mean() > 0.2 for one in seen) and not any(map(qr.texts, seen))


def test_templates_are_made_again_at_the_next_visit_and_dropped_after_it(make_rig, monkeypatch):
    rig = make_rig("qr+finger")
    (secret,) = qr_codes.read(holder(rig, "one", 2))
    rig.sql("UPDATE templates SET version = 0")
    site, badge = rig.site, Badge(secret)
    (enrolment,), door = site.store.enrolments.all(), Door(site)
    form = references.form(Roster(site.store, "finger").extractor)

    def unlocked():
        door.enter("qr0", "qr", secret)
        return door.keeper._doors["front"].unlocked.of("finger")[enrolment]

    with rig.site.store.writing():  # the door does not wait for an import
        assert len(unlocked()) == 4 and locking.cached(site.store, enrolment, form, badge) is None
    assert unlocked() == locking.cached(site.store, enrolment, form, badge)
    later_s = time.monotonic() + 60
    monkeypatch.setattr(time, "monotonic", lambda: later_s)
    door.keeper.forget_badges()
    assert door.keeper._doors["front"].unlocked is None


def test_a_holders_later_enrolments_are_locked_too_and_a_site_can_require_that(make_rig, tmp_path):
    rig = make_rig("finger|palm")
    rig.enrol("old", 1)
    rig.configure(badge_required=True)
    assert "--badge" in rig.fails("enrol", "new", "finger", "--from", picture("finger", 2, 0))
    badge = tmp_path / "badge.png"
    assert "until its rule has qr+finger" in rig.enrol("old", 2, "--badge", badge).err
    rig.enrol("old", 3, "--label", "third")
    rig.enrol("old", 3, "--label", "third", "--replace", "--badge", badge)
    store = rig.site.store
    assert [one.badge for one in store.enrolments.all()] == [Badge(qr_codes.read(badge)[0]).public] * 3
    assert rig.run("person", "erasure", "old", "--json").lines[0]["complete"]
    assert "locked to a badge" in rig.run("explain", "--person", "old").out
    assert rig.run("report", "access", "front", "--json").lines[0]["lacks"] == "finger|palm"
    pictures = ("--from", picture("finger", 3, 5))
    assert "locked" in rig.fails("enrol", "old", "finger", "--add", "--label", "third", *pictures)
    assert "--yes" in rig.fails("enrol", "old", "palm", "--badge", tmp_path / "other.png", *pictures)
    assert len(store.enrolments.of(people.named(rig.site, "old").id)) == 3


def test_a_badge_alone_does_not_pass_for_a_visitors_code(make_rig):
    rig = make_rig("finger|qr")
    (secret,) = qr_codes.read(holder(rig, "one", 2))
    door = Door(rig.site)
    decision = door.enter("qr0", "qr", secret)
    assert (decision.outcome, decision.reason) == ("deny", "wrong_trait")
    assert door.keeper._doors["front"].unlocked is None


def test_the_benchmark_compares_a_badge_with_a_card():
    result = cli("measure", "badge", "--fingers", 1, "--rounds", 2, "--json")
    ways = result.lines[0]["ways"]
    assert (
        ways["card"]["verdict_ratio"] == 1 and ways["badge"]["attempt_ms"] > ways["badge"]["verdict_ms"] > 0
    )
