"""The local search for curves with kinks or jumps, which have a small minimum between each pair of rows."""

from collections.abc import Iterator

import numpy as np

from galton.engine.regression.nonlinear.chances import Chances
from galton.engine.regression.nonlinear.descent import Position, minimise
from galton.engine.regression.nonlinear.guesses import redrawn
from galton.engine.regression.nonlinear.search import ranked
from galton.engine.roots import find_root
from galton.engine.shapes import Floats, Matrix

_NUDGED_CELLS = 100_000
_ROWS_SCANNED = 1000
_BLENDS = 3


def nudged(here: Position) -> Position:
    """The best of the small minima near a position."""
    problem, random = here.problem, np.random.default_rng(0)
    chances = Chances(problem, problem.residuals(here.point), random)
    count = min(max(_NUDGED_CELLS // problem.n, 24), 400)
    kinks = sorted(problem.equation.kinking & set(problem.separation.searched))
    parts, failures = [[one] for one in kinks] + [kinks] * (2 if len(kinks) > 1 else 0), 0
    leaders, leading_losses = here.point[None], np.array([here.loss])

    def nudges() -> Iterator[Matrix]:
        for part in parts:
            points = np.tile(here.point, (count, 1))
            towards = redrawn(chances, points, part) - points
            points += towards * (0.3 / problem.n) ** random.random((count, 1))
            if len(part) == 1 and part[0] in here.thresholds:
                points[0] = _best_cut(here, np.median(np.abs(towards), axis=0) * min(_ROWS_SCANNED / problem.n, 1))
            yield points
        # Thresholds that trade against each other, as a square wave's frequency and phase do, must move together
        # along a narrow valley. The best points so far lie along it.
        for _ in range(_BLENDS if len(here.thresholds) > 1 else 0):
            shares = random.standard_normal((count, len(leaders))) * 10 ** random.uniform(-1.5, 0.5, (count, 1))
            steps = shares @ (leaders - here.point)
            points = np.clip(here.point + steps, problem.low, problem.high)
            points[0] = _best_cut(here, steps[np.abs(shares).sum(axis=1).argmax()])
            yield points

    while failures < 3:
        failures += 1
        for points, losses in map(problem.settled, nudges()):
            leaders, leading_losses = ranked(np.vstack([leaders, points]), np.append(leading_losses, losses))
            if losses.min() < here.loss - here.blur:
                there = minimise(problem, points[losses.argmin()])
                here, failures = (there, 0) if there.loss < here.loss - here.blur else (here, failures)
    return here


def _best_cut(here: Position, reach: Floats) -> Floats:
    """The best of the gaps between rows, with the thresholds moved by up to `reach`. Guesses are too few to hit it."""
    problem, reach = here.problem, np.where(np.isin(np.arange(reach.size), here.thresholds), reach, 0)
    first, last = np.clip([here.point - reach, here.point + reach], problem.low, problem.high)
    below, above = problem.residuals(first), problem.residuals(last)
    if not (rows := np.flatnonzero(below != above)).size:
        return here.point
    nearby = problem.take(rows)

    def fitted_at(shares: Floats) -> Floats:
        """With each row at its own share of the way."""
        values = first[:, None] + (last - first)[:, None] * shares
        inputs = dict(zip(problem.equation.parameters, values, strict=True))
        return np.asarray(problem.equation.value({**inputs, **nearby.columns})[0])

    unchanged = fitted_at(zeros := np.zeros(rows.size))
    shares = find_root(lambda at: np.where(fitted_at(at) == unchanged, -1.0, 1.0), zeros, zeros + 1, tolerance=1e-12)
    cuts, cut_of_row = np.unique(shares, return_inverse=True)
    rises = np.bincount(cut_of_row, above[rows] ** 2 - below[rows] ** 2).cumsum()
    edges, best = np.r_[0, cuts, 1], np.append(0, rises).argmin()
    return first + (last - first) * edges[best : best + 2].mean()
