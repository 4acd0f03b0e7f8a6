"""The turns and aliases of a wave, by which many points give the same curve."""

import math
from collections.abc import Iterator

import numpy as np

from galton.engine.expressions import Program
from galton.engine.regression.nonlinear.descent import Descent, Position, minimise
from galton.engine.regression.nonlinear.patterns import spacing
from galton.engine.regression.nonlinear.problem import Problem, with_values
from galton.engine.shapes import Floats


def _angles(problem: Problem, wave: int, point: Floats) -> tuple[Floats, Floats]:
    """The ends of the column that a wave runs along, and the wave's angle at each."""
    program = Program(problem.equation.tape, problem.equation.tape.steps[wave].arguments)
    x = problem.column_under(wave)
    rows = [x.argmin(), x.argmax()]
    [angles] = program(problem.named(point[None]) | {name: one[rows] for name, one in problem.columns.items()})
    return x[rows], angles


def lowest_alias(here: Position) -> Position:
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
    is_plain = any(phase.wave == wave for _, phase in problem.separation.rotations)
    if not repeat / (2 if is_plain else 4) < advance < math.inf:
        return
    for position in sorted(problem.equation.parameters_under[wave]):
        _, doubled = _angles(problem, wave, with_values(point, [position], 2 * point[position]))
        power = np.log2(np.ptp(doubled) / advance)  # 1 for a frequency, and -1 for a period
        for divisions in (4, 3, 2, 1, 0.5) if abs(abs(power) - 1) < 1e-3 else ():
            lowest = math.remainder(advance, divisions * repeat)
            if 0 < abs(lowest) < advance:
                alias = with_values(point, [position], point[position] * (abs(lowest) / advance) ** round(power))
                yield _turned_to(problem, wave, alias, angles[0] if lowest > 0 else _mirrored(problem, wave, angles[0]))


def _mirrored(problem: Problem, wave: int, angle: float) -> float:
    """The angle from which a wave that runs backwards takes the same course."""
    return math.pi - angle if problem.equation.operation(wave) == "sin" else -angle


def _turned_to(problem: Problem, wave: int, point: Floats, angle: float) -> Floats:
    """The point with the wave at this angle in its first row, if it has a phase."""
    for phase in problem.separation.phases:
        if phase.wave == wave:
            [rate] = phase.rate(problem.named(point[None]))
            # Whole turns would cost the phase its digits.
            turn = (angle - _angles(problem, wave, point)[1][0] + math.pi) % (2 * math.pi) - math.pi
            return with_values(point, [phase.position], point[phase.position] + turn / rate)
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


def half_turns(problem: Problem, point: Floats) -> Iterator[Floats]:
    """Each wave turned upside down, and run backwards. A phase that is solved for needs neither."""
    for position, wave, *_ in problem.separation.phases:
        if position in problem.separation.searched:
            angle, _ = _angles(problem, wave, point)[1]
            yield _turned_to(problem, wave, point, angle + math.pi)
            for other in sorted(problem.equation.parameters_under[wave] - {position}):
                backwards = with_values(point, [other], -point[other])
                yield _turned_to(problem, wave, backwards, _mirrored(problem, wave, angle))
