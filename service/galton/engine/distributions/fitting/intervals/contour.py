"""Profile-likelihood intervals, all from one contour of the likelihood.

The profile interval of any quantity is its range on that contour. So the contour is found once, along a few rays
from the peak, and each quantity is interpolated around it to see where it is least and greatest.
"""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from galton.engine.distributions.fitting.chart import Chart
from galton.engine.distributions.fitting.intervals.region import Outline
from galton.engine.distributions.fitting.likelihood import Likelihood
from galton.engine.distributions.fitting.recipe import Parameters
from galton.engine.distributions.tails import Formula
from galton.engine.estimate import critical_value
from galton.engine.shapes import Floats, Matrix

_CLOSE_ENOUGH = 0.004


@dataclass(frozen=True)
class Rays:
    dimensions: int
    few: int
    many: int
    degree: int
    most_uneven: float = 0.55
    """The log of a radius over that of a parabola, beyond which interpolation is not to be trusted."""
    most_steps: int = 8

    @cached_property
    def directions(self) -> tuple[Matrix, Matrix, Matrix]:
        """The few, the many, and the matrix that carries a smooth function from the few to the many."""
        few, many = (_directions(self.dimensions, count) for count in (self.few, self.many))
        return few, many, np.linalg.pinv(self._waves(few), 1e-10) @ self._waves(many)

    def _waves(self, points: Matrix) -> Matrix:
        """A basis for the polynomials of the degree: powers of the height, times waves around the circle."""
        x, y, height = (*points, 0, 0)[:3]
        orders = range(self.degree + 1)
        waves = np.array(
            [(x + 1j * y) ** turns * height**power for turns in orders for power in orders[: len(orders) - turns]]
        )
        return np.concatenate([waves.real, waves.imag])


QUICK_RAYS = {1: Rays(1, 2, 2, 1, 3, 16), 2: Rays(2, 16, 256, 7), 3: Rays(3, 64, 1500, 6)}
THOROUGH_RAYS = Rays(2, 96, 768, 24, 2.5, 24)


@dataclass(frozen=True)
class Contour:
    chart: Chart
    axes: Matrix
    score: float
    ray_ends: Parameters
    rim: Matrix
    """Many points around the contour, as distances along the axes."""
    interpolation: Matrix

    def ends(self, formula: Formula, at: Matrix, estimates: Floats) -> Matrix:
        values = formula(at, *self.ray_ends)
        around = (values - estimates[:, None]) @ self.interpolation
        extremes = self.rim[:, [around.argmin(axis=1), around.argmax(axis=1)]]
        refined = formula(at, *self.chart((self.axes @ extremes.swapaxes(0, 1)).transpose(1, 2, 0)))
        return np.sort(np.concatenate([values, refined], axis=1))[:, [0, -1]]

    def outline(self) -> Outline:
        distances = np.array([self.rim.min(axis=1), np.zeros(len(self.rim)), self.rim.max(axis=1)]).T
        return Outline(self.chart, self.axes, np.array([-self.score, 0, self.score]), distances, np.eye(len(self.axes)))


def signed_root_limit(confidence: float, n: float, dimensions: int) -> float:
    """The root of twice the fall in log-likelihood at the end of an interval.

    It is the one that is exact for a coefficient in a normal regression with as many parameters, which makes up
    for most of what the chi-squared limit lacks in a small sample.
    """
    if dimensions == 1:
        return critical_value(confidence)
    df = max(n - dimensions + 1, 1)
    return math.sqrt(n * math.log1p(critical_value(confidence, df) ** 2 / df))


def trace_contour(
    likelihood: Likelihood, height: float, chart: Chart, axes: Matrix, limit: float, score: float, rays: Rays
) -> Contour | None:
    """None if the contour is too far from an ellipse for these rays."""
    few, many, interpolation = rays.directions
    spokes = axes @ few * limit
    stretch, change, last_miss = np.zeros(few.shape[1]), None, None
    for _ in range(rays.most_steps):
        fall = height - likelihood(chart(spokes * np.exp(stretch)))
        miss = np.fmin(np.log(fall * (2 / limit**2)) / 2, 1)
        # Secant steps, in logs, where a parabola has a slope of 1.
        slope = 1 if change is None else np.fmin(np.fmax((miss - last_miss) / change, 0.1), 10)
        change, last_miss = np.minimum(np.maximum(-miss / slope, -0.5), 0.5), miss
        stretch = stretch + change
        if np.abs(miss).max() < _CLOSE_ENOUGH:
            if np.abs(stretch).max() > rays.most_uneven:
                return None
            rim = many * (limit * np.exp(stretch @ interpolation))
            return Contour(chart, axes, score, chart(spokes * np.exp(stretch)), rim, interpolation)
    return None


def _directions(dimensions: int, count: int) -> Matrix:
    """Evenly spread on a circle, or on a sphere by the golden angle."""
    steps = np.arange(count)
    if dimensions < 3:
        return np.array([np.cos(steps * 2 * np.pi / count), np.sin(steps * 2 * np.pi / count)])[:dimensions]
    height, angle = 1 - (2 * steps + 1) / count, steps * np.pi * (3 - math.sqrt(5))
    return np.array([np.sqrt(1 - height**2) * np.cos(angle), np.sqrt(1 - height**2) * np.sin(angle), height])
