"""The lists in ../shared/cases/staff-list, each through `edged person import`."""

import pytest

ADA, BEN = "Ada Test", "Ben Other"
ACTIVE = {"state": "active"}
# The files to import in turn, and then everyone by name with what their record must hold.
CASES = {
    "ad-disabled.csv": [(ADA, ACTIVE), ("Ben Leaver", {"suspended": True, "valid_until": "2021-06-29"})],
    "ad-memberof.csv": [(ADA, {"groups": ["cleaners"]}), (BEN, {"groups": ["server room"]})],
    "ad-midnight-am.csv": [(ADA, {"valid_until": "2027-06-30"})],
    "apostrophe-1.csv apostrophe-2.csv": [("Zoe O'Test", {"state": "suspended"})],
    "barred.csv": [(ADA, {"state": "not_yet_valid"}), ("Ben Leaver", {"state": "suspended"})],
    "biostar.csv": [
        (ADA, {"valid_from": None, "valid_until": "2030-12-31", "cards": [1001], "employee_id": "1"}),
        ("Ben Leaver", {"state": "expired"}),
    ],
    "card-excel-text.csv": [(ADA, {"cards": [4512345]})],
    "card-facility-column.csv": [(ADA, {"cards": [42 << 16 | 11572]}), (BEN, {"cards": [43 << 16 | 11573]})],
    "card-facility.csv": [(ADA, {"cards": [42 << 16 | 11572]})],
    "card-hex.csv": [(ADA, {"cards": [0x25C2451B]})],
    "end-of-day-time.csv": [(ADA, {"valid_until": "2030-12-31"})],
    "footer.csv": [(ADA, {"groups": ["staff"]})],
    "iso-utc.csv": [(ADA, {"valid_until": "2027-03-31"})],
    "na-expiry.csv": [(ADA, {"valid_until": None})],
    "name-and-first-name.csv": [(ADA, {"cards": [1001]}), (BEN, {"cards": [1002]})],
    "name-and-surname.csv": [(ADA, {"cards": [1001]}), (BEN, {"cards": [1002]})],
    "namesake-1.csv namesake-2.csv": [
        ("Sam Test", {"employee_id": "1", "groups": ["office"], "cards": [1001]}),
        ("Sam Test", {"employee_id": "2", "groups": ["server room"], "cards": [1002]}),
    ],
    "two-digit-year-slash.csv": [(ADA, {"valid_until": "2027-03-31"})],
    "two-digit-year.csv": [(ADA, {"valid_until": "2027-03-31"})],
    "unicode-text.txt": [("José Müller", {"groups": ["staff"]})],
    "windows-1252.csv": [("José Müller", {"groups": ["staff"]})],
    "workbook.xlsx": [("José Müller", {"groups": ["staff"]})],
    "zk-card-zero.csv": [(ADA, {"cards": []}), (BEN, {"cards": []}), ("Cy Third", {"cards": [4512345]})],
    "zk-no-last-name.csv": [(ADA, {"groups": ["office"], "cards": [1001]})],
}
REFUSED = "group-spelling.csv"


@pytest.fixture
def lists(shared):
    return shared / "cases/staff-list"


@pytest.mark.parametrize("files", CASES)
def test_a_list_gives_its_right_result_and_a_second_run_changes_nothing(rig, lists, files):
    for name in files.split():
        rig.run("person", "import", lists / name)
    found = sorted(rig.run("person", "list", "--json").lines, key=lambda p: (p["name"], p["employee_id"]))
    assert [one["name"] for one in found] == [name for name, _ in CASES[files]]
    for one, (_, expected) in zip(found, CASES[files], strict=True):
        assert {key: one[key] for key in expected} == expected
    assert "0 to add, 0 to change" in rig.run("person", "import", lists / name).out


def test_a_near_miss_of_a_group_stops_the_import(rig, lists):
    assert "'staff.'" in rig.fails("person", "import", lists / REFUSED)
    assert rig.run("person", "list", "--json").lines == []


def test_no_list_is_left_out(lists):
    assert {path.name for path in lists.iterdir()} == {REFUSED, *" ".join(CASES).split()}
