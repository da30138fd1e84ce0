import numpy as np
import pytest

from edged.transforms import haar


@pytest.mark.parametrize(("count", "size", "depth"), [(1, 8, 1), (5, 24, 3), (3, 32, 2)])
def test_haar_keeps_distances_and_inverts(count, size, depth):
    images = np.random.default_rng(size).normal(size=(count, size, size)).astype(np.float32)
    coefficients = haar.decompose(images, depth)
    pixels = images.reshape(count, -1)
    np.testing.assert_allclose(coefficients @ coefficients.T, pixels @ pixels.T, atol=1e-2)
    np.testing.assert_allclose(haar.reconstruct(coefficients, depth), images, atol=1e-5)


def test_a_flat_image_has_only_low_pass_coefficients():
    coefficients = haar.decompose(np.ones((1, 8, 8), np.float32), 2)
    np.testing.assert_allclose(np.sort(coefficients[0]), [0] * 60 + [4] * 4, atol=1e-6)
