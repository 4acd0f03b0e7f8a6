"""Newton's method with step-halving. Where the loss is not convex it takes Fisher's scoring step instead."""

import math
from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack

from galton.engine.job import checkpoint
from galton.engine.regression.glm.problem import Problem, Quadratic
from galton.engine.shapes import Floats, Matrix

# The step that follows these tests is still taken, and squares the error.
_SMALL_DECREMENT = 3e-7  # times the root of the rows, as that many times less of it is left
_SMALL_STEP = 1e-5
_LOSS_ROUNDING = 1e-11
_MOST_HALVINGS = 60
_WILD_LOSS = 1e3  # for each row


class Iterate(NamedTuple):
    estimates: Floats
    root: Matrix
    """Its columns span the directions in which estimates may move. root @ root.T inverts the last curvature."""
    decrement: float = math.inf
    """The length of the last step, in standard errors."""
    converged: bool = False
    iterations: int = 0


def descend(problem: Problem, start: Iterate, most_steps: int, tolerance: float | None = None) -> Iterate:
    """Go towards the least loss. The decrement stays infinite if the start gives some row no valid mean."""
    estimates, root, decrement, steps = start.estimates, start.root, math.inf, 0
    tolerance = tolerance or _SMALL_DECREMENT * math.sqrt(problem.matrix.n)
    here = problem.around(estimates, root)
    while steps < most_steps and math.isfinite(here.loss):
        steps += 1
        turn = inverse_root(here.curvature)
        if turn is None and (turn := _scoring_turn(problem, estimates, root)) is None:
            break
        root, pull = root @ turn, here.score @ turn
        step, previous, decrement = root @ pull, decrement, math.sqrt(pull @ pull)
        # In a very ill-conditioned design, rounding keeps the decrement from falling further.
        settled = decrement < tolerance or previous / 2 < decrement < 300 * tolerance
        if settled and np.abs(step).sum() < _SMALL_STEP * (1 + np.abs(estimates).sum()):
            return Iterate(estimates + step, root, decrement, True, start.iterations + steps)
        if (moved := _line_search(problem, estimates, step, root, here.loss, decrement)) is None:
            break
        estimates, here = moved
    return Iterate(estimates, root, decrement, False, start.iterations + steps)


def _line_search(
    problem: Problem, estimates: Floats, step: Floats, root: Matrix, loss: float, decrement: float
) -> tuple[Floats, Quadratic] | None:
    for _ in range(_MOST_HALVINGS):
        checkpoint()
        if (there := problem.around(estimates + step, root)).loss <= loss + _LOSS_ROUNDING * (1 + loss):
            break
        step = step / 2
    else:
        return None
    # High on an exponential a step gains only a factor of e, which is more than the half that a parabola promises.
    if there.loss > _WILD_LOSS * problem.matrix.n and loss - there.loss > 0.6 * decrement**2:
        while (further := problem.around(estimates + 2 * step, root)).loss < there.loss:
            checkpoint()
            step, there = 2 * step, further
    return estimates + step, there


def inverse_root(curvature: Matrix) -> Matrix | None:
    """The triangle T with T' curvature T = 1, if the curvature is positive."""
    if curvature.size == 0:
        return curvature
    upper, failed = lapack.dpotrf(curvature)
    return None if failed or not np.isfinite(upper.trace()) else lapack.dtrtri(upper)[0]


def _scoring_turn(problem: Problem, estimates: Floats, root: Matrix) -> Matrix | None:
    information = problem.around(estimates, root, expected=True).curvature
    return inverse_root(information + 1e-14 * information.trace() * np.eye(len(information)))
