import numpy as np
import pytest

from edged.published.eigen import canonical_form, principal_axes


@pytest.mark.parametrize("count", [12, 200])
def test_axes_are_the_singular_vectors_by_either_route(count):
    samples = (np.random.default_rng(0).normal(size=(count, 30)) * 0.7 ** np.arange(30) + 5).astype(
        np.float32
    )
    axes = principal_axes(samples)
    _, values, vectors = np.linalg.svd(samples - samples.mean(axis=0))
    kept = axes.shape[1]
    np.testing.assert_allclose(np.abs(vectors[:kept] @ axes), np.eye(kept), atol=1e-3)
    assert (
        np.square(values[: kept - 1]).sum() < 0.99 * np.square(values).sum() <= np.square(values[:kept]).sum()
    )


def test_the_canonical_form_is_the_diagonal_of_the_quadratic_form():
    rng = np.random.default_rng(0)
    turn, skew = np.linalg.qr(rng.normal(size=(4, 4)))[0], rng.normal(size=(4, 4))
    picture = turn @ np.diag([3, -1, 7, 0]) @ turn.T + skew - skew.T
    np.testing.assert_allclose(canonical_form(picture.reshape(1, -1)), [[-1, 0, 3, 7]], atol=1e-5)
