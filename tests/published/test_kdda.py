import numpy as np
import pytest

from edged.published import kdda
from edged.published.trial import FARS, Trial


def distances(a, b):
    return np.linalg.norm(a[:, None] - b[None], axis=-1)


def clustered(rng, counts, size=10):
    labels = np.repeat(np.arange(len(counts)), counts)
    centres = rng.normal(size=(len(counts), size))
    return (centres[labels] + 0.7 * rng.normal(size=(len(labels), size))).astype(np.float32), labels


def dense_kdda(samples, labels, others, width):
    """The paper's steps, on explicit coordinates in the kernel's feature space."""
    points = np.vstack([samples, others]).astype(float)
    values, vectors = np.linalg.eigh(np.exp(-(distances(points, points) ** 2) / (width * points.shape[1])))
    phi, phi_others = np.split(vectors * np.sqrt(values.clip(0)), [len(samples)])
    means = np.array([phi[labels == label].mean(axis=0) for label in labels])
    between, within = np.cov(means.T, bias=True), np.cov((phi - means).T, bias=True)
    values, vectors = (each[..., -labels.max() :] for each in np.linalg.eigh(between))
    u = vectors / np.sqrt(values)
    values, p = np.linalg.eigh(u.T @ within @ u)
    return phi_others @ u @ p / np.sqrt(kdda.BETWEEN_WEIGHT + values)


@pytest.mark.parametrize("seed", range(5))
def test_distances_are_those_of_the_dense_computation(seed):
    rng = np.random.default_rng(seed)
    counts, width = rng.integers(2, 7, 3 + seed), [0.5, 2.0, 8.0][seed % 3]
    samples, labels = clustered(rng, counts)
    others = rng.normal(size=(9, 10)).astype(np.float32)
    ours = kdda.gaussian_kernel(others, samples, width) @ kdda.fit(samples, counts, width)
    dense = dense_kdda(samples, labels, others, width)
    np.testing.assert_allclose(distances(ours, ours), distances(dense, dense), rtol=5e-3)


def test_people_with_the_same_pictures_do_not_break_it():
    assert np.isfinite(kdda.fit(np.ones((6, 4), np.float32), np.array([2, 2, 2]), 1.0)).all()


def test_the_trial_gives_the_distances_of_the_fitted_projection():
    learners, development = [4, 3, 5, 4], [2, 6, 5]
    samples, _ = clustered(np.random.default_rng(0), learners + development)
    basis, tried = samples[:16], samples[16:]
    projected = kdda.gaussian_kernel(tried, basis, 2.0) @ kdda.fit(basis, np.array(learners), 2.0)
    probes = projected[[1, 5, 6, 7, 10, 11, 12]]
    expected = [distances(projected[own], probes).min(axis=0) for own in ([0], [2, 3, 4], [8, 9])]
    np.testing.assert_allclose(Trial(learners, development).distances(samples, 2.0), expected, rtol=1e-2)


def test_fitness_is_the_mean_acceptance_over_the_twelve_rates():
    trial, mated = Trial([2, 2], [2] * 101), np.eye(101, dtype=bool)
    matrix = np.zeros((101, 101), np.float32)
    matrix[~mated] = np.linspace(1, 2, 10100)
    assert trial.fitness(matrix) == 1
    matrix[mated] = 1.2  # a fifth of the impostors come closer
    assert trial.fitness(matrix) == (FARS > 0.2).mean() == 4 / 12
    assert trial.fitness(np.ones_like(matrix)) == 0
