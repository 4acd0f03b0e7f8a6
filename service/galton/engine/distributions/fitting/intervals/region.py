"""The parameters that the data leave plausible, and through them the interval of anything computed from parameters."""

from dataclasses import dataclass
from typing import Protocol, Self

import numpy as np
from scipy import special

from galton.engine.distributions.fitting.chart import Chart
from galton.engine.distributions.fitting.problem import Problem
from galton.engine.distributions.fitting.recipe import Parameters
from galton.engine.distributions.tails import Formula
from galton.engine.shapes import Floats, Matrix

_SCORES = np.arange(-4, 4.5, 0.5)
_LEVELS = special.ndtr(_SCORES)
_ONE = np.eye(1)


@dataclass(frozen=True)
class Outline:
    """A region in few numbers: distances along some axes of a chart, each tabulated by a normal score of its own."""

    chart: Chart
    axes: Matrix
    scores: Floats
    distances: Matrix
    mixing: Matrix
    """Makes those scores from independent ones."""

    @classmethod
    def by_copula(
        cls, chart: Chart, scores: Floats, tables: Matrix, points: Matrix, weights: Floats | None = None
    ) -> Self:
        """Each coordinate has a table of its own, and their normal scores are as correlated as those of `points`."""
        normal = [np.interp(row, table, scores) for row, table in zip(points, tables, strict=True)]
        axes = np.eye(len(tables))
        root = np.linalg.cholesky(np.cov(normal, aweights=weights) + 1e-9 * axes)
        return cls(chart, axes, scores, tables, root / np.linalg.norm(root, axis=1, keepdims=True))

    def root(self) -> Matrix:
        """Roughly, a root of the covariance of the coordinates."""
        return self.axes * (np.ptp(self.distances, axis=1) / np.ptp(self.scores)) @ self.mixing


class Region(Protocol):
    def ends(self, formula: Formula, at: Matrix, estimates: Floats) -> Matrix:
        """The lower and upper limits of `formula(at, *parameters)`. `at` is a column, and the result two."""

    def outline(self) -> Outline: ...


def exact_limits(problem: Problem, levels: Floats) -> Parameters:
    assert problem.recipe.pivot
    return problem.with_fixed(problem.recipe.pivot(problem.sample.exact, levels, **problem.fixed))


def both_ends(confidence: float) -> Floats:
    return np.array([(1 - confidence) / 2, (1 + confidence) / 2])


@dataclass(frozen=True)
class Pivot:
    """One parameter with exact limits. Whatever is computed from it rises or falls with it."""

    problem: Problem
    confidence: float

    def ends(self, formula: Formula, at: Matrix, estimates: Floats) -> Matrix:
        return np.sort(formula(at, *exact_limits(self.problem, both_ends(self.confidence))))

    def outline(self) -> Outline:
        limits = exact_limits(self.problem, _LEVELS)
        chart = self.problem.chart([limit[_SCORES.size // 2] if limit.ndim else limit for limit in limits])
        [coordinate] = chart.coordinates
        distances = coordinate.position(limits[coordinate.index]).clip(-700, 700)
        return Outline(chart, _ONE, _SCORES, distances[None], _ONE)
