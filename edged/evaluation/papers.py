"""Each paper's table and the size of its experiment."""

from dataclasses import dataclass

from edged.domain.factors import Trait

DEFAULT = "default"
GAR = "gar_at_far_0.0001"


@dataclass(frozen=True)
class Paper:
    name: str
    traits: tuple[Trait, ...]
    published: dict[str, dict[str, float] | None]  # the printed rates of each method, in the table's order
    people: int
    samples: int  # of each trait; the first half, rounded down, are references
    runs: int
    fewest_people: int = 10
    develops: bool = False  # it sets people aside for development, and learns on only some of the rest
    holdouts: int = 1  # runs on one partition of the people

    @property
    def methods(self) -> list[str]:
        return [*self.published, DEFAULT]


_PALM_FINGER = Paper(
    "palm-finger",
    ("finger", "palm"),
    {
        "palm-energy": {"eer": 0.02822},
        "finger-energy": {"eer": 0.02553},
        "feature": {"eer": 0.00538},
        "sum": {"eer": 0.006141},
        "product": {"eer": 0.005482},
    },
    people=55,
    samples=8,
    runs=10,
)
_FACE_PALM_IMAGE = Paper(
    "face-palm-image",
    ("face", "palm"),
    {
        "face-kdda": {GAR: 0.6486},
        "palm-kdda": {GAR: 0.7246},
        "weighted-sum": {GAR: 0.8280},
        "image-average": {GAR: 0.7728},
        "image-ga": {GAR: 0.8840},
        "image-pso": {GAR: 0.9426},
    },
    people=250,
    samples=12,
    runs=30,
    fewest_people=20,
    develops=True,
    holdouts=10,
)
# The text that we have stops before its experiment, so this one takes the other face and palm paper's size.
_FACE_PALM_EIGEN = Paper(
    "face-palm-eigen",
    ("face", "palm"),
    {
        "face-eigen": None,
        "palm-eigen": None,
        "face-canonical": {"far": 0.045, "frr": 0.087},
        "palm-canonical": {"far": 0.015},
        "eigen-sum": None,
        "canonical-sum": {"far": 0.024, "frr": 0.008},
    },
    people=250,
    samples=12,
    runs=3,
)

PAPERS = {paper.name: paper for paper in (_PALM_FINGER, _FACE_PALM_IMAGE, _FACE_PALM_EIGEN)}
