"""A GLM's data, and one pass over it."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from galton.engine.regression.design import DesignMatrix
from galton.engine.regression.glm.likelihoods import Likelihood, RowTerms, Trials
from galton.engine.regression.glm.links import Link
from galton.engine.shapes import Floats, Ints, Matrix
from galton.engine.streams import Stream
from galton.engine.table import Table

_FEW_CELLS = 10_000
_LARGEST_INFLATION = 1e5


class Quadratic(NamedTuple):
    """The loss around some estimates, along the columns of a basis."""

    loss: float
    """Half the deviance. NaN if some row has no valid mean."""
    score: Floats
    curvature: Matrix
    predictor: Floats


@dataclass(frozen=True)
class Problem:
    table: Table
    matrix: DesignMatrix
    likelihood: Likelihood
    link: Link
    y: Floats
    trials: Trials = 1.0
    offset: Floats | float = 0.0

    def around(self, estimates: Floats, basis: Matrix, *, expected: bool = False) -> Quadratic:
        """`basis` should nearly whiten the columns. `expected` gives the information in place of the curvature."""
        if self.matrix.n * self.matrix.p > _FEW_CELLS:
            # It is cheaper to turn the sums than the columns, but nearly collinear columns would lose digits.
            loss, score, squares, predictor = self._sums(estimates, None, expected)
            curvature = basis.T @ squares @ basis
            inflations = np.vecdot(basis, basis) * np.abs(squares.diagonal())
            if not inflations.max() * len(curvature) > _LARGEST_INFLATION * np.abs(curvature.diagonal()).sum():
                return Quadratic(loss, score @ basis, curvature, predictor)
        return self._sums(estimates, basis, expected)

    @cached_property
    def sample(self) -> Problem | None:
        """Some of the rows, if there are so many that a fit to those is a cheap start."""
        n, size = self.matrix.n, max(self.matrix.n // 32, 50 * self.matrix.p, 2000)
        if n < 5 * size:
            return None
        rows = np.sort(Stream(0, "sample").uniforms(size) * n).astype(np.int64)
        table = self.table.take(rows)
        matrix = DesignMatrix.on(self.matrix.design, table)
        matrix.magnitudes = self.matrix.magnitudes
        trials, offset = _part(self.trials, rows), _part(self.offset, rows)
        return Problem(table, matrix, self.likelihood, self.link, self.y[rows], trials, offset)

    def terms(self, predictor: Floats, rows: slice = slice(None)) -> RowTerms:
        return self.likelihood.terms(self.link, predictor, self.y[rows], _part(self.trials, rows))

    def deviance(self, predictor: Floats | float) -> float:
        losses = self.matrix.each_block(lambda rows: self.terms(np.atleast_1d(_part(predictor, rows)), rows).loss.sum())
        return 2 * float(sum(losses))

    def deviance_residuals(self, predictor: Floats) -> Floats:
        sizes = np.sqrt(2 * self.terms(predictor).loss.clip(min=0))
        return np.copysign(sizes, self.y - self.trials * self.link.mean(predictor))

    def predictor(self, estimates: Floats) -> Floats:
        return self.matrix.times(estimates) + self.offset

    def _sums(self, estimates: Floats, basis: Matrix | None, expected: bool) -> Quadratic:
        def of_block(rows: slice) -> tuple[float, Floats, Matrix]:
            columns = self.matrix.block(rows)
            terms = self.terms(np.add(estimates.dot(columns), _part(self.offset, rows), out=predictor[rows]), rows)
            columns = columns if basis is None else basis.T.dot(columns)
            loss, score = terms.loss.sum(), columns.dot(terms.score)
            weights = terms.information if expected else terms.curvature
            if columns.size <= _FEW_CELLS or weights.min() < 0:
                return loss, score, (columns * weights).dot(columns.T)
            columns *= np.sqrt(weights)  # a matrix times its own transpose takes half the work
            return loss, score, columns.dot(columns.T)

        predictor = np.empty(self.matrix.n)
        blocks = self.matrix.each_block(of_block)
        loss, score, curvature = next(blocks)
        for more_loss, more_score, more_curvature in blocks:
            loss, score, curvature = loss + more_loss, score + more_score, curvature + more_curvature
        return Quadratic(float(loss), score, curvature, predictor)


def _part(values: Floats | float, rows: slice | Ints) -> Floats | float:
    return values[rows] if isinstance(values, np.ndarray) else values
