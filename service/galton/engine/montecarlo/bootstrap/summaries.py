"""Summaries of columns in which each row counts a number of times, for many resamples at once."""

import math
from collections.abc import Callable
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from galton.engine.kernels import In, In2, Out, helper, kernel, vector_kernel
from galton.engine.shapes import Floats, Matrix

Counts = NDArray[np.uint8]
"""How often each resample (a row) holds each row of the data (a column). The chance of 256 times is below 1e-500."""

_STRIDE = 32


class Values:
    """A column expression: one row of values that all resamples share, or one for each."""

    def __init__(self, values: Matrix) -> None:
        self.values = values

    @cached_property
    def unit(self) -> float:
        """A power of two that keeps squares and sums in range, and changes no digit."""
        largest = max(-self.values.min(), self.values.max())
        return 2.0 ** min(max(math.frexp(largest)[1], -1000), 1000)

    @cached_property
    def order(self) -> NDArray[np.uint32]:
        return np.argsort(self.values).astype(np.uint32)


def mean(counts: Counts, x: Values) -> Floats:
    return _scaled_mean(counts, x) * x.unit


def total(counts: Counts, x: Values) -> Floats:
    return _sums(counts, x.values, 1 / x.unit)[0] * x.unit


def sd(counts: Counts, x: Values) -> Floats:
    return np.sqrt(_scaled_variance(counts, x)) * x.unit


def variance(counts: Counts, x: Values) -> Floats:
    return _scaled_variance(counts, x) * x.unit * x.unit


def correlation(counts: Counts, x: Values, y: Values) -> Floats:
    about_x, about_y = ((one.values, 1 / one.unit, _scaled_mean(counts, one)) for one in (x, y))
    xx, yy, xy = _covariances(counts, *about_x, *about_y)
    return np.clip(xy / np.sqrt(xx * yy), -1, 1)


def quantile(counts: Counts, x: Values, p: float) -> Floats:
    """R's type 7."""
    out = np.empty(len(counts))
    _quantiles(counts, x.values, x.order, p, out)
    return out


SUMMARIES: dict[str, Callable[..., Floats]] = {
    "corr": correlation,
    "mean": mean,
    "sd": sd,
    "sum": total,
    "var": variance,
}
SUMMARIES |= dict.fromkeys(["max", "median", "min", "quantile"], quantile)


def _scaled_mean(counts: Counts, x: Values) -> Floats:
    return _sums(counts, x.values, 1 / x.unit)[1]


def _scaled_variance(counts: Counts, x: Values) -> Floats:
    about = x.values, 1 / x.unit, _scaled_mean(counts, x)
    return _covariances(counts, *about, *about)[0]


@helper
def _row(values: In2[np.float64], resample: int) -> In[np.float64]:
    return values[min(resample, len(values) - 1)]


@vector_kernel
def _sums(counts: In2[np.uint8], values: In2[np.float64], per_unit: float) -> Matrix:
    """A row of sums and a row of means.

    Values are summed as distances from one of them, which keeps their digits far from zero, and constants exact.
    """
    out = np.empty((2, len(counts)))
    for resample in range(len(counts)):
        weights, x, first = counts[resample], _row(values, resample), 0
        while first < x.size - 1 and weights[first] == 0:
            first += 1
        pivot, n, beyond = x[first] * per_unit, 0.0, 0.0
        for row in range(x.size):
            n += weights[row]
            beyond += weights[row] * (x[row] * per_unit - pivot)
        out[0, resample] = pivot * n + beyond
        out[1, resample] = pivot if beyond == 0 and n > 0 else out[0, resample] / n
    return out


@vector_kernel
def _covariances(
    counts: In2[np.uint8],
    xs: In2[np.float64],
    per_x_unit: float,
    x_means: In[np.float64],
    ys: In2[np.float64],
    per_y_unit: float,
    y_means: In[np.float64],
) -> Matrix:
    """Rows of the variance of x, that of y, and their covariance."""
    out = np.empty((3, len(counts)))
    for resample in range(len(counts)):
        weights, x, y = counts[resample], _row(xs, resample), _row(ys, resample)
        n = xx = yy = xy = 0.0
        for row in range(x.size):
            across, up = x[row] * per_x_unit - x_means[resample], y[row] * per_y_unit - y_means[resample]
            n += weights[row]
            xx += weights[row] * across * across
            yy += weights[row] * up * up
            xy += weights[row] * across * up
        out[0, resample], out[1, resample], out[2, resample] = xx / (n - 1), yy / (n - 1), xy / (n - 1)
    return out


@helper
def _walk(weights: In[np.uint8], order: In[np.uint32], rank: int, place: int, passed: int) -> tuple[int, int]:
    """Go on from `place` in the order, before which `passed` values stand, to the value of this rank from 0."""
    while place + _STRIDE < order.size:
        rows, ahead = order[place : place + _STRIDE], passed
        for step in range(_STRIDE):
            ahead += weights[rows[step]]
        if ahead > rank:
            break
        place, passed = place + _STRIDE, ahead
    while passed + weights[order[place]] <= rank:
        place, passed = place + 1, passed + weights[order[place]]
    return place, passed


@kernel
def _quantiles(
    counts: In2[np.uint8], values: In2[np.float64], orders: In2[np.uint32], p: float, out: Out[np.float64]
) -> None:
    for resample in range(len(counts)):
        weights, x, order = counts[resample], _row(values, resample), orders[min(resample, len(orders) - 1)]
        n = 0
        for row in range(weights.size):
            n += weights[row]
        if n == 0:
            out[resample] = np.nan
            continue
        rank = int(p * (n - 1))
        part = p * (n - 1) - rank
        place, passed = _walk(weights, order, rank, 0, 0)
        below, above = x[order[place]], x[order[_walk(weights, order, rank + (part > 0), place, passed)[0]]]
        out[resample] = below if below == above else (1 - part) * below + part * above
