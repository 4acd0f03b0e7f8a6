"""Two ways up a function of a few coordinates, each for many problems at once.

An objective takes positions of shape (coordinates, problems, points) and returns (problems, points).
"""

import itertools
import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

import numpy as np

from galton.engine.job import checkpoint
from galton.engine.kernels import In2, Out, Out2, Out3, helper, kernel
from galton.engine.shapes import Floats, Mask, Matrix

Objective = Callable[[Floats], Floats]

_MOST_NEWTON_STEPS = 80
_MOST_PATTERN_STEPS = 150
_WIDEST_PROBE = 0.05
_SETTLED_GAIN = 1e-8
_FLAT_GAIN = 1e-10
_NOISY_GAIN = 1e-3
_SMALL_MOVE = 1e-2
# What the kernel remembers of each problem: its best height, twice the gain that the next step promises, that step's
# length, the longest step allowed, and the share of the step being tried.
_HEIGHT, _GAIN, _MOVE, _RADIUS, _SHARE, _FINISHED = range(6)
_AT_THE_START = np.array([-math.inf, math.inf, math.inf, 2, 1, 0])


@dataclass(frozen=True)
class Summits:
    """Where each problem's search ended."""

    positions: Matrix
    heights: Floats
    converged: Mask
    axes: Floats | None = None
    """For each problem, columns that are one standard error long: `axes @ axes.T` inverts the curvature."""


def newton(objective: Objective, dimensions: int, problems: int, n: float) -> Summits:
    """Newton's method from the origin, for a log-likelihood of about `n` terms.

    Differences are taken along the axes of the last curvature, so neither units nor correlation cost digits.
    """
    offsets, weights = _stencil(dimensions)
    spacing = 0.008 * n**0.25  # in standard errors: a larger sample has more rounding, and is nearer a parabola
    positions, steps = np.zeros((2, problems, dimensions))
    probes, axes = np.zeros((2, problems, dimensions, dimensions))
    probes += np.eye(dimensions) * (spacing / math.sqrt(n))
    state = np.full((problems, _AT_THE_START.size), _AT_THE_START)
    points = np.ascontiguousarray((probes @ offsets).swapaxes(0, 1))
    for _ in range(_MOST_NEWTON_STEPS):
        checkpoint()
        values = objective(points)
        if not _advance(values, offsets, weights, spacing, float(n), state, positions, steps, probes, axes, points):
            break
    converged = (state[:, _GAIN] < _NOISY_GAIN) & (state[:, _MOVE] < _SMALL_MOVE)
    return Summits(positions, state[:, _HEIGHT], converged, axes)


def pattern_search(objective: Objective, dimensions: int, problems: int) -> Summits:
    """Move to the best point of a small grid, and stretch or shrink its sides. This needs no derivatives."""
    grid = np.array(list(itertools.product((0, -0.5, 0.5, -1, 1), repeat=dimensions))).T
    positions, sides = np.zeros((dimensions, problems)), np.ones((dimensions, problems))
    for _ in range(_MOST_PATTERN_STEPS):
        checkpoint()
        values = objective(positions[..., None] + sides[..., None] * grid[:, None])
        values = np.where(np.isfinite(values), values, -np.inf)
        moves, heights = grid[:, values.argmax(axis=1)], values.max(axis=1)
        positions += sides * moves
        # Sides shrink only together, or they would close up on a slanting ridge.
        sides *= np.where((np.abs(moves) == 1) | (heights == -np.inf), 1.6, np.where(moves.any(axis=0), 0.8, 0.3))
        if sides.max() < 1e-10:
            break
    return Summits(positions.T, heights, np.isfinite(heights) & (np.abs(positions).max(axis=0) < 200))


@cache
def _stencil(dimensions: int) -> tuple[Matrix, Matrix]:
    """Offsets, the centre first, and the weights that turn values there into the gradient and minus the Hessian."""
    unit = np.eye(dimensions)
    pairs = list(itertools.combinations(range(dimensions), 2))
    along = [size * axis for axis in unit for size in (1, -1, 2, -2)]
    across = [sign * (unit[a] + unit[b]) for a, b in pairs for sign in (1, -1)]
    offsets = np.array([0 * unit[0], *along, *across]).T
    # The polynomial through these points has each coordinate to the fourth power, and two terms for each pair.
    powers = [x**power / math.factorial(power) for power in (1, 2, 3, 4) for x in offsets]
    products = [offsets[a] * offsets[b] * factor for factor in (1, offsets.sum(axis=0)) for a, b in pairs]
    terms = np.linalg.inv(np.array([*powers, *products, np.ones(offsets.shape[1])]).T)
    second = unit[..., None] * terms[dimensions : 2 * dimensions]
    for index, (a, b) in enumerate(pairs):
        second[a, b] = second[b, a] = terms[4 * dimensions + index]
    return offsets.copy(), np.vstack([terms[:dimensions], -second.reshape(dimensions**2, -1)])


@helper
def _longest(vector: Out[np.float64]) -> float:
    longest = 0.0
    for entry in vector:
        longest = max(longest, abs(entry))
    return longest


@helper
def _newton_step(
    derivatives: Out[np.float64], noise: float, axes: Out2[np.float64], step: Out[np.float64]
) -> tuple[float, bool]:
    """Make the axes orthonormal under the curvature (Gram and Schmidt), and sum the step along them.

    Returns twice the expected gain, and whether the surface is concave.
    """
    size = step.size
    slopes, curvature = derivatives[:size], derivatives[size:].reshape(size, size)
    gain, concave = 0.0, True
    step[:] = 0
    for axis in range(size):
        concave &= curvature[axis, axis] > 0
        scale = 1 / math.sqrt(max(abs(curvature[axis, axis]), noise))
        slope = slopes[axis] * scale
        gain += slope * slope
        for row in range(size):
            axes[row, axis] *= scale
            step[row] += axes[row, axis] * slope
        for later in range(axis + 1, size):
            overlap = curvature[axis, later] * scale
            slopes[later] -= overlap * slope
            for row in range(size):
                axes[row, later] -= overlap * axes[row, axis]
                curvature[later, row] -= overlap * curvature[axis, row] * scale
    return gain, concave


@helper
def _aim_probes(probes: Out2[np.float64], axes: Out2[np.float64], spacing: float) -> bool:
    """Lay the probes along the axes. Returns whether their lengths had been about right already."""
    suited = True
    for axis in range(len(axes)):
        length = min(spacing, _WIDEST_PROBE / _longest(axes[:, axis]))
        suited &= 1 / 8 < abs(length * axes[axis, axis] / probes[axis, axis]) < 8
        for row in range(len(axes)):
            probes[row, axis] = length * axes[row, axis]
    return suited


@kernel
def _advance(
    values: In2[np.float64],
    offsets: In2[np.float64],
    weights: In2[np.float64],
    spacing: float,
    n: float,
    states: Out2[np.float64],
    positions: Out2[np.float64],
    steps: Out2[np.float64],
    probes: Out3[np.float64],
    axes: Out3[np.float64],
    points: Out3[np.float64],
) -> int:
    """Take in the values at each problem's stencil, place its next one, and count the problems left."""
    left, size, derivatives = 0, positions.shape[1], np.empty(len(weights))
    for index in range(len(values)):
        state, position, step, height = states[index], positions[index], steps[index], values[index, 0]
        if state[_FINISHED]:
            continue
        noise = 1e-15 * (1 + abs(height))
        if not (math.isfinite(height) and height >= state[_HEIGHT] - 100 * noise):
            state[_SHARE] /= 4
            state[_RADIUS] = max(state[_SHARE] * _longest(step), 0.5)
            state[_FINISHED] = state[_HEIGHT] == -math.inf or state[_SHARE] * min(state[_GAIN], 1e6) < _FLAT_GAIN
        else:
            # A probe that leaves the support, or falls off a cliff, says nothing of the slope here.
            usable = True
            for value in values[index]:
                usable &= abs(value - height) < (abs(height) + n) / 10
            for term in range(len(weights)):
                derivatives[term] = 0
                for point in range(weights.shape[1]):
                    derivatives[term] += weights[term, point] * (values[index, point] - height)
            for row in range(size):
                position[row] += state[_SHARE] * step[row]
                for axis in range(size):
                    axes[index, row, axis] = probes[index, row, axis]
                    probes[index, row, axis] /= 1 if usable else 16
            state[_HEIGHT], state[_GAIN], state[_SHARE] = height, math.inf, 0.0
            if usable:
                gain, concave = _newton_step(derivatives, noise, axes[index], step)
                suited, move = _aim_probes(probes[index], axes[index], spacing), _longest(step)
                state[_GAIN], state[_MOVE] = gain, move if concave else math.inf
                state[_SHARE] = min(1.0, state[_RADIUS] / move)
                state[_RADIUS] *= 2 if move > state[_RADIUS] else 1
                settled = gain < _SETTLED_GAIN and state[_MOVE] < _SMALL_MOVE
                state[_FINISHED] = suited and (settled or gain < _FLAT_GAIN)
                if suited and settled:  # so small a step needs no check
                    state[_HEIGHT] += gain / 2
                    for row in range(size):
                        position[row] += step[row]
        left += not state[_FINISHED]
        for row in range(size):
            for point in range(offsets.shape[1]):
                offset = state[_SHARE] * step[row]
                for axis in range(size):
                    offset += probes[index, row, axis] * offsets[axis, point]
                points[row, index, point] = position[row] + offset
    return left
