"""Pieces of the families' `from_quantiles`, which take probabilities and values, both rising."""

from typing import Any

import numpy as np

from galton.engine.distributions.tails import Formula, Tails
from galton.engine.roots import find_root
from galton.engine.shapes import Floats

SHAPES = np.geomspace(1e-4, 1e16, 21)
_ZOOMS = 4


def line(z: Floats, x: Floats) -> tuple[float, float]:
    """The shift and stretch that take the first and last `z` to the first and last `x`."""
    stretch = (x[-1] - x[0]) / (z[-1] - z[0])
    nearest = np.argmin(np.abs(z))
    return x[nearest] - stretch * z[nearest], stretch


def shifted_to(standard: Tails) -> Formula:
    """Gives a location and a scale."""
    return lambda p, x: line(standard.lower.inverse(p), x)


def exponentiated_to(standard: Tails) -> Formula:
    """Gives a shape and a scale."""

    def from_quantiles(p: Floats, x: Floats) -> tuple[float, float]:
        shift, stretch = line(standard.lower.inverse(p), np.log(x / x[0]))
        return 1 / stretch, x[0] * np.exp(shift)

    return from_quantiles


def root_among(grid: Floats, mismatch: Formula) -> Any:
    """The last root of `mismatch` along a grid, on parts of which it may be undefined, or else the nearest miss."""
    for _ in range(_ZOOMS):
        values = mismatch(grid)
        products = values[:-1] * values[1:]
        if (crossings := np.flatnonzero((products <= 0) & np.isfinite(products))).size:
            last = crossings[-1]
            return find_root(mismatch, grid[last], grid[last + 1], at_low=values[last], at_high=values[last + 1])
        nearest = np.argmin(np.nan_to_num(np.abs(values), nan=np.inf))
        miss, around = grid[nearest], grid[max(nearest - 1, 0) : nearest + 2]
        grid = np.linspace(around[0], around[-1], grid.size)
    return miss


def shape_and_line(quantile: Formula, grid: Floats, p: Floats, x: Floats) -> tuple[float, float, float]:
    """The shape at which `quantile(p, shape)` is spaced as three values are, and the shift and stretch to them."""

    def lopsidedness(first: Any, second: Any, third: Any) -> Any:
        return np.log((third - second) / (second - first))

    shape = root_among(grid, lambda shape: lopsidedness(*(quantile(one, shape) for one in p)) - lopsidedness(*x))
    return shape, *line(quantile(p, shape), x)


def two_shapes(logit: Formula, p: Floats, x: Floats) -> tuple[float, float]:
    """The shapes at which `logit(x, first, second)`, the log odds of the cdf, meets two quantiles."""
    wanted = np.log(p / (1 - p))

    def first_for(second: Any) -> Any:
        return np.exp(find_root(lambda log: logit(x[0], np.exp(log), second) - wanted[0], -25, 45, tolerance=1e-15))

    second = root_among(SHAPES, lambda second: logit(x[1], first_for(second), second) - wanted[1])
    return first_for(second), second
