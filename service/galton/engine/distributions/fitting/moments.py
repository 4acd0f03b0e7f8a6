"""The method of moments: the member whose mean, sd and, if need be, skewness or kurtosis are the sample's."""

import itertools
import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from galton.engine.distributions.fitting.chart import Chart
from galton.engine.distributions.fitting.intervals.uncertainty import Nudges
from galton.engine.distributions.fitting.maximum import climb, persevere, starts
from galton.engine.distributions.fitting.observed import Observed
from galton.engine.distributions.fitting.problem import Problem
from galton.engine.distributions.fitting.recipe import Parameters
from galton.engine.distributions.fitting.sample import Sample
from galton.engine.distributions.tails import Formula
from galton.engine.errors import Refusal
from galton.engine.shapes import Matrix

_NAMES = ("mean", "sd", "skewness", "kurtosis")
_MATCHED = 1e-7
_STEP = 1e-4
_ANY_SAMPLE = Sample(Observed(np.array([0.0, 1.0, 3.0])))


@dataclass(frozen=True)
class Matching:
    problem: Problem
    orders: tuple[int, ...]
    """Of the moments to match: 1 is the mean."""

    def gaps(self, parameters: Parameters) -> Any:
        """How far each moment is from the sample's, free of units."""
        return np.array(np.broadcast_arrays(*(self._gap(order, parameters) for order in self.orders)))

    def closeness(self, parameters: Parameters) -> Any:
        misfit = self.problem.sample.n / 2 * np.square(self.gaps(parameters)).sum(axis=0)
        return np.where(self.problem.family.admits(*parameters), -misfit, -np.inf)

    def slopes(self, chart: Chart) -> Matrix:
        steps = np.diag([0.5 if one.whole else _STEP for one in chart.coordinates])
        return (self.gaps(chart(steps)) - self.gaps(chart(-steps))) / (2 * steps.diagonal())

    def _gap(self, order: int, parameters: Parameters) -> Any:
        family, x = self.problem.family, self.problem.sample.exact
        if order == 1:
            return (family.mean(*parameters) - x.mean) / np.where(x.sd > 0, x.sd, np.abs(x.mean) + (x.mean == 0))
        if order == 2:
            return np.log(family.sd(*parameters) / x.sd)
        assert family.fitting.shape_moment
        return np.arcsinh(family.fitting.shape_moment[1](*parameters)) - np.arcsinh(self._shape)

    @cached_property
    def _shape(self) -> Any:
        x = self.problem.sample.exact
        z = x.standardized()
        return x.average(z * z * (z if self.orders[-1] == 3 else z * z))


def matching(problem: Problem) -> Matching:
    """The lowest moments that the estimated parameters can move: a fixed mean leaves the sd to match."""
    family, recipe, wanted = problem.family, problem.recipe, len(problem.terms)
    if problem.sample.n_censored:
        raise Refusal("Censored data have no moments to match. Use `method` 'mle'.", "cannot_fit", "#/method")
    if not np.isfinite(family.mean(*family.example)):
        raise Refusal(f"The {family.name} family has no moments. Use `method` 'mle'.", "cannot_fit", "#/method")
    example = dict(zip(family.parameters, family.example, strict=True))
    typical = Problem(family, _ANY_SAMPLE, {name: example[name] for name in problem.fixed}, by_moments=True)
    chart = typical.chart(family.example)
    orders = (1, 2, recipe.shape_moment[0]) if recipe.shape_moment else (1, 2)
    slopes = Matching(typical, orders).slopes(chart) if wanted else np.empty((0, 0))
    choices = map(list, itertools.combinations(range(len(orders)), wanted))
    rows = next(rows for rows in choices if abs(np.linalg.det(slopes[rows])) > 1e-9)
    return Matching(replace(problem, by_moments=True), tuple(orders[row] for row in rows))


def closed_moments(problem: Problem) -> Parameters | None:
    x, from_moments = problem.sample.exact, problem.family.from_moments
    return problem.with_fixed(from_moments(x.mean, x.sd)) if from_moments and not problem.fixed else None


def match_moments(match: Matching) -> tuple[Parameters, Nudges | None]:
    """The estimates, and nudges that give their standard errors."""
    problem = match.problem
    if not problem.terms:
        return problem.with_fixed(problem.family.example), None
    parameters = closed_moments(problem) or _searched(match)
    if not problem.family.admits(*parameters):
        *others, last = (_NAMES[order - 1] for order in match.orders)
        names = f"{', '.join(others)} and {last}" if others else last
        limits = "".join(f", or fit {limit.family}" for limit in problem.recipe.limits.values())
        raise problem.refusal(f"no member has the sample's {names}. Try `method` 'mle'{limits}")
    chart = problem.chart(parameters)
    slopes, noise = match.slopes(chart), _influences(match)
    is_smooth = not any(one.whole for one in chart.coordinates) and abs(np.linalg.det(slopes)) > 0
    if not (is_smooth and np.isfinite(noise).all()):
        return parameters, None
    variances, directions = np.linalg.eigh(noise)
    return parameters, Nudges.along(chart, np.linalg.solve(slopes, directions * np.sqrt(np.abs(variances))))


def _searched(match: Matching) -> Parameters:
    """NaN where no member matches."""
    problem = match.problem
    peak = climb(problem, match.closeness, starts(problem))
    if not peak.converged:
        peak = persevere(problem, match.closeness, peak)
    as_near_as_can_be = peak.converged and any(one.whole for one in peak.chart.coordinates)
    matched = as_near_as_can_be or np.abs(match.gaps(peak.parameters)).max() < _MATCHED
    return [value if matched else np.float64(math.nan) for value in peak.parameters]


def _influences(match: Matching) -> Matrix:
    """The covariance of the sample's moments, on the scale of the gaps, from each observation's influence on them."""
    x = match.problem.sample.exact
    z = x.standardized()
    skewness, kurtosis = x.average(z * z * z), x.average(np.square(z * z))
    by_order: dict[int, Formula] = {
        1: lambda: z,
        2: lambda: (z * z - 1) / 2,
        3: lambda: (z * (z * z - 3) - skewness * (3 * z * z - 1) / 2) / math.hypot(1, skewness),
        4: lambda: (np.square(z * z) - 4 * skewness * z - kurtosis * (2 * z * z - 1)) / math.hypot(1, kurtosis),
    }
    rows = [by_order[order]() for order in match.orders]
    return np.array([[x.average(one * other) for other in rows] for one in rows]) / x.n
