"""The penalised objective on one set of rows, which are centred and scaled on their own."""

from dataclasses import dataclass

import numpy as np

from galton.engine.regression.penalized.active_set import elastic_net_path
from galton.engine.regression.penalized.condensed import Condensed
from galton.engine.regression.penalized.ridge import ridge_path
from galton.engine.shapes import Floats, Mask, Matrix

_ROUNDING = 1e-15
_FACTOR_ROUNDING = 1e-13
_RIDGE_REACH = 100  # times the sum of the columns' variances, it leaves under 1% of any coefficient
_WIDEST_GRID = 1e-40
_ALPHA_RANGE = (1e-308, 1e308)


@dataclass(frozen=True)
class Penalty:
    l1_ratio: float
    standardize: bool = True


class Objective:
    """Inside, the response and every column that counts have length 1, and each column has its own penalty."""

    def __init__(self, data: Condensed, penalty: Penalty, intercept: bool, without_fold: int | None = None) -> None:
        values, shifts, units = data.training(without_fold), (data.shifts / data.units)[1:], data.units[1:]
        ones = values[0] / np.linalg.norm(values[0])
        variables = values[1:] / np.linalg.norm(values[0])
        means = variables @ ones
        variables -= means[:, None] * ones
        sds = np.sqrt(np.einsum("ij,ij->i", variables, variables))
        sds[sds <= _FACTOR_ROUNDING * np.abs(means) + _ROUNDING * np.abs(means + shifts)] = 0
        self._origins, lengths = means, sds
        if not intercept:
            variables += (means + shifts)[:, None] * ones
            self._origins, lengths = -shifts, np.hypot(sds, means + shifts)

        self.counts: Mask = (sds if penalty.standardize else lengths)[:-1] > 0
        """Which columns can have a coefficient: the rest are constant."""
        kept = np.append(self.counts, True)
        inverse_lengths = np.where(lengths > 0, 1 / lengths, 0)
        variables = (variables if kept.all() else variables[kept]) * inverse_lengths[kept, None]
        self._columns, self._y = np.ascontiguousarray(variables[:-1]), np.ascontiguousarray(variables[-1])
        self._to_slopes = lengths[-1] * inverse_lengths[:-1][self.counts]
        self._weights = ((sds if penalty.standardize else 1 / units) * inverse_lengths)[:-1][self.counts]
        self._lasso = penalty.l1_ratio * self._weights / (lengths[-1] * units[-1] or 1)
        self._ridge = (1 - penalty.l1_ratio) * self._weights * self._weights
        self._is_ridge = penalty.l1_ratio == 0

    def alphas(self, count: int, depth: float) -> Floats:
        """From a penalty that leaves nothing, to `depth` times the least at which either of its parts matters."""
        pulls = np.abs(self._columns @ self._y)
        if not pulls.any():
            return np.geomspace(1, depth, count)
        high = np.clip(min((pulls / self._lasso).max(), _RIDGE_REACH * (1 / self._ridge).sum()), *_ALPHA_RANGE)
        low = depth * min(pulls.max() / self._lasso.max(), 1 / self._ridge.max(), high)
        return np.geomspace(high, max(low, _WIDEST_GRID * high, depth * _ALPHA_RANGE[0]), count)

    def path(self, alphas: Floats, tolerance: float) -> Matrix:
        """For each of the falling `alphas`, the coefficients of the constant and the predictors, as condensed."""
        path = np.zeros((alphas.size, 1 + self.counts.size))
        if self.counts.any():
            slopes = self._solve(alphas, tolerance)
            slopes *= self._to_slopes
            path[:, slice(1, None) if self.counts.all() else np.append(False, self.counts)] = slopes
        path[:, 0] = self._origins[-1] - path[:, 1:] @ self._origins[:-1]
        return path

    def tied(self, alpha: float, coefficients: Floats) -> Mask:
        """Which columns are left at 0 though they could take over from others at no cost, as a duplicate can."""
        tied, slopes = np.zeros(self.counts.size, bool), coefficients[1:][self.counts] / self._to_slopes
        if slopes.any() and not self._ridge.any():
            pulls = self._columns @ (self._y - slopes @ self._columns)
            tied[self.counts] = (slopes == 0) & (np.abs(np.abs(pulls) / (alpha * self._lasso) - 1) < 1e-9)
        return tied

    def _solve(self, alphas: Floats, tolerance: float) -> Matrix:
        if self._is_ridge:
            return ridge_path(self._columns / self._weights[:, None], self._y, alphas) / self._weights
        # The active set is found far sooner along a path, so one that starts low is led in by halving.
        lead_in = (np.abs(self._columns @ self._y) / self._lasso).max() * 0.5 ** np.arange(1, 40)
        lead_in = lead_in[(lead_in > alphas[0]) & (lead_in < np.inf)]
        path = elastic_net_path(self._columns, self._y, self._lasso, self._ridge, np.append(lead_in, alphas), tolerance)
        return path[lead_in.size :]
