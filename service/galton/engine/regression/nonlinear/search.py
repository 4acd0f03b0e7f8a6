"""The global search: screen many guesses, descend from the best, then redraw parts of the best minima."""

from collections.abc import Iterator
from itertools import combinations

import numpy as np

from galton.engine.job import report
from galton.engine.regression.nonlinear.descent import Descent, Position, minimise
from galton.engine.regression.nonlinear.guesses import Guesser
from galton.engine.regression.nonlinear.problem import Problem
from galton.engine.shapes import Floats, Matrix

_MOST_ROUNDS = 40
_GUESSES, _GUESSES_FOR_A_PART = 400, 160
_DESCENTS, _DESCENTS_FOR_A_PART = 16, 5
_PARTS_IN_A_ROUND = 8
_LEADERS = 8
_IMPROVEMENT, _SAME_MINIMUM = 1e-3, 1e-5
_EXACT = 1e-14
_NUDGED_CELLS = 100_000


def search(problem: Problem, rows: int, start: Floats, known: Floats | None) -> tuple[Matrix, Floats]:
    """Distinct minima on a sample of so many rows, best first, and their losses there.

    `start` is NaN where the user gave none, and `known` is the best minimum so far.
    """
    sample, searched, random = problem.thinned(rows), problem.separation.searched, np.random.default_rng(rows)
    blank = np.nan_to_num(start, nan=0.0)[None]
    points, losses = _ranked(*sample.settled(blank if known is None else known[None]))
    if not searched:
        return points, losses
    guesser = Guesser(problem, (problem.y - problem.y.mean()) * problem.multipliers, random)
    unstarted = [position for position in searched if np.isnan(start[position])]
    patience, stale = min(len(searched), 4), 0
    for rounds in range(_MOST_ROUNDS):
        starts = [
            points[:2],
            _screened(sample, guesser, blank, searched, _GUESSES * patience, _DESCENTS * patience // 2),
        ]
        if rounds == 0 and 0 < len(unstarted) < len(searched):
            starts.append(_screened(sample, guesser, blank, unstarted, _GUESSES, _DESCENTS))
        if rounds > 0 and len(points):
            parents = points[[0, 0, 0, *range(min(len(points), 3))]]
            for part in _parts(problem, random):
                starts.append(_screened(sample, guesser, parents, part, _GUESSES_FOR_A_PART, _DESCENTS_FOR_A_PART))
        descent = Descent(sample, np.concatenate(starts))
        descent.advance(10, 1e-6)
        descent.advance(25, 1e-7, _LEADERS)
        best = losses.min(initial=np.inf)
        points, losses = _ranked(np.concatenate([points, descent.points]), np.concatenate([losses, descent.losses]))
        stale = 0 if losses.min(initial=np.inf) < best * (1 - _IMPROVEMENT) else stale + 1
        if stale >= patience or losses.min(initial=np.inf) <= (_EXACT * sample.size) ** 2:
            break
        if stale == 0:
            guesser = Guesser(problem, problem.residuals(points[0]), random)
        report(rounds + 1, _MOST_ROUNDS)
    return points, losses


def _screened(sample: Problem, guesser: Guesser, parents: Matrix, part: list[int], count: int, kept: int) -> Matrix:
    """Of `count` guesses: the best, and some runners-up, which are likelier to lie in other valleys."""
    points, losses = sample.settled(guesser.redrawn(np.resize(parents, (count, parents.shape[1])), part))
    order = np.argsort(losses, kind="stable")[: np.isfinite(losses).sum()]
    ranks = np.arange(kept) + (np.linspace(0, 1, kept) ** 5 * order.size / 4).astype(int)
    return points[order[ranks[ranks < order.size]]]


def _parts(problem: Problem, random: np.random.Generator) -> Iterator[list[int]]:
    """Sets of parameters to redraw together: whole terms first, then single ones and pairs."""
    searched, terms = problem.separation.searched, problem.separation.terms
    small = [[one] for one in searched] + [list(pair) for pair in combinations(searched, 2)]
    parts = [terms[index] for index in random.permutation(len(terms))]
    parts += [small[index] for index in random.permutation(len(small)) if small[index] not in terms]
    yield from [part for part in parts if len(part) < len(searched)][:_PARTS_IN_A_ROUND]


def _ranked(points: Matrix, losses: Floats) -> tuple[Matrix, Floats]:
    order = np.argsort(losses, kind="stable")[: np.isfinite(losses).sum()]
    is_distinct = np.diff(losses[order], prepend=-1) > _SAME_MINIMUM * losses[order]
    best = order[is_distinct][:_LEADERS]
    return points[best], losses[best]


def nudged(here: Position) -> Position:
    """The best of the small minima near a position: a kink or a jump has one between each pair of rows."""
    problem, random = here.problem, np.random.default_rng(0)
    guesser, count = Guesser(problem, problem.residuals(here.point), random), max(_NUDGED_CELLS // problem.n, 24)
    kinks = sorted(problem.equation.kinking & set(problem.separation.searched))
    parts, failures = [[one] for one in kinks] + [kinks] * (2 if len(kinks) > 1 else 0), 0
    while failures < 3:
        failures += 1
        for part in parts:
            points = np.tile(here.point, (min(count, 400), 1))
            towards = guesser.redrawn(points, part) - points
            points, losses = problem.settled(points + towards * (0.3 / problem.n) ** random.random((len(points), 1)))
            if losses.min() < here.loss - here.blur:
                there = minimise(problem, points[losses.argmin()])
                here, failures = (there, 0) if there.loss < here.loss - here.blur else (here, failures)
    return here
