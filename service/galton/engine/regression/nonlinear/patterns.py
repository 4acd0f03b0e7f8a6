"""What is left in the residuals: a trend or a rhythm along a column, however it is spaced."""

import math
from itertools import islice

import numpy as np
from scipy import fft

from galton.engine.regression.nonlinear.descent import Position
from galton.engine.shapes import Floats

_MOST_CELLS = 2**20
_PADDING = 3
_ROWS_INSPECTED = 3000
_FEW_ROWS = 30


def leaves_only_noise(position: Position) -> bool:
    """Whether the curve explains most of the response and leaves no pattern, so that no other can do much better."""
    problem = position.problem.thinned(_ROWS_INSPECTED)
    residuals = problem.residuals(position.point)
    spread = (problem.y - problem.y.sum() / problem.n) * problem.multipliers
    loss = float(residuals @ residuals)
    if loss <= 1e-12 * (spread @ spread):
        return True
    if not loss < (0.05 if problem.n < _FEW_ROWS else 0.5) * (spread @ spread):
        return False
    if any(_has_trend(residuals[np.argsort(x)], loss) for x in islice(problem.columns.values(), 5)):
        return False
    return not any(_has_rhythm(x, residuals) for x in map(problem.column_under, problem.equation.waves))


def _has_trend(residuals: Floats, loss: float) -> bool:
    """By the correlation of neighbours."""
    return float(residuals[1:] @ residuals[:-1]) > min(2.5 / math.sqrt(residuals.size), 0.35) * loss


def _has_rhythm(x: Floats, residuals: Floats) -> bool:
    _, power = periodogram(x, residuals)
    return float(power.max()) > min(math.log(power.size) + 4, residuals.size / 4) * float(residuals @ residuals)


def spacing(x: Floats) -> float:
    """The step of an even grid. For uneven values it is a short gap, since they resolve more than their mean gap."""
    gaps = np.diff(np.sort(x))
    gaps = gaps[gaps > 1e-9 * gaps.sum()]
    return float(np.partition(gaps, gaps.size // 4)[gaps.size // 4]) if gaps.size else 0.0


def periodogram(x: Floats, residuals: Floats) -> tuple[Floats, Floats]:
    """Radians over the whole range of `x`, up to the highest that it resolves, and the power at each."""
    span = float(np.ptp(x))
    if not 0 < span < np.inf:
        return np.ones(2), np.ones(2)
    cells = min(span / spacing(x), _MOST_CELLS, 200 * x.size)
    binned = np.bincount(np.rint((x - x.min()) / span * cells).astype(np.intp), residuals - residuals.mean())
    length = fft.next_fast_len(_PADDING * binned.size, real=True)
    power = np.abs(fft.rfft(binned, length)[1:]) ** 2
    return np.arange(1, power.size + 1) * (2 * np.pi * cells / length), power
