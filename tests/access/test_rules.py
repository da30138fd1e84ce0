import random
from dataclasses import replace
from datetime import UTC, date, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from edged.access.policy import Policy, Rule, judge
from edged.access.requirement import Requirement
from edged.access.schedule import Schedule
from edged.access.throttle import Throttle
from edged.domain import names
from edged.domain.errors import EdgedError
from edged.domain.people import Person

MONDAY = datetime(2027, 1, 4)
DAYS = ("mon", "tue", "wed", "thu", "fri", "sat", "sun")
STAFF = Person("p1", "one", groups=("staff",))
OFFICE = Policy(True, ("staff",), (Rule("staff", "front", "mon-fri 08:00-18:00"),), (date(2027, 1, 5),))


def test_schedule_agrees_with_a_table_of_the_weeks_minutes():
    rng = random.Random(1)
    for _ in range(60):
        first, last = rng.randrange(7), rng.randrange(7)
        start, end = rng.sample(range(0, 1440, 30), 2)
        text = f"{DAYS[first]}-{DAYS[last]} {start // 60}:{start % 60:02}-{end // 60}:{end % 60:02}"
        days = [(first + step) % 7 for step in range((last - first) % 7 + 1)]
        table = {(day * 1440 + start + m) % 10080 for day in days for m in range((end - start) % 1440)}
        schedule = Schedule.parse(text)
        for minute in (m + edge for m in range(0, 10080, 30) for edge in (0, 29)):
            assert schedule.covers(MONDAY + timedelta(minutes=minute)) == (minute in table), (text, minute)


@pytest.mark.parametrize(("night", "hours"), [(date(2027, 3, 27), 7), (date(2027, 10, 30), 9)])
def test_a_night_shift_follows_the_wall_clock_when_the_clocks_change(night, hours):
    start = datetime(night.year, night.month, night.day, 12, tzinfo=UTC)
    moments = ((start + timedelta(hours=h)).astimezone(ZoneInfo("Europe/Berlin")) for h in range(24))
    assert sum(map(Schedule.parse("sat 22:00-06:00").covers, moments)) == hours


def test_a_night_shift_belongs_to_the_day_on_which_it_starts():
    shift, tuesday_early = Schedule.parse("daily 22:00-06:00"), MONDAY + timedelta(days=1, hours=3)
    assert shift.covers(tuesday_early, [date(2027, 1, 5)])
    assert not shift.covers(tuesday_early, [date(2027, 1, 4)])


@pytest.mark.parametrize(
    "text", ["", "mon 8-18", "mo 08:00-09:00", "mon 08:00-08:00", "mon 25:00-26:00", "08:00-09:00", "mon-"]
)
def test_a_bad_schedule_is_refused_with_an_example(text):
    with pytest.raises(EdgedError, match="mon-fri 08:00-18:00"):
        Schedule.parse(text)


@pytest.mark.parametrize(
    ("person", "policy", "local", "reason"),
    [
        (STAFF, OFFICE, MONDAY.replace(hour=8), "granted"),
        (STAFF, OFFICE, MONDAY.replace(hour=18), "outside_hours"),
        (STAFF, OFFICE, datetime(2027, 1, 5, 9), "holiday"),
        (STAFF, OFFICE, None, "clock_untrusted"),
        (STAFF, replace(OFFICE, rules=(*OFFICE.rules, Rule("staff", "*"))), None, "granted"),
        (STAFF, replace(OFFICE, rules=(Rule("staff", "back"),)), MONDAY, "not_allowed"),
        (STAFF, Policy(locked=("*",)), MONDAY, "lockdown"),
        (STAFF, Policy(locked=("back",)), None, "granted"),
        (STAFF, Policy(grouped=True), MONDAY, "not_allowed"),
        (replace(STAFF, groups=()), OFFICE, MONDAY.replace(hour=9), "not_allowed"),
        (replace(STAFF, suspended=True), Policy(), MONDAY, "suspended"),
        (replace(STAFF, valid_until=MONDAY.date()), Policy(), MONDAY.replace(hour=23), "granted"),
        (replace(STAFF, valid_until=date(2027, 1, 3)), Policy(), MONDAY, "expired"),
        (replace(STAFF, valid_from=date(2027, 1, 5)), Policy(), MONDAY, "not_yet_valid"),
        (replace(STAFF, valid_until=date(2099, 1, 1)), Policy(), None, "clock_untrusted"),
    ],
)
def test_ruling(person, policy, local, reason):
    ruling = judge(policy, person, "front", local)
    assert (ruling.reason, ruling.allowed) == (reason, reason == "granted")


def test_trait_rules_have_one_spelling():
    assert str(Requirement.parse(" Palm + finger | face+palm|finger+palm")) == "finger+palm|face+palm"


@pytest.mark.parametrize("text", ["", "finger+", "finger+finger", "iris", "finger|", "finger palm"])
def test_a_bad_trait_rule_is_refused(text):
    with pytest.raises(EdgedError, match="not a factor rule"):
        Requirement.parse(text)


def test_names_differing_in_case_spacing_or_composition_are_one_name():
    assert names.key(" ZOE\u0308\u00a0 one") == names.key("zo\u00eb One")


@pytest.mark.parametrize("text", ["", " ", "a\x1b[2Jb", "a\u202eb", "x" * 101, "a\udcffb"])
def test_a_name_that_could_steer_a_terminal_or_is_empty_is_refused(text):
    with pytest.raises(EdgedError):
        names.clean(text)


def test_the_delay_starts_at_the_fifth_failure_doubles_and_is_capped():
    throttle, waits = Throttle(), []
    for _ in range(10):
        throttle = throttle.failed(0.0)
        waits.append(throttle.wait_s(0.0, 30))
    assert waits == [0, 0, 0, 0, 2, 4, 8, 16, 30, 30]
    assert throttle.wait_s(0.0, 0) == 0
    assert throttle.failed(301.0).wait_s(301.0, 30) == 0
