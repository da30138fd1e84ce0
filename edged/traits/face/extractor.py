"""From a camera frame to a face template."""

from edged.domain.factors import Trait
from edged.traits.base import Extraction, Image, Observer, Place, grey, ignore
from edged.traits.face import gates
from edged.traits.face.features import coarse, edges, energies
from edged.traits.face.finder import Face, FaceFinder
from edged.traits.face.frontal import Warp, frontal
from edged.traits.face.plainness import Plainness, measures, regularity
from edged.traits.face.template import pack
from edged.traits.flicker import Limits, without_bands

_BANDS = Limits(cycles=4, slope=2.5)  # above 99 in 100 faces of each of the four sets


class FaceExtractor:
    name = "face-discriminant"
    version = 6
    trait: Trait = "face"

    def __init__(self, detector: bytes) -> None:
        self._finder = FaceFinder(detector)

    def extract(self, image: Image, *, cropped: bool = False, observe: Observer = ignore) -> Extraction:
        image = grey(image)
        observe("frame", image)
        faces = self._finder.faces(image)
        if not faces:
            return Extraction(None, gates.NO_FACE)
        if (evened := without_bands(image, _place(faces[0], image), _BANDS)) is not None:
            observe("without flicker", evened)
            image, faces = evened, self._finder.faces(evened) or faces
        face, place = faces[0], _place(faces[0], image)
        if len(faces) > 1:
            return Extraction(None, gates.SEVERAL_FACES, place=place)
        picture = frontal(image, face)
        observe("aligned", picture)
        fine, small = edges(picture, observe), coarse(picture)
        regular = regularity(fine)
        refusal, quality = gates.assess(image.shape, face, small, regular)
        plainness, warp = (
            Plainness.of(measures(picture, fine, regular)),
            Warp.onto(face.landmarks / image.shape[1]),
        )
        return Extraction(pack(picture, energies(small, observe), plainness, warp), refusal, quality, place)


def _place(face: Face, image: Image) -> Place:
    x, y, size = (float(value) / image.shape[1] for value in (*face.centre, face.size_px))
    return Place(x, y, size)
