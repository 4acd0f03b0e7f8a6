"""A linear fit seen from an orthonormal basis of its weighted columns, where the data's units have cancelled."""

import math
from functools import cached_property

import numpy as np
from scipy.linalg import lapack

from galton.engine.regression.design import DesignMatrix
from galton.engine.regression.least_squares import Solution
from galton.engine.regression.norms import weighted, weighted_norm
from galton.engine.shapes import Floats, Ints, Matrix


class Projection:
    LEAST_FREEDOM = 1e-9
    """A row whose leverage is nearer than this to 1 is fitted exactly whatever its response."""
    ARITHMETIC_NOISE = 1e-22
    """Double-double leaves less than this share of the response in an effect that is exactly 0."""

    def __init__(self, matrix: DesignMatrix, weights: Floats | None, factored: Solution, solution: Solution) -> None:
        """`factored` has the root for the rows' own `weights`, which under a robust loss `solution` has not."""
        self.matrix, self.weights, self.solution = matrix, weights, solution
        self.root, self.kept, self.rank = factored.root, factored.kept, factored.rank
        self.df = matrix.n - self.rank
        self.effects: Floats = lapack.dtrtrs(self.root.take(self.kept, 0), solution.estimates.take(self.kept))[0]
        """The weighted fit's coordinates: what each kept column adds to those before it."""
        self.size = solution.response_norm if solution is factored else weighted_norm(self.effects)
        """The norm of the response, without the outliers that a robust loss has set aside."""
        self.effects[np.abs(self.effects) < self.ARITHMETIC_NOISE * self.size] = 0

    def basis(self, rows: slice | Ints) -> Matrix:
        basis = self.root.T @ self.matrix.block(rows)
        return basis if self.weights is None else np.multiply(basis, np.sqrt(self.weights[rows]), out=basis)

    def whole_basis(self) -> Matrix:
        return np.hstack(list(self.matrix.each_block(self.basis)))

    @cached_property
    def residual_sd(self) -> float:
        return weighted_norm(self.solution.residuals, self.weights) / math.sqrt(self.df) if self.df else math.nan

    @cached_property
    def residuals(self) -> Floats:
        """Weighted, and over their sd."""
        return weighted(self.solution.residuals, self.weights) / self.residual_sd
