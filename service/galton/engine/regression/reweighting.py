"""Weights that follow the fit, and losses other than the square, by least squares done again and again."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Generic, Protocol, TypeVar

import numpy as np

from galton.engine.errors import Refusal
from galton.engine.job import checkpoint
from galton.engine.regression.fit import Fields, likelihood_fields, squares_fields, weighted_norm
from galton.engine.regression.losses import ERRORS, Errors
from galton.engine.regression.noise import Noise, Weighting, Weights
from galton.engine.results import warn
from galton.engine.shapes import Floats, Matrix

_MOST_ROUNDS = 2000
_TOLERANCE = 1e-10
_TOLERANCE_AT_A_STANDSTILL = 1e-7
_OF_LIKELIHOOD = ("log_likelihood", "aic", "aicc", "bic")
_OF_TESTS = ("statistic", "p_value", "f_statistic", "f_p_value", "diagnostics")
_OF_SPREAD = ("std_error", "conf_low", "conf_high", "residual_sd", "adjusted_r_squared", "error_scale")


class Solved(Protocol):
    @property
    def residuals(self) -> Floats:
        """y less the fitted values, unweighted."""

    @property
    def rank(self) -> int:
        """How many coefficients were estimated."""

    @property
    def rounding(self) -> float:
        """How large a residual rounding alone may leave: a few epsilons of the largest y."""


S = TypeVar("S", bound=Solved)
Solver = Callable[[Floats | None], S]


@dataclass(frozen=True)
class Reweighted(Generic[S]):
    solution: S
    weights: Floats | None
    """The rows' own weights W, without those of the loss."""
    spread: float
    """The covariance is its square times the inverse of J'WJ. NaN if that is unknown."""
    df: float | None
    """For the Model."""
    noise: Noise | None
    """For the Model."""
    fields: Fields
    """For `report_fit`: sums of squares, the likelihood and its criteria."""

    def covariance_root(self, unit_root: Matrix) -> Matrix | None:
        """For the Model, from a root of the inverse of J'WJ."""
        return None if math.isnan(self.spread) else unit_root * self.spread


def reweight(
    solve: Solver[S], y: Floats, weighting: Weighting, *, solve_absolute: Solver[S] | None = None, centered: bool = True
) -> Reweighted[S]:
    """Fit under `weighting`. `solve(weights)` minimizes sum(weights * r^2), best from where it last ended.

    `solve_absolute(weights)` minimizes sum(sqrt(weights) * |r|). Without it, `laplace` is only approached.
    """
    loss = weighting.spec.loss
    weights = weighting.at(y, provisional=True)
    if direct := loss == "laplace" and solve_absolute:
        solve = direct
    solution = solve(weights.values)
    errors = ERRORS[loss](solution.rank)
    by_loss = loss != "squared" and not direct
    if (by_loss or weighting.follows_fit) and y.size > solution.rank:
        solution = _iterate(solve, y, weighting, solution, errors if by_loss else None)
    if weighting.follows_fit:
        weights = weighting.at(y - solution.residuals)
    return _assess(solution, y, weighting, weights, errors, centered)


def _standardized(residuals: Floats, weights: Weights) -> Floats:
    return residuals if weights.values is None else residuals * np.sqrt(weights.values)


def _is_exact(solution: Solved) -> bool:
    return bool(np.abs(solution.residuals).max() <= solution.rounding)


def _iterate(solve: Solver[S], y: Floats, weighting: Weighting, solution: S, errors: Errors | None) -> S:
    residuals, weights = solution.residuals, weighting.at(y, provisional=True)
    damping, last_change = 1.0, math.inf
    for _ in range(_MOST_ROUNDS):
        checkpoint()
        if weighting.follows_fit:
            weights = weighting.at(y - residuals, provisional=True)
        working = weights.values
        if errors:
            # A scale that has shrunk to rounding means that most rows lie on the fit.
            if np.count_nonzero(np.abs(residuals) > solution.rounding) == 0:
                return solution
            errors.update(standardized := _standardized(residuals, weights), weights.known_sd)
            if errors.scale <= solution.rounding * (1 if working is None else math.sqrt(working.min())):
                return solution
            by_loss = errors.weights(standardized)
            working = by_loss if working is None else working * by_loss
        solution = solve(working)
        step = solution.residuals - residuals
        change = weighted_norm(step, working) / (weighted_norm(residuals, working) or 1)
        stalled = change >= last_change
        if change <= (_TOLERANCE_AT_A_STANDSTILL if stalled else _TOLERANCE) or np.abs(step).max() <= solution.rounding:
            return solution
        if stalled and weighting.follows_fit:  # such weights can swing to and fro
            damping = max(damping / 2, 1 / 8)
        residuals, last_change = solution.residuals if damping == 1 else residuals + damping * step, change
    advice = "Try weights that do not use `fitted`." if weighting.follows_fit else "Try another `loss`."
    raise Refusal(f"The weights did not settle in {_MOST_ROUNDS:,} rounds. {advice}", "not_converged")


def _assess(
    solution: S, y: Floats, weighting: Weighting, weights: Weights, errors: Errors, centered: bool
) -> Reweighted[S]:
    n, rank, spec, known_sd = y.size, solution.rank, weighting.spec, weights.known_sd
    exact = n == rank or _is_exact(solution)
    residuals = np.zeros(n) if exact else _standardized(solution.residuals, weights)
    fields = squares_fields(
        y, weighted_norm(residuals, None), rank, weights.values, centered=centered, unit=known_sd or 1
    )
    log_likelihood = spread = scale = math.nan
    if n > rank or known_sd:
        errors.update(residuals, known_sd)
    if (
        known_sd
        or errors.scale > solution.rounding * (1 if weights.values is None else math.sqrt(weights.values.min()))
        or (spec.loss == "squared" and not exact)
    ):
        spread, scale = errors.spread(residuals), errors.observation_scale(n)
        log_likelihood = errors.log_likelihood(residuals)
        if weights.values is not None:
            log_likelihood += float(np.log(weights.values).sum()) / 2
    elif n == rank:
        message = "There are as many coefficients as rows, so nothing is left to measure the errors by."
        warn("undefined", message, None, (*_OF_SPREAD, *_OF_TESTS, *_OF_LIKELIHOOD))
    elif exact:
        spread = scale = 0.0
        warn("undefined", "The fit is exact, so it has no tests and no likelihood.", None, _OF_TESTS + _OF_LIKELIHOOD)
    else:
        message = "Most rows lie exactly on the fit, so this loss cannot measure the errors."
        warn("undefined", message, "#/loss", (*_OF_SPREAD, *_OF_TESTS, *_OF_LIKELIHOOD))

    fields |= likelihood_fields(log_likelihood, rank + errors.parameters, n)
    if spec.loss != "squared":
        fields |= {"error_scale": errors.scale / (known_sd or 1), "error_df": errors.df}
    sigma = spec.sigma if isinstance(spec.sigma, str) else None
    noise = None
    if not math.isnan(scale):
        scale /= known_sd if sigma and known_sd else 1
        noise = Noise(scale=scale, weights=spec.weights, sigma=sigma, shape=errors.shape, df=errors.df)
    return Reweighted(solution, weights.values, spread, None if known_sd or n == rank else n - rank, noise, fields)
