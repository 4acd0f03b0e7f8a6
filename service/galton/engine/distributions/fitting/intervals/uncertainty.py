"""Standard errors and intervals for a fit's parameters, and for anything computed from them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from scipy import special

from galton.engine.distributions.fitting.chart import Chart
from galton.engine.distributions.fitting.intervals.cloud import HIGHEST_CONFIDENCE, Cloud, settle_cloud
from galton.engine.distributions.fitting.intervals.contour import signed_root_limit, trace_contour
from galton.engine.distributions.fitting.intervals.region import Outline, Pivot, Region, both_ends, exact_limits
from galton.engine.distributions.fitting.intervals.slices import slice_contour
from galton.engine.distributions.fitting.likelihood import Likelihood
from galton.engine.distributions.fitting.maximum import Peak
from galton.engine.distributions.fitting.problem import Problem
from galton.engine.distributions.fitting.recipe import Parameters
from galton.engine.distributions.tails import Formula
from galton.engine.estimate import critical_value
from galton.engine.job import checkpoint
from galton.engine.run import slices
from galton.engine.shapes import Floats, Matrix

_NUDGE = 0.002  # in standard errors
_TARGETS_AT_ONCE = 16
_FEWEST_FOR_A_PROFILE = 10


@dataclass(frozen=True)
class Nudges:
    """Parameters a little to each side of the estimates along each axis, for the delta method."""

    parameters: Parameters
    sizes: Floats

    @classmethod
    def along(cls, chart: Chart, axes: Matrix) -> Self:
        sizes = _NUDGE / np.maximum(np.abs(axes).max(axis=0), 1)
        return cls(chart(np.concatenate([axes * sizes, axes * -sizes], axis=1)), sizes)

    def deviations(self, formula: Formula, at: Matrix) -> Matrix:
        """How far each target moves for one standard error along each axis."""
        values = formula(at, *self.parameters)
        return (values[:, : self.sizes.size] - values[:, self.sizes.size :]) / (2 * self.sizes)


@dataclass(frozen=True)
class Uncertainty:
    problem: Problem
    estimates: Parameters
    confidence: float
    region: Region | None
    nudges: Nudges | None
    unbounded: tuple[str, ...] = ()
    """The parameters that could be infinite."""
    likeliest: Parameters | None = None
    """The peak of the likelihood, if the estimates are others."""

    @cached_property
    def outline(self) -> Outline | None:
        return self.region.outline() if self.region else None

    def of_quantiles(self, p: Floats) -> Matrix:
        family = self.problem.family
        bulk = family.fitting.bulk_quantile if isinstance(self.region, Cloud) else None
        return self.of(family.quantile, p, family.kind == "continuous", bulk)

    def of(self, formula: Formula, at: Floats, smooth: bool = True, bulk: Formula | None = None) -> Matrix:
        """The estimates of `formula(at, *parameters)`, their standard errors, lower limits and upper limits."""
        table = np.empty((4, at.size))
        for part in slices(at.size, _TARGETS_AT_ONCE):
            checkpoint()
            table[:, part] = self._of_few(formula, at[part], smooth, bulk or formula)
        return table

    def _of_few(self, formula: Formula, at: Floats, smooth: bool, bulk: Formula) -> Sequence[Floats]:
        estimates, column = formula(at, *self.estimates), at[:, None]
        if self.region:
            ends = self.region.ends(bulk, column, formula(at, *self.likeliest) if self.likeliest else estimates)
            lows, highs = np.minimum(ends[:, 0], estimates), np.maximum(ends[:, 1], estimates)
        else:
            lows = highs = estimates * (math.nan if self.problem.terms else 1)
        if self.nudges and smooth:
            return estimates, _lengths(self.nudges.deviations(formula, column)), lows, highs
        return estimates, (highs - lows) / (2 * critical_value(self.confidence)), lows, highs

    def of_parameters(self) -> tuple[Matrix, Matrix]:
        """As `of`, for the estimated parameters; and their covariance."""
        problem, names = self.problem, list(self.problem.family.parameters)
        indices = np.array([names.index(term) for term in problem.terms], int)
        if self.nudges and problem.recipe.pivot and problem.is_plain:
            deviations = self.nudges.deviations(_parameter, indices[:, None])
            estimates = [self.estimates[index] for index in indices]
            limits = exact_limits(problem, both_ends(self.confidence))
            lows, highs = np.array([limits[index] for index in indices]).T
            table = np.array(
                [estimates, _lengths(deviations), np.minimum(lows, estimates), np.maximum(highs, estimates)]
            )
            return table, deviations @ deviations.T
        table = self.of(_parameter, indices)
        for term in self.unbounded:
            table[3, problem.terms.index(term)] = math.inf
        if problem.recipe.between in problem.terms and len(indices) == 3:
            _let_the_mode_reach_its_ends(*table[2:])
        return table, self._correlation(indices[:, None]) * table[1] * table[1, :, None]

    def _correlation(self, indices: Matrix) -> Matrix:
        nudges = self.nudges or (self.outline and Nudges.along(self.outline.chart, self.outline.root()))
        if nudges and len(indices) > 1:
            deviations = nudges.deviations(_parameter, indices)
            if np.isfinite(directions := deviations / _lengths(deviations)[:, None]).all():
                return directions @ directions.T
        return np.eye(len(indices))


def _let_the_mode_reach_its_ends(lows: Floats, highs: Floats) -> None:
    """A mode that cannot be told from an end may be that end, wherever it lies."""
    if lows[1] <= highs[0]:
        lows[1] = lows[0]
    if highs[1] >= lows[2]:
        highs[1] = highs[2]


def _lengths(rows: Matrix) -> Floats:
    return np.hypot.reduce(rows, axis=1, initial=0)


def uncertainty(problem: Problem, peak: Peak, likelihood: Likelihood, confidence: float) -> Uncertainty:
    if not problem.terms:
        return Uncertainty(problem, peak.parameters, confidence, None, None)
    # Open-ended observations say less than others, and nothing of spread once they far outnumber them.
    n = min(problem.sample.n, 2 * problem.sample.n_informative)
    limit = signed_root_limit(confidence, n, len(problem.terms))
    unbounded = tuple(name for name, height in peak.at_infinity.items() if height > peak.height - limit**2 / 2)
    nudges = None if peak.axes is None or problem.may_peak_at_a_corner else Nudges.along(peak.chart, peak.axes)
    region = _region(problem, peak, likelihood, confidence, limit, bool(unbounded))
    return Uncertainty(problem, peak.parameters, confidence, region, nudges, unbounded)


def _region(
    problem: Problem, peak: Peak, likelihood: Likelihood, confidence: float, limit: float, is_open: bool
) -> Region | None:
    """The quickest kind that can be trusted."""
    recipe, sample, count = problem.recipe, problem.sample, len(problem.terms)
    chart, axes = peak.chart, peak.axes
    if recipe.pivot and problem.is_plain and count == 1:
        return Pivot(problem, confidence)
    if axes is None:
        chart, ends = problem.chart(peak.parameters), (recipe.lower_end, recipe.between, recipe.upper_end)
        axes = np.diag([1.0 if term in ends else sample.n_informative**-0.5 for term in problem.terms])
    has_cliffs = problem.has_free_end or any(one.whole for one in chart.coordinates)
    is_tiny = count > 1 and sample.n < _FEWEST_FOR_A_PROFILE and not sample.n_censored
    if not (has_cliffs or is_open or is_tiny) and (peak.axes is not None or recipe.kinked):
        score = critical_value(confidence)
        if contour := trace_contour(likelihood, peak.height, chart, axes, limit, score):
            return contour
        # When a test stops at a set time the integrated likelihood is not exact, and the profile covers better.
        needs_profile = count == 2 and (sample.n_censored > 0 or confidence > HIGHEST_CONFIDENCE)
        if needs_profile and (sliced := slice_contour(problem, peak, likelihood, limit, score)):
            return sliced
    if count > 1 and _levels_off(problem, peak.height - limit**2):
        return None
    first_axes = axes / np.maximum(np.abs(axes).max(axis=0) / 2, 1)
    return settle_cloud(likelihood, chart, first_axes, confidence, sample.n_informative)


def _levels_off(problem: Problem, height: float) -> bool:
    """Whether the likelihood has no integral, as the spread can grow without bound and keep it above this `height`.

    It takes two observations bounded on both sides to prevent that. With none, it tends to that of tossing a coin.
    """
    sample = problem.sample
    bounded = sample.exact.n + sample.between.total(sample.between.values > problem.reach[0])
    sides = np.array([sample.above.n, sample.n - sample.above.n])
    return bool(bounded == 1 or (bounded == 0 and special.xlogy(sides, sides / sample.n).sum() > height))


def _parameter(index: Any, *parameters: Any) -> Any:
    return index.choose(parameters)
