"""Cholesky's factorization with pivots, for covariances that may be singular."""

import numpy as np
from scipy.linalg import lapack

from galton.engine.job import checkpoint
from galton.engine.shapes import Floats, Ints, Matrix


def root_of(covariance: Matrix) -> Matrix:
    """A matrix that times its transpose is `covariance`, with a column for each variance above rounding."""
    lower, order = _factor(covariance)
    return lower[np.argsort(order)]


def squared_distance(vector: Floats, covariance: Matrix, negligible: float | None = None) -> tuple[float, int]:
    """Mahalanobis's, and the rank of `covariance`."""
    lower, order = _factor(covariance, negligible)
    if (rank := lower.shape[1]) == 0:
        return 0.0, 0
    whitened = lapack.dtrtrs(lower[:rank], vector[order[:rank]], lower=True)[0]
    return float(whitened @ whitened), rank


def _factor(covariance: Matrix, negligible: float | None = None) -> tuple[Matrix, Ints]:
    checkpoint()
    negligible = negligible or 1e-14 * len(covariance) * max(covariance.diagonal().max(), 1)
    lower, pivots, rank, _ = lapack.dpstrf(covariance, negligible, lower=True)
    # LAPACK does not hold its first pivot to the tolerance.
    return np.tril(lower)[:, : rank if covariance.diagonal().max() > negligible else 0], pivots - 1
