"""Each published method, put together from its family and its extractors."""

from collections.abc import Callable

from edged.domain.factors import Trait
from edged.published.eigen import EigenMethod
from edged.published.energy import EnergyMethod
from edged.published.image import ImageMethod
from edged.published.method import PublishedMethod, SizedExtractor
from edged.published.taper import TaperedPalmExtractor
from edged.published.thumbnails import FaceThumbnail, PalmThumbnail
from edged.traits.finger.energy import FingerEnergyExtractor
from edged.traits.palm.energy import FIVE_LEVELS, FOUR_LEVELS, PalmEnergyExtractor


def build(name: str, traits: tuple[Trait, ...], face_detector: Callable[[], bytes]) -> PublishedMethod:
    def energies(levels: tuple[int, ...] = FOUR_LEVELS) -> tuple[SizedExtractor, ...]:
        return tuple(PalmEnergyExtractor(levels) if t == "palm" else FingerEnergyExtractor() for t in traits)

    def thumbnails() -> tuple[SizedExtractor, ...]:
        return tuple(PalmThumbnail() if t == "palm" else FaceThumbnail(face_detector()) for t in traits)

    match name:
        case "palm-energy" | "finger-energy" | "sum":
            return EnergyMethod(name, energies())
        case "palm-energy-tapered":
            return EnergyMethod(name, (TaperedPalmExtractor(),))
        case "product":
            return EnergyMethod(name, energies(), "product")
        case "feature":
            return EnergyMethod(name, energies(FIVE_LEVELS), "feature")
        case "face-kdda" | "palm-kdda" | "weighted-sum":
            return ImageMethod(name, thumbnails())
        case "image-average":
            return ImageMethod(name, thumbnails(), "average")
        case "image-ga":
            return ImageMethod(name, thumbnails(), "genetic")
        case "image-pso":
            return ImageMethod(name, thumbnails(), "swarm")
        case "face-eigen" | "palm-eigen" | "eigen-sum":
            return EigenMethod(name, thumbnails())
        case "face-canonical" | "palm-canonical" | "canonical-sum":
            return EigenMethod(name, thumbnails(), canonical=True)
    raise ValueError(f"{name} is not a published method")
