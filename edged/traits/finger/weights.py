"""The terms of a comparison, and what each weighs. `edged measure finger fit` fits the weights again."""

from typing import NamedTuple

import numpy as np

Term = float | np.floating


class Glance(NamedTuple):
    """What tells one alignment of two prints from another. Areas are in trusted cells."""

    gain: Term  # the log of the odds that the pairs are no accident
    pairs: Term
    quality: Term  # of the pairs
    unpaired_in_reference: Term  # minutiae in the overlap, by their quality
    unpaired_in_probe: Term
    overlap: Term
    flow: Term  # the area in which the ridges run alike
    period: Term  # how much their spacing differs, over the area
    phase: Term  # the area in which they lie on each other


class Evidence(NamedTuple):
    """What an alignment says. Areas and grains count only as far as paired minutiae bear them out."""

    gain: Term
    pairs: Term
    curved_pairs: Term  # those on curved ridges round which the two waves keep in step
    clear_unpaired: Term  # minutiae that are clear in one print, where the other is clear and has none
    mutual_unpaired: Term  # in whichever print has fewer, since damage adds minutiae to one print only
    chances: Term  # the log of how many ways there are to pair by accident, over the usual number
    scale: Term  # how much the warp enlarges or shrinks
    clear_area: Term
    flow: Term
    period: Term
    steady_area: Term  # in which the two waves keep in step
    crowding: Term  # how well the two grains agree in the spacing of the ridges
    lean: Term  # and in their direction


# Logistic fits on the tuning fingers, made harder, uncoached and cut to their tips.
AT_A_GLANCE = Glance(
    gain=0.0733,
    pairs=0.0952,
    quality=0.716,
    unpaired_in_reference=-1.04,
    unpaired_in_probe=-1.36,
    overlap=0.00121,
    flow=0.00605,
    period=-0.109,
    phase=0.00785,
)
IN_THE_SCORE = Evidence(
    gain=0.0224,
    pairs=0.234,
    curved_pairs=4.31,
    clear_unpaired=-1.3,
    mutual_unpaired=-0.235,
    chances=-0.805,
    scale=-6.23,
    clear_area=-0.00411,
    flow=0.0031,
    period=-0.0279,
    steady_area=0.0337,
    crowding=0.361,
    lean=0.0615,
)
OFFSET = -1.5  # brings strangers' scores under the line of `risk`
