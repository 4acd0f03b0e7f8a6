"""Local minimisation: Levenberg-Marquardt from many points at once, and Gauss-Newton for the last digits."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from galton.engine.job import checkpoint
from galton.engine.regression.nonlinear.problem import Problem, steps_from
from galton.engine.regression.nonlinear.separation import Separation
from galton.engine.shapes import Floats, Matrix

ITERATIONS = 500
_EPSILON = np.finfo(float).eps
# Shares of the loss that a further step may still promise.
_FINISHED, _CONVERGED = 1e-20, 1e-10
_FIRST_DAMPING, _STUCK = 1e-2, 1e9


@dataclass(frozen=True)
class Position:
    """A point, and the problem linearised there."""

    problem: Problem
    point: Floats
    triangle: Matrix
    """R of the weighted Jacobian, with the residuals as a last column."""
    step: Floats
    loss: float
    promise: float
    """How much of the loss the Gauss-Newton `step` promises to remove."""
    iterations: int
    is_stuck: bool = False
    """Whether no short step lowers the loss, which is all that a minimum at a kink can show."""

    @cached_property
    def slopes(self) -> Floats:
        """The length of each column of the Jacobian."""
        return np.hypot.reduce(self.triangle[:, :-1], axis=0)

    @cached_property
    def rounding(self) -> float:
        """How far rounding alone may move the vector of residuals."""
        return 2 * _EPSILON * (self.problem.size + float(self.slopes @ np.abs(self.point)))

    @property
    def thresholds(self) -> list[int]:
        """The parameters that only say where the curve jumps, and so have no slope."""
        return [position for position in sorted(self.problem.equation.jumping) if self.slopes[position] == 0]

    @property
    def blur(self) -> float:
        """Losses that differ by less than this are the same."""
        return 1e-9 * self.loss + self.rounding * (math.sqrt(self.loss) + 4 * self.rounding)

    @property
    def has_converged(self) -> bool:
        if not math.isfinite(self.loss):
            return False
        at_kink = self.is_stuck and bool(self.problem.equation.kinking)
        return at_kink or self.promise <= _CONVERGED * self.loss or self.promise <= 16 * self.rounding**2

    def is_nearer_than(self, other: Position) -> bool:
        """To the minimum, where the loss is too flat to tell."""
        return self.promise < other.promise and self.loss < other.loss + other.blur


def linearise(problem: Problem, point: Floats, iterations: int = 1) -> Position:
    points = point[None]
    triangles = problem.triangles(problem.equation.jacobian, points)
    step, [loss], _, [promise] = steps_from(triangles, problem.low - points, problem.high - points)
    return Position(problem, point, triangles[0], step[0], loss if loss >= 0 else math.inf, promise, iterations)


def polish(here: Position, most: int) -> Position:
    """Gauss-Newton steps while they help, damped after one that failed."""
    problem, failures, damping = here.problem, 0, 0.0
    while here.iterations < most and here.promise > _FINISHED * here.loss and failures < 4:
        checkpoint()
        step, promise = _damped_step(here, damping)
        there = linearise(problem, _moved(problem, here.point, step), here.iterations + 1)
        if _is_progress(here, there, promise):
            here, failures, damping = there, 0, damping / 10 if damping > _FIRST_DAMPING else 0
        elif here.promise <= here.rounding**2:
            break
        else:
            failures, damping = failures + 1, max(10 * damping, _FIRST_DAMPING)
    return here


def _damped_step(here: Position, damping: float) -> tuple[Floats, float]:
    """The step, and the fall in the loss that it promises."""
    if not damping:
        return here.step, here.promise
    points, scales = here.point[None], math.sqrt(damping) * here.slopes[None]
    found = steps_from(here.triangle[None], here.problem.low - points, here.problem.high - points, scales)
    return found.steps[0], here.loss - found.after[0]


def _is_progress(here: Position, there: Position, promise: float) -> bool:
    """Far out, a step that breaks its promise has strayed."""
    if here.promise > here.loss / 2:
        return there.loss < here.loss - promise / 2
    return there.loss < here.loss * (1 - 1e-9) or there.is_nearer_than(here)


def _moved(problem: Problem, points: Matrix, steps: Matrix) -> Matrix:
    """A step that was cut at a bound lands exactly on it."""
    if not problem.bounded:
        return points + steps
    low, high = problem.low, problem.high
    return np.where(steps <= low - points, low, np.where(steps >= high - points, high, points + steps))


def bent(steps: Matrix, points: Matrix, separation: Separation) -> Matrix:
    """The steps, with those of prefactors taken on a log scale, where their valleys are straight."""
    steps = steps.copy()
    for position in separation.prefactors:
        steps[:, position] = np.nan_to_num(points[:, position] * np.expm1(steps[:, position] / points[:, position]))
    return steps


class Descent:
    """Levenberg-Marquardt on the searched parameters, with the others solved for at every step (Kaufman 1975)."""

    def __init__(self, problem: Problem, points: Matrix, separation: Separation | None = None) -> None:
        self._problem, self._separation = problem, separation or problem.separation
        self._order = self._separation.solved + self._separation.searched
        self.points, self._triangles, self.losses = self._evaluated(points)
        self.iterations = np.zeros(len(points), int)
        self.damping = np.full(len(points), _FIRST_DAMPING)
        self._scales = np.zeros(points.shape)
        self._active = np.flatnonzero(np.isfinite(self.losses))

    def advance(self, iterations: int, tolerance: float, leaders: int | None = None) -> None:
        """Go on until a step promises under a share `tolerance` of the loss. Only the `leaders` go on, if given."""
        self._active = np.intersect1d(self._active, np.argsort(self.losses, kind="stable")[:leaders])
        for _ in range(iterations):
            promises = np.square(self._triangles[self._active, :-1, -1]).sum(axis=1)
            is_open = (promises > tolerance * self.losses[self._active]) & (self.damping[self._active] < _STUCK)
            self._active = self._active[is_open]
            if not self._active.size:
                break
            checkpoint()
            self._step()

    def _step(self) -> None:
        problem, active, solved = self._problem, self._active, len(self._separation.solved)
        points, triangles, damping = self.points[active], self._triangles[active], self.damping[active]
        # Scales that remember keep a parameter from leaping away as its effect fades.
        scales = np.maximum(self._scales[active] / 2, np.abs(triangles[:, solved:, :-1]).sum(axis=1))
        low, high = ((ends - points).take(self._order, axis=1) for ends in (problem.low, problem.high))
        found = steps_from(triangles, low, high, np.sqrt(damping)[:, None] * scales)
        steps = np.zeros(points.shape)
        steps[:, self._separation.searched] = found.steps[:, solved:]
        trials, triangles, losses = self._evaluated(_moved(problem, points, bent(steps, points, self._separation)))

        is_better = losses < found.before * (1 - 1e-14)
        kept_promise = found.before - losses > 0.3 * (found.before - found.after)
        damping *= np.where(is_better, np.where(kept_promise, 0.1, 2), np.where(damping < 1, 8, 100))
        self.damping[active], self._scales[active] = np.maximum(damping, 1e-30), scales
        better = active[is_better]
        self.points[better], self._triangles[better] = trials[is_better], triangles[is_better]
        self.losses[better] = losses[is_better]
        self.iterations[active] += 1

    def _evaluated(self, points: Matrix) -> tuple[Matrix, Matrix, Floats]:
        if self._separation.solved:
            points, _ = self._problem.settled(points, self._separation)
        triangles = self._problem.triangles(self._separation.jacobian, points)
        return points, triangles, np.fmin(np.square(triangles[:, :, -1]).sum(axis=1), np.inf)


def minimise(problem: Problem, point: Floats, most: int = ITERATIONS) -> Position:
    """The minimum that lies downhill of a point, by the cheapest method that reaches it."""
    here = polish(linearise(problem, point), min(most, 20))
    if here.has_converged:
        return polish(here, most)
    # Steps that did not converge may have strayed, so the careful method starts afresh.
    here = _descended(problem, point, 1, most, problem.separation)
    if not here.has_converged and problem.separation.prefactors:
        here = _descended(problem, here.point, here.iterations, most, problem.unseparated)
    return here


def _descended(problem: Problem, point: Floats, iterations: int, most: int, separation: Separation) -> Position:
    descent = Descent(problem, point[None], separation)
    descent.advance(most - iterations, _CONVERGED / 100)
    here = polish(linearise(problem, descent.points[0], iterations + int(descent.iterations[0])), most)
    return replace(here, is_stuck=bool(descent.damping[0] >= _STUCK))
