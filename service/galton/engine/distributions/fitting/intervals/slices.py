"""A contour of the likelihood in two parameters, for when it is too thin and bent for rays from its peak.

A few failures among many units make it so. With the parameter that sets the spread held, the other has one summit,
and the contour lies to each side of it.
"""

from dataclasses import dataclass

import numpy as np

from galton.engine.distributions.fitting.chart import Chart
from galton.engine.distributions.fitting.intervals.region import Outline
from galton.engine.distributions.fitting.likelihood import Likelihood
from galton.engine.distributions.fitting.maximum import Peak
from galton.engine.distributions.fitting.problem import Problem
from galton.engine.distributions.fitting.search import newton, pattern_search
from galton.engine.distributions.tails import Formula
from galton.engine.roots import find_root
from galton.engine.shapes import Floats, Matrix

_DEPTHS = np.sin(np.linspace(-np.pi / 2, np.pi / 2, 49))
"""The signed `depth` of each slice's summit. On an ellipse, their ends are evenly spaced around it."""
_MOST_PASSES = 10
_CLOSE_ENOUGH = 1e-3
_NEAR_OVERFLOW = 600  # in a log, where a contour closes only because doubles end
_FARTHEST = 12  # in the log of the spread
_AT_A_FLOOR = -5  # where a shape's floor cuts the contour off


@dataclass(frozen=True)
class Slices:
    chart: Chart
    score: float
    rim: Matrix
    """The positions of both ends of every slice."""

    def ends(self, formula: Formula, at: Matrix, estimates: Floats) -> Matrix:
        values = formula(at, *self.chart(self.rim))
        return np.column_stack([values.min(axis=1), values.max(axis=1)])

    def outline(self) -> Outline:
        """Around an ellipse, a coordinate has the arcsine distribution."""
        shares = np.linspace(-1, 1, 9)
        tables = np.quantile(self.rim, np.arccos(-shares) / np.pi, axis=1).T
        return Outline.by_copula(self.chart, self.score * shares, tables, self.rim)


def slice_contour(problem: Problem, peak: Peak, likelihood: Likelihood, limit: float, score: float) -> Slices | None:
    """None if the contour does not close."""
    chart, n = peak.chart, problem.sample.n_informative
    spread_comes_first = chart.coordinates[0].low is not None and problem.terms[1] != "shape"
    floor = _AT_A_FLOOR if problem.recipe.floors.keys() & set(problem.terms) else -np.inf

    def positions(spread: Floats, other: Floats) -> Floats:
        return np.array(np.broadcast_arrays(*((spread, other) if spread_comes_first else (other, spread))))

    def depth(spread: Floats, other: Floats) -> Floats:
        """The root of the fall from the peak, scaled to be 1 on the contour."""
        fall = np.fmin(peak.height - likelihood(chart(positions(spread, other))), np.inf)
        return np.sqrt(2 * np.maximum(fall, 0)) / limit

    def summits(spread: Floats, near: Floats) -> Floats:
        def heights(steps: Floats) -> Floats:
            return likelihood(chart(positions(spread[:, None], near[:, None] + steps[0])))

        found = pattern_search(heights, 1, near.size) if problem.is_kinked else newton(heights, 1, near.size, n)
        return near + found.positions[:, 0]

    spread, ridge = _DEPTHS * min(limit / np.sqrt(n), 1), np.zeros(_DEPTHS.size)
    for _ in range(_MOST_PASSES):
        ridge = summits(spread, ridge)
        depths = np.sign(spread) * depth(spread, ridge)
        reaches_out = min(1 if spread[0] == floor else -depths[0], depths[-1]) > 1 - _CLOSE_ENOUGH
        if reaches_out and np.abs(depths).max() < 1 + _CLOSE_ENOUGH:
            break
        moved = _respaced(spread, depths, floor)
        if not np.abs(moved).max() < _FARTHEST:
            return None
        spread, ridge = moved, np.interp(moved, spread, ridge)
    else:
        return None
    sides, no_width = np.array([[-1], [1]]), np.zeros((2, ridge.size))
    widths = find_root(lambda width: depth(spread, ridge + sides * width) - 1, no_width, 1e9, tolerance=1e-6 / n)
    # At a tip the summit itself may lie just outside the contour, which leaves no root.
    rim = positions(spread, ridge + sides * np.nan_to_num(widths)).reshape(2, -1)
    logs = rim[[one.low is not None for one in chart.coordinates]]
    return Slices(chart, score, rim) if np.abs(logs).max() < _NEAR_OVERFLOW else None


def _respaced(spread: Floats, depths: Floats, floor: float) -> Floats:
    """Where slices should lie, from the `depths` that these have. An end that falls short goes up to twice as far."""
    ends, inner = [0, -1], [2, -3]
    rise_if_doubled = np.abs(depths[ends] - depths[inner]) / (1 - spread[inner] / spread[ends])
    first, last = spread[ends] * (1 + np.clip((1 - np.abs(depths[ends])) / rise_if_doubled, 0, 1))
    return np.interp(_DEPTHS, [min(depths[0], -1), *depths, max(depths[-1], 1)], [np.fmax(first, floor), *spread, last])
