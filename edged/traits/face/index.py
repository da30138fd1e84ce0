"""The search for a face: the discriminant makes a shortlist, then it and the patches decide together."""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from edged.host.jit import kernel
from edged.traits.base import Candidate, Model, Shelf, Template
from edged.traits.face.discriminant import centre
from edged.traits.face.energies import VECTOR_SIZE
from edged.traits.face.likeness import Probe, References, usable
from edged.traits.face.site_model import SiteModel
from edged.traits.face.strangers import fmr
from edged.traits.indexing import Slots, best_first, highest
from edged.transforms.directional import Floats

Bytes = NDArray[np.int8]

PAGE = 1024  # slots. The index grows by a page and never moves what it holds.
_STEPS = 800  # to a unit vector's length; a byte then reaches six times its usual value
# So many keys get the full comparison, and one more for each so many slots. `edged measure face search`
# shows what that loses.
_COMPARED = 6, 5000


class FaceIndex:
    """Holds each key's whitened energies, a byte for each value."""

    version = 1

    def __init__(self, model: Model) -> None:
        self.slots = Slots()
        self._site = SiteModel.from_model(model)
        self._pages: list[Bytes] = []

    def sketch(self, references: Sequence[Template]) -> bytes:
        """It owes nothing to the site's model, so it outlasts a training."""
        return sketch_of(centre(usable(references)))

    def add(self, sketches: Mapping[int, bytes]) -> None:
        centres = np.frombuffer(b"".join(sketches.values()), "<f2").reshape(-1, VECTOR_SIZE)
        vectors = self._site.discriminant.whitened(centres.astype(np.float32))
        for key, row in zip(sketches, _rounded(vectors), strict=True):
            page, at = divmod(self.slots.take(key), PAGE)
            if page == len(self._pages):
                self._pages.append(np.zeros((PAGE, VECTOR_SIZE), np.int8))
            self._pages[page][at] = row

    def remove(self, key: int) -> None:
        for slot in self.slots.release(key):
            self._pages[slot // PAGE][slot % PAGE] = 0

    def search(self, probe: Template, shelf: Shelf) -> list[Candidate]:
        if not self._pages:
            return []
        cosines = self.cosines(probe)
        best = highest(cosines, _COMPARED[0] + len(cosines) // _COMPARED[1])
        return best_first(self.verify(probe, self.slots.owners(best[cosines[best] > -np.inf]), shelf))

    def verify(self, probe: Template, keys: Sequence[int], shelf: Shelf) -> list[Candidate]:
        site, candidates = self._site, []
        patches, vector = Probe(probe), site.discriminant.project([probe])
        for key in keys:
            if own := usable(shelf(key)):
                score = site.score(patches.excess(References(own)), vector, site.standing(own))
                candidates.append(Candidate(key, score, fmr(score)))
        return candidates

    def cosines(self, probe: Template) -> Floats:
        """With each slot, to within the rounding; minus infinity for a vacant one."""
        vector, used = _rounded(self._site.discriminant.project([probe])), len(self.slots)
        products = [_products(page[: used - n * PAGE], vector) for n, page in enumerate(self._pages)]
        cosines = np.concatenate(products).astype(np.float32) / np.float32(_STEPS**2)
        cosines[self.slots.vacant] = -np.inf
        return cosines


def sketch_of(energies: Floats) -> bytes:
    return energies.astype("<f2").tobytes()


def _rounded(vectors: Floats) -> Bytes:
    return np.asarray(np.rint(vectors * _STEPS).clip(-127, 127), np.int8)


@kernel
def _products(rows: Bytes, vector: Bytes) -> NDArray[np.int32]:
    """[row, VECTOR_SIZE] and [VECTOR_SIZE] -> [row]."""
    out = np.empty(len(rows), np.int32)
    for row in range(len(rows)):
        total = np.int32(0)
        for at in range(VECTOR_SIZE):
            total = np.int32(total + rows[row, at] * vector[at])
        out[row] = total
    return out
