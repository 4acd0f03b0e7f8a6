"""Cholesky's factorization with pivots, for covariances that may be singular."""

import numpy as np
from scipy.linalg import lapack

from galton.engine.job import checkpoint
from galton.engine.shapes import Floats, Ints, Matrix


def root_of(covariance: Matrix, negligible: float) -> Matrix:
    """A matrix that times its transpose is `covariance`, with a column for each variance above `negligible`."""
    lower, order = _factor(covariance, negligible)
    return lower[np.argsort(order)]


def squared_distance(vector: Floats, covariance: Matrix, negligible: float) -> tuple[float, int]:
    """Mahalanobis's, and the rank of `covariance`."""
    lower, order = _factor(covariance, negligible)
    if (rank := lower.shape[1]) == 0:
        return 0.0, 0
    whitened = lapack.dtrtrs(lower[:rank], vector[order[:rank]], lower=True)[0]
    return float(whitened @ whitened), rank


def _factor(covariance: Matrix, negligible: float) -> tuple[Matrix, Ints]:
    checkpoint()
    lower, pivots, rank, _ = lapack.dpstrf(covariance, negligible, lower=True)
    # LAPACK does not hold its first pivot to the tolerance.
    return np.tril(lower)[:, : rank if covariance.diagonal().max() > negligible else 0], pivots - 1
