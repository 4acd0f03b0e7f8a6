"""The natural one among the points that give the same curve.

Symmetries are found by trying them: change signs or swap terms, solve for the rest, and see if the loss stays.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import combinations, islice

import numpy as np

from galton.engine.expressions import Program
from galton.engine.regression.nonlinear.descent import Descent, Position, linearise, minimise
from galton.engine.regression.nonlinear.problem import Problem
from galton.engine.regression.nonlinear.spectrum import spacing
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
        negatives = np.count_nonzero(searched < 0), np.count_nonzero(point[is_signed] < 0)
        return (self.departures(problem, point), round(distance, 4), is_disordered, *negatives, *searched)

    def departures(self, problem: Problem, point: Floats) -> int:
        """How many signs, and orders between like terms, are not the start's. Terms go by their first difference."""
        start, signed = self.start, problem.separation.signed
        count = np.count_nonzero(np.sign(point[signed]) * start[signed] < 0)
        for one, other in _like_terms(problem):
            gaps = ((start[a] - start[b], point[a] - point[b]) for a, b in zip(one, other, strict=True))
            count += next(((started < 0) != (ended < 0) for started, ended in gaps if abs(started) > 0), 0)
        return int(count)


def natural(here: Position, preference: Preference) -> Position:
    problem = here.problem
    if problem.equation.waves:
        here = _lowest_alias(here)
    sample = problem.thinned(_ROWS)
    point = here.point.copy()
    for amplitude, _ in problem.separation.rotations:
        point[amplitude] = -1 if preference.start[amplitude] < 0 else 1
    [point], [loss] = sample.settled(point[None])
    for _ in range(2 * point.size):
        variants = np.array([point, *islice(_variants(problem, point), _MOST_VARIANTS)])
        variants, losses = sample.settled(variants[problem.admits(variants)])
        same = variants[np.abs(losses - loss) <= here.blur]
        best = min([point, *same[1:]], key=lambda one: preference.rank(problem, one))
        if best is point:
            break
        point = best
    searched = problem.separation.searched
    turned = [amplitude for amplitude, _ in problem.separation.rotations]
    if (point[searched] != here.point[searched]).any() or (point[turned] * here.point[turned] < 0).any():
        there = minimise(problem, point)
        here = replace(there, iterations=here.iterations) if there.loss <= here.loss + here.blur else here
    point = _with_thresholds_centred(here, in_one_turn(problem, here.point, preference.start))
    if (point == here.point).all():
        return here
    return replace(linearise(problem, point, here.iterations), is_stuck=here.is_stuck)


def _like_terms(problem: Problem) -> list[tuple[list[int], list[int]]]:
    return [(one, other) for one, other in combinations(problem.separation.terms, 2) if len(one) == len(other)]


def _variants(problem: Problem, point: Floats) -> Iterator[Floats]:
    searched = problem.separation.searched
    for one, other in _like_terms(problem):
        yield _with(point, one + other, point[other + one])
    for position in searched:
        yield _with(point, [position], -point[position])
    for pair in map(list, combinations(searched, 2)):
        yield _with(point, pair, -point[pair])
        yield _with(point, pair, point[pair[::-1]])
    for phase in problem.separation.phases:
        if phase.position in searched:  # the others are solved for
            wave, (angle, _) = phase.wave, _angles(problem, phase.wave, point)[1]
            yield _turned_to(problem, wave, point, angle + math.pi)
            for position in sorted(problem.equation.parameters_under[wave] - {phase.position}):
                backwards = _with(point, [position], -point[position])
                yield _turned_to(problem, wave, backwards, _mirrored(problem, wave, angle))


def _with(point: Floats, positions: list[int], values: Floats | float) -> Floats:
    changed = point.copy()
    changed[positions] = values
    return changed


def _angles(problem: Problem, wave: int, point: Floats) -> tuple[Floats, Floats]:
    """The ends of the column that a wave runs along, and the wave's angle at each."""
    program = Program(problem.equation.tape, problem.equation.tape.steps[wave].arguments)
    x = problem.column_under(wave)
    rows = [x.argmin(), x.argmax()]
    [angles] = program(problem.named(point[None]) | {name: one[rows] for name, one in problem.columns.items()})
    return x[rows], angles


def _lowest_alias(here: Position) -> Position:
    """Rounded or nearly even spacing lets an alias fit a little better by chance, so it must win clearly."""
    problem = here.problem
    for wave in problem.equation.waves:
        if aliases := list(_aliases(problem, wave, here.point)):
            points = np.array([here.point, *aliases])[::-1]
            descent = Descent(problem, points[problem.admits(points)])
            descent.advance(10, 1e-6)
            allowed = here.loss * (1 + 6 / max(problem.n - here.point.size, 1)) + here.blur
            if (equals := np.flatnonzero(descent.losses[:-1] <= allowed)).size:
                here = minimise(problem, descent.points[equals[0]])
    return here


def _aliases(problem: Problem, wave: int, point: Floats) -> Iterator[Floats]:
    """Points with a lower frequency that agrees with this one on an even grid. The last is the likeliest."""
    ends, angles = _angles(problem, wave, point)
    advance, gap = abs(angles[1] - angles[0]), spacing(problem.column_under(wave))
    # The advance at which a wave turns once from row to row. A square or an absolute value repeats in half of it.
    repeat = 2 * math.pi * (ends[1] - ends[0]) / gap if gap else math.inf
    if not repeat / 4 < advance < math.inf:
        return
    for position in sorted(problem.equation.parameters_under[wave]):
        power = np.log2(np.ptp(_angles(problem, wave, _with(point, [position], 2 * point[position]))[1]) / advance)
        for divisions in (4, 3, 2, 1, 0.5) if abs(abs(power) - 1) < 1e-3 else ():
            lowest = math.remainder(advance, divisions * repeat)
            if 0 < abs(lowest) < advance:
                alias = _with(point, [position], point[position] * (abs(lowest) / advance) ** round(power))
                yield _turned_to(problem, wave, alias, angles[0] if lowest > 0 else _mirrored(problem, wave, angles[0]))


def _mirrored(problem: Problem, wave: int, angle: float) -> float:
    """The angle from which a wave that runs backwards takes the same course."""
    return math.pi - angle if problem.equation.operation(wave) == "sin" else -angle


def _turned_to(problem: Problem, wave: int, point: Floats, angle: float) -> Floats:
    """The point with the wave at this angle in its first row, if it has a phase."""
    for phase in problem.separation.phases:
        if phase.wave == wave:
            [rate] = phase.rate(problem.named(point[None]))
            turn = angle - _angles(problem, wave, point)[1][0]
            return _with(point, [phase.position], point[phase.position] + turn / rate)
    return point


def in_one_turn(problem: Problem, point: Floats, start: Floats) -> Floats:
    """Each phase within half a turn of its start, or of 0. A shift along x is put near the first row."""
    point = point.copy()
    for position, wave, program, is_shift in problem.separation.phases:
        [rate] = program(problem.named(point[None]))
        natural = point[position] - _angles(problem, wave, point)[1][0] / rate if is_shift else 0
        low, high, turn = problem.low[position], problem.high[position], 2 * np.pi / np.abs(rate)
        centre = np.clip(natural if np.isnan(start[position]) else start[position], low + turn / 2, high - turn / 2)
        if low <= (wrapped := point[position] - turn * np.rint((point[position] - centre) / turn)) <= high:
            point[position] = wrapped
    return point


def _with_thresholds_centred(here: Position, point: Floats) -> Floats:
    """Each threshold in the middle of the stretch over which no row changes sides."""
    for position in here.thresholds:
        ends = [
            _first_change(here.problem, point, position, bound[position])
            for bound in (here.problem.low, here.problem.high)
        ]
        centred = _with(point, [position], ends[0] / 2 + ends[1] / 2)
        # In a wave the ends that were found may lie whole turns apart.
        if np.isfinite(centred[position]) and (here.problem.fitted(centred) == here.problem.fitted(point)).all():
            point = centred
    return point


def _first_change(problem: Problem, point: Floats, position: int, bound: float) -> float:
    fitted = problem.fitted(point)

    def has_changed(value: float) -> float:
        return 1.0 if (problem.fitted(_with(point, [position], value)) != fitted).any() else -1.0

    return find_root(has_changed, *sorted([point[position], bound]))
