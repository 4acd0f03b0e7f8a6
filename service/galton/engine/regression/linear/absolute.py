"""The least absolute deviations fit of a design."""

from dataclasses import replace

import numpy as np

from galton.engine.regression.design import DesignMatrix
from galton.engine.regression.least_absolute import least_absolute, typical_size
from galton.engine.regression.least_squares import Solution, rounding_of, solve
from galton.engine.regression.linear.projection import Projection
from galton.engine.regression.reweighting import is_exact
from galton.engine.shapes import Floats

_MOST_PASSES = 3
_GAIN_WORTH_A_PASS = 1e3


def solve_absolute(matrix: DesignMatrix, y: Floats, weights: Floats | None) -> Solution:
    """Minimize sum(sqrt(weights) * |y - Xb|). Least squares only lends its basis: an outlier can ruin its fit."""
    factored = solve(matrix, y, weights, refine=False)
    if is_exact(factored):
        return factored
    basis = Projection(matrix, weights, factored, factored).whole_basis()
    roots = 1.0 if weights is None else np.sqrt(weights)
    estimates, residuals = np.zeros(matrix.p), y
    for _ in range(_MOST_PASSES):
        # A pass is as precise as its input is small, so a close fit is corrected from its own residuals.
        before = typical_size(residuals * roots)
        estimates += factored.root @ least_absolute(basis, residuals * roots)
        residuals = y - matrix.times(estimates)
        if before <= _GAIN_WORTH_A_PASS * typical_size(residuals * roots):
            break
    rounding = 4 * rounding_of(matrix, estimates)
    return replace(factored, estimates=estimates, remainders=np.zeros(matrix.p), residuals=residuals, rounding=rounding)
