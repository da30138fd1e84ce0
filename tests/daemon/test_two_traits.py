"""Doors that ask for more than one trait."""

import time

import pytest

from tests.rig import Rig


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    with Rig(tmp_path_factory.mktemp("two") / "site", "finger+palm") as rig:
        for number in range(2):
            for trait in ("finger", "palm"):
                rig.enrol(f"person-{number}", number, trait=trait)
        rig.configure(window_s=60)
        yield rig.start()


def show(site, trait, subject):
    return site.show(subject, reader=f"{trait}0").decision


@pytest.mark.parametrize(("first", "second"), [("finger", "palm"), ("palm", "finger")])
def test_one_persons_pair_opens_in_either_order_and_only_once(site, first, second):
    half = show(site, first, 0)
    assert (half.outcome, half.reason, half.next, half.person) == ("deny", "next_trait", (second,), None)
    assert show(site, second, 0).person == "person-0"
    assert show(site, second, 0).reason == "next_trait"
    assert show(site, first, 9).reason == "mismatch"


def test_a_stranger_does_not_complete_an_attempt(site):
    assert show(site, "finger", 0).reason == "next_trait"
    assert show(site, "palm", 9).reason == "mismatch"


def test_the_next_regular_in_the_queue_ends_an_attempt_and_starts_their_own(site):
    steps = [("finger", 0), ("palm", 1), ("finger", 0), ("palm", 1), ("finger", 1)]
    decisions = [show(site, *step) for step in steps]
    assert [(one.reason, one.person) for one in decisions] == [
        *[("next_trait", None)] * 4,
        ("granted", "person-1"),
    ]


def test_a_pair_too_far_apart_does_not_open(site):
    site.configure(window_s=0.5)
    site.run("reload")
    show(site, "palm", 0)
    time.sleep(0.6)
    assert show(site, "finger", 0).reason == "next_trait"
    site.configure(window_s=60)
    site.run("reload")
    assert show(site, "palm", 0).person == "person-0"


def test_either_trait_opens_where_the_rule_says_or(site):
    site.configure(require="finger|palm")
    site.run("reload")
    assert [show(site, trait, 1).person for trait in ("finger", "palm")] == ["person-1"] * 2
    site.configure(require="finger+palm")
    site.run("reload")


def test_a_person_may_have_their_own_rule(site):
    assert "with --door" in site.fails("person", "set", "person-1", "--require", "palm")
    site.run("person", "set", "person-1", "--require", "palm", "--door", "front")
    assert show(site, "palm", 1).person == "person-1"
    assert show(site, "finger", 1).reason == "wrong_trait"
    site.run("person", "set", "person-1", "--clear", "require")


def test_a_missing_face_model_names_its_fix_and_fingers_keep_working(make_rig, monkeypatch, tmp_path):
    monkeypatch.setenv("EDGED_MODELS", str(tmp_path))
    rig = make_rig("finger|face+palm")
    rig.enrol("one", 0)
    status = rig.start().status()
    assert "edged models fetch" in status["readers"]["face0"]["detail"]
    assert "edged models fetch" in status["doors"]["front"]["problem"]
    assert rig.show(0).opens
