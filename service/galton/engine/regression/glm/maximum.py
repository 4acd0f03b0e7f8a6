"""The maximum of a GLM's likelihood: where to start, whether there is one, and whether it lies on an edge."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from galton.engine.errors import Refusal
from galton.engine.regression.glm.newton import Iterate, descend
from galton.engine.regression.glm.problem import Problem
from galton.engine.regression.glm.separation import overlap_is_proven, require_overlap
from galton.engine.regression.least_squares import Solution, solve

_USUAL_STEPS = 12
_MOST_STEPS = 200
_BARRIERS = 0.1 ** np.arange(1, 11)
_EDGE_WIDTH = 1e-6


class Maximum(NamedTuple):
    iterate: Iterate
    on_edge: bool = False
    """Whether some row's mean is held at 0 or 1, where the link would carry it further."""


def first_guess(problem: Problem) -> Solution:
    """Least squares on the link's scale, which also finds the collinear columns. A sample shows if there are none."""
    if problem.sample and problem.matrix.design.intercept and not (guess := first_guess(problem.sample)).dropped:
        return guess
    means = problem.likelihood.smoothed(problem.y, problem.trials)
    if np.isfinite(problem.link.span(problem.likelihood.largest_mean)).any():  # only a level fit surely stays inside
        means = np.full(means.size, means.mean())
    return solve(problem.matrix, problem.link.predictor(means) - problem.offset, refine=False)


def find_maximum(problem: Problem, guess: Iterate, *, overlap_known: bool = False) -> Maximum:
    attempts = (descend(problem, start, _USUAL_STEPS) for start in _starts(problem, guess))
    iterate = _after_pilot(problem, guess) or next((one for one in attempts if math.isfinite(one.decrement)), None)
    if iterate is None:
        detail = "No coefficients were found that give every row a valid mean with this link."
        raise Refusal(f"{detail} Check the offset, add an intercept, or use another link.", "cannot_fit", "#/link")
    if not (overlap_known or overlap_is_proven(iterate)):
        earlier, iterate = iterate, descend(problem, iterate, _USUAL_STEPS)
        if not overlap_is_proven(iterate):
            require_overlap(problem, np.abs(guess.root).sum(axis=1) > 0, iterate.estimates - earlier.estimates)
    if has_edge(problem) and not _is_inside(problem, iterate):
        return _along_barriers(problem, guess)
    if not iterate.converged and not (iterate := descend(problem, iterate, _MOST_STEPS)).converged:
        raise _not_converged()
    return Maximum(iterate)


def _after_pilot(problem: Problem, guess: Iterate) -> Iterate | None:
    """The fit to a sample of many rows leaves only a few steps to take over all of them."""
    if guess.iterations or problem.sample is None:
        return None
    pilot = descend(problem.sample, guess, _USUAL_STEPS)
    return whole if pilot.converged and (whole := descend(problem, pilot, _USUAL_STEPS)).converged else None


def _starts(problem: Problem, guess: Iterate) -> Iterator[Iterate]:
    """After the guess come level fits: at the overall mean, and then ever further off, to outweigh an offset."""
    yield guess
    level = solve(problem.matrix, np.ones(problem.matrix.n), refine=False).estimates
    mean = problem.likelihood.smoothed(problem.y, problem.trials).mean(keepdims=True)
    [height] = problem.link.predictor(mean)
    for shift in (np.mean(problem.offset), np.min(problem.offset), np.max(problem.offset)):
        yield guess._replace(estimates=(height - shift) * level)
    for power in range(1, 8):
        yield guess._replace(estimates=height * level / 4**power)


def _edges(problem: Problem) -> list[tuple[float, float]]:
    """The ends of the mean's range that the link reaches at a finite predictor, each with that predictor."""
    ends = np.array([0.0, problem.likelihood.largest_mean])
    return [pair for pair in zip(ends, problem.link.predictor(ends), strict=True) if math.isfinite(sum(pair))]


def has_edge(problem: Problem) -> bool:
    """Only a row whose response is itself on an edge can be drawn there."""
    return any((problem.y == end * problem.trials).any() for end, _ in _edges(problem))


def _is_inside(problem: Problem, iterate: Iterate) -> bool:
    predictor = problem.predictor(iterate.estimates)
    gaps = (np.abs(predictor - edge) * problem.trials for _, edge in _edges(problem))
    return iterate.converged and all(gap.min() > _EDGE_WIDTH for gap in gaps)


def softened(problem: Problem, barrier: float) -> Problem:
    """With its responses moved off the edges, which amounts to a logarithmic barrier there."""
    most = problem.trials * problem.likelihood.largest_mean
    return replace(problem, y=np.clip(problem.y, barrier, most - barrier))


def _along_barriers(problem: Problem, guess: Iterate) -> Maximum:
    """Plain steps can jam on an edge, so they are kept off it by a barrier, which is then let fall."""
    iterate = next(start for start in _starts(problem, guess) if math.isfinite(problem.around(*start[:2]).loss))
    for barrier in _BARRIERS:
        lower = descend(softened(problem, barrier), iterate, _MOST_STEPS, math.sqrt(barrier) / 1000)
        if not lower.converged:
            if barrier > _EDGE_WIDTH:
                raise _not_converged()
            break
        iterate = lower
    free = descend(problem, iterate, _USUAL_STEPS)
    return Maximum(free) if _is_inside(problem, free) else Maximum(iterate, on_edge=True)


def _not_converged() -> Refusal:
    advice = "Try fewer terms or another link, and check that any offset is on the link's scale, as `log(hours)` is."
    return Refusal(f"The fit did not converge. {advice}", "not_converged", "#/formula")
