"""From a camera frame to a face template."""

from edged.traits.base import Extraction, Image, Observer, Place, Trait, ignore
from edged.traits.face import gates
from edged.traits.face.features import edges, energies
from edged.traits.face.finder import FaceFinder
from edged.traits.face.frontal import frontal
from edged.traits.face.plainness import plainness
from edged.traits.face.template import pack


class FaceExtractor:
    name = "face-discriminant"
    version = 4
    trait: Trait = "face"

    def __init__(self, detector: bytes) -> None:
        self._finder = FaceFinder(detector)

    def extract(self, image: Image, *, cropped: bool = False, observe: Observer = ignore) -> Extraction:
        observe("frame", image)
        faces = self._finder.faces(image)
        if not faces:
            return Extraction(None, gates.NO_FACE)
        face, width = faces[0], image.shape[1]
        place = Place(float(face.centre[0]) / width, float(face.centre[1]) / width, face.size_px / width)
        if len(faces) > 1:
            return Extraction(None, gates.SEVERAL_FACES, place=place)
        picture = frontal(image, face)
        observe("aligned", picture)
        plain = plainness(picture, edges(picture, observe))
        refusal, quality = gates.judge(image.shape, face, picture, plain.regularity)
        return Extraction(pack(picture, energies(picture, observe), plain.expected), refusal, quality, place)
