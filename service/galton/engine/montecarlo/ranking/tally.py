"""Counting any number of draws in bins that were fitted to the first of them.

Draws beyond the bins are kept as they are. Once those are many, they get bins of their own in the same way, so
that the far tails are as sharp as the middle and memory grows only with the logarithm of `n`.
"""

from typing import Self

import numpy as np

from galton.engine.histogram import all_whole
from galton.engine.kernels import In, Out, kernel
from galton.engine.montecarlo.ranking.grid import Grid, fit_grid
from galton.engine.montecarlo.ranking.ranking import Bins
from galton.engine.shapes import Floats, Ints

_MOST_LOOSE = 8192
_CLEAR_SCORE = 5


class Counts:
    """What a chunk's draws add to a Tally."""

    def __init__(self, grid: Grid) -> None:
        self.counts = np.zeros(grid.edges.size - 1, np.uint32)
        self.sums = np.zeros(self.counts.size)
        """Of the draws' distances from their bin's start."""
        self.outliers: list[Floats] = []

    def add(self, grid: Grid, values: Floats) -> Self:
        outliers = np.empty(values.size)
        found = _count(values, grid.locate(values), grid.edges, self.counts, self.sums, outliers)
        self.outliers.append(outliers[:found].copy())
        return self


class Pile:
    """Draws, kept loose while they are few."""

    def __init__(self, most_loose: int = _MOST_LOOSE) -> None:
        self._loose: list[Floats] = [np.empty(0)]
        self._room = most_loose
        self._tally: Tally | None = None

    def add(self, values: Floats) -> None:
        if not values.size:
            return
        if self._tally:
            self._tally.count(values)
            return
        self._loose.append(values)
        self._room -= values.size
        if self._room < 0:
            loose, self._loose = np.sort(np.concatenate(self._loose)), []
            self._tally = Tally(loose).count(loose)

    def bins(self) -> Bins:
        return self._tally.bins() if self._tally else Bins.of_draws(np.sort(np.concatenate(self._loose)))


class Tally:
    def __init__(self, pilot: Floats) -> None:
        """The bins are fitted to the sorted `pilot`, which is not counted."""
        self.grid, self._lumpy = fit_grid(pilot)
        self._whole, self._below, self._above = all_whole(pilot), Pile(), Pile()
        self._sums = np.zeros(self.grid.edges.size - 1)
        self._counts = np.zeros(self._sums.size, np.int64)

    def count(self, values: Floats) -> Self:
        self.add(Counts(self.grid).add(self.grid, values))
        return self

    def add(self, more: Counts) -> None:
        self._counts += more.counts
        self._sums += more.sums
        outliers = np.concatenate(more.outliers)
        lower = outliers < self.grid.edges[1]
        self._below.add(outliers[lower])
        self._above.add(outliers[~lower])

    def bins(self) -> Bins:
        filled = np.flatnonzero(self._counts[1:-1]) + 1
        starts, ends, counts = self.grid.edges[filled], self.grid.edges[filled + 1], self._counts[filled]
        offsets = self._sums[filled] / counts
        half_spans = np.maximum(np.minimum(offsets, ends - starts - offsets), 0) * (counts > 1)
        doubts = np.where(offsets > 0, np.inf if self._lumpy else _doubts(counts, offsets / (ends - starts)), 0.0)
        whole = self._whole and not np.any((half_spans > 0) & (np.ceil(starts) >= ends))
        inner = Bins(starts, ends, counts, starts + (offsets - half_spans), 2 * half_spans, doubts, whole)
        return Bins.joined([self._below.bins(), inner, self._above.bins()])


def _doubts(counts: Ints, centres: Floats) -> Floats:
    """Chance alone moves a rank in a bin by the root of its count. A mean far off centre betrays a gap or an atom."""
    off_centre, noise = 2 * counts * np.abs(centres - 0.5), np.sqrt((counts - 1) / 3)
    return np.where(off_centre > _CLEAR_SCORE * noise, off_centre, 1.5 * noise) * (counts > 1)


@kernel
def _count(
    values: In[np.float64],
    places: In[np.uint32],
    edges: In[np.float64],
    counts: Out[np.uint32],
    sums: Out[np.float64],
    outliers: Out[np.float64],
) -> int:
    found, last = 0, counts.size - 1
    for index in range(values.size):
        value, place = values[index], places[index]
        if 0 < place < last:
            counts[place] += 1
            sums[place] += value - edges[place]
        else:
            outliers[found] = value
            found += 1
    return found
