"""Profile intervals: how far each parameter can go before the best fit is clearly worse (Bates and Watts 1988)."""

import math

import numpy as np

from galton.engine.regression.nonlinear.descent import linearise, minimise
from galton.engine.regression.nonlinear.soundness import Verdict
from galton.engine.results import warn
from galton.engine.roots import find_root
from galton.engine.shapes import Floats

# In Wald half-widths. Short at first, so as to follow the valley and not to leap a pole.
_DISTANCES = np.cumprod([0.4, 1.8, 1.6, 1.5, 1.5, 1.5, 2, 2, 3, 4, 10, 100, 1000])
_ITERATIONS = 80
_END_OF_DOUBLES = 1e290
_JUMP, _FAR = 1e-2, 100


def profile_intervals(verdict: Verdict, reach: float) -> tuple[Floats, Floats]:
    """The low and high ends at which the loss has risen by the square of `reach`. Infinite where it never does."""
    point, root = verdict.position.point, verdict.unit_root()
    ends = np.full((2, point.size), np.nan)
    for position in np.flatnonzero(~verdict.at_jump).tolist():
        if unit_error := math.hypot(*root[position]):
            direction = root @ (root[position] / unit_error) * reach
        else:
            direction = np.where(np.arange(point.size) == position, abs(point[position]) / 4 or 1, 0)
        ends[:, position] = [_Profile(verdict, position, reach).end(side * direction) for side in (-1, 1)]
    if np.isinf(ends).any():
        message = "Some profile intervals have no end: the data cannot rule out any value on that side."
        warn("unbounded", message, "#/intervals", ("conf_low", "conf_high"))
    return ends[0], ends[1]


class _Profile:
    def __init__(self, verdict: Verdict, position: int, reach: float) -> None:
        self._best, self._position, self._reach = verdict.position, position, reach
        self._inside = verdict.position.point
        """The furthest point yet that is inside the interval."""
        self._tangent = np.zeros(self._inside.size)
        """How the other parameters follow this one there."""
        self._latest = [-1.0, math.inf]
        """The last excess inside the interval, and the last outside."""

    def end(self, direction: Floats) -> float:
        """`direction` leads from the estimates to the end of the Wald interval."""
        problem, position = self._best.problem, self._position
        estimate, stride = self._inside[position], direction[position]
        near, at_near = estimate, -1.0
        if near + stride == near:
            return near
        self._tangent = direction / stride
        for far in np.clip(estimate + stride * _DISTANCES, problem.low[position], problem.high[position]):
            if far == near:
                return near
            if (at_far := self._excess(far)) > 0:
                end = find_root(self._excess, near, far, at_low=at_near, at_high=at_far, tolerance=1e-8 * abs(stride))
                if self._has_lost_the_valley(is_far=(far - estimate) / stride > _FAR):
                    break
                return float(end)
            near, at_near = far, at_far
        return float((problem.high if stride > 0 else problem.low)[position])

    def _has_lost_the_valley(self, *, is_far: bool) -> bool:
        """Whether the loss rose only because a refit strayed, or a parameter reached the end of the doubles."""
        (inside, outside), sizes = self._latest, np.abs(self._inside[self._inside != 0])
        # Nearby a jump is real, as where a steep curve passes a row. So is one to where the curve is undefined.
        has_strayed = is_far and inside < -_JUMP and _JUMP < outside < math.inf
        return has_strayed or bool((np.maximum(sizes, 1 / sizes) > _END_OF_DOUBLES).any())

    def _excess(self, value: float) -> float:
        """Below 0 inside the interval, and nearly straight in `value`."""
        position, inside = self._position, self._inside
        problem = self._best.problem.with_bounds([position], value, value)
        starts = np.clip([inside + self._tangent * (value - inside[position]), inside], problem.low, problem.high)
        start = min(starts, key=lambda one: linearise(problem, one).loss)
        found = minimise(problem, start, _ITERATIONS)
        excess = math.sqrt(max(found.loss - self._best.loss, 0)) / self._reach - 1
        self._latest[excess >= 0] = excess
        if excess < 0 and value != inside[position]:
            self._inside, self._tangent = found.point, (found.point - inside) / (value - inside[position])
        return excess
