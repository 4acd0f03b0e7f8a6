"""The exact least absolute deviations fit, by the interior point method of Portnoy and Koenker (1997)."""

import numpy as np
from scipy import linalg

from galton.engine.job import checkpoint
from galton.engine.shapes import Floats, Matrix

_MOST_STEPS = 100
_MOST_PASSES = 4
_GROSS = 1e3
_GAP = 1e-13
_SHORT_OF_BOUNDARY = 0.9995


def least_absolute(columns: Matrix, y: Floats) -> Floats:
    """The b that minimizes sum(|y - b @ columns|). `columns` has a row for each b, and should be near orthonormal."""
    estimates, residuals = np.zeros(len(columns)), y
    for _ in range(_MOST_PASSES):
        if (unit := float(np.abs(residuals).mean())) == 0:
            break
        estimates += unit * _minimum(columns, residuals / unit)
        residuals = y - estimates @ columns
        # Gross outliers cost precision. Only their signs matter, so they are pulled in for another pass.
        sizes = np.abs(residuals)
        typical = np.partition(sizes, middle := min((y.size + len(columns)) // 2, y.size - 1))[middle]
        if unit < _GROSS * typical:
            break
        residuals = np.clip(residuals, -_GROSS / 2 * typical, _GROSS / 2 * typical)
    return estimates


def _minimum(columns: Matrix, y: Floats) -> Floats:
    inside = _interior_point(columns, y)
    corner = _nearest_corner(columns, y, inside)
    at_corner, at_inside = (np.abs(y - estimates @ columns).sum() for estimates in (corner, inside))
    return corner if at_corner <= at_inside * (1 + 1e-14) else inside


def _interior_point(columns: Matrix, y: Floats) -> Floats:
    """The dual maximizes y'a with X'a = X'1/2 and a + slack = 1. A residual is `above` less `below`."""
    n, estimates = y.size, np.zeros(len(columns))
    share, slack = np.full(n, 0.5), np.full(n, 0.5)
    above, below = np.maximum(y, 0) + 0.5, np.maximum(-y, 0) + 0.5
    for _ in range(_MOST_STEPS):
        checkpoint()
        gap, residuals = share @ below + slack @ above, above - below
        if gap <= _GAP * n:
            break
        weights = 1 / (below / share + above / slack)
        weighted = columns * np.sqrt(weights)
        factor, failed = linalg.lapack.dpotrf(weighted @ weighted.T)
        if failed:
            break
        # Mehrotra's predictor aims at no gap; his corrector at as much of one as the predictor could close.
        aim_below = aim_above = np.zeros(())
        for corrector in (False, True):
            target = residuals + aim_below - aim_above
            step = linalg.lapack.dpotrs(factor, columns @ (weights * target))[0]
            move = weights * (target - step @ columns)
            move_below = aim_below - below * (1 + move / share)
            move_above = aim_above - above * (1 - move / slack)
            primal = _reach(min((move / share).min(), -(move / slack).max()))
            dual = _reach(min((move_below / below).min(), (move_above / above).min()))
            moved = share + primal * move, slack - primal * move, below + dual * move_below, above + dual * move_above
            if not corrector:
                aim = ((moved[0] @ moved[2] + moved[1] @ moved[3]) / gap) ** 3 * gap / (2 * n)
                aim_below, aim_above = (aim - move * move_below) / share, (aim + move * move_above) / slack
        share, slack, below, above = moved
        estimates += dual * step
    return estimates


def _reach(steepest_fall: float) -> float:
    return min(1.0, -_SHORT_OF_BOUNDARY / steepest_fall) if steepest_fall < 0 else 1.0


def _nearest_corner(columns: Matrix, y: Floats, estimates: Floats) -> Floats:
    """The minimum passes through as many rows as there are coefficients: take the nearest independent ones."""
    p, residuals = len(columns), y - estimates @ columns
    near = np.argsort(np.abs(residuals))[: 20 * p]
    pivots = linalg.qr(columns[:, near] / (np.abs(residuals[near]) + 1e-10), mode="r", pivoting=True)[1]
    rows = near[pivots[:p]]
    return estimates + np.linalg.lstsq(columns[:, rows].T, residuals[rows])[0]
