"""Fresh guesses at some parameters, drawn one after another so that each suits those before it."""

from functools import partial

import numpy as np

from galton.engine.job import checkpoint
from galton.engine.regression.nonlinear.chances import Chances
from galton.engine.regression.nonlinear.equation import PRODUCTS, SUMS, Equation
from galton.engine.regression.nonlinear.places import Places
from galton.engine.shapes import Floats, Matrix


def redrawn(chances: Chances, points: Matrix, part: list[int], *, shuffled: bool = False) -> Matrix:
    """The points with this part drawn afresh. A `shuffled` order serves formulas that the usual one does not."""
    problem, points = chances.problem, points.copy()
    known = set(problem.separation.searched) - set(part)
    order = (
        chances.random.permutation(part).tolist() if shuffled else sorted(part, key=partial(_turn, problem.equation))
    )
    for position in order:
        checkpoint()
        guesses = Places(chances, points, known).guesses(position)
        points[:, position] = _within_bounds(chances, guesses, problem.low[position], problem.high[position])
        known.add(position)
    return points


def _within_bounds(chances: Chances, guesses: Floats, low: float, high: float) -> Floats:
    """Guesses that failed, and a few others, are replaced by blind ones."""
    count = guesses.size
    is_blind = ~np.isfinite(guesses) | (guesses == 0) | (chances.random.random(count) < 0.08)
    guesses = np.where(is_blind, chances.scatter(count, 2, 0.75), guesses)
    guesses = np.where((guesses < low) | (guesses > high), -guesses, guesses)
    is_outside = (guesses < low) | (guesses > high)
    if np.isfinite(high - low):
        inside = low + (high - low) * chances.random.random(count) ** chances.random.choice([1, 1, 6], count)
        return np.where(is_outside | (chances.random.random(count) < 0.2), inside, guesses)
    end, inward = (low, 1) if np.isfinite(low) else (high, -1)
    return np.where(is_outside, end + inward * abs(end) * chances.scatter(count, 2) / 4, guesses)


def _turn(equation: Equation, position: int) -> tuple[int, bool, int]:
    """Inner parameters are drawn first. In one sum, constants come last, to offset the rest: the barest first."""
    step, is_constant, depth = equation.parameter_steps[position], True, 0
    while users := equation.users[step]:
        is_constant, depth = step not in equation.varying, depth + 1
        step = min(users, key=lambda user: (user not in equation.varying, user))
        if step in equation.varying and equation.operation(step) not in PRODUCTS:
            break
    while (users := equation.users[step]) and {equation.operation(step), equation.operation(users[0])} <= SUMS:
        step = users[0]
    return step, is_constant, depth
