"""Standard errors and intervals for a fit's parameters, and for anything computed from them."""

import math
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from galton.engine.distributions.fitting.chart import Chart
from galton.engine.distributions.fitting.cloud import settle_cloud
from galton.engine.distributions.fitting.contour import signed_root_limit, trace_contour
from galton.engine.distributions.fitting.likelihood import Likelihood
from galton.engine.distributions.fitting.maximum import Peak
from galton.engine.distributions.fitting.problem import Problem
from galton.engine.distributions.fitting.recipe import Parameters
from galton.engine.distributions.fitting.region import Outline, Pivot, Region, both_ends, exact_limits
from galton.engine.distributions.tails import Formula
from galton.engine.estimate import critical_value
from galton.engine.job import checkpoint
from galton.engine.run import slices
from galton.engine.shapes import Floats, Matrix

_NUDGE = 0.01  # in standard errors
_TARGETS_AT_ONCE = 16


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

    def of(self, formula: Formula, at: Floats, smooth: bool = True) -> Matrix:
        """The estimates of `formula(at, *parameters)`, their standard errors, lower limits and upper limits."""
        table = np.full((4, at.size), math.nan if self.problem.terms else 0.0)
        for part in slices(at.size, _TARGETS_AT_ONCE):
            checkpoint()
            estimates, std_errors, lows, highs = table[:, part]
            estimates[:] = formula(at[part], *self.estimates)
            if self.region:
                ends = self.region.ends(formula, at[part, None], estimates)
                lows[:], highs[:] = np.minimum(ends[:, 0], estimates), np.maximum(ends[:, 1], estimates)
            elif not self.problem.terms:
                lows[:] = highs[:] = estimates
            if self.nudges and smooth:
                std_errors[:] = np.hypot.reduce(np.abs(self.nudges.deviations(formula, at[part, None])), axis=1)
            else:
                std_errors[:] = (highs - lows) / (2 * critical_value(self.confidence))
        return table

    def of_parameters(self) -> tuple[Matrix, Matrix]:
        """As `of`, for the estimated parameters; and their covariance."""
        problem, names = self.problem, list(self.problem.family.parameters)
        indices = np.array([names.index(term) for term in problem.terms], int)
        table = self.of(_parameter, indices)
        if problem.recipe.pivot and problem.is_plain and indices.size > 1:
            table[2:] = np.transpose(exact_limits(problem, both_ends(self.confidence)))
        table[3, [problem.terms.index(term) for term in self.unbounded]] = math.inf
        if self.nudges:
            deviations = self.nudges.deviations(_parameter, indices[:, None])
        else:
            deviations = self._directions(self.region.outline()) if self.region else np.eye(indices.size)
            deviations = deviations * table[1, :, None]
        return table, deviations @ deviations.T

    @staticmethod
    def _directions(outline: Outline) -> Matrix:
        """A root of the parameters' correlation. A coordinate under an upper bound alone runs backwards."""
        signs = [-1 if one.low is None and one.high is not None else 1 for one in outline.chart.coordinates]
        return outline.axes * (signs / np.hypot.reduce(np.abs(outline.axes), axis=1))[:, None]


def uncertainty(problem: Problem, peak: Peak, likelihood: Likelihood, confidence: float) -> Uncertainty:
    n = max(problem.sample.exact.n + problem.sample.between.n, 1)
    fall = signed_root_limit(confidence, n, max(len(problem.terms), 1)) ** 2 / 2
    unbounded = tuple(name for name, height in peak.at_infinity.items() if height > peak.height - fall)
    region = _region(problem, peak, likelihood, confidence, n) if problem.terms else None
    nudges = None if peak.axes is None else Nudges.along(peak.chart, peak.axes)
    return Uncertainty(problem, peak.parameters, confidence, region, nudges, unbounded)


def _region(problem: Problem, peak: Peak, likelihood: Likelihood, confidence: float, n: float) -> Region | None:
    """The quickest kind that can be trusted."""
    recipe, axes = problem.recipe, peak.axes
    if recipe.pivot and problem.is_plain and len(problem.terms) == 1:
        return Pivot(problem, confidence)
    if axes is None:
        ends = (recipe.lower_end, recipe.upper_end)
        axes = np.diag([1 if term in ends else n**-0.5 for term in problem.terms]) * 1.0
    has_cliffs = problem.has_free_end or any(one.whole for one in peak.chart.coordinates)
    if not has_cliffs and (peak.axes is not None or recipe.kinked):
        contour = trace_contour(likelihood, peak.height, peak.chart, axes, confidence, n)
        if contour:
            return contour
    return settle_cloud(likelihood, peak.chart, axes / np.maximum(np.abs(axes).max(axis=0) / 2, 1), confidence)


def _parameter(index: Any, *parameters: Any) -> Any:
    return np.choose(index, parameters)
