"""The exact least absolute deviations fit, by the simplex method of Barrodale and Roberts (1973).

A long table is first fitted on a sample. Only the rows near that fit can change sides, so the others enter
as one sum (Portnoy and Koenker 1997).
"""

import math

import numpy as np

from galton.engine.errors import Refusal
from galton.engine.job import checkpoint
from galton.engine.shapes import Floats, Ints, Matrix

_JITTER = 1e-13  # parts ties, among which the simplex method could circle
_TOLERANCE = 1e-10
_SAMPLED_SHARE = 1 / 8
_FEW_ROWS = 500


def least_absolute(columns: Matrix, y: Floats) -> Floats:
    """The b that minimizes sum(|y - b @ columns|). `columns` has a row for each b, and should be near orthonormal."""
    if (unit := typical_size(y)) == 0:
        return np.zeros(len(columns))
    generator = np.random.default_rng(0)
    estimates = _minimum(columns, y / unit + generator.uniform(-_JITTER, _JITTER, y.size), generator)
    if estimates is None:
        raise Refusal("The least absolute fit did not settle. Try `loss` huber.", "not_converged")
    return unit * estimates


def typical_size(values: Floats) -> float:
    """The median size, or the largest if that is 0."""
    sizes, middle = np.abs(values), values.size // 2
    sizes.partition(middle)
    return float(sizes[middle] or sizes.max())


def _minimum(columns: Matrix, y: Floats, generator: np.random.Generator) -> Floats | None:
    (p, n), estimates = columns.shape, None
    count = round(3 * math.sqrt(p * n / _SAMPLED_SHARE))
    if n > max(3 * count, 4 * _FEW_ROWS):
        sample = np.flatnonzero(generator.random(n) < _SAMPLED_SHARE)
        estimates = _minimum(columns.take(sample, axis=1), y[sample], generator)
    if estimates is None:
        return _simplex(columns, y, np.zeros(p))
    lengths = np.sqrt(np.einsum("ij,ij->j", columns, columns))
    residuals = y - estimates @ columns
    while count < n:
        near = np.sort(np.argpartition(np.abs(residuals) / lengths, count)[:count])
        sides = np.sign(residuals)
        sides[near] = 0
        if (step := _simplex(columns.take(near, axis=1), residuals[near], columns @ sides)) is not None:
            estimates += step
            residuals -= step @ columns
            if not (sides * residuals < 0).any():
                return estimates
        count = count * 3 // 2
    step = _simplex(columns, residuals, np.zeros(p))
    return None if step is None else estimates + step


def _simplex(columns: Matrix, y: Floats, pull_of_others: Floats) -> Floats | None:
    """Go from corner to corner, where the fit is pinned to `p` rows. `None` if the rows do not hold the fit."""
    p = len(columns)
    # Moving along `edges[k]` frees row `pinned[k]` alone. At first no row is pinned, and moving costs nothing.
    edges, pinned = np.eye(p), np.zeros(p, np.int64)
    estimates, residuals = np.zeros(p), y.copy()
    for steps in range(1000 + 200 * p):
        checkpoint()
        pulls = edges.dot(columns.dot(np.sign(residuals)) + pull_of_others)
        if steps < p:
            freed, gain = steps, abs(pulls[steps])
        else:
            gains = np.abs(pulls) - 1
            freed = int((gains / np.sqrt(np.vecdot(edges, edges))).argmax())
            if (gain := gains[freed]) <= 4 * _TOLERANCE:
                return estimates
        edge = edges[freed] * math.copysign(1, pulls[freed])
        moves, held = edge.dot(columns), pinned[:steps]
        speeds = moves / residuals
        speeds[held] = 0
        if (row := _last_to_cross(speeds, moves, max(gain / 2 - _TOLERANCE, _TOLERANCE))) is None:
            return None
        length = 1 / speeds[row]
        estimates += length * edge
        residuals -= length * moves
        pinned[freed] = row
        residuals[pinned[: steps + 1]] = 0
        edge /= moves[row]
        edges -= edges.dot(columns[:, row])[:, None] * edge
        edges[freed] = edge
    return None


def _last_to_cross(speeds: Floats, moves: Floats, enough: float) -> int | None:
    """Each row that the fit crosses resists it by its move. This is the row at which that adds up to `enough`."""
    count = _FEW_ROWS
    while True:
        soonest: Ints = np.argpartition(speeds, -count)[-count:] if 2 * count < speeds.size else np.arange(speeds.size)
        soonest = soonest[speeds[soonest].argsort()[::-1]]
        place = np.abs(moves[soonest]).cumsum().searchsorted(enough)
        if place < soonest.size:
            return int(soonest[place]) if speeds[soonest[place]] > 0 else None
        if soonest.size == speeds.size:
            return None
        count *= 8
