import pytest

from edged.domain import names
from edged.domain.errors import EdgedError


@pytest.mark.parametrize("text", ["\u200d", "\u3164", "\u200e \u2800", "\u3164\u200d", "\ufe0f", ""])
def test_a_name_that_shows_nothing_is_refused(text):
    with pytest.raises(EdgedError, match="visible"):
        names.clean(text)


@pytest.mark.parametrize("text", ["ann\u200e", "a\u200dnn", "\u3164ann", "an\u00adn", "\ufeffann\u200b"])
def test_invisible_marks_are_dropped(text):
    assert names.clean(text) == "ann"


@pytest.mark.parametrize("text", ["ann\x1b[2J", "\u202eann", "ann\x9b", "ann\udc80"])
def test_a_name_cannot_steer_a_terminal(text):
    with pytest.raises(EdgedError, match="control") as refusal:
        names.clean(text)
    assert str(refusal.value).isascii() and str(refusal.value).isprintable()


def test_a_joiner_that_shapes_a_persian_name_is_kept_but_does_not_make_it_another():
    joined, apart = "\u0639\u0644\u06cc\u0631\u0636\u0627", "\u0639\u0644\u06cc\u200c\u0631\u0636\u0627"
    assert names.clean(apart) == apart
    assert names.key(apart) == names.key(joined)


@pytest.mark.parametrize(
    "spelling",
    [
        "zoé o'test",
        " ZOÉ  O\u2019TEST",
        "Zoe\u0301\u00a0O\u00b4Test",
        "\uff3aoé O\uff07Test\u200e",
        "Zoé O`Test",
    ],
)
def test_spellings_of_one_name_have_one_key(spelling):
    assert names.key(spelling) == "zoé o'test"


def test_accents_tell_names_apart_but_do_not_hinder_a_search():
    assert names.key("José") != names.key("Jose")
    assert names.search_key("JOSÉ Łøß") == "jose loss"
    assert names.search_key("") == ""
