import numpy as np
import pytest

from edged_drivers.simulated.camera import SimulatedCamera
from edged_drivers.simulated.scene import Scene, fit


def test_a_picture_that_nobody_looks_at_is_given_up():
    assert SimulatedCamera(patience_s=0.05).present(np.zeros((4, 4), np.uint8)).wait(20)


@pytest.mark.parametrize(("released", "held_s"), [(False, 4.0), (True, 0.1)])
def test_a_subject_enters_holds_and_leaves(released, held_s):
    camera, heights = SimulatedCamera(patience_s=60), []
    left = camera.present(np.zeros((4, 4), np.uint8))
    with camera.lock:
        while not left.is_set():
            heights.append(camera.pose(len(heights) / 10, 640, 480)[1])
            if released:
                camera.release()
    assert 0 < heights[1] < heights[0] < 1
    assert heights.count(0) / 10 == pytest.approx(held_s, abs=0.25)
    assert heights[-7:] == [1] * 7


@pytest.mark.parametrize(
    ("shape", "fitted"),
    [((480, 640), (480, 640)), ((4000, 3000), (480, 360)), ((40, 20), (100, 50)), ((1, 9000), (1, 640))],
)
def test_a_picture_of_any_size_fits_the_frame(shape, fitted):
    subject = fit(np.full(shape, 200, np.uint8), 640, 480)
    assert subject.shape == fitted
    scene = Scene(None, 640, 480)
    assert np.count_nonzero(scene.view(subject) > 100) == subject.size
    assert scene.view(subject, below=1).max() < 100


def test_a_grey_picture_stands_before_a_coloured_background():
    frame = Scene(np.full((4, 4, 3), (90, 20, 20), np.uint8), 64, 48).view(np.full((8, 8), 200, np.uint8))
    assert frame[[0, 24], [0, 32]] == pytest.approx(np.array([(90, 20, 20), (200,) * 3]), abs=5)
