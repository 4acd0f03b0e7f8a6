"""The natural one among the points that give the same curve.

Symmetries are found by trying them: change signs or swap terms, solve for the rest, and see if the loss stays.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import combinations, islice

import numpy as np

from galton.engine.regression.nonlinear.descent import Position, linearise, minimise
from galton.engine.regression.nonlinear.problem import Problem, with_values
from galton.engine.regression.nonlinear.waves import half_turns, in_one_turn, lowest_alias
from galton.engine.roots import find_root
from galton.engine.shapes import Floats

_ROWS = 300
_MOST_VARIANTS = 600


@dataclass(frozen=True)
class Preference:
    start: Floats
    """The user's start, NaN where there is none. The form nearest to it wins."""
    ascending: list[int]
    """Parameters whose names promise an order, such as a bottom and a top."""

    def rank(self, problem: Problem, point: Floats) -> tuple[float, ...]:
        """Less is better: near the start, with positive widths, rates and amplitudes, and with terms in order."""
        is_signed = np.ones(point.size, bool)
        is_signed[[phase.position for phase in problem.separation.phases]] = False
        distance = np.nansum((np.abs(point - self.start) / (np.abs(point) + np.abs(self.start)))[is_signed])
        is_disordered = bool((np.diff(point[self.ascending]) < 0).any())
        searched = point[problem.separation.signed]
        negatives = int((searched < 0).sum()), int((point[is_signed] < 0).sum())
        return (self.departures(problem, point), round(distance, 4), is_disordered, *negatives, *searched)

    def departures(self, problem: Problem, point: Floats) -> int:
        """How many signs, and orders between like terms, are not the start's. Terms go by their first difference."""
        start, signed = self.start, problem.separation.signed
        count = np.count_nonzero(np.sign(point[signed]) * start[signed] < 0)
        for one, other in _like_terms(problem):
            gaps = ((start[a] - start[b], point[a] - point[b]) for a, b in zip(one, other, strict=True))
            count += next(((started < 0) != (ended < 0) for started, ended in gaps if abs(started) > 0), 0)
        return int(count)


def natural(here: Position, preference: Preference, slack: float = 0) -> Position:
    """Losses that differ by a share `slack` count as the same."""
    problem = here.problem
    if problem.equation.waves:
        here = lowest_alias(here)
    sample = problem.thinned(_ROWS)
    point, blur = here.point.copy(), here.blur + slack * here.loss
    for amplitude, _ in problem.separation.rotations:
        point[amplitude] = -1 if preference.start[amplitude] < 0 else 1
    [point], [loss] = sample.settled(point[None])
    for _ in range(2 * point.size):
        variants = np.array([point, *islice(_variants(problem, point), _MOST_VARIANTS)])
        variants, losses = sample.settled(variants[problem.admits(variants)])
        same = variants[np.abs(losses - loss) <= blur]
        best = min([point, *same[1:]], key=lambda one: preference.rank(problem, one))
        if best is point:
            break
        point = best
    searched = problem.separation.searched
    turned = [amplitude for amplitude, _ in problem.separation.rotations]
    if (point[searched] != here.point[searched]).any() or (point[turned] * here.point[turned] < 0).any():
        there = minimise(problem, point)
        here = replace(there, iterations=here.iterations) if there.loss <= here.loss + blur else here
    point = _with_thresholds_centred(here, in_one_turn(problem, here.point, preference.start))
    if (point == here.point).all():
        return here
    return replace(linearise(problem, point, here.iterations), is_stuck=here.is_stuck)


def _like_terms(problem: Problem) -> list[tuple[list[int], list[int]]]:
    return [(one, other) for one, other in combinations(problem.separation.terms, 2) if len(one) == len(other)]


def _variants(problem: Problem, point: Floats) -> Iterator[Floats]:
    searched = problem.separation.searched
    for one, other in _like_terms(problem):
        yield with_values(point, one + other, point[other + one])
    for position in searched:
        yield with_values(point, [position], -point[position])
    for pair in map(list, combinations(searched, 2)):
        yield with_values(point, pair, -point[pair])
        yield with_values(point, pair, point[pair[::-1]])
    yield from half_turns(problem, point)


def _with_thresholds_centred(here: Position, point: Floats) -> Floats:
    """Each threshold in the middle of the stretch over which no row changes sides."""
    for position in here.thresholds:
        ends = [
            _first_change(here.problem, point, position, bound[position])
            for bound in (here.problem.low, here.problem.high)
        ]
        centred = with_values(point, [position], ends[0] / 2 + ends[1] / 2)
        # In a wave the ends that were found may lie whole turns apart.
        if np.isfinite(centred[position]) and (here.problem.fitted(centred) == here.problem.fitted(point)).all():
            point = centred
    return point


def _first_change(problem: Problem, point: Floats, position: int, bound: float) -> float:
    fitted = problem.fitted(point)

    def has_changed(value: float) -> float:
        return 1.0 if (problem.fitted(with_values(point, [position], value)) != fitted).any() else -1.0

    return find_root(has_changed, *sorted([point[position], bound]))
