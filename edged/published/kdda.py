"""Kernel direct discriminant analysis (Lu, Plataniotis and Venetsanopoulos, 2003), with a Gaussian kernel.

The paper whitens the between-class scatter, drops its null space, and there diagonalises and whitens the
within-class scatter plus a multiple of the identity. Every basis of that space gives the same distances, so
one Cholesky factor of the two scatters' sum does the work of both eigendecompositions.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.floating[Any]]

BETWEEN_WEIGHT = 0.001  # best of 1, 0.1 and 0.001 on 50 development people from faces94, faces96 and Tongji
_RIDGE = 1e-6  # of the scatter's mean variance: two people with the same pictures would leave it singular


def gaussian_kernel(samples: Array, basis: Array, width: float) -> Array:
    """[sample, basis]; `width` is the mean squared difference a component at which it falls to 1/e."""
    gain = 1 / (width * basis.shape[1])
    exponent: Array = samples @ basis.T
    exponent *= 2 * gain
    exponent -= gain * np.einsum("ij,ij->i", samples, samples)[:, None]
    exponent -= gain * np.einsum("ij,ij->i", basis, basis)
    np.exp(exponent, out=exponent)
    return exponent


def class_contrasts(counts: NDArray[np.intp]) -> Array:
    """[sample, class - 1]: each class's mean less the mean of all, as weights on samples in class order."""
    members = np.repeat(np.eye(len(counts)) / counts, counts, axis=0)
    return np.asarray(members[:, :-1] - 1 / counts.sum(), np.float32)


def whitening(contrasted: Array, counts: NDArray[np.intp]) -> Array:
    """The square matrix that ends the projection, from the learners' kernel times `class_contrasts`."""
    centred = contrasted - contrasted.mean(axis=0, dtype=np.float64)
    means = np.repeat(np.add.reduceat(centred, np.cumsum(counts) - counts) / counts[:, None], counts, axis=0)
    # Deviations from the class means are orthogonal to the means, so one product gives both scatters.
    weighted = centred - (1 - np.sqrt(BETWEEN_WEIGHT)) * means
    scatter = weighted.T @ weighted / len(centred)
    scatter += np.eye(len(scatter)) * (_RIDGE * np.trace(scatter) / len(scatter) + 1e-20)
    return np.asarray(np.linalg.inv(np.linalg.cholesky(scatter)).T, np.float32)


def fit(samples: Array, counts: NDArray[np.intp], width: float) -> Array:
    """[sample, class - 1]: what a kernel against these samples is multiplied by to project it."""
    contrasts = class_contrasts(counts)
    return contrasts @ whitening(gaussian_kernel(samples, samples, width) @ contrasts, counts)
