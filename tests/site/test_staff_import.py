import pytest

CLEAN = 'name,groups,valid_until,card\nZoë one,"staff,lab",2027-03-31,17\n"two, jr",staff,,\n'
EXPECTED = [("two, jr", ["staff"], None, None), ("Zoë one", ["lab", "staff"], "2027-03-31", 17)]


@pytest.fixture
def load(rig, tmp_path):
    def attempt(text, *options):
        (tmp_path / "staff.csv").write_bytes(text.encode() if isinstance(text, str) else text)
        return rig.attempt("person", "import", tmp_path / "staff.csv", *options)

    return attempt


def people(rig):
    return [
        (p["name"], p["groups"], p["valid_until"], p["card"])
        for p in rig.run("person", "list", "--json").lines
    ]


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(",17", ",17.0"),
        "Staff list, January\n\n" + CLEAN + ",,,\n\n",
        "sep=;\nNAME ;Group;Valid Until;Card #\nZoë  one;Staff, LAB;31.03.2027;017\n;;;\ntwo, jr;staff;;\n",
        "\tname\tgroups\tvalid until\tcard\n\tZoe\u0308 one\tlab|staff\t3/31/2027\t17\n\ttwo, jr\tstaff\n",
        'First name,Surname,Group,Expires,Card\nZoë,one,staff;lab,31 Mar 2027,17\n"two,",jr,staff,,\n',
        CLEAN.replace("2027-03-31", "2027-03-31 00:00:00"),
    ],
)
def test_a_list_as_spreadsheets_save_it_gives_the_same_people(rig, load, text):
    assert load(text).status == 0
    assert people(rig) == EXPECTED


def test_a_second_run_changes_nothing(rig, load):
    load(CLEAN)
    rows = len(rig.audit())
    assert "0 to add, 0 to change, 2 unchanged" in load(CLEAN).out
    assert len(rig.audit()) == rows


def test_a_dry_run_shows_the_changes_and_makes_none(rig, load):
    assert "add Zoë one; valid_until 2027-03-31" in load(CLEAN, "--dry-run").out
    assert people(rig) == []


def test_an_empty_cell_keeps_what_is_there_and_other_columns_are_named(rig, load):
    load(CLEAN)
    assert "'Desk'" in load("name,valid_until,Desk\nZOË ONE,,4\n").err
    assert people(rig) == EXPECTED


@pytest.mark.parametrize(
    ("row", "words"),
    [
        ("three,,03/04/2027,", "line 4: is '03/04/2027' 2027-03-04 or 2027-04-03?"),
        ("three,,soon,", "line 4: 'soon' is not a date"),
        ("three,,31/03/27,", "line 4: '31/03/27' is not a date"),
        ("ZOË ONE,,,", "lines 2 and 4 both name"),
        ("Total,,,2366", "line 4: 'Total' does not look like a person"),
        (",staff,,", "line 4: the name is empty"),
        ("three,,,1.2E+11", "line 4: '1.2E+11' is not a card number"),
        ("three,,,17", "card 17 is"),
        ("three,,,,extra", "line 4: it has more cells"),
        ('"three,,,\nfour,,,', "line 4"),
    ],
)
def test_a_bad_row_names_its_line_and_changes_nothing(rig, load, row, words):
    result = load(f"{CLEAN}{row}\n")
    assert result.status == 1 and words in result.err
    assert people(rig) == [] and not rig.site.store.policy().grouped


def test_the_order_of_dates_can_be_given(rig, load):
    load("name,until\none,03/04/2027\n", "--dates", "dmy")
    assert people(rig)[0][2] == "2027-04-03"


@pytest.mark.parametrize(
    ("data", "words"),
    [(CLEAN.encode("cp1252"), "CSV UTF-8"), (b"who\none\n", "headed `name`"), (b"x" * 10_000_001, "10 MB")],
    ids=["legacy encoding", "no heading", "too large"],
)
def test_a_file_that_cannot_be_read_names_the_cause(load, data, words):
    assert words in load(data).err
