"""The published finger features: 60 directional energies of the contourlet around the core."""

import numpy as np
from numpy.typing import NDArray

from edged.domain.factors import Trait
from edged.traits.base import Extraction, Image, Observer, Refusal, ignore
from edged.traits.finger import energy_region
from edged.transforms import contourlet

_LEVELS = (2, 3, 4, 5)
_SIDES_PX = range(64, 2049)
_LEAST_COVER = 0.6  # of the region, by ridges

_NO_PRINT = Refusal("no_print", "Lay the finger flat on the glass.")
_PARTIAL = Refusal("partial", "Put the middle of the fingertip on the middle of the glass.")
_WRONG_SIZE = Refusal("wrong_size", "Use a picture of one fingertip at 500 dpi.")


class FingerEnergyExtractor:
    name = "finger-energy"
    version = 1
    trait: Trait = "finger"
    template_bytes = 4 * sum(2**depth for depth in _LEVELS)

    def extract(self, image: Image, *, cropped: bool = False, observe: Observer = ignore) -> Extraction:
        if any(side not in _SIDES_PX for side in image.shape):
            return Extraction(None, _WRONG_SIZE)
        ridged = energy_region.ridge_cells(image)
        if not ridged.any():
            return Extraction(None, _NO_PRINT)
        binary = energy_region.enhance(image)
        observe("binary", binary)
        core = energy_region.core(binary, ridged)
        region = energy_region.around(binary, core)
        observe("region", region)
        cover = energy_region.cover(ridged, core)
        return Extraction(energies(region).tobytes(), _PARTIAL if cover < _LEAST_COVER else None, cover)

    def features(self, templates: NDArray[np.uint8]) -> NDArray[np.float32]:
        return np.ascontiguousarray(templates).view("<f4")


def energies(region: Image) -> NDArray[np.float32]:
    """Each sub-band's mean deviation, stretched over 0 to 255, as a share of its level. Finest first."""
    levels = contourlet.decompose(region.astype(np.float32), _LEVELS).bands[::-1]
    deviations = [np.array([np.abs(band - band.mean()).mean() for band in bands]) for bands in levels]
    low, high = min(map(np.min, deviations)), max(map(np.max, deviations))
    stretched = [np.rint(255 * (level - low) / (high - low + 1e-9)) for level in deviations]
    return np.concatenate([level / max(level.sum(), 1) for level in stretched]).astype("<f4")
