"""Standard errors and intervals for a fit's parameters, and for anything computed from them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np

from galton.engine.distributions.fitting.chart import Chart
from galton.engine.distributions.fitting.intervals.cloud import Cloud
from galton.engine.distributions.fitting.intervals.region import Outline, Region, both_ends, exact_limits
from galton.engine.distributions.fitting.problem import Problem
from galton.engine.distributions.fitting.recipe import Parameters
from galton.engine.distributions.tails import Formula
from galton.engine.estimate import critical_value
from galton.engine.job import checkpoint
from galton.engine.run import slices
from galton.engine.shapes import Floats, Matrix

_NUDGE = 0.002  # in standard errors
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
            rows = estimates, _lengths(deviations), np.minimum(lows, estimates), np.maximum(highs, estimates)
            return np.array(rows), deviations @ deviations.T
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


def _parameter(index: Any, *parameters: Any) -> Any:
    return index.choose(parameters)
