"""A GLM's data, and one pass over it."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from galton.engine.regression.design import DesignMatrix
from galton.engine.regression.glm.likelihoods import Likelihood, RowTerms, Trials
from galton.engine.regression.glm.links import Link
from galton.engine.shapes import Floats, Matrix


class Quadratic(NamedTuple):
    """The loss around some estimates, along the columns of a basis."""

    loss: float
    """Half the deviance. NaN if some row has no valid mean."""
    score: Floats
    curvature: Matrix
    predictor: Floats


@dataclass(frozen=True)
class Problem:
    matrix: DesignMatrix
    likelihood: Likelihood
    link: Link
    y: Floats
    trials: Trials = 1.0
    offset: Floats | float = 0.0

    def around(self, estimates: Floats, basis: Matrix, *, expected: bool = False) -> Quadratic:
        """Columns are turned onto the basis before they are squared, so one that whitens them loses no digits."""
        predictor, projection = np.empty(self.matrix.n), np.vstack([basis.T, estimates])

        def sums(rows: slice) -> tuple[float, Floats, Matrix]:
            projected = projection @ self.matrix.block(rows)
            columns, predictor[rows] = projected[:-1], projected[-1] + _part(self.offset, rows)
            terms = self.terms(predictor[rows], rows)
            weights = terms.information if expected else terms.curvature
            return terms.loss.sum(), columns @ terms.score, (columns * weights) @ columns.T

        blocks = self.matrix.each_block(sums)
        loss, score, curvature = next(blocks)
        for more_loss, more_score, more_curvature in blocks:
            loss, score, curvature = loss + more_loss, score + more_score, curvature + more_curvature
        return Quadratic(float(loss), score, curvature, predictor)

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

    def valid_predictors(self) -> Floats:
        return self.link.span(self.likelihood.largest_mean)


def _part(values: Floats | float, rows: slice) -> Floats | float:
    return values[rows] if isinstance(values, np.ndarray) else values
