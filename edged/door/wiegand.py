"""Card numbers as a panel expects them."""

from edged.config.door import CardFormat
from edged.domain.errors import EdgedError


def encode(layout: CardFormat, card: int) -> tuple[bytes, int]:
    """The bits, first one highest and padded with zeros at the end, and how many there are.

    A number too long for its field holds its own facility code, as readers and staff lists give it.
    """
    length = layout.facility_bits + layout.number_bits
    if not 0 <= card < 1 << length:
        raise EdgedError(
            f"the card number does not fit in {length} bits",
            "Give the person another, or use a longer format here and in the panel",
        )
    value = card if card >> layout.number_bits else (layout.facility or 0) << layout.number_bits | card
    if layout.parity:
        half = (length + 1) // 2  # of an odd count, the middle bit belongs to both halves
        even = (value >> (length - half)).bit_count() % 2
        odd = 1 - (value % (1 << half)).bit_count() % 2
        value, length = (even << length | value) << 1 | odd, length + 2
    return (value << -length % 8).to_bytes((length + 7) // 8), length
