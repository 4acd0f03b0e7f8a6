"""The local search for curves with kinks or jumps, which have a small minimum between each pair of rows."""

import numpy as np

from galton.engine.regression.nonlinear.chances import Chances
from galton.engine.regression.nonlinear.descent import Position, minimise
from galton.engine.regression.nonlinear.guesses import redrawn
from galton.engine.roots import find_root
from galton.engine.shapes import Floats, Matrix

_NUDGED_CELLS = 100_000
_ROWS_SCANNED = 1000


def nudged(here: Position) -> Position:
    """The best of the small minima near a position."""
    problem, random = here.problem, np.random.default_rng(0)
    chances = Chances(problem, problem.residuals(here.point), random)
    count = min(max(_NUDGED_CELLS // problem.n, 24), 400)
    kinks = sorted(problem.equation.kinking & set(problem.separation.searched))
    parts, failures = [[one] for one in kinks] + [kinks] * (2 if len(kinks) > 1 else 0), 0
    while failures < 3:
        failures += 1
        for part in parts:
            points = np.tile(here.point, (count, 1))
            towards = redrawn(chances, points, part) - points
            points += towards * (0.3 / problem.n) ** random.random((count, 1))
            if len(part) == 1 and part[0] in here.thresholds:
                points[0] = _best_cut(here, part[0], towards)
            points, losses = problem.settled(points)
            if losses.min() < here.loss - here.blur:
                there = minimise(problem, points[losses.argmin()])
                here, failures = (there, 0) if there.loss < here.loss - here.blur else (here, failures)
    return here


def _best_cut(here: Position, position: int, towards: Matrix) -> Floats:
    """The point with a threshold in the best of the gaps between nearby rows, which guesses are too few to hit."""
    problem, point = here.problem, here.point
    reach = np.median(np.abs(towards[:, position])) * min(_ROWS_SCANNED / problem.n, 1)
    ends = np.tile(point, (2, 1))
    ends[:, position] += -reach, reach
    ends = np.clip(ends, problem.low, problem.high)
    below, above = map(problem.residuals, ends)
    if not (rows := np.flatnonzero(below != above)).size:
        return point
    nearby = problem.take(rows)
    inputs, unchanged = nearby.named(point[None]) | dict(nearby.columns), nearby.fitted(ends[0])

    def has_changed(values: Floats) -> Floats:
        [fitted] = problem.equation.value(inputs | {problem.equation.parameters[position]: values})
        return np.where(fitted == unchanged, -1.0, 1.0)

    cuts, cut_of_row = np.unique(find_root(has_changed, *ends[:, [position] * rows.size]), return_inverse=True)
    rises = np.bincount(cut_of_row, above[rows] ** 2 - below[rows] ** 2).cumsum()
    edges, best = np.r_[ends[0, position], cuts, ends[1, position]], np.append(0, rises).argmin()
    return np.where(np.arange(point.size) == position, edges[best : best + 2].mean(), point)
