"""The distribution function that a sample shows by itself, to draw fits against."""

from dataclasses import dataclass

import numpy as np

from galton.engine.distributions.fitting.observed import Observed
from galton.engine.distributions.fitting.sample import Sample
from galton.engine.distributions.fitting.survival import product_limit
from galton.engine.shapes import Floats


@dataclass(frozen=True)
class Steps:
    x: Floats
    shares: Floats
    """At most each `x`. With censoring, the last may be short of 1."""

    def at(self, x: Floats) -> Floats:
        return np.append(0, self.shares)[np.searchsorted(self.x, x, "right")]

    def quantile(self, p: Floats) -> Floats:
        return self.x[np.minimum(np.searchsorted(self.shares, p), self.x.size - 1)]


def empirical_cdf(sample: Sample) -> Steps:
    """Kaplan and Meier's estimate. A value known to lie in a range counts at its middle, or at its one end."""
    parts = [sample.exact, sample.below, sample.between]
    values = np.concatenate(
        [sample.exact.values, sample.below.values, sample.between.values / 2 + sample.upper_ends / 2]
    )
    events = Observed.of(values, np.concatenate([part.counts for part in parts]))
    x, shares = events.values, 1 - product_limit(events, sample.above, "left")[1:]
    last_of_ties = np.append(x[1:] > x[:-1], True)
    return Steps(x[last_of_ties], shares[last_of_ties])
