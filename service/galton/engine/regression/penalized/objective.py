"""The penalized objective on one set of rows, which are centred and scaled on their own."""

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

    def __init__(self, data: Condensed, penalty: Penalty, without_fold: int | None = None) -> None:
        self.data, self.penalty = data, penalty
        variables, self._origins, sds = _from_origin(data, without_fold)
        lengths, units = np.sqrt(np.vecdot(variables, variables)), data.units[1:]
        self.usable: Mask = (sds if penalty.standardize else lengths)[:-1] > 0
        """Which columns can have a coefficient: the rest are constant."""
        variables /= np.where(lengths > 0, lengths, 1)[:, None]
        self._columns = np.ascontiguousarray(variables[:-1] if self.usable.all() else variables[:-1][self.usable])
        self._y = np.ascontiguousarray(variables[-1])
        self._to_slopes = lengths[-1] / lengths[:-1][self.usable]
        self._weights = ((sds if penalty.standardize else 1 / units) / lengths)[:-1][self.usable]
        self._lasso = penalty.l1_ratio * self._weights / (lengths[-1] * units[-1] or 1)
        self._ridge = (1 - penalty.l1_ratio) * self._weights * self._weights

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
        path = np.zeros((alphas.size, 1 + self.usable.size))
        if self.usable.any():
            slopes = self._solve(alphas, tolerance)
            slopes *= self._to_slopes
            path[:, slice(1, None) if self.usable.all() else np.append(False, self.usable)] = slopes
        path[:, 0] = self._origins[-1] - path[:, 1:] @ self._origins[:-1]
        return path

    def tied(self, alpha: float, coefficients: Floats) -> Mask:
        """Which columns are left at 0 though they could take over from others at no cost, as a duplicate can."""
        tied, slopes = np.zeros(self.usable.size, bool), coefficients[1:][self.usable] / self._to_slopes
        if slopes.any() and not self._ridge.any():
            pulls = self._columns @ (self._y - slopes @ self._columns)
            tied[self.usable] = (slopes == 0) & (np.abs(np.abs(pulls) / (alpha * self._lasso) - 1) < 1e-9)
        return tied

    def _solve(self, alphas: Floats, tolerance: float) -> Matrix:
        if self.penalty.l1_ratio == 0:
            return ridge_path(self._columns / self._weights[:, None], self._y, alphas) / self._weights
        # The active set is found far sooner along a path, so one that starts low is led in by halving.
        lead_in = (np.abs(self._columns @ self._y) / self._lasso).max() * 0.5 ** np.arange(1, 40)
        lead_in = lead_in[(lead_in > alphas[0]) & (lead_in < np.inf)]
        path = elastic_net_path(self._columns, self._y, self._lasso, self._ridge, np.append(lead_in, alphas), tolerance)
        return path[lead_in.size :]


def _from_origin(data: Condensed, without_fold: int | None) -> tuple[Matrix, Floats, Floats]:
    """The variables over the root of n, less their means if there is an intercept; that origin; and their sds."""
    values, shifts = data.training(without_fold), (data.shifts / data.units)[1:]
    values = values / np.linalg.norm(values[0])
    ones, variables = values[0], values[1:]
    means = variables @ ones
    variables -= means[:, None] * ones
    sds = np.sqrt(np.vecdot(variables, variables))
    constant = sds <= _FACTOR_ROUNDING * np.abs(means) + _ROUNDING * np.abs(means + shifts)
    variables[constant] = sds[constant] = 0
    if data.intercept:
        return variables, means, sds
    return variables + (means + shifts)[:, None] * ones, -shifts, sds
