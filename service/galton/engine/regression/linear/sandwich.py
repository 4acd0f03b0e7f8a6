"""Standard errors that do not trust the errors to be equal in size, or independent."""

import math
from functools import reduce
from typing import NamedTuple

import numpy as np

from galton.engine.errors import Refusal, quoted
from galton.engine.job import reserve
from galton.engine.regression.linear.data_units import InDataUnits
from galton.engine.regression.linear.projection import Projection
from galton.engine.regression.linear.semidefinite import root_of, squared_distance
from galton.engine.regression.norms import row_norms
from galton.engine.results import warn
from galton.engine.shapes import Floats, Matrix
from galton.engine.table import Table

_FEW_CLUSTERS = 20
_NEGLIGIBLE = 1e-6
_OF_ERRORS = ("coefficients", "covariance")


class Sandwich(NamedTuple):
    root: Matrix
    """A root of the covariance of the effects, over the residual variance. Classical errors have the identity."""
    residual_sd: float
    df: int
    blind: Matrix
    """In its columns, the combinations of effects whose variance no residual shows."""
    clusters: int | None = None

    def root_for(self, coefficients: InDataUnits) -> Matrix:
        """A root of their covariance, with NaN for those that have no standard error."""
        root, directions = coefficients.unit_root @ self.root * self.residual_sd, coefficients.directions
        unknown = (row_norms(directions @ self.blind) > _NEGLIGIBLE) | (row_norms(directions @ self.root) < _NEGLIGIBLE)
        if unknown.any():
            message = "Some coefficients rest on one row or one cluster, whose residuals cannot show their error."
            warn("undefined", f"{message} Classical errors do not need them to.", None, _OF_ERRORS)
        return np.where(unknown[:, None], np.nan, root if root.size else 0)

    def wald_statistic(self, last_effects: Floats) -> float:
        """For the hypothesis that these are all 0."""
        root = self.root[-last_effects.size :]
        statistic, rank = squared_distance(last_effects / self.residual_sd, root @ root.T)
        if rank == last_effects.size and not self.blind.size:
            return statistic
        message = "These standard errors cannot test all terms at once: too few rows or clusters bear on them."
        warn("undefined", message, None, ("f_statistic", "f_p_value"))
        return math.nan


def hc3(projection: Projection) -> Sandwich:
    """MacKinnon and White (1985). In the Model, a row with leverage 1 is given the average variance."""

    def meat_of(rows: slice) -> tuple[Matrix, Matrix]:
        basis = projection.basis(rows)
        freedom = 1 - np.einsum("ij,ij->j", basis, basis)
        pinned = freedom < Projection.LEAST_FREEDOM
        blind = basis[:, pinned]
        basis *= np.where(pinned, 1, projection.residuals[rows] / freedom)
        return basis @ basis.T, blind

    meat, blind = reduce(
        lambda one, other: (one[0] + other[0], np.hstack([one[1], other[1]])), projection.matrix.each_block(meat_of)
    )
    return Sandwich(root_of(meat), projection.residual_sd, projection.df, blind)


def clustered(projection: Projection, table: Table, name: str) -> Sandwich:
    """Liang and Zeger (1986), with Stata's factor for small samples and one df less than there are clusters."""
    codes = np.unique(table.column(name).values, return_inverse=True)[1]
    count, rank = int(codes.max()) + 1, projection.rank
    if count < 2:
        raise Refusal(f"Clustered errors need several clusters, but {quoted(name)} has one level.", pointer="#/cluster")
    if count < _FEW_CLUSTERS:
        warn("approximate", f"With only {count} clusters, these errors tend to be too small.", "#/cluster")
    reserve(8 * count * rank, "the clusters")

    def scores_of(rows: slice) -> tuple[slice, Matrix]:
        return rows, projection.basis(rows) * projection.residuals[rows]

    sums = np.zeros((rank, count))
    for rows, scores in projection.matrix.each_block(scores_of):
        for total, score in zip(sums, scores, strict=True):
            np.add.at(total, codes[rows], score)
    factor = math.sqrt(count / (count - 1) * (table.n - 1) / projection.df)
    root = factor * root_of(sums @ sums.T)
    return Sandwich(root, projection.residual_sd, count - 1, np.empty((rank, 0)), count)
