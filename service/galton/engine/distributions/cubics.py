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
from galton.engine.shapes import Floats, Ints, Mask, Matrix

Inverse = Callable[[Floats], Floats]

ERROR_IN_PROBABILITY = 1e-10
RELATIVE_ERROR_IN_A_TAIL = 1e-8

_POINTS = (chebyshev.chebpts2(18) + 1) / 2
_TO_SERIES = np.linalg.inv(chebyshev.chebvander(2 * _POINTS - 1, _POINTS.size - 1)).T
_KNOTS = np.array([0, 0.25, 0.75, 1])
_UNKNOWN = (np.nan, 0.0, 0.0, 0.0)
_ROUNDING = 4 * np.finfo(float).eps
_RARELY_DRAWN = 2.0**-22
_MOST_REFITS = 8192


@dataclass(frozen=True)
class CubicTable:
    rows: Matrix
    """Laid out for `through_cubics`."""
    exact: Inverse
    support: tuple[float, float]

    @classmethod
    def of(cls, quantile: Inverse, upper_quantile: Inverse, support: tuple[float, float]) -> Self:
        def at_points(spans: _Spans) -> Matrix:
            checkpoint()
            tail, upper = spans.start[:, None] + spans.width[:, None] * _POINTS, spans.upper[:, None]
            return patched(patched(tail, ~upper, quantile, tail), upper, upper_quantile, tail)

        return cls(_refined(at_points, *_first_rows(at_points)), quantile, support)

    @property
    def size(self) -> int:
        return self.rows.nbytes

    def __call__(self, uniforms: Floats) -> Floats:
        draws = np.require(uniforms, float, ["C", "W"])
        flat, missed = draws.reshape(-1), np.empty(draws.size + 1, np.int64)
        if count := through_cubics(flat, self.rows, *self.support, missed):
            flat[missed[:count]] = self.exact(flat[missed[:count]])
        return draws


@dataclass(frozen=True)
class _Spans:
    """Ranges of the probability of a tail."""

    start: Floats
    width: Floats
    upper: Mask

    def __getitem__(self, which: Ints) -> _Spans:
        return _Spans(self.start[which], self.width[which], self.upper[which])

    def cells(self, which: Ints, cell: Ints, count: int) -> _Spans:
        """From each of the spans `which`, one of its `count` equal cells."""
        width = self.width[which] / count
        return _Spans(self.start[which] + width * cell, width, self.upper[which])


def _first_rows(at_points: Callable[[_Spans], Matrix]) -> tuple[Matrix, Ints, _Spans]:
    """The rows for all octaves, then the places and spans of those that are not accurate enough."""
    start = np.repeat(0.5 ** np.arange(OCTAVES + 1, 1, -1), 2)
    octaves = _Spans(start, start, np.tile([False, True], OCTAVES))
    cubics = _cubics(at_points(octaves), octaves, CELLS)
    rows = np.concatenate([[_UNKNOWN] * 2, cubics.reshape(OCTAVES, 2, CELLS, 4).swapaxes(1, 2).reshape(-1, 4)])
    octave, cell = np.nonzero(np.isnan(cubics[..., 0]))
    return rows, 2 + 2 * (octave // 2 * CELLS + cell) + octave % 2, octaves.cells(octave, cell, CELLS)


def _refined(at_points: Callable[[_Spans], Matrix], rows: Matrix, places: Ints, spans: _Spans) -> Matrix:
    """Fit the widest spans again, until those that are left are rarely drawn or the budget is spent."""
    budget = _MOST_REFITS
    while budget and spans.width.sum() > _RARELY_DRAWN:
        worthwhile = np.count_nonzero(spans.width > _RARELY_DRAWN / places.size)
        widest = np.argsort(-spans.width, kind="stable")[: min(budget, worthwhile)]
        places, spans, budget = places[widest], spans[widest], budget - widest.size
        values = at_points(spans)
        rows[places] = _cubics(values, spans, 1)[:, 0]

        split = np.flatnonzero(np.isnan(rows[places, 0]))
        branches = _cubics(values[split], spans[split], BRANCHES)
        rows[places[split], 1] = len(rows) + BRANCHES * np.arange(split.size)
        parent, cell = np.nonzero(np.isnan(branches[..., 0]))
        places, spans = len(rows) + BRANCHES * parent + cell, spans.cells(split[parent], cell, BRANCHES)
        rows = np.concatenate([rows, branches.reshape(-1, 4)])
    return rows


def _cubics(values: Matrix, spans: _Spans, cells: int) -> Floats:
    """The coefficients of `cells` cubics for each span. Errors in value count as probability by way of the slope."""
    base = values[:, :1]
    series = (values - base) @ _TO_SERIES
    cubics = (series @ _cutting(cells)).reshape(len(values), cells, 4)
    cubics[..., 0] += base
    error = np.abs(series @ _cutting_error(cells)) + 2 * np.abs(series[:, -3:]).sum(axis=1, keepdims=True)
    least_rise = np.minimum(np.abs(cubics[..., 1]), np.abs(cubics @ np.arange(4.0)))
    allowed = np.minimum(ERROR_IN_PROBABILITY, RELATIVE_ERROR_IN_A_TAIL * spans.start) * cells / spans.width
    rounding = _ROUNDING * np.abs(cubics[..., 0]) + np.finfo(float).tiny
    cubics[~(error <= 0.9 * allowed[:, None] * least_rise + rounding) | np.isinf(error)] = _UNKNOWN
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
