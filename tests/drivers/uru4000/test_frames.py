import hashlib

import numpy as np
import pytest

from edged_drivers.simulated import sensor
from edged_drivers.uru4000.frames import BadFrame, Block, assemble, decode, descramble, is_noise, parse
from edged_drivers.uru4000.keystream import LENGTH, keystream
from edged_drivers.uru4000.protocol import respond

# Key: the register's state at positions 1, 32, 384 and 111360, and the first key bytes.
VECTORS = {
    0x00000001: ((0x80000000, 0x4866972F, 0xC179A1BC, 0x8B58D9A3), "0000008080808000c04040e0a0e03090"),
    0x80000000: ((0xC0000000, 0x24334B97, 0xE0BCD0DE, 0x45AC6CD1), "00008080808000c04040e0a0e0309070"),
    0x12345678: ((0x091A2B3C, 0xB517BB02, 0xB2FFFEE6, 0xBB2FBBFB), "39471314ea010b3c01441788a2028d90"),
    0x544409D6: ((0x2A2204EB, 0x414D6B26, 0x0D6B6C3D, 0x018E27DF), "17a04103d9a0402598605284b8608b14"),
    0xDB896F5F: ((0xEDC4B7AF, 0x165D16CB, 0xB8E672F5, 0x7908D316), "4fd2afe6e11ff37146f9b96ab59c7cd3"),
}


def bit_by_bit(state):
    states = []
    for _ in range(LENGTH + 1):
        states.append(state)
        state = state >> 1 | ((state & 0x9248144D).bit_count() & 1) << 31
    taps = enumerate((4, 8, 11, 14, 18, 21, 24, 29))
    stream = sum((np.array(states[:-1]) >> tap & 1) << place for place, tap in taps)
    return stream, states


def frame(rows, blocks, key_number=0):
    listed = bytes(value for block in blocks for value in block).ljust(48, b"\0")
    header = (b"\x10\x40\x80\x01" + rows.to_bytes(2, "little") + bytes([key_number])).ljust(
        16, b"\0"
    ) + listed
    return header + (np.arange(rows * 384) % 251).astype(np.uint8).tobytes()


@pytest.mark.parametrize("key", VECTORS)
def test_key_stream_matches_the_vectors_and_a_plain_register(key):
    expected, states = bit_by_bit(key)
    assert tuple(states[position] for position in (1, 32, 384, 111360)) == VECTORS[key][0]
    assert keystream(key)[:16].tobytes().hex() == VECTORS[key][1]
    assert np.array_equal(keystream(key), expected)


@pytest.mark.parametrize(
    ("challenge", "response"),
    [
        ("4dae5a0b1247a86c9fbf29fdcc178a74", "329351371e4adfb1f35f09f329c6ab46"),
        ("00000000000000000000000000000000", "a9d42a98c20cea8f0eb61f17f8f6c001"),
        ("000102030405060708090a0b0c0d0e0f", "71836fe970f0f157efe79672caaa2b9f"),
    ],
)
def test_challenges_are_answered(challenge, response):
    assert respond(bytes.fromhex(challenge)).hex() == response


def test_held_missing_and_rekeyed_blocks_match_the_vector():
    raw = parse(frame(6, [(0x02, 2), (0x00, 1), (0x01, 1), (0x04, 1), (0x02, 1), (0x82, 1)], key_number=255))
    picture = assemble(raw.blocks, descramble(raw, {255: 0x12345678, 0: 0x80000000}.__getitem__))
    digest = hashlib.sha256(picture[:7]).hexdigest()
    assert digest == "85aafb3adb4c4c8462ee47911eb6b5bc9a89f523ff632e04065abee1a5ee7c62"
    assert not picture[7:].any()


@pytest.mark.parametrize(
    "data",
    [
        b"",
        frame(0, []),
        frame(290, [(0, 145), (0, 145)]),
        frame(10, [(0, 10)])[:-1],
        frame(10, [(0, 9)]),
        frame(10, [(0, 11)]),
        frame(10, [(3, 1), (0, 10)]),
        frame(289, [(0, 200), (1, 2), (0, 89)]),
    ],
    ids=["empty", "no rows", "290 rows", "short", "too few", "too many", "missing scrambled", "too tall"],
)
def test_malformed_frames_are_refused(data):
    with pytest.raises(BadFrame):
        parse(data)


def test_any_header_gives_a_picture_or_a_refusal():
    rng, outcomes = np.random.default_rng(1), set()
    good = sensor.pack(sensor.see(sensor.bare_glass(), True), sensor.layout(rng)[1], 3, lambda _: 77)
    for _ in range(400):
        data = bytearray(good)
        for offset in rng.integers(0, 36, 2):
            data[offset] = rng.integers(256)
        try:
            outcomes.add(decode(parse(bytes(data)), lambda _: 77, None).shape)
        except BadFrame as bad:
            outcomes.add(bad.problem)
    assert outcomes == {(290, 384), "bad_frame", "scrambled"}


def test_fine_ridges_at_full_swing_are_not_taken_for_noise():
    rows = np.tile(127.5 + 127.5 * np.sin(np.arange(384) * 2 * np.pi / 8), (289, 1)).astype(np.uint8)
    rows[:, :12] = 0
    assert not is_noise(rows)


def test_a_wrong_second_key_is_noticed():
    picture, keys = sensor.see(sensor.bare_glass(), True), {1: 1234567, 2: 7654321}
    raw = parse(sensor.pack(picture, [Block(0x02, 240), Block(0x82, 49)], 1, keys.__getitem__))
    assert np.array_equal(decode(raw, keys.__getitem__, None)[:289], picture[:289])
    with pytest.raises(BadFrame, match="still noise"):
        decode(raw, {1: 1234567, 2: 7654320}.__getitem__, None)
