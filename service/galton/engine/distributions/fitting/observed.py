"""Sorted values with their frequencies, and the statistics that fits are made from."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np

from galton.engine.distributions.tails import log_ratio
from galton.engine.shapes import Floats, Mask


@dataclass(frozen=True)
class Observed:
    """Values rise along the last axis. A batch of samples has the shape (rows, 1, n), and statistics (rows, 1)."""

    values: Floats
    weights: Floats | None = None

    @classmethod
    def of(cls, values: Floats, weights: Floats | None = None) -> Self:
        """From values in any order. Ties are merged when there are enough of them to save work."""
        if weights is None:
            values = np.sort(values)
        else:
            order = np.argsort(values)
            values, weights = values[order], weights[order]
        rises = values[1:] != values[:-1]
        if np.count_nonzero(rises) >= 0.75 * rises.size:
            return cls(values, weights)
        firsts = np.append(0, np.flatnonzero(rises) + 1)
        counts = np.diff(firsts, append=values.size) if weights is None else np.add.reduceat(weights, firsts)
        return cls(values[firsts], counts.astype(float))

    @property
    def size(self) -> int:
        return self.values.shape[-1]

    @property
    def counts(self) -> Floats:
        return np.ones(self.size) if self.weights is None else self.weights

    @cached_property
    def n(self) -> float:
        return float(self.size if self.weights is None else self.cumulative[-1])

    @cached_property
    def cumulative(self) -> Floats:
        """How many observations come before each value, and then how many there are."""
        return np.arange(self.size + 1.0) if self.weights is None else np.append(0, np.cumsum(self.weights))

    @property
    def lowest(self) -> Any:
        return self.values[..., 0][()]

    @property
    def highest(self) -> Any:
        return self.values[..., -1][()]

    def total(self, terms: Floats | Mask, part: slice = slice(None)) -> Any:
        """The sum of a term for each observation among this `part` of the values."""
        return terms.sum(axis=-1) if self.weights is None else terms @ self.weights[part]

    def average(self, terms: Floats) -> Any:
        return self.total(terms) / self.n

    def at_rank(self, rank: Any) -> Any:
        """The observation at each rank from 0 to n - 1, interpolating between whole ranks."""
        below = np.floor(rank)
        lower, upper = (self.values[..., self._index(whole)] for whole in (below, np.ceil(rank)))
        return lower + (upper / 2 - lower / 2) * (rank - below) * 2

    def quantile(self, p: Any) -> Any:
        """Type 7 of Hyndman and Fan (1996)."""
        return self.at_rank((self.n - 1) * p)

    @cached_property
    def median(self) -> Any:
        return self.quantile(0.5)

    @cached_property
    def spread(self) -> Any:
        """Half the interquartile range, or the sd where ties make that 0."""
        half = self.quantile(0.75) / 2 - self.quantile(0.25) / 2
        return half if np.all(half > 0) else np.where(half > 0, half, self.sd)[()]

    @property
    def mean(self) -> Any:
        return self._moments[0]

    @property
    def sd(self) -> Any:
        """With divisor n."""
        return self._moments[1]

    def where(self, chosen: Mask) -> Observed:
        return Observed(self.values[chosen], self.counts[chosen])

    def negated(self) -> Observed:
        return Observed(-self.values[::-1], self.counts[::-1].copy())

    def standardized(self) -> Floats:
        return (self.values - self.mean[..., None]) / self.sd[..., None]

    @cached_property
    def logs(self) -> Observed:
        return Observed(np.log(self.values), self.weights)

    @cached_property
    def log_gap(self) -> Any:
        """The log of the mean less the mean of the logs."""
        if not np.count_nonzero(self.sd <= 0.05 * self.mean):
            return np.log(self.mean) - self.logs.mean
        mean = self.mean[..., None]
        return self.average((self.values - mean) / mean - log_ratio(self.values, mean))

    @cached_property
    def log_excess(self) -> Any:
        """The mean log of a value over the lowest."""
        return log_ratio(self.mean, self.lowest) - self.log_gap

    @cached_property
    def _moments(self) -> tuple[Any, Any]:
        # A power of two scales without rounding, and keeps the squares within range in any units.
        unit = np.ldexp(0.5, np.frexp(np.maximum(-self.lowest, self.highest))[1])
        deviations = self.values / unit[..., None]
        rough = self.average(deviations)
        deviations -= rough[..., None]
        rest = self.average(deviations)
        variance = self.average(np.square(deviations, out=deviations)) - rest * rest
        return (rough + rest) * unit, np.sqrt(np.maximum(variance, 0)) * unit * (self.lowest < self.highest)

    def _index(self, rank: Any) -> Any:
        return rank.astype(int) if self.weights is None else np.searchsorted(self.cumulative, rank, "right") - 1
