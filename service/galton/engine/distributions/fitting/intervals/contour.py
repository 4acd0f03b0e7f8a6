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
from galton.engine.kernels import In, In2, Out, Out2, kernel
from galton.engine.shapes import Floats, Matrix

_CLOSE_ENOUGH = 0.01  # in the log of a radius, before a last step that leaves about its square


@dataclass(frozen=True)
class _Rays:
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


_RAYS = {
    1: _Rays(1, few=2, many=2, degree=1, most_uneven=3, most_steps=16),
    2: _Rays(2, few=16, many=256, degree=7),
    3: _Rays(3, few=64, many=1500, degree=6),
}


@dataclass(frozen=True)
class Contour:
    chart: Chart
    axes: Matrix
    limit: float
    score: float
    ray_ends: Parameters
    rim: Matrix
    """Many points around the contour, as distances along the axes."""
    on_rim: Parameters
    interpolation: Matrix

    def ends(self, formula: Formula, at: Matrix, estimates: Floats) -> Matrix:
        values = formula(at, *self.ray_ends)
        around = (values - estimates[:, None]) @ self.interpolation
        extremes = np.array([around.argmin(axis=1), around.argmax(axis=1)]).T
        refined = formula(at, *[value[extremes] if value.ndim else value for value in self.on_rim])
        candidates = np.concatenate([values, refined], axis=1)
        candidates.sort()
        return candidates[:, :: candidates.shape[1] - 1]

    def outline(self) -> Outline:
        """Centred on the integrated likelihood: its peak understates a spread, as the divisor n does.

        To first order, a likelihood's cubic terms set both its mean and how lopsided its contour is.
        """
        size, low, high = len(self.rim), self.rim.min(axis=1), self.rim.max(axis=1)
        median = (size * (size + 2) * self.rim.mean(axis=1) - (low + high) / 2) / self.limit**2
        distances, scores = np.array([low + median, median, high + median]).T, np.array([-self.score, 0, self.score])
        return Outline(self.chart, self.axes, scores, distances, np.eye(size))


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
    likelihood: Likelihood, height: float, chart: Chart, axes: Matrix, limit: float, score: float
) -> Contour | None:
    """None if the contour is too far from an ellipse for its rays."""
    rays = _RAYS[len(axes)]
    few, many, interpolation = rays.directions
    spokes = axes @ few * limit
    stretch, state = np.zeros(few.shape[1]), np.zeros((2, few.shape[1]))
    points = spokes.copy()
    for _ in range(rays.most_steps):
        if _approach(height - likelihood(chart(points)), limit, spokes, stretch, state, points) < _CLOSE_ENOUGH:
            if np.abs(stretch).max() > rays.most_uneven:
                return None
            rim = many * (limit * np.exp(stretch @ interpolation))
            return Contour(chart, axes, limit, score, chart(points), rim, chart(axes @ rim), interpolation)
    return None


@kernel
def _approach(
    falls: In[np.float64],
    limit: float,
    spokes: In2[np.float64],
    stretch: Out[np.float64],
    state: Out2[np.float64],
    points: Out2[np.float64],
) -> float:
    """Move each ray's point by a secant step in the log of its `stretch`, and return the largest miss before it.

    `state` holds each ray's last miss and last step. The first slope is that of a cubic; a parabola's is 1.
    """
    worst = 0.0
    for ray in range(falls.size):
        miss = np.fmin(np.log(2 * falls[ray] / limit**2) / 2, 1)
        slope = (miss - state[0, ray]) / state[1, ray] if state[1, ray] else 1 + max(miss, -0.5)
        step = min(max(-miss / np.fmin(np.fmax(slope, 0.1), 10), -0.5), 0.5)
        state[0, ray], state[1, ray], worst = miss, step, max(worst, abs(miss))
        stretch[ray] += step
        for row in range(len(spokes)):
            points[row, ray] = spokes[row, ray] * math.exp(stretch[ray])
    return worst


def _directions(dimensions: int, count: int) -> Matrix:
    """Evenly spread on a circle, or on a sphere by the golden angle."""
    steps = np.arange(count)
    if dimensions < 3:
        return np.array([np.cos(steps * 2 * np.pi / count), np.sin(steps * 2 * np.pi / count)])[:dimensions]
    height, angle = 1 - (2 * steps + 1) / count, steps * np.pi * (3 - math.sqrt(5))
    return np.array([np.sqrt(1 - height**2) * np.cos(angle), np.sqrt(1 - height**2) * np.sin(angle), height])
