import pytest

from edged_drivers.keystrokes import MAX_KEYS, Keystrokes


def heard(kind, *script, number_format="decimal"):
    """A script holds keys, and seconds of silence."""
    keystrokes, now_s, entries = Keystrokes(kind, 0, number_format), 0.5, []
    for step in script:
        for keys in [step] if isinstance(step, str) else [""] * round(step / 0.01):
            now_s += 0.01
            entries += keystrokes.feed(keys, now_s)
    assert all((entry.text is None) != (entry.problem is None) for entry in entries)
    return [entry.text or entry.problem for entry in entries]


@pytest.mark.parametrize(
    ("kind", "script", "expected"),
    [
        ("card", ["0004", "2\n\n"], ["42"]),
        ("card", ["\n", 3], []),
        ("card", ["12a4\n", 0.2, "7\n"], ["garbled", "7"]),
        ("card", ["1\b2\n"], ["garbled"]),
        ("card", ["x\n12\n", "34\n", 3], ["garbled"]),
        ("card", ["1" * MAX_KEYS + "\n"], ["1" * MAX_KEYS]),
        ("card", ["123"] * 5000 + [1.1, "7\n"], ["too_long", "7"]),
        ("card", ["12\n"] * 5000, ["12", "garbled"]),
        ("card", ["12", 1.5, "34\n"], ["unfinished", "garbled"]),
        ("card", ["12", 2.5, "34\n"], ["unfinished", "34"]),
        ("pin", ["0", 4, "0", 4, "42#"], ["0042"]),
        ("pin", ["99*", 1, "13\b2\n"], ["12"]),
        ("pin", ["12", 5.1, "3456\n"], ["unfinished", "3456"]),
        ("pin", ["1x", 1, "23\n", 1, "45\n"], ["garbled", "45"]),
        ("pin", ["1x", 1, "*", 1, "45\n"], ["garbled", "45"]),
        ("pin", ["1\u0662\n"], ["garbled"]),
    ],
)
def test_only_a_whole_clean_number_is_passed_on(kind, script, expected):
    assert heard(kind, *script) == expected


def test_a_hexadecimal_card_is_given_in_decimal():
    assert heard("card", "00fF\n", number_format="hex") == ["255"]


def test_the_tail_of_a_card_that_began_before_the_opening_is_no_card():
    assert [entry.problem for entry in Keystrokes("card", 0).feed("34\n", 0.01)] == ["garbled"]


def test_a_card_that_waited_for_a_frozen_daemon_is_refused():
    assert [entry.problem for entry in Keystrokes("card", 0).feed("1234\n", 20)] == ["stale"]
