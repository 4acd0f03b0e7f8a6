"""A distribution on given values."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from galton.engine.distributions.distribution import Distribution
from galton.engine.distributions.fitting.observed import Observed
from galton.engine.distributions.spec import DistributionSpec
from galton.engine.distributions.steps import just_over, just_under
from galton.engine.shapes import Floats


@dataclass(frozen=True, eq=False)
class Empirical(Distribution):
    values: Floats
    """Distinct and in order."""
    weights: Floats
    """Above 0, and in any unit."""
    stated: DistributionSpec

    @property
    def discrete(self) -> bool:
        return True

    @property
    def on_whole_numbers(self) -> bool:
        return bool((np.floor(self.values) == self.values).all())

    @property
    def support(self) -> tuple[float, float]:
        return float(self.values[0]), float(self.values[-1])

    @property
    def mean(self) -> float:
        return float(self._observed.mean)

    @property
    def sd(self) -> float:
        return float(self._observed.sd)

    def spec(self) -> DistributionSpec:
        return self.stated

    def pdf(self, x: Floats) -> Floats:
        index = np.minimum(np.searchsorted(self.values, x), self.values.size - 1)
        return np.where(self.values[index] == x, self.weights[index] / self._observed.n, 0.0)

    def cdf(self, x: Floats) -> Floats:
        return self._below[np.searchsorted(self.values, x, "right")]

    def sf(self, x: Floats) -> Floats:
        return self._above[np.searchsorted(self.values, x, "right")]

    def logpdf(self, x: Floats) -> Floats:
        return np.log(self.pdf(x))

    def logcdf(self, x: Floats) -> Floats:
        return np.where((above := self.sf(x)) < 0.5, np.log1p(-above), np.log(self.cdf(x)))

    def logsf(self, x: Floats) -> Floats:
        return np.where((below := self.cdf(x)) < 0.5, np.log1p(-below), np.log(self.sf(x)))

    def quantile(self, p: Floats) -> Floats:
        return self.values[np.searchsorted(self._below[1:-1], just_under(p))]

    def upper_quantile(self, p: Floats) -> Floats:
        return self.values[np.searchsorted(-self._above[1:-1], -just_over(p))]

    def log_probability(self, low: Floats, high: Floats) -> Floats:
        spans = np.broadcast(np.searchsorted(self.values, low), np.searchsorted(self.values, high, "right"))
        sums = np.reshape([self.weights[first:stop].sum() for first, stop in spans], spans.shape)
        return np.log(sums / self.weights.sum())

    def atoms(self, most: int) -> Floats:
        return self.values

    @cached_property
    def _observed(self) -> Observed:
        return Observed(self.values, self.weights)

    @cached_property
    def _below(self) -> Floats:
        return _running_shares(self.weights)

    @cached_property
    def _above(self) -> Floats:
        return _running_shares(self.weights[::-1])[::-1].copy()


def _running_shares(weights: Floats) -> Floats:
    sums = np.append(0, np.cumsum(weights, dtype=np.longdouble))
    return (sums / sums[-1]).astype(float)
