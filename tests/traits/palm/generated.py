"""Generated hands and their templates, made once for all tests."""

import functools

from edged.traits.palm.method import PalmExtractor
from edged_drivers.simulated.hands import impression

extract = PalmExtractor().extract
frame = functools.cache(impression)


@functools.cache
def template(hand, take):
    return extract(frame(hand, take)).template
