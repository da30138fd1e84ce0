"""A reading of the palm's energies in which the region's edges are tapered.

The contourlet takes a picture to be periodic, so the step from one edge to the opposite one lands in the
sub-bands as if it were a line of the palm.
"""

import numpy as np

from edged.traits.base import Image
from edged.traits.palm.energy import REGION_PX, PalmEnergyExtractor

_TAPER_PX = REGION_PX // 8  # at each edge; not tuned
_FROM_EDGE_PX = np.minimum(np.arange(REGION_PX), np.arange(REGION_PX)[::-1]) + 0.5
_RAMP = np.sin(np.pi / 2 * np.minimum(_FROM_EDGE_PX / _TAPER_PX, 1)) ** 2
_WINDOW = np.outer(_RAMP, _RAMP)


class TaperedPalmExtractor(PalmEnergyExtractor):
    def __init__(self) -> None:
        super().__init__()
        self.name += "-tapered"

    def prepared(self, region: Image) -> Image:
        return np.asarray(np.rint(region.mean() + (region - region.mean()) * _WINDOW), np.uint8)
