"""The published palm features: the directional energies of the contourlet, over the unenhanced region."""

import cv2
import numpy as np
from numpy.typing import NDArray

from edged.domain.factors import Trait
from edged.traits.base import Extraction, Image, Observer, Refusal, grey, ignore
from edged.traits.palm.region import cut
from edged.transforms import contourlet

REGION_PX = 256
FOUR_LEVELS, FIVE_LEVELS = (2, 3, 4, 5), (2, 3, 4, 5, 6)
NO_PALM = Refusal("no_hand", "Show your open palm to the camera.")

_LEAST_CONTRAST = 1.0  # grey levels; flat regions would all match each other


class PalmEnergyExtractor:
    version = 1
    trait: Trait = "palm"

    def __init__(self, levels: tuple[int, ...] = FOUR_LEVELS) -> None:
        values = sum(2**depth for depth in levels)
        self.name = f"palm-energy-{values}"
        self.template_bytes = 4 * values
        self._levels = levels

    def extract(self, image: Image, *, cropped: bool = False, observe: Observer = ignore) -> Extraction:
        region = plain_region(grey(image), REGION_PX, cropped)
        if region is None:
            return Extraction(None, NO_PALM)
        region = self.prepared(region)
        observe("region", region)
        return Extraction(energies(region, self._levels).tobytes(), quality=1.0)

    def prepared(self, region: Image) -> Image:
        """The paper enhances nothing."""
        return region

    def features(self, templates: NDArray[np.uint8]) -> NDArray[np.float32]:
        return np.ascontiguousarray(templates).view("<f4")


def plain_region(image: Image, size: int, cropped: bool) -> Image | None:
    """The region at this size, cut from a frame or resized; None if there is none, or it is flat."""
    if cropped and image.size:
        interpolation = cv2.INTER_AREA if min(image.shape) >= size else cv2.INTER_CUBIC
        region: Image | None = np.asarray(cv2.resize(image, (size, size), interpolation=interpolation))
    else:
        region = cut(image, size)
    return region if region is not None and region.std() >= _LEAST_CONTRAST else None


def energies(region: Image, levels: tuple[int, ...]) -> NDArray[np.float32]:
    """Each sub-band's summed deviation, as a share of its level's, times 255. Finest first."""
    shares = []
    for bands in contourlet.decompose(region.astype(np.float32), levels).bands[::-1]:
        energy = np.array([np.abs(band - band.mean()).sum() for band in bands])
        shares.append(255 * energy / (energy.sum() + 1e-9))
    return np.concatenate(shares).astype("<f4")
