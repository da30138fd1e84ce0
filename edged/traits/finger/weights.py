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
    gain=0.0432,
    pairs=0.252,
    quality=0.755,
    unpaired_in_reference=-1.24,
    unpaired_in_probe=-1.76,
    overlap=0.000698,
    flow=0.00931,
    period=-0.145,
    phase=0.00676,
)
IN_THE_SCORE = Evidence(
    gain=0.0488,
    pairs=0.285,
    curved_pairs=5.26,
    clear_unpaired=-1.48,
    mutual_unpaired=-0.566,
    chances=-1.25,
    scale=-6.9,
    clear_area=-0.0051,
    flow=0.0085,
    period=-0.0644,
    steady_area=0.0128,
    crowding=0.466,
    lean=0.0825,
)
OFFSET = -3.0  # brings strangers' scores under the line of `risk`
