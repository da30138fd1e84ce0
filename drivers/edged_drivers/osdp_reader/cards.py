"""A card's bits as its number."""

PARITY_FORMATS = (26, 34, 37)  # bits: even parity over the first half, the number, odd over the second


def with_parity(number: int, bits: int) -> int:
    length = bits - 2
    half = (length + 1) // 2  # of an odd count, the middle bit belongs to both halves
    even = (number >> (length - half)).bit_count() % 2
    odd = 1 - (number % (1 << half)).bit_count() % 2
    return (even << length | number) << 1 | odd


def card_number(data: bytes, bits: int) -> int | None:
    """None if the bits are damaged. The facility code stays in, or other sites' cards would pass as ours."""
    if not 0 < bits <= 8 * len(data):
        return None
    value = int.from_bytes(data) >> (8 * len(data) - bits)
    if bits not in PARITY_FORMATS:
        return value
    number = (value >> 1) % (1 << (bits - 2))
    return number if with_parity(number, bits) == value else None
