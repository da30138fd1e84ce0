import random

import pytest

from edged.config.door import CardFormat
from edged.domain.errors import EdgedError
from edged.door.wiegand import encode


def bits(layout, card):
    data, length = encode(layout, card)
    text = "".join(f"{byte:08b}" for byte in data)
    assert len(text) - length < 8
    assert "1" not in text[length:]
    return text[:length]


def test_26_bits():
    assert bits(CardFormat(facility=1), 3) == "1" + "00000001" + "0000000000000011" + "1"


@pytest.mark.parametrize(("facility_bits", "number_bits", "span"), [(8, 16, 13), (16, 16, 17), (16, 19, 19)])
def test_fields_and_parity_read_back(facility_bits, number_bits, span):
    chance = random.Random(1)
    for _ in range(200):
        facility, card = chance.getrandbits(facility_bits), chance.getrandbits(number_bits)
        text = bits(CardFormat(facility=facility, facility_bits=facility_bits, number_bits=number_bits), card)
        assert (int(text[1 : 1 + facility_bits], 2), int(text[1 + facility_bits : -1], 2)) == (facility, card)
        assert (text[:span].count("1") % 2, text[-span:].count("1") % 2) == (0, 1)


def test_bare_number():
    assert encode(CardFormat(facility_bits=0, number_bits=32, parity=False), 0x01020304) == (b"\1\2\3\4", 32)


@pytest.mark.parametrize("facility", [42, 43])
def test_a_number_that_includes_a_facility_code_is_sent_as_that_card(facility):
    whole = facility << 16 | 11572
    assert encode(CardFormat(facility=42), whole) == encode(CardFormat(facility=facility), 11572)


@pytest.mark.parametrize("card", [-1, 1 << 24, 1 << 70])
def test_number_that_does_not_fit_is_refused(card):
    with pytest.raises(EdgedError, match="does not fit in 24 bits"):
        encode(CardFormat(facility=1), card)
