"""The global search: screen many guesses, descend from the best, then redraw parts of the best minima."""

from collections.abc import Iterator
from itertools import combinations

import numpy as np

from galton.engine.job import report
from galton.engine.regression.nonlinear.chances import Chances
from galton.engine.regression.nonlinear.descent import Descent
from galton.engine.regression.nonlinear.guesses import redrawn
from galton.engine.regression.nonlinear.problem import Problem
from galton.engine.shapes import Floats, Matrix

_MOST_ROUNDS = 40
_GUESSES_PER_DESCENT = 40
_WHOLE, _PART = 8, 5  # descents from fresh guesses for each parameter, and from each redrawn part
_PARTS_IN_A_ROUND = 8
_LEADERS = 8
_IMPROVEMENT, _SAME_MINIMUM = 1e-3, 1e-5
_EXACT = 1e-14


def search(problem: Problem, rows: int, start: Floats, known: Floats | None, persistence: int) -> tuple[Matrix, Floats]:
    """Distinct minima on a sample of so many rows, best first, and their losses there.

    `start` is NaN where the user gave none, and `known` is the best minimum so far. The search ends after some
    rounds without gain: more for more parameters, and in proportion to `persistence`.
    """
    sample, searched, random = problem.thinned(rows), problem.separation.searched, np.random.default_rng(rows)
    blank = np.nan_to_num(start)[None]
    points, losses = ranked(*sample.settled(blank if known is None else known[None]))
    if not searched:
        return points, losses
    chances = Chances(problem, (problem.y - problem.y.mean()) * problem.multipliers, random)
    if 0 < len(unstarted := [position for position in searched if np.isnan(start[position])]) < len(searched):
        points, losses = _joined(sample, points, losses, [_screened(sample, chances, blank, unstarted, _PART)])
    breadth, stale = min(len(searched), 4), 0
    for rounds in range(_MOST_ROUNDS):
        best = losses.min(initial=np.inf)
        starts = [points[:2], _screened(sample, chances, blank, searched, _WHOLE * breadth, stale % 2 == 1)]
        if rounds and len(points):
            parents = points[[0, 0, 0, *range(min(len(points), 3 + stale))]]
            starts += [_screened(sample, chances, parents, part, _PART) for part in _parts(problem, random)]
        points, losses = _joined(sample, points, losses, starts)
        stale = 0 if losses.min(initial=np.inf) < best * (1 - _IMPROVEMENT) else stale + 1
        if stale >= breadth * persistence or losses.min(initial=np.inf) <= (_EXACT * sample.size) ** 2:
            break
        if stale == 0:
            chances = Chances(problem, problem.residuals(points[0]), random)
        report(rounds + 1, _MOST_ROUNDS)
    return points, losses


def _joined(sample: Problem, points: Matrix, losses: Floats, starts: list[Matrix]) -> tuple[Matrix, Floats]:
    """The best of the known minima and of those below the starts."""
    descent = Descent(sample, np.concatenate(starts))
    descent.advance(10, 1e-6)
    descent.advance(25, 1e-7, _LEADERS)
    return ranked(np.concatenate([points, descent.points]), np.concatenate([losses, descent.losses]))


def _screened(
    sample: Problem, chances: Chances, parents: Matrix, part: list[int], kept: int, shuffled: bool = False
) -> Matrix:
    """Of many guesses at a part: the best, and some runners-up, which are likelier to lie in other valleys."""
    guesses = redrawn(
        chances, np.resize(parents, (kept * _GUESSES_PER_DESCENT, parents.shape[1])), part, shuffled=shuffled
    )
    points, losses = sample.settled(guesses)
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


def ranked(points: Matrix, losses: Floats) -> tuple[Matrix, Floats]:
    """The best few whose losses differ, best first."""
    order = np.argsort(losses, kind="stable")[: np.isfinite(losses).sum()]
    is_distinct = np.diff(losses[order], prepend=-1) > _SAME_MINIMUM * losses[order]
    best = order[is_distinct][:_LEADERS]
    return points[best], losses[best]
