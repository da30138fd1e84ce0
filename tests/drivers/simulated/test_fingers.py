import cv2
import nbis
import numpy as np

from edged_drivers.simulated.fingers import impression


def test_impressions_repeat_by_their_numbers_and_differ_otherwise():
    assert np.array_equal(impression(3, 1), impression(3, 1))
    assert not np.array_equal(impression(3, 1), impression(3, 2))


def test_nbis_finds_their_minutiae_and_tells_the_fingers_apart():
    settings = nbis.NbisExtractorSettings(
        min_quality=0.0, get_center=False, check_fingerprint=False, compute_nfiq2=False, ppi=None
    )
    extractor = nbis.new_nbis_extractor(settings)
    references, probes = (
        [extractor.extract_minutiae(cv2.imencode(".png", impression(f, take))[1].tobytes()) for f in range(8)]
        for take in range(2)
    )
    inner = [
        sum(abs((m.x() - 164) / 118) ** 2.6 + abs((m.y() - 182) / 158) ** 2.6 < 1 for m in found.get())
        for found in references
    ]
    assert 30 <= min(inner) <= max(inner) <= 50
    scores = np.array([[reference.compare(probe) for probe in probes] for reference in references])
    assert scores.diagonal().min() > 2 * scores[~np.eye(8, dtype=bool)].max()
