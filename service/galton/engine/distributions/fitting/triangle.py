"""The maximum-likelihood triangle. Its mode is an observation (Oliver 1972), and most are local maxima.

Given the mode, the ends follow by Newton's method. A spread of modes is solved in that way, and from the best of
them running sums predict the height of every other, until none promises more.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from galton.engine.distributions.fitting.compression import compressed
from galton.engine.distributions.fitting.observed import Observed
from galton.engine.job import checkpoint
from galton.engine.kernels import In, Out2, helper, vector_kernel
from galton.engine.shapes import Floats, Matrix

_MODES_TRIED = 128
_MODES_FOLLOWED = 3
_MOST_STEPS = 40


def best_triangle(x: Observed, low: float | None = None, mode: float | None = None, high: float | None = None) -> Any:
    if x.values.ndim > 1:
        return np.array([best_triangle(Observed(row), low, mode, high) for row in x.values[:, 0]]).T[..., None]
    # A power of two for a unit keeps the squares in range, and changes no digit.
    given = [value for value in (low, mode, high) if value is not None]
    unit = np.ldexp(1.0, np.frexp(np.ptp([x.lowest, x.highest, *given]))[1])
    ends = np.array([low, high], float) / unit
    whole = _Triangles.of(x, unit, ends)
    if mode is not None:
        return whole.solved(np.array([mode / unit]))[0, :3] * unit
    brief = _Triangles.of(compressed(x, 1), unit, ends)
    size = brief.values.size
    tried = brief.solved(brief.values[np.linspace(0, size - 1, min(size, _MODES_TRIED), dtype=int)])
    best = tried[np.argsort(-tried[:, 3])[:_MODES_FOLLOWED]]
    if x.size > _MODES_TRIED:
        best = whole.improved(max((brief.improved(row) for row in best), key=lambda row: row[3]), first=True)[None]
    return best[0, :3] * unit


@dataclass(frozen=True)
class _Triangles:
    """A triangle is a row of its low end, mode, high end and log-likelihood. A free end is NaN in `ends`."""

    values: Floats
    weights: Floats
    ends: Floats

    @classmethod
    def of(cls, x: Observed, unit: float, ends: Floats) -> _Triangles:
        return cls(x.values / unit, x.counts, ends)

    def solved(self, modes: Floats, near: Floats | None = None) -> Matrix:
        checkpoint()
        triangles = np.zeros((modes.size, 4))
        triangles[:, 1] = modes
        if near is not None:
            triangles[:, [0, 2]] = self.values[0] - near[0], near[2] - self.values[-1]
        _solve_ends(self.values, self.weights, self.ends, triangles)
        low, mode, high = triangles.T[:3, :, None]
        heights = np.fmin(np.fmin((self.values - low) / (mode - low), (high - self.values) / (high - mode)), 1)
        triangles[:, 3] = np.log(heights / (high - low)) @ self.weights
        return triangles

    def improved(self, triangle: Floats, first: bool = False) -> Floats:
        """`first` says that its height came from other values, and does not count."""
        while True:
            rising = self._rising(self.values, self.weights, triangle[0], triangle[2], self.ends[0])
            mirrored = self._rising(-self.values[::-1], self.weights[::-1], -triangle[2], -triangle[0], self.ends[1])
            mode = self.values[np.argmax(rising + mirrored[::-1])]
            if mode == triangle[1] and not first:
                return triangle
            [other] = self.solved(np.array([mode]), triangle)
            if not (first or other[3] > triangle[3]):
                return triangle
            triangle, first = other, False

    @staticmethod
    def _rising(x: Floats, weights: Floats, low: float, high: float, fixed_end: float) -> Floats:
        """For each mode, the log-likelihood of the side below it, and what one Newton step of its end would add."""
        if low == x[0]:
            return np.where(x == low, 0, -np.inf)
        counts, logs = np.cumsum(weights), np.log(x - low)
        heights = np.cumsum(weights * logs) - counts * logs
        if np.isnan(fixed_end):
            inverses, pull = 1 / (x - low), counts[-1] / (high - low)
            slopes = np.cumsum(weights * inverses) - counts * inverses - pull
            curvatures = np.cumsum(weights * inverses**2) - counts * inverses**2 - pull / (high - low)
            heights += np.where(np.abs(slopes) < curvatures * (x[0] - low), slopes**2 / (2 * curvatures), 0)
        return heights


@helper
def _push(values: In[np.float64], weights: In[np.float64], end: float, mode: float, gap: float, width: float) -> Any:
    """How hard the values on one side of the mode push its end outwards, and the slope of that in logs."""
    push, fall, to_mode = 0.0, 0.0, 1 / abs(mode - end)
    for index in range(values.size):
        inverse = 1 / abs(values[index] - end)
        term = weights[index] * abs(mode - values[index]) * inverse * to_mode
        push, fall = push + term, fall + term * (inverse + to_mode)
    return push * width, gap * (fall / push - 1 / width)


@vector_kernel
def _solve_ends(
    values: In[np.float64], weights: In[np.float64], ends: In[np.float64], triangles: Out2[np.float64]
) -> None:
    """Replace each row's guesses at the gaps beyond the data, or its zeros, by the best ends. The modes rise."""
    n = 0.0
    for weight in weights:
        n += weight
    below = 0
    for row in triangles:
        mode = row[1]
        while below < values.size and values[below] < mode:
            below += 1
        above = below
        while above < values.size and values[above] == mode:
            above += 1
        edges = (min(values[0], mode), max(values[-1], mode))
        sides = ((0, below), (above, values.size))
        for side in range(2):
            gap = row[2 * side] if row[2 * side] > 0 else (edges[1] - edges[0]) / n
            outward = (2 * side - 1) * gap if sides[side][0] < sides[side][1] else 0.0
            row[2 * side] = edges[side] + outward if np.isnan(ends[side]) else ends[side]
        for _ in range(_MOST_STEPS):
            largest = 0.0
            for side in range(2):
                (start, stop), gap = sides[side], abs(row[2 * side] - edges[side])
                if np.isnan(ends[side]) and start < stop and gap > 0:
                    push, slope = _push(
                        values[start:stop], weights[start:stop], row[2 * side], mode, gap, row[2] - row[0]
                    )
                    step = min(max(np.log(push / n) / slope, -2.0), 2.0)
                    row[2 * side] = edges[side] + (2 * side - 1) * gap * np.exp(step)
                    largest = max(largest, abs(step))
            if largest < 1e-8:
                break
