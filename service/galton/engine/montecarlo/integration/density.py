"""A density on a line that is linear between its knots, which may be spread over every scale."""

from typing import Self

import numpy as np
from numpy.typing import NDArray

from galton.engine.kernels import In, Out, kernel
from galton.engine.shapes import Floats

_NEGLIGIBLE = 1e-16
_FINEST, _FARTHEST = 1e-14, 1e306
_BIN_SHARES = np.sin(np.linspace(0.03, np.pi / 2 - 0.03, 25)) ** 2
_TAIL_KNOTS = np.sinh(np.linspace(-35, 35, 141))


def cell_masses(knots: Floats, heights: Floats) -> Floats:
    return (heights[..., :-1] / 2 + heights[..., 1:] / 2) * np.diff(knots)


class Density:
    def __init__(self, knots: Floats, heights: Floats) -> None:
        masses = cell_masses(knots, heights)
        self._knots, self._heights = knots, heights / masses.sum()
        self._below = np.append(0, np.cumsum(masses))
        self._below /= self._below[-1]

    @classmethod
    def covering(cls, knots: Floats, heights: Floats, tail_share: float) -> Self:
        """Follows the heights, with long tails that also fill their holes, and without knots that do not matter."""
        bare = cls(knots, heights)
        tails = _cauchy(knots, *bare.middle())
        heights = bare._heights + np.fmin(tails * (tail_share / cell_masses(knots, tails).sum()), 1e300)
        kept = np.convolve(cell_masses(knots, heights) > _NEGLIGIBLE, np.ones(4))[1:-1] > 0
        return cls(knots[kept], heights[kept])

    @classmethod
    def long_tailed(cls, low: float, high: float, centre: float, width: float) -> Self:
        centre = min(max(centre, low), high)
        width = max(width, _FINEST * abs(centre))
        knots = _tail_knots(low, high, centre, width)
        return cls(knots, _cauchy(knots, centre, width))

    @classmethod
    def of_sample(cls, values: Floats, weights: Floats, low: float, high: float, tail_share: float) -> Self:
        """A frequency polygon on bins of equal weight."""
        order = np.argsort(values)
        totals = np.cumsum(weights[order])
        edges = np.unique(np.interp(_BIN_SHARES * totals[-1], totals, values[order]))
        if edges.size < 3:
            return cls.long_tailed(low, high, edges[0], 1)
        middles, widths = edges[:-1] / 2 + edges[1:] / 2, np.diff(edges)
        heights = np.histogram(values, edges, weights=weights)[0] / widths
        knots = np.union1d(middles, _tail_knots(low, high, np.median(middles), np.ptp(middles)))
        beyond = _cauchy(knots, knots.clip(edges[0], edges[-1]), np.where(knots < edges[1], widths[0], widths[-1])) ** 2
        return cls.covering(knots, np.interp(knots, middles, heights) * beyond, tail_share)

    def middle(self) -> tuple[float, float]:
        """The median, and half the width of the central 80%."""
        first, median, last = self.quantile(np.array([0.1, 0.5, 0.9])).tolist()
        return median, max(last / 2 - first / 2, _FINEST * abs(median))

    def __call__(self, x: Floats) -> Floats:
        out = np.empty(x.size)
        _heights_at(self._knots, self._heights, np.ascontiguousarray(x), out)
        return out

    def quantile(self, shares: Floats) -> Floats:
        out = np.empty(shares.size)
        _quantiles(self._knots, self._heights, self._below, shares, out)
        return out


def _tail_knots(low: float, high: float, centre: float, width: float) -> Floats:
    return np.unique((centre + width * _TAIL_KNOTS).clip(max(low, -_FARTHEST), min(high, _FARTHEST)))


def _cauchy(x: Floats, centre: Floats | float, width: Floats | float) -> Floats:
    return 1 / (1 + ((x - centre) / width) ** 2)


@kernel
def _cells(edges: In[np.float64], x: In[np.float64]) -> NDArray[np.uint32]:
    """The cell of each `x`. All are bisected in step, so that no search waits for memory or a branch."""
    cells, count = np.zeros(x.size, np.uint32), edges.size - 1
    while count > 1:
        half = np.uint32(count // 2)
        for index in range(x.size):
            cells[index] += half * np.uint32(edges[np.uint32(cells[index] + half)] <= x[index])
        count -= count // 2
    return cells


@kernel
def _heights_at(knots: In[np.float64], heights: In[np.float64], x: In[np.float64], out: Out[np.float64]) -> None:
    cells = _cells(knots, x)
    for index in range(x.size):
        cell, following = cells[index], np.uint32(cells[index] + 1)
        part = (x[index] - knots[cell]) / (knots[following] - knots[cell])
        height = (1 - part) * heights[cell] + part * heights[following]
        out[index] = height if (part >= 0) & (part <= 1) else 0.0


@kernel
def _quantiles(
    knots: In[np.float64], heights: In[np.float64], below: In[np.float64], shares: In[np.float64], out: Out[np.float64]
) -> None:
    cells = _cells(below, shares)
    for index in range(shares.size):
        cell, following = cells[index], np.uint32(cells[index] + 1)
        within = (shares[index] - below[cell]) / (below[following] - below[cell])
        left = heights[cell] / (heights[cell] + heights[following])
        part = within / (left + np.sqrt(left * left + within * (1 - 2 * left)) + 1e-300)
        out[index] = min(knots[cell] + part * (knots[following] - knots[cell]), knots[following])
