"""Ridge regression in closed form, for any number of penalties from one factorization."""

import numpy as np
from scipy.linalg import svd

from galton.engine.shapes import Floats, Matrix

# A penalty this large, next to the sum of squares, covers the digits that are lost by forming them.
_SAFE_PENALTY = 1e-8
_ROUNDING = 1e-14
_GRADED = 1e6


def ridge_path(columns: Matrix, y: Floats, alphas: Floats) -> Matrix:
    """For each of `alphas`, the `b` that minimizes `|y - b @ columns|^2 + alpha * |b|^2`."""
    wide = len(columns) > y.size
    gram, target = (columns.T @ columns, y) if wide else (columns @ columns.T, columns @ y)
    if not alphas.min() > _SAFE_PENALTY * gram.trace():
        return _by_singular_values(columns, y, alphas)
    if alphas.size == 1:
        solutions = np.linalg.solve(gram + alphas[0] * np.eye(target.size), target)[None]
    else:
        values, vectors = np.linalg.eigh(gram)
        solutions = (target @ vectors / (values + alphas[:, None])) @ vectors.T
    return solutions @ columns.T if wide else solutions


def _by_singular_values(columns: Matrix, y: Floats, alphas: Floats) -> Matrix:
    # Largest columns first, and the slower driver: small singular values then keep their digits in any units.
    sizes = np.abs(columns).max(axis=1)
    order = np.argsort(-sizes, kind="stable")
    graded = sizes.max() > _GRADED * sizes.min()
    left, values, right = svd(columns[order].T, full_matrices=False, lapack_driver="gesvd" if graded else "gesdd")
    real = values > _ROUNDING * (np.abs(right) @ sizes[order])
    path = (y @ left[:, real] / (values[real] + alphas[:, None] / values[real])) @ right[real]
    return path[:, np.argsort(order)]
