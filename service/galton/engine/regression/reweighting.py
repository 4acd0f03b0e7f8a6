"""Weights that follow the fit, and losses other than the square, by least squares done again and again."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from scipy.linalg import blas

from galton.engine.criteria import likelihood_fields
from galton.engine.errors import Refusal
from galton.engine.job import checkpoint
from galton.engine.regression.fit import OF_LIKELIHOOD, OF_UNCERTAINTY, Fields, squares_fields
from galton.engine.regression.losses import ERRORS, Errors
from galton.engine.regression.noise import ErrorSpec, Noise, Weighting, Weights
from galton.engine.regression.norms import weighted, weighted_norm
from galton.engine.results import warn
from galton.engine.shapes import Floats, Matrix

_MOST_ROUNDS, _MOST_ROUNDS_OF_FEW_ROWS, _FEW_ROWS = 1000, 20_000, 200
_MOST_EXACT_ROUNDS = 30
_BOLD_ROUNDS = range(30, 300)  # long strides end most creeping, but can also keep overshooting
_SHORTEST_STRIDE, _LONGEST_STRIDE = 0.05, 100
_TOLERANCE = 1e-9
_TOLERANCE_AT_A_STANDSTILL = 1e-7
_OF_TESTS = ("statistic", "p_value", "f_statistic", "f_p_value", "diagnostics")
_LACKING_IF_EXACT = (*_OF_TESTS, *OF_LIKELIHOOD, "error_scale", "error_df")
_LACKING_IF_UNMEASURED = (*_LACKING_IF_EXACT, *OF_UNCERTAINTY, "residual_sd", "adjusted_r_squared")


class Solved(Protocol):
    @property
    def residuals(self) -> Floats:
        """y less the fitted values, unweighted."""

    @property
    def rank(self) -> int:
        """How many coefficients were estimated."""

    @property
    def rounding(self) -> float:
        """How large a residual rounding alone may leave: a few epsilons of the largest fitted value."""


type Solver[S] = Callable[[Floats | None], S]


@dataclass(frozen=True)
class Reweighted[S: Solved]:
    solution: S
    weights: Floats | None
    """The rows' own weights W, without those of the loss."""
    known_sd: float | None
    """The standard deviation at weight 1, if `sigma` states it."""
    exact: bool
    """Whether the residuals are nothing but rounding."""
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


def reweight[S: Solved](
    solve: Solver[S], y: Floats, weighting: Weighting, *, solve_absolute: Solver[S] | None = None, centered: bool = True
) -> Reweighted[S]:
    """Fit under `weighting`. `solve(weights)` minimizes sum(weights * r^2), best from where it last ended.

    `solve_absolute(weights)` minimizes sum(sqrt(weights) * |r|). Without it, `laplace` is only approached.
    """
    loss = weighting.spec.loss
    direct = solve_absolute if loss == "laplace" else None
    weights = weighting.at(y, provisional=True)
    solution = (direct or solve)(weights.values)
    errors = ERRORS[loss](solution.rank)
    if (weighting.follows_fit or not (direct or loss == "squared")) and not is_exact(solution):
        if not direct:
            solution = _settle(solve, y, weighting, solution, errors)
        else:  # exact fits may swing between two corners, and only least squares can rest between them
            exact = _iterate(direct, y, weighting, solution, Errors(solution.rank), _MOST_EXACT_ROUNDS)
            solution = exact or _settle(solve, y, weighting, solve(weights.values), errors)
    if weighting.follows_fit:
        weights = weighting.at(y - solution.residuals)
    return _assess(solution, y, weighting.spec, weights, errors, centered)


def is_exact(solution: Solved) -> bool:
    residuals = solution.residuals
    return residuals.size == solution.rank or abs(residuals[blas.idamax(residuals)]) <= solution.rounding


def _floor(solution: Solved, weights: Weights) -> float:
    """A robust scale below this has shrunk to nothing, as it does when most rows lie on the fit."""
    residuals = solution.residuals
    floor = min(1e3 * solution.rounding, 1e-9 * abs(residuals[blas.idamax(residuals)]))
    return floor if weights.values is None else floor * math.sqrt(weights.values.min())


def _settle[S: Solved](solve: Solver[S], y: Floats, weighting: Weighting, solution: S, errors: Errors) -> S:
    most = _MOST_ROUNDS_OF_FEW_ROWS if y.size <= _FEW_ROWS else _MOST_ROUNDS
    if settled := _iterate(solve, y, weighting, solution, errors, most):
        return settled
    advice = "Try weights that do not use `fitted`." if weighting.follows_fit else "Try another `loss`."
    raise Refusal(f"The weights did not settle in {most:,} rounds. {advice}", "not_converged")


def _iterate[S: Solved](
    solve: Solver[S], y: Floats, weighting: Weighting, solution: S, errors: Errors, most: int
) -> S | None:
    """The fit that reproduces its own weights, if so many rounds reach it."""
    weights = weighting.at(y, provisional=True)
    residuals, stride, last_step, last_change = solution.residuals, 1.0, None, math.inf
    for rounds in range(most):
        checkpoint()
        if weighting.follows_fit:
            weights = weighting.at(y - residuals, provisional=True)
        errors.update(standardized := weighted(residuals, weights.values), weights.known_sd)
        if errors.scale <= _floor(solution, weights):
            return solution
        working = errors.weights(standardized)
        if weights.values is not None:
            working = weights.values if working is None else working * weights.values
        solution = solve(working)
        step = solution.residuals - residuals
        change = weighted_norm(step, working) / (errors.scale * math.sqrt(y.size))
        if change <= (_TOLERANCE if change < last_change else _TOLERANCE_AT_A_STANDSTILL):
            return solution
        if abs(step[blas.idamax(step)]) <= solution.rounding:
            return solution
        if last_step is not None:
            stride = min(_next_stride(stride, last_step, step), _LONGEST_STRIDE if rounds in _BOLD_ROUNDS else 1.8)
        residuals, last_step, last_change = residuals + stride * step, step, change
    return None


def _next_stride(stride: float, last_step: Floats, step: Floats) -> float:
    """Aitken's relaxation (Irons and Tuck 1969): longer steps where the rounds creep, shorter where they swing."""
    size = weighted_norm(last_step)
    shrinkage = 1 - (last_step / size).dot(step) / size
    return max(stride / shrinkage, _SHORTEST_STRIDE) if shrinkage > 0 else 1.0


def _assess[S: Solved](
    solution: S, y: Floats, spec: ErrorSpec, weights: Weights, errors: Errors, centered: bool
) -> Reweighted[S]:
    n, rank, known_sd, exact = y.size, solution.rank, weights.known_sd, is_exact(solution)
    residuals = np.zeros(n) if exact else weighted(solution.residuals, weights.values)
    fields = squares_fields(y, weighted_norm(residuals), rank, weights.values, centered=centered, unit=known_sd or 1)
    if known_sd and math.isinf(fields["rss"]):
        raise Refusal("`sigma` is so far below the residuals that chi-squared is infinite.", "not_finite", "#/sigma")
    if known_sd or not exact:
        errors.update(residuals, known_sd)
    log_likelihood = spread = scale = math.nan
    floor = _floor(solution, weights)
    if known_sd or (not exact and errors.scale > floor):
        spread, scale = errors.spread(residuals, floor), errors.observation_scale(n)
        log_likelihood = errors.log_likelihood(residuals)
        if weights.values is not None:
            log_likelihood += float(np.log(weights.values).sum()) / 2
    elif n == rank:
        message = "There are as many coefficients as rows, so nothing is left to measure the errors by."
        warn("undefined", message, None, _LACKING_IF_UNMEASURED)
    elif exact:
        spread = scale = 0.0
        warn("undefined", "The fit is exact, so it has no tests and no likelihood.", None, _LACKING_IF_EXACT)
    else:
        message = "Most rows lie exactly on the fit, so this loss cannot measure the errors."
        warn("undefined", message, "#/loss", _LACKING_IF_UNMEASURED)

    fields |= likelihood_fields(log_likelihood, rank + errors.parameters, n)
    if spec.loss != "squared":
        measured = 1 if scale > 0 else math.nan
        fields["error_scale"] = measured * errors.scale / (known_sd or 1)
        fields["error_df"] = errors.df and measured * errors.df
    if math.isinf(scale):
        raise Refusal("The residuals are too large to hold. Change the response's units.", "not_finite", "#/data")
    noise = None
    if not math.isnan(scale):
        sigma = spec.sigma if isinstance(spec.sigma, str) else None
        scale /= known_sd if sigma and known_sd else 1
        noise = Noise(scale=scale, weights=spec.weights, sigma=sigma, shape=errors.shape, df=errors.df)
    df = None if known_sd or n == rank else errors.interval_df(n)
    return Reweighted(solution, weights.values, known_sd, exact, spread, df, noise, fields)
