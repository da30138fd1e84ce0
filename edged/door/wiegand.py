"""Card numbers as a panel expects them."""

from typing import Annotated, Self

from pydantic import Field, model_validator

from edged.domain.errors import EdgedError
from edged.door.base import Table


class Format(Table):
    """Even parity, facility code, card number, odd parity. The defaults give the usual 26 bits."""

    facility: Annotated[int, Field(ge=0)] | None = None
    facility_bits: Annotated[int, Field(ge=0, le=32)] = 8
    number_bits: Annotated[int, Field(ge=8, le=64)] = 16
    parity: bool = True

    @model_validator(mode="after")
    def _facility_fits(self) -> Self:
        if self.facility is None and self.facility_bits:
            raise ValueError("set facility to the panel's facility code, or facility_bits to 0")
        if (self.facility or 0) >> self.facility_bits:
            raise ValueError(f"facility {self.facility} does not fit in {self.facility_bits} bits")
        return self

    def encode(self, card: int) -> tuple[bytes, int]:
        """The bits, first one highest and padded with zeros at the end, and how many there are."""
        if not 0 <= card < 1 << self.number_bits:
            raise EdgedError(
                f"the card number does not fit in {self.number_bits} bits",
                "Give the person another, or use a longer format here and in the panel",
            )
        value = (self.facility or 0) << self.number_bits | card
        length = self.facility_bits + self.number_bits
        if self.parity:
            half = (length + 1) // 2  # of an odd count, the middle bit belongs to both halves
            even = (value >> (length - half)).bit_count() % 2
            odd = 1 - (value % (1 << half)).bit_count() % 2
            value, length = (even << length | value) << 1 | odd, length + 2
        return (value << -length % 8).to_bytes((length + 7) // 8), length
