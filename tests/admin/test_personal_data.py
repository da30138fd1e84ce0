"""Consent, a person's export and the receipt for an erasure, on one box."""

import json
import random

import pytest

from edged.admin.people import people
from edged.diagnostics.doctor import storage
from edged.store.integrity import badges
from edged.store.integrity.badges import Badge
from edged.store.integrity.crypto import DamageError
from tests.fleet.test_following import enrol
from tests.rig import picture


@pytest.fixture
def rig(make_rig):
    return make_rig("finger|card")


def shown(rig, name):
    return rig.run("person", "show", name, "--json").lines[0]


def test_what_is_locked_opens_only_whole_with_its_badge_and_in_its_place():
    chance = random.Random(0)
    for _ in range(50):
        badge, data = Badge.new(), chance.randbytes(chance.randrange(2000))
        locked = badges.lock(badge.public, "here", data)
        assert Badge.read(badge.text).unlock("here", locked) == data
        altered = bytearray(locked)
        altered[chance.randrange(len(locked))] ^= 1 << chance.randrange(7)
        cut = locked[: chance.randrange(len(locked))]
        for key, place, text in (
            (Badge.new(), "here", locked),
            (badge, "there", locked),
            (badge, "here", bytes(altered)),
            (badge, "here", cut),
        ):
            with pytest.raises(DamageError):
                key.unlock(place, text)
    assert badge.text not in repr(badge) and Badge.read(badge.text[:-1]) is None


def test_consent_records_its_notice_and_who_took_it_and_cannot_lie_ahead(rig, tmp_path):
    rig.configure(consent_notice="2024-03")
    rig.run("person", "add", "Ada", "--consent", "2024-05-01")
    record = shown(rig, "Ada")
    assert (record["consent_notice"], record["consent_taken_by"]) == ("2024-03", rig.site.actor.name)
    rig.run("person", "set", "Ada", "--notice", "2025-01")
    assert "2024-05-01, to notice 2025-01, taken by" in rig.run("person", "show", "Ada").out
    assert "has not come yet" in rig.fails("person", "set", "Ada", "--consent", "2131-01-01")
    (staff := tmp_path / "staff.csv").write_text("name,consent\nAda,2131-01-01\n")
    assert "has not come yet" in rig.fails("person", "import", staff, "--yes")
    staff.write_text("name,consent\nAda,2020-01-01\n")
    rig.run("person", "import", staff, "--yes")
    assert shown(rig, "Ada")["consent_notice"] == "2025-01"


def test_those_without_consent_are_listed_and_a_site_can_refuse_them(rig):
    rig.run("person", "add", "Ada", "--consent", "2024-05-01")
    ben = people.add(rig.site, "Ben")
    people.add(rig.site, "Cy")
    enrol(rig, "Ada"), enrol(rig, "Ben")
    assert rig.run("report", "consent", "--json").lines == [
        {"name": "Ben", "employee_id": None, "enrolled": "finger"}
    ]
    assert "Ben" in rig.run("report", "consent", "--csv").out
    (finding,) = storage.consents(rig.site)
    assert finding.status == "warn" and ben.id in finding.detail
    rig.configure(consent_required=True)
    assert "without consent" in rig.fails("enrol", "Cy", "finger", "--from", picture("finger", 1, 0))
    assert "--yes" in rig.fails("enrol", "Cy", "finger")


def test_no_receipt_is_promised_when_nothing_was_erased(rig):
    rig.run("person", "add", "Ada", "--consent", "2024-05-01")
    said = rig.run("person", "withdraw-consent", "Ada").out
    assert "found no biometrics" in said and "receipt" not in said


@pytest.mark.parametrize(
    "words", ["person withdraw-consent Ada --card 7 --yes", "person set Ada --clear consent --card 7 --yes"]
)
def test_withdrawing_consent_erases_biometrics_and_no_list_gives_it_back(rig, tmp_path, words):
    (staff := tmp_path / "staff.csv").write_text("name,consent\nAda,2024-05-01\n")
    rig.run("person", "import", staff, "--yes")
    enrol(rig, "Ada")
    assert (
        "--yes" in rig.fails("person", "set", "Ada", "--clear", "consent") and shown(rig, "Ada")["enrolments"]
    )
    rig.run(*words.split())
    record = shown(rig, "Ada")
    assert (record["enrolments"], record["consent"], record["cards"]) == ([], None, [7])
    assert not rig.sql("SELECT count(*) FROM frames")
    rig.run("person", "import", staff, "--yes")
    assert shown(rig, "Ada")["consent_withdrawn"]
    assert "withdrew their consent" in rig.fails("enrol", "Ada", "finger", "--from", picture("finger", 1, 0))
    receipt = rig.run("person", "erasure", "Ada", "--json").lines[0]
    assert (receipt["what"], receipt["complete"], receipt["boxes"][0]["state"]) == (
        "biometrics",
        True,
        "erased",
    )
    rig.run("person", "set", "Ada", "--consent", "2024-06-01")
    assert shown(rig, "Ada")["consent"] == "2024-06-01"


def test_a_receipt_names_the_backups_that_can_hold_them(rig, tmp_path, monkeypatch):
    monkeypatch.setenv("EDGED_PASSPHRASE", "long enough")
    before, during, deleted, after = (tmp_path / name for name in ("before", "during", "deleted", "after"))
    rig.run("backup", before)
    ada = people.add(rig.site, "Ada")
    assert "nothing of" in rig.fails("person", "erasure", "Ada")
    rig.run("backup", during), rig.run("backup", deleted)
    deleted.unlink()
    assert f"person erasure {ada.id}" in rig.run("person", "remove", "Ada", "--yes").out
    rig.run("backup", after)
    receipt = rig.run("person", "erasure", ada.id, "--json").lines[0]
    assert [(one["file"], one["still_there"]) for one in receipt["older_backups"]] == [
        (str(during), True),
        (str(deleted), False),
    ]
    assert receipt["complete"] and receipt["hub"] is None
    assert "It is complete" in (text := rig.run("person", "erasure", ada.id).out) and "Ada" not in text


def test_an_export_reads_as_a_page_and_has_locked_pictures_only_with_their_badge(rig, tmp_path):
    name, badge, page = "<b>Ada</b>", tmp_path / "badge.png", tmp_path / "ada.HTML"
    rig.enrol(name, 1, "--badge", badge)
    without = json.loads(rig.run("person", "export", name).out)
    assert without["enrolments"][0]["frames"] == [] and "locked" in without["missing"][0]
    rig.run("person", "export", name, "--badge", badge, "--out", page)
    text = page.read_text()
    assert text.count('src="data:image/png;base64,iVBOR') == 4 and "&lt;b&gt;Ada" in text and name not in text
    assert "<h2>What this copy lacks</h2><p>Nothing." in text
