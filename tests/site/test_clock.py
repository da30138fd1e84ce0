import time

import pytest

from edged.admin import clock


@pytest.fixture(autouse=True)
def no_ntp(monkeypatch, tmp_path):
    monkeypatch.setattr(clock, "_TIME_ERROR", 0)  # every answer of the kernel now means "unsynchronised"
    monkeypatch.setattr(clock, "_RTC", tmp_path)


def trusted(rig):
    return clock.read(rig.site.store).trusted


def test_without_a_voucher_only_people_with_time_limits_are_denied(rig):
    rig.enrol("one", 0)
    assert rig.run("explain", "--person", "one", "--json").lines[0]["allowed"]
    rig.run("person", "set", "one", "--valid-until", "2999-01-01")
    assert rig.run("explain", "--person", "one", "--json").lines[0]["reason"] == "clock_untrusted"
    rig.run("clock", "--accept")
    assert rig.run("explain", "--person", "one", "--json").lines[0]["allowed"]


@pytest.mark.parametrize(("offset_s", "expected"), [(0, True), (-86_400, False)])
def test_a_real_time_clock_vouches_only_if_it_agrees(rig, tmp_path, offset_s, expected):
    (tmp_path / "hctosys").write_text("1\n")
    (tmp_path / "since_epoch").write_text(f"{time.time() + offset_s:.0f}\n")
    assert trusted(rig) is expected


def test_a_word_given_before_the_last_boot_does_not_count(rig, monkeypatch):
    rig.run("clock", "--accept")
    monkeypatch.setattr(clock, "_boot_id", lambda: "another")
    assert not trusted(rig)


def test_a_clock_set_back_stays_untrusted_though_rows_are_written_by_it(rig, monkeypatch):
    rig.run("clock", "--accept")
    real = time.time
    monkeypatch.setattr(time, "time", lambda: real() - 3600)
    assert not trusted(rig)
    rig.run("person", "add", "one")
    assert not trusted(rig)
    rig.run("clock", "--accept")
    assert trusted(rig)
