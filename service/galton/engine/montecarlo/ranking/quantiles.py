"""Quantiles with their intervals and the means beyond them, from a Ranking."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from galton.engine.estimate import Quantile, critical_value
from galton.engine.kernels import In, Out2, kernel
from galton.engine.montecarlo.margins import replicate_error
from galton.engine.montecarlo.ranking.grid import Grid
from galton.engine.montecarlo.ranking.ranking import Ranking
from galton.engine.montecarlo.sobol import REPLICATES
from galton.engine.shapes import Floats, Ints, Number

_LEAST_ERROR = math.sqrt(REPLICATES / 6)
"""That of one stratum in each replicate, cut anywhere. Counts at a cut near its end would show none."""
_SLOPE_REACH = 1.96
"""The slope of the sorted draws is taken over this many standard errors on each side."""


@dataclass(frozen=True, kw_only=True)
class TailQuantile(Quantile):
    """A quantile, with the means on either side of it."""

    mean_above: Number
    """The mean of the highest `1 - p` of the draws: the expected shortfall."""
    mean_below: Number
    """The mean of the lowest `p` of the draws."""


@dataclass(frozen=True)
class Targets:
    """Where among `n` sorted draws each quantile lies, and how uncertain that is."""

    p: Floats
    n: int
    errors: Floats
    """The standard error of the number of draws below each quantile."""
    critical: float

    @classmethod
    def of(cls, p: Floats, n: int, confidence: float) -> Self:
        """For independent draws."""
        return cls(p, n, np.sqrt(n * p * (1 - p)), critical_value(confidence))

    def replicated(self, below: Floats, confidence: float) -> Targets:
        """From each replicate's draws below each quantile, and at most it (Woodruff, 1952)."""
        if self.n <= REPLICATES:
            return self
        errors, _, df = replicate_error(below, self.n)
        # Strata do not add variance, so a much larger error is that of an atom's far side.
        errors = np.minimum(np.maximum(errors.max(axis=0) * self.n, _LEAST_ERROR), 1.15 * self.errors)
        return Targets(self.p, self.n, errors, critical_value(confidence, df))

    @cached_property
    def ranks(self) -> Floats:
        """Of the estimates (R's type 7), of the intervals' ends, and of two points that give the standard errors.

        The ends are binomial quantiles, by Cornish and Fisher's expansion.
        """
        estimate, reach, step = (self.n - 1) * self.p, self.critical * self.errors, _SLOPE_REACH * self.errors
        skew = np.minimum((self.critical**2 - 1) / 6, reach / 2) * (1 - 2 * self.p)
        centre = self.n * self.p - 0.5 + skew
        ends = np.minimum(centre - reach, estimate), np.maximum(centre + reach, estimate)
        return np.array([estimate, *ends, estimate - step, estimate + step])


def between_ranks(ranking: Ranking, ranks: Floats, n: int) -> Floats:
    """Interpolated draws. NaN outside them."""
    inside = np.minimum(np.maximum(ranks, 0), n - 1)
    below = inside.astype(np.int64)
    low, high = ranking.at(below), ranking.at(np.minimum(below + 1, n - 1))
    return np.where(inside == ranks, low + (high / 2 - low / 2) * (2 * (inside - below)), math.nan)


def quantile_columns(ranking: Ranking, targets: Targets) -> Floats:
    """Rows of estimate, std_error, conf_low, conf_high, mean_below and mean_above."""
    p, n = targets.p, targets.n
    estimate, low, high, lower, higher = between_ranks(ranking, targets.ranks, n)
    # The draw that the share ends in is split between the two sides.
    split = np.minimum((n * p).astype(np.int64), n - 1)
    pivot, (before, rest) = ranking.at(split), ranking.sums_around(split)
    before, rest = np.where(np.isfinite([before, rest]), [before, rest], math.nan)  # a sum may overflow
    least, greatest = ranking.at(np.array([0, n - 1]))
    below = np.minimum(np.maximum((before + (n * p - split) * pivot) / (n * p), least), pivot)
    above = np.minimum(pivot + np.maximum(rest - (n - split) * pivot, 0) / (n * (1 - p)), greatest)
    return np.array([estimate, (higher - lower) / (2 * _SLOPE_REACH), low, high, below, above])


class Thresholds:
    """Counts each replicate's draws below some values, and at most them."""

    def __init__(self, values: Floats) -> None:
        self._grid = Grid.around(values)
        self._places = self._grid.locate(values).astype(np.int64)

    def count(self, draws: Floats) -> Ints:
        """These add up over blocks."""
        counts = np.zeros((self._grid.edges.size - 1, REPLICATES), np.int64)
        _count_by_replicate(self._grid.locate(draws), counts)
        return counts

    def below(self, counts: Ints) -> Floats:
        return np.cumsum(counts, axis=0, dtype=float)[[self._places - 1, self._places]]


@kernel
def _count_by_replicate(places: In[np.uint32], counts: Out2[np.int64]) -> None:
    for draw in range(places.size):
        counts[places[draw], draw % REPLICATES] += 1
