"""Histograms: choosing the bins, and the three ways to read the counts."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from galton.engine.kernels import In, Out, kernel
from galton.engine.results import Described
from galton.engine.shapes import Floats, Ints

MOST_AUTOMATIC_BINS = 200


@dataclass(frozen=True)
class Histogram(Described):
    edges: Floats
    """Bin edges, one more than the bins. A bin holds its lower edge; the last holds its upper edge too."""
    counts: Ints
    """Values in each bin. They sum to `n`."""
    proportions: Floats
    """Counts over `n`."""
    density: Floats
    """Proportions over bin widths."""

    @classmethod
    def from_counts(cls, edges: Floats, counts: Ints) -> Self:
        proportions = counts / counts.sum()
        return cls(edges, counts, proportions, proportions / (edges[1:] - edges[:-1]))

    @classmethod
    def of(cls, values: Floats, edges: Floats) -> Self:
        counts = np.zeros(edges.size - 1, np.int64)
        count_into(values, edges, counts)
        return cls.from_counts(edges, counts)


def all_whole(values: Floats) -> bool:
    """The first value nearly always settles that they are not."""
    return not values.size or (values.flat[0] % 1 == 0 and np.array_equal(values, np.floor(values)))


def bin_edges(
    low: float, high: float, interquartile: float, n: int, bins: int | None, whole_numbers: bool = False
) -> Floats:
    """Equal bins from `low` to `high`. Automatic ones follow Freedman and Diaconis, and never split an integer."""
    if low == high:
        half = max(0.5, abs(low) * 1e-9)
        return np.linspace(low - half, high + half, (bins or 1) + 1)
    if bins is None:
        sturges = math.log2(n) + 1
        wanted = (high / 2 - low / 2) / interquartile * n ** (1 / 3) if interquartile > 0 else sturges
        bins = math.ceil(min(max(min(wanted, n), sturges), MOST_AUTOMATIC_BINS))
        if whole_numbers and max(-low, high) < 2**50:
            width = math.ceil((high - low + 1) / bins)
            return low - 0.5 + width * np.arange(math.ceil((high - low + 1) / width) + 1.0)
    # Halves cannot overflow, and edges closer than doubles allow are merged.
    edges = 2 * (np.arange(bins + 1.0) * ((high / 2 - low / 2) / bins) + low / 2)
    edges[0], edges[-1] = low, high
    return edges if (edges[1:] > edges[:-1]).all() else np.unique(edges.clip(low, high))


@kernel
def count_into(values: In[np.float64], edges: In[np.float64], counts: Out[np.int64]) -> None:
    """Add finite `values` to the `counts` of about equal bins. Those outside go to the end bins."""
    low, inner, last = edges[0], edges[1:-1], np.uint32(counts.size - 1)
    per_unit = counts.size / (edges[-1] - low)
    for value in values:
        index = np.uint32(np.fmin(np.fmax((value - low) * per_unit, 0.0), last))
        if (value < edges[index]) | ((value >= edges[index + np.uint32(1)]) & (index < last)):  # rounding, and rare
            index = np.uint32(np.searchsorted(inner, value, "right"))
        counts[index] += 1
