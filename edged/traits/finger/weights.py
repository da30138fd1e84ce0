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
    """What the best alignment says. Each area counts only as far as paired minutiae bear it out."""

    gain: Term
    pairs: Term
    steady_pairs: Term  # those round which the two waves keep in step
    uneven_pairs: Term  # how much the two minutiae of each pair differ in quality
    parallel_pairs: Term  # how many point one way, as they do on anyone's plain arcs
    unpaired: Term
    chances: Term  # the log of how many ways there are to pair by accident, over the usual number
    period: Term
    steady_area: Term  # in which the two waves keep in step
    curved_area: Term
    steady_curves: Term  # the area that is both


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
    gain=0.0128,
    pairs=0.519,
    steady_pairs=2.43,
    uneven_pairs=-0.287,
    parallel_pairs=-0.109,
    unpaired=-1.13,
    chances=-0.484,
    period=-0.0413,
    steady_area=0.0333,
    curved_area=0.00389,
    steady_curves=0.0236,
)
