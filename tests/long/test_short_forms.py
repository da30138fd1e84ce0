import random

import pytest

from tests.long import crash, parsers, soak


def test_kills_lose_nothing_acknowledged_and_leave_no_grant_unlogged(tmp_path):
    assert crash.run(tmp_path, kills=8)["grants published, all logged"] > 0


def test_a_soak_with_faults_has_no_wrong_grant_no_lost_touch_and_a_flat_footprint(tmp_path):
    tally, footprints = soak.run(tmp_path, touches=360, trouble=0.05, rounds=4)
    assert tally["faults"] and tally["door restarts"] and tally["doors opened"] > 100
    soak.assert_flat(footprints)


@pytest.mark.parametrize("name", parsers.TARGETS)
def test_a_parser_answers_mangled_input_with_its_own_error(name):
    parse, seeds = parsers.TARGETS[name]
    rng = random.Random(name)
    for _ in range(150):
        data = bytearray(rng.choice(seeds))
        for _ in range(rng.randint(0, 3)):
            at = rng.randrange(len(data))
            data[at : at + rng.randint(0, 2)] = bytes(rng.choices(b'"\0\n,[9a\xff', k=rng.randint(0, 2)))
        parse(bytes(data))
