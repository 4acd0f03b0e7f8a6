"""Ridge regression in closed form, for any number of penalties from one factorization."""

import numpy as np
from scipy.linalg import lapack, solveh_banded, svd

from galton.engine.job import checkpoint
from galton.engine.regression.penalized.condensed import gram_of
from galton.engine.shapes import Floats, Matrix

# A penalty this large, next to the sum of squares, covers the digits that are lost by forming them.
_SAFE_PENALTY = 1e-8
_ROUNDING = 1e-14
_GRADED = 1e6
_MOST_FOR_EIGENVALUES = 800
_BAND = 48


def ridge_path(columns: Matrix, y: Floats, alphas: Floats) -> Matrix:
    """For each of `alphas`, the `b` that minimizes `|y - b @ columns|^2 + alpha * |b|^2`."""
    wide = len(columns) > y.size
    gram, target = (gram_of(columns.T), y) if wide else (gram_of(columns), columns @ y)
    if not alphas.min() > _SAFE_PENALTY * gram.trace():
        return _by_singular_values(columns, y, alphas)
    if alphas.size == 1:
        solutions = np.linalg.solve(gram + alphas[0] * np.eye(target.size), target)[None]
    elif target.size > _MOST_FOR_EIGENVALUES:
        solutions = _by_band(gram, target, alphas)
    else:
        values, vectors = np.linalg.eigh(gram)
        solutions = (target @ vectors / (values + alphas[:, None])) @ vectors.T
    return solutions @ columns.T if wide else solutions


def _by_band(gram: Matrix, target: Floats, alphas: Floats) -> Matrix:
    """Reflect `gram` in place to a band, which is cheap to solve for each penalty (Bischof, Lang and Sun 2000).

    Unlike a search for eigenvalues, this can stop between steps.
    """
    reflections, target = [], target.copy()
    for start in range(_BAND, target.size, _BAND):
        checkpoint()
        panel, rest = gram[start:, start - _BAND : start], gram[start:, start:]
        packed, mixing, _ = lapack.dgeqrt(count := min(panel.shape), panel)
        normals = np.tril(packed[:, :count], -1) + np.eye(len(panel), count)
        panel[:], mixed = np.triu(packed), normals @ mixing  # the reflection is 1 - mixed @ normals.T
        change = rest @ mixed
        change -= normals @ (mixed.T @ change) / 2
        rest -= np.hstack([normals, change]) @ np.hstack([change, normals]).T
        target[start:] -= normals @ (target[start:] @ mixed)
        reflections.append((start, normals, mixed))
    band = np.array([np.pad(gram.diagonal(-below), (0, below)) for below in range(_BAND + 1)])
    solutions = np.empty((alphas.size, target.size))
    for solution, alpha in zip(solutions, alphas, strict=True):
        checkpoint()
        solution[:] = solveh_banded(np.vstack([band[0] + alpha, band[1:]]), target, lower=True)
    for start, normals, mixed in reversed(reflections):
        solutions[:, start:] -= solutions[:, start:] @ normals @ mixed.T
    return solutions


def _by_singular_values(columns: Matrix, y: Floats, alphas: Floats) -> Matrix:
    # Largest columns first, and the slower driver: small singular values then keep their digits in any units.
    sizes = np.abs(columns).max(axis=1)
    order = np.argsort(-sizes, kind="stable")
    graded = sizes.max() > _GRADED * sizes.min()
    left, values, right = svd(columns[order].T, full_matrices=False, lapack_driver="gesvd" if graded else "gesdd")
    real = values > _ROUNDING * (np.abs(right) @ sizes[order])
    path = (y @ left[:, real] / (values[real] + alphas[:, None] / values[real])) @ right[real]
    return path[:, np.argsort(order)]
