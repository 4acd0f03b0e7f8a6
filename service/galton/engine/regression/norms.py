"""Euclidean norms that neither overflow nor underflow, whatever the data's units."""

import math

import numpy as np
from scipy.linalg import blas

from galton.engine.shapes import Floats, Matrix

LEAST_TO_SQUARE = 1e-154
LARGEST_TO_SQUARE = 1e150
_FEW_CELLS = 200


def power_of_two(size: float) -> float:
    """The one at or just below `size`: a unit that scales without rounding."""
    return math.ldexp(0.5, math.frexp(size)[1])


def square(size: float) -> float:
    """NaN where it would underflow to a false 0."""
    return math.nan if 0 < size < LEAST_TO_SQUARE else float(size * size)


def weighted(values: Floats, weights: Floats | None) -> Floats:
    return values if weights is None else values * np.sqrt(weights)


def weighted_norm(values: Floats, weights: Floats | None = None) -> float:
    return float(blas.dnrm2(weighted(values, weights)))


def row_norms(matrix: Matrix) -> Floats:
    if matrix.size <= _FEW_CELLS:
        return np.hypot.reduce(matrix, axis=1, initial=0)
    # Squares are far quicker, where they stay in range.
    norms = np.sqrt(np.einsum("ij,ij->i", matrix, matrix))
    if (extreme := (norms < 1e-150) | (norms > LARGEST_TO_SQUARE)).any():
        norms[extreme] = np.hypot.reduce(matrix[extreme], axis=1, initial=0)
    return norms


def hypot(one: Floats, other: Floats | float) -> Floats:
    if one.size <= _FEW_CELLS:
        return np.hypot(one, other)
    return row_norms(np.array(np.broadcast_arrays(one, other)).T)
