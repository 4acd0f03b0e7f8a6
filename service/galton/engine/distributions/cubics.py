"""A quantile function as a table of cubics.

The exact function is called only at the Chebyshev points of each octave of each tail. The polynomial through
them is cut into cubics by one product of matrices. A cubic that is not accurate enough is fitted again from
points of its own, and branches if need be. What is left over goes to the exact function.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Self

import numpy as np
from numpy.polynomial import chebyshev

from galton.engine.distributions.lookup import BRANCHES, CELLS, OCTAVES, through_cubics
from galton.engine.distributions.tails import patched
from galton.engine.job import checkpoint
from galton.engine.shapes import Floats, Mask, Matrix

Inverse = Callable[[Floats], Floats]

ERROR_IN_PROBABILITY = 1e-10
RELATIVE_ERROR_IN_A_TAIL = 1e-8

_POINTS = (chebyshev.chebpts2(18) + 1) / 2
_TO_SERIES = np.linalg.inv(chebyshev.chebvander(2 * _POINTS - 1, _POINTS.size - 1)).T
_KNOTS = np.array([0, 0.25, 0.75, 1])
_ROUNDING = 4 * np.finfo(float).eps
_RARELY_DRAWN = 2.0**-22
_MOST_REFITS = 8192


@dataclass(frozen=True)
class CubicTable:
    rows: Matrix
    exact: Inverse
    support: tuple[float, float]

    @classmethod
    def of(cls, quantile: Inverse, upper_quantile: Inverse, support: tuple[float, float]) -> Self:
        def at_points(start: Floats, width: Floats, upper: Mask) -> Matrix:
            checkpoint()
            tail = start[:, None] + width[:, None] * _POINTS
            return patched(patched(tail, ~upper[:, None], quantile, tail), upper[:, None], upper_quantile, tail)

        return cls(_rows(at_points), quantile, support)

    @property
    def size(self) -> int:
        return self.rows.nbytes

    def __call__(self, uniforms: Floats) -> Floats:
        draws = np.require(uniforms, float, ["C", "W"])
        flat, missed = draws.reshape(-1), np.empty(draws.size + 1, np.int64)
        if count := through_cubics(flat, self.rows, *self.support, missed):
            flat[missed[:count]] = self.exact(flat[missed[:count]])
        return draws


def _rows(at_points: Callable[[Floats, Floats, Mask], Matrix]) -> Matrix:
    """The table, laid out for `through_cubics`."""
    start, upper = np.repeat(0.5 ** np.arange(OCTAVES + 1, 1, -1), 2), np.tile([False, True], OCTAVES)
    cubics = _cubics(at_points(start, start, upper), start, start, CELLS)
    rows = np.concatenate([[[np.nan, 0, 0, 0]] * 2, cubics.reshape(OCTAVES, 2, CELLS, 4).swapaxes(1, 2).reshape(-1, 4)])
    piece, cell = np.nonzero(np.isnan(cubics[..., 0]))
    places = 2 + 2 * (piece // 2 * CELLS + cell) + piece % 2
    start, width, upper = start[piece] * (1 + cell / CELLS), start[piece] / CELLS, upper[piece]
    budget = _MOST_REFITS
    while width.sum() > _RARELY_DRAWN and budget:
        chosen = np.argsort(-width, kind="stable")[: min(budget, np.count_nonzero(width > _RARELY_DRAWN / width.size))]
        places, start, width, upper = places[chosen], start[chosen], width[chosen], upper[chosen]
        budget -= chosen.size
        values = at_points(start, width, upper)
        rows[places] = _cubics(values, start, width, 1)[:, 0]
        split = np.flatnonzero(np.isnan(rows[places, 0]))
        branches = _cubics(values[split], start[split], width[split], BRANCHES)
        rows[places[split], 1] = len(rows) + BRANCHES * np.arange(split.size)
        piece, cell = np.nonzero(np.isnan(branches[..., 0]))
        places, parent = len(rows) + BRANCHES * piece + cell, split[piece]
        start, width, upper = start[parent] + width[parent] * cell / BRANCHES, width[parent] / BRANCHES, upper[parent]
        rows = np.concatenate([rows, branches.reshape(-1, 4)])
    return rows


def _cubics(values: Matrix, start: Floats, width: Floats, cells: int) -> Floats:
    """The coefficients of `cells` cubics for each row of values. One that is not accurate enough is NaN, 0, 0, 0."""
    base = values[:, :1]
    series = (values - base) @ _TO_SERIES
    cubics = (series @ _cutting(cells)).reshape(len(values), cells, 4)
    cubics[..., 0] += base
    error = np.abs(series @ _cutting_error(cells)) + 2 * np.abs(series[:, -3:]).sum(axis=1, keepdims=True)
    least_rise = np.minimum(np.abs(cubics[..., 1]), np.abs(cubics @ np.arange(4.0)))
    allowed = np.minimum(ERROR_IN_PROBABILITY, RELATIVE_ERROR_IN_A_TAIL * start) * cells / width
    rounding = _ROUNDING * np.abs(cubics[..., 0]) + np.finfo(float).tiny
    cubics[~(error <= 0.9 * allowed[:, None] * least_rise + rounding) | np.isinf(error)] = np.nan, 0, 0, 0
    return cubics


def _terms_at(positions: Floats, cells: int) -> Floats:
    """The Chebyshev polynomials at these positions in each cell, by degree, cell and position."""
    across = (np.arange(cells)[:, None] + positions) / cells
    return np.cos(np.multiply.outer(np.arange(_POINTS.size), np.arccos(2 * across - 1)))


@cache
def _cutting(cells: int) -> Matrix:
    """From a Chebyshev series to the cubic through the knots of each cell."""
    to_powers = np.linalg.inv(np.vander(_KNOTS, increasing=True)).T
    return (_terms_at(_KNOTS, cells) @ to_powers).reshape(_POINTS.size, -1)


@cache
def _cutting_error(cells: int) -> Matrix:
    """From a Chebyshev series to the error of each cubic in its middle, where it is largest."""
    at_middle = _cutting(cells).reshape(_POINTS.size, cells, 4) @ 0.5 ** np.arange(4)
    return at_middle - _terms_at(np.array([0.5]), cells)[..., 0]
