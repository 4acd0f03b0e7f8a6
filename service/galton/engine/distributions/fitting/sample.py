"""The data of a fit: values known exactly, and values known only to lie in a range."""

import math
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from galton.engine.distributions.fitting.compression import compressed
from galton.engine.distributions.fitting.observed import Observed
from galton.engine.shapes import Floats

_NONE = Observed(np.empty(0))


@dataclass(frozen=True)
class Sample:
    exact: Observed
    above: Observed = _NONE
    """Values that an observation is known to exceed."""
    below: Observed = _NONE
    """Values that an observation is known not to exceed."""
    between: Observed = _NONE
    """The lower ends, excluded, of observations that have both."""
    upper_ends: Floats = field(default_factory=lambda: _NONE.values)
    """Their upper ends, included."""
    _compressed: dict[int, Sample] = field(default_factory=dict, init=False, repr=False)

    @cached_property
    def n_censored(self) -> float:
        return self.above.n + self.below.n + self.between.n

    @property
    def n(self) -> float:
        return self.exact.n + self.n_censored

    @property
    def n_informative(self) -> float:
        """The observations that are bounded on both sides, and the pairs that bound each other."""
        return max(self.exact.n + self.between.n + min(self.above.n, self.below.n), 1)

    @cached_property
    def lowest(self) -> Any:
        """Some observation is known to be no higher than this."""
        if not self.n_censored:
            return self.exact.lowest
        return np.concatenate([self.exact.values[:1], self.below.values[:1], self.upper_ends]).min(initial=math.inf)

    @cached_property
    def highest(self) -> Any:
        """Some observation is known to be no lower than this."""
        if not self.n_censored:
            return self.exact.highest
        return max((part.highest for part in (self.exact, self.above, self.between) if part.size), default=-math.inf)

    def compressed(self, fineness: int) -> Sample:
        """The sample with its long parts compressed, or itself if it has none. A ranking does this once."""
        if fineness not in self._compressed:
            exact, above, below = (compressed(part, fineness) for part in (self.exact, self.above, self.below))
            if exact is self.exact and above is self.above and below is self.below:
                return self
            self._compressed[fineness] = replace(self, exact=exact, above=above, below=below)
        return self._compressed[fineness]

    def stand_ins(self, low: float, high: float) -> Observed:
        """Plausible exact values inside a support, from which to start a search."""
        if not self.n_censored:
            return self.exact
        middles = np.maximum(self.between.values, low) / 2 + np.minimum(self.upper_ends, high) / 2
        limits = np.concatenate([self.above.values, self.below.values])
        inside = limits[(low < limits) & (limits < high)]
        return Observed(np.unique(np.concatenate([self.exact.values, middles, inside])))
