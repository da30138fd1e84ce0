"""Changing doors, readers, areas and interlocks by command."""

import shlex

import pytest

from edged.admin.doors import editing
from edged.admin.doors.box_settings import WeakensError, carry_out
from edged.admin.doors.titles import Titles
from edged.config.edits import Edit
from edged.domain import names
from edged.domain.errors import UnavailableError


def run(rig, *lines):
    return [rig.run(*shlex.split(line)) for line in lines][-1]


def given(table):
    return table.model_dump(exclude_unset=True)


def test_a_running_door_follows_its_new_rule(make_rig):
    rig = make_rig("card|pin")
    rig.start()
    run(rig, "door set front --require card+pin --title 'Main entrance'")
    status = run(rig, "status --json").lines[0]
    assert (status["doors"]["front"]["require"], status["doors"]["front"]["title"]) == (
        "card+pin",
        "Main entrance",
    )
    assert status["readers"]["pin0"]["title"] == "Main entrance keypad"


@pytest.mark.parametrize("command", ["door add lab --reader", "door set front --yes --clear method --reader"])
def test_each_setting_of_a_door_is_an_option(make_rig, command):
    rig = make_rig("card")
    run(rig, "reader add way card --simulated --out")
    name = command.split()[2]
    run(
        rig,
        f"{command} way face1 --title Lab --require face --method default --window-s 20 --false-accept 0.001 "
        "--allow-face-alone --two-person --passback deny",
    )
    assert given(rig.site.config.doors[name]) == {
        "readers": ["way", "face1"], "title": "Lab", "require": "face", "method": "default", "window_s": 20,
        "false_accept": 0.001, "allow_face_alone": True, "two_person": True, "passback": "deny",
    }  # fmt: skip
    run(rig, f"door set {name} --require card --no-allow-face-alone --no-two-person --clear title")
    door = rig.site.config.doors[name]
    assert (door.allow_face_alone, door.two_person, door.title) == (False, False, None)


READERS = [
    ("finger", "--title Desk --serial S1 --port 1-2 --frames-per-touch 2 --frame-s 0.5 --direction out"),
    ("finger", "--turned --scrambled --bare-glass --simulated"),
    ("finger", "--no-turned --no-scrambled --no-bare-glass --no-simulated"),
    (
        "face",
        "--camera /dev/one --format YUYV --width 800 --height 600 --fps 5 --mirrored --expose --liveness",
    ),
    ("face", "--no-mirrored --no-expose --no-liveness"),
    ("card", "--number-format hex --card-format h10306 --reverse-bytes --keep-bits 24 --em4100-version 1"),
    ("card", "--line /dev/ttyUSB0 --address 3 --baud 19200 --key-file keys/one --buzzer --no-reverse-bytes"),
    ("pin", "--line /dev/ttyUSB0 --key-file keys/one --no-buzzer"),
]


@pytest.mark.parametrize(("trait", "options"), READERS)
def test_each_setting_of_a_reader_is_an_option(rig, trait, options):
    expected = {"trait": trait}
    for key, *value in (option.split() for option in options.split("--")[1:]):
        expected[key.removeprefix("no-").replace("-", "_")] = value[0] if value else str(key[:3] != "no-")
    run(rig, f"reader add new {trait} {options}")
    added = given(rig.site.config.readers["new"])
    assert {key: str(value) for key, value in added.items()} == expected
    run(rig, "reader remove new", "reader add new qr --title Old")
    run(rig, f"reader set new --yes --trait {trait} --clear title {options}")
    assert given(rig.site.config.readers["new"]) == added


def test_settings_of_several_numbers(rig):
    window = "--corners 1,1 --corners 300,1 --corners 300,200 --corners 1,200"
    run(rig, f"reader add desk finger {window}", "reader add pad pin --wiegand 17 27 --chip /dev/gpiochip1")
    run(rig, "reader set pad --wiegand 5 6 --chip /dev/gpiochip2", f"reader set finger0 {window}")
    readers = rig.site.config.readers
    assert readers["desk"].corners == readers["finger0"].corners == [[1, 1], [300, 1], [300, 200], [1, 200]]
    assert (readers["pad"].wiegand, readers["pad"].chip) == ([5, 6], "/dev/gpiochip2")


def test_a_new_binding_takes_the_place_of_one_of_another_kind(rig):
    run(rig, "reader add gate card --port 1-3 --number-format hex --reverse-bytes")
    kept = {"trait": "card", "reverse_bytes": True}
    run(rig, "reader bind gate --line /dev/ttyUSB0 --address 2")
    osdp = {"line": "/dev/ttyUSB0", "address": 2, "key_file": "keys/osdp-gate.key"}
    assert given(rig.site.config.readers["gate"]) == kept | osdp
    run(rig, "reader add pad pin --line /dev/ttyUSB0 --address 2")
    assert rig.site.config.readers["pad"].key_file == osdp["key_file"]
    run(rig, "reader bind gate --wiegand 17 27 --chip /dev/gpiochip1")
    assert given(rig.site.config.readers["gate"]) == kept | {"wiegand": [17, 27], "chip": "/dev/gpiochip1"}


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("door set front --require palm", "needs a palm camera"),
        ("door set front --require face", "Front would stop working"),
        ("door set front --require crad", "not a factor rule"),
        ("door set front --window-s 0", "greater than 0"),
        ("door set front --passback deny", "no reader sees anyone go out"),
        ("door set front --clear windows", "Did you mean 'window_s'?"),
        ("door set front --title 'Side'", "two doors would be called 'Side'"),
        ("door set front --title '\x1b[2J'", "control character"),
        ("door set front --reader pin1 --require pin", "would open both"),
        ("door set fornt --two-person", "Did you mean 'front'?"),
        ("door add 'Main entrance' --reader card7", "with --title"),
        ("door add side --reader card7", "is there already"),
        ("reader set card0 --camera /dev/one", "not a setting of a card reader"),
        ("reader set card0 --trait pin", "Front would stop working"),
        ("reader add gate card --wiegand 4 4", "the same line"),
    ],
)
def test_a_refused_change_names_its_cause_and_changes_nothing(make_rig, line, cause):
    rig = make_rig("card+face")
    run(rig, "door add side --reader pin1")
    before = (rig.folder / "edged.toml").read_text(), rig.audit()
    assert cause in rig.fails(*shlex.split(line))
    assert ((rig.folder / "edged.toml").read_text(), rig.audit()) == before


def test_a_new_door_that_would_open_for_nobody_says_so(rig):
    assert "Side does not work yet: a photograph passes" in run(rig, "door add side --reader face1").err
    assert run(rig, "door add back --reader face2 --allow-face-alone").err == ""
    assert run(rig, "door add gate --reader finger3 pin3").err == ""


def test_a_change_that_the_daemon_refuses_is_undone(rig):
    def refuse():
        raise UnavailableError("there is no room", "Make some")

    before = (rig.folder / "edged.toml").read_text()
    edit = Edit(act="change", kind="door", name="front", settings={"two_person": True})
    with pytest.raises(UnavailableError):
        carry_out(rig.site, edit, weaken=False, reload=refuse)
    assert (rig.folder / "edged.toml").read_text() == (rig.folder / "last-good.toml").read_text() == before
    assert rig.audit()[-1]["kind"] == "edit_refuse"


@pytest.mark.parametrize(
    ("kind", "name", "settings", "warning"),
    [
        ("door", "front", {"require": "card"}, "Front will open for a card alone."),
        (
            "door",
            "front",
            {"require": "card+pin|card+finger"},
            "Front will open for a card and a fingerprint.",
        ),
        ("door", "front", {"two_person": None}, "Front will no longer need two people."),
        (
            "door",
            "front",
            {"false_accept": 0.01},
            "Front will be more likely to take a stranger for someone.",
        ),
        ("box", "", {"false_accept": 0.01}, "Front will be more likely to take a stranger for someone."),
        ("box", "", {"audit_days": 30}, "The box will delete its history after 30 days."),
        ("reader", "card0", {"keep_bits": 24}, "Front will compare only a part of each card's number."),
        ("door", "front", {"require": "card+finger+pin", "false_accept": 0.00005}, None),
    ],
)
def test_weakening_needs_agreement_and_is_audited(make_rig, kind, name, settings, warning):
    rig = make_rig("card+finger+pin")
    run(rig, "door set front --require card+pin --two-person")
    edit = Edit(act="change", kind=kind, name=name, settings=settings)
    if warning:
        with pytest.raises(WeakensError, match=warning[:-1]):
            editing.make(rig.site, edit)
    editing.make(rig.site, edit, weaken=bool(warning))
    row = rig.audit()[-1]
    assert (row["kind"], row["settings"], row.get("weakened", [None])) == (
        f"{kind}_change",
        settings,
        [warning],
    )


def test_weakening_by_hand_is_audited_too(make_rig):
    rig = make_rig("card+pin").start()
    file = rig.folder / "edged.toml"
    file.write_text(file.read_text().replace('require = "card+pin"', 'require = "card"'))
    run(rig, "reload")
    assert rig.audit("--kind", "reload")[-1]["weakened"] == ["Front will open for a card alone."]


def test_doors_and_readers_have_titles_without_being_given_any(make_rig):
    rig = make_rig("card")
    run(
        rig,
        "reader add way card --out",
        "reader add desk finger",
        "door add loading-bay --reader way card1 card2",
    )
    titles = Titles(rig.site)
    assert list(map(titles.door, ["front", "loading-bay", "b/gone"])) == ["Front", "Loading bay", "Gone (b)"]
    assert {name: titles.reader(name) for name in rig.site.config.readers} == {
        "card0": "Front card reader",
        "way": "Loading bay exit card reader",
        "desk": "Desk fingerprint reader",
        "card1": "Loading bay card reader 1",
        "card2": "Loading bay card reader 2",
    }


@pytest.mark.parametrize(
    ("title", "name"),
    [("Entrée / Nord", "entree-nord"), ("Main entrance", "main-entrance-2"), ("正门", "door")],
)
def test_a_title_gives_a_free_name(title, name):
    assert names.identifier_for(title, {"main-entrance"}, "door") == name


def test_each_setting_of_a_box_is_an_option(rig):
    run(
        rig,
        "box set --yes --endpoint tcp://127.0.0.1:7421 --false-accept 0.001 --time-zone Asia/Tokyo "
        "--max-delay-s 5 --audit-days 30 --visitor-hours 2 --visit-record-days 3 --inside-hours 20 "
        "--exits-elsewhere --offline-hours never --offline-group guards --card-format h10306 --screen-names "
        "--badge-required --consent-required --consent-notice 3",
    )
    assert rig.site.config.model_dump(exclude_unset=True, exclude={"readers", "doors"}) == {
        "endpoint": "tcp://127.0.0.1:7421", "false_accept": 0.001, "time_zone": "Asia/Tokyo",
        "max_delay_s": 5, "audit_days": 30, "visitor_hours": 2, "visit_record_days": 3, "inside_hours": 20,
        "exits_elsewhere": True, "offline_hours": "never", "offline_group": "guards", "card_format": "h10306",
        "screen_names": True, "badge_required": True, "consent_required": True, "consent_notice": "3",
    }  # fmt: skip
    run(rig, "box set --no-badge-required --no-consent-required")
    run(rig, "box set --no-exits-elsewhere --no-screen-names --offline-hours 3 --clear offline-group")
    config = rig.site.config
    assert (config.exits_elsewhere, config.screen_names) == (False, False)
    assert (config.offline_hours, config.offline_group) == (3, None)


def test_areas_and_interlocks_follow_their_doors(make_rig):
    rig = make_rig("card")
    run(rig, "reader add way card --out", "door add lab --reader card1 way", "door add cold --reader card2")
    run(rig, "area add lab --door lab --title Laboratory --passback deny --within outside")
    run(rig, "area add freezer --title Old", "area set freezer --door cold --within lab --clear title")
    run(rig, "interlock add airlock --door front --door lab --title Airlock")
    run(
        rig,
        "interlock set airlock --door front --door lab --door cold --title Lock",
        "interlock set airlock --clear title",
    )
    assert rig.site.config.rules_at("cold").area == ("lab", "freezer")
    assert "counts as inside" in run(rig, "area set lab --passback alarm --title Lab --yes").err
    assert "its interlock" in run(rig, "door remove cold --yes").err
    assert run(rig, "interlock list --json").lines == [
        {"name": "airlock", "doors": ["front", "lab"], "title": None}
    ]
    run(
        rig,
        "area remove lab --yes",
        "interlock set airlock --yes --title Airlock",
        "interlock remove airlock --yes",
    )
    assert run(rig, "area list --json").lines == [
        {"name": "freezer", "doors": [], "title": None, "within": "outside", "passback": "off"}
    ]
    for line in ("area list --box b", "interlock list --box b"):
        assert "in no fleet" in rig.fails(*line.split())
