"""Plain gradient descent on the mean squared error, with the path that it took."""

import math
from dataclasses import dataclass

import numpy as np

from galton.engine.errors import Refusal
from galton.engine.job import checkpoint, report
from galton.engine.regression.nonlinear.descent import Position, linearise
from galton.engine.regression.nonlinear.problem import Problem
from galton.engine.results import Described
from galton.engine.shapes import Floats, Number

ITERATIONS = 100_000
_MOST_STEPS_SHOWN = 200
_FINISHED = 1e-15
_DIVERGED = 1e12
_LEAP = 8


@dataclass(frozen=True)
class TraceStep(Described):
    iteration: int
    """The steps taken so far."""
    loss: Number
    """The mean squared error, weighted if the fit is."""
    parameters: dict[str, float]
    """The value of each parameter."""


def descend_gradient(
    problem: Problem, start: Floats, rate: float | None, most: int
) -> tuple[Position, list[TraceStep]]:
    """Without a `rate`, each parameter's is scaled to its effect, and each step's length is chosen as it goes."""
    here = first = linearise(problem, start, 0)
    if not math.isfinite(here.loss):
        raise Refusal("The curve is not finite at `start`. Give other values.", "not_finite", "#/start")
    per_row, trace, stride = problem.unit / problem.n * problem.unit, [], 1
    while True:
        checkpoint()
        report(here.iterations, most)
        if here.iterations % stride == 0:
            trace.append(here)
        if len(trace) == _MOST_STEPS_SHOWN:
            trace, stride = trace[::2], 2 * stride
        if here.iterations == most or here.promise <= max(_FINISHED * here.loss, here.rounding**2):
            break
        there = _chosen_step(here) if rate is None else _stepped(here, 2 * rate * per_row * _downhill(here))
        if there is here:
            break
        if not there.loss < _DIVERGED * first.loss:
            safe = 0.5 / per_row / np.linalg.norm(first.triangle[:, :-1], 2) ** 2
            detail = f"Gradient descent diverged. Try a `learning_rate` under {safe:.2g}, or leave it out."
            raise Refusal(detail, "not_converged", "#/learning_rate")
        here = there
    if not here.has_converged:
        detail = f"Gradient descent had not converged after {here.iterations:,} steps."
        advice = "Raise `max_iterations`, change `learning_rate` or leave it out, or use `solver` auto."
        raise Refusal(f"{detail} {advice}", "not_converged")
    names, shown = problem.equation.parameters, trace if trace[-1] is here else [*trace, here]
    return here, [
        TraceStep(one.iterations, one.loss * per_row, dict(zip(names, one.point.tolist(), strict=True)))
        for one in shown
    ]


def _downhill(here: Position) -> Floats:
    """Half the negative gradient of the loss."""
    return here.triangle[:, -1] @ here.triangle[:, :-1]


def _stepped(here: Position, step: Floats) -> Position:
    problem = here.problem
    return linearise(problem, np.minimum(np.maximum(here.point + step, problem.low), problem.high), here.iterations + 1)


def _chosen_step(here: Position) -> Position:
    """To about the lowest point along the gradient. Falling short of it breaks the zigzag (Raydan and Svaiter 2002)."""
    problem, slopes = here.problem, np.where(here.slopes > 0, here.slopes, np.inf)
    scaled = _downhill(here) / slopes
    scaled[np.where(scaled > 0, here.point == problem.high, here.point == problem.low)] = 0
    change = here.triangle[:, :-1] @ (direction := scaled / slopes)
    length = (scaled @ scaled) / (change @ change) * (0.5 if here.iterations % _LEAP == 0 else 0.95)
    for halvings in range(40):
        there = _stepped(here, direction * length / 2**halvings)
        if there.loss < here.loss or (not here.has_converged and there.is_nearer_than(here)):
            return there
    return here
