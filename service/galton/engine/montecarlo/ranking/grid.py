"""Bins with any edges, and a guide that finds a draw's bin in a step or two."""

import math
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy import special

from galton.engine.kernels import In, Out, helper, kernel
from galton.engine.shapes import Floats

Indices = NDArray[np.uint32]

_OUTLIERS = 32
# At p, a bin then holds n p (1 - p) / 320 draws, and a rank inside is known to 1/50 of its standard error.
_BINS_PER_LOGIT = 320
_EQUAL_BINS = 256
_MOST_ATOMS = 2**14
_CELLS_PER_BIN = 6


class Grid:
    """Bin `i` holds `edges[i] <= x < edges[i + 1]`. The first and last are endless.

    The guide's cells are equal near a centre and grow geometrically away from it. It tells the first bin in each.
    """

    def __init__(self, inner_edges: Floats) -> None:
        self.edges = np.concatenate([[-np.inf], inner_edges, [np.inf]])
        last, probes = inner_edges.size - 1, inner_edges[:: 1 + inner_edges.size // 256].copy()
        centres = [(last // 2, last // 3), (0, last // 4), (last, last - last // 4)]
        scales = [_scale(inner_edges, inner_edges[centre], inner_edges[near]) for centre, near in centres]
        self._scale = max(scales, key=lambda scale: _evenness(_cells(probes, *scale)))
        cells = _cells(inner_edges, *self._scale)
        self._guide = np.cumsum(np.bincount(cells + 1, minlength=cells[-1] + 2), dtype=np.uint16)

    @classmethod
    def around(cls, values: Floats) -> Self:
        """A bin of its own for each value."""
        return cls(np.unique([values, np.nextafter(values, np.inf)]))

    def locate(self, values: Floats) -> Indices:
        places = _cells(values, *self._scale)
        _cells_to_bins(values, self.edges, self._guide, places)
        return places


def fit_grid(pilot: Floats) -> tuple[Grid, bool]:
    """Bins for draws like these sorted ones, and whether they may hide atoms that have no bin of their own."""
    size, cut = pilot.size, min(_OUTLIERS, pilot.size // 8)
    reach = math.log(size / cut - 1)
    ranks = (size - 1) * special.expit(np.linspace(-reach, reach, min(int(2 * reach * _BINS_PER_LOGIT), size // 2)))
    below = ranks.astype(np.int64)
    by_rank = pilot[below] + (pilot[below + 1] - pilot[below]) * (ranks - below)
    low, high = pilot[cut], pilot[-1 - cut]
    atoms, lone_count = _recurring(pilot[cut:-cut])
    alone = np.append(atoms[:_MOST_ATOMS], [low, high])
    edges = np.concatenate([by_rank, np.linspace(low, high, _EQUAL_BINS), alone])
    grid = Grid(np.unique(np.append(edges[(low <= edges) & (edges <= high)], np.nextafter(alone, np.inf))))
    return grid, atoms.size > min(_MOST_ATOMS, lone_count)


def _recurring(ordered: Floats) -> tuple[Floats, int]:
    """The values that recur, the commonest first, and how many do not."""
    tied = np.concatenate([[False], ordered[1:] == ordered[:-1], [False]])
    firsts, lasts = np.flatnonzero(tied[1:] != tied[:-1]).reshape(-1, 2).T
    return ordered[firsts[np.argsort(firsts - lasts, kind="stable")]], ordered.size - int((lasts - firsts + 1).sum())


def _scale(edges: Floats, centre: float, near: float) -> tuple[float, float, int, int, int]:
    """The arguments of `_cells` that give these edges about the right number of cells."""
    offset = max(abs(near - centre), 2.0**-1000)
    first, last = _signed_logs(edges[0], edges[-1], centre, offset)
    shift = max(1, ((last - first) // (_CELLS_PER_BIN * edges.size + 64)).bit_length())
    return centre, offset, shift, first >> shift, last >> shift


def _evenness(cells: Indices) -> int:
    return int(np.minimum(np.diff(cells), 32).sum())


@helper
def _signed_log(x: float, centre: float, offset: float) -> Any:
    """The bits of a double rise about as its logarithm does."""
    size = np.float64(abs(x - centre) + offset).view(np.int64) - np.float64(offset).view(np.int64)
    return np.int64(size if x >= centre else -size)


@kernel
def _signed_logs(first: float, last: float, centre: float, offset: float) -> tuple[int, int]:
    return int(_signed_log(first, centre, offset)), int(_signed_log(last, centre, offset))


@kernel
def _cells(values: In[np.float64], centre: float, offset: float, shift: int, first: int, last: int) -> Indices:
    cells = np.empty(values.size, np.uint32)
    for index in range(values.size):
        cells[index] = min(max(_signed_log(values[index], centre, offset) >> shift, first), last) - first
    return cells


@kernel
def _cells_to_bins(values: In[np.float64], edges: In[np.float64], guide: In[np.uint16], places: Out[np.uint32]) -> None:
    tops, one = edges[1:], np.uint64(1)
    for index in range(values.size):
        value, cell = values[index], np.uint64(places[index])
        low = np.uint64(guide[cell])
        low += np.uint64(value >= tops[low])  # most cells hold one edge at most, and this does not branch
        if value >= tops[low]:
            high = np.uint64(guide[cell + one])
            while low < high:
                middle = (low + high) >> one
                above = value >= tops[middle]
                low, high = middle + one if above else low, high if above else middle
        places[index] = low
