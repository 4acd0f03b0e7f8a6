"""The integral as the mean weight of draws, with an error that allows for what the draws cannot show."""

import math
from dataclasses import dataclass, replace
from functools import partial, reduce
from operator import add

import numpy as np

from galton.engine.estimate import Estimate, critical_value
from galton.engine.montecarlo.driver import Goal, Outcome, accumulate
from galton.engine.montecarlo.integration.channels import Mixture
from galton.engine.montecarlo.moments import Moments
from galton.engine.montecarlo.sobol import balanced_size
from galton.engine.shapes import Floats

_ROUNDING = 2.0**-50
_SHORT_RUN, _TAIL_DRAWS = 2**13, 256
# The tail index of the weights: at 1/2 they have no variance, and at 1 no mean.
_LONG_TAIL, _HOPELESS_TAIL = 0.35, 0.85


@dataclass(frozen=True)
class Weights:
    moments: Moments
    total_size: float
    largest: Floats
    """The largest absolute weights, ascending."""

    def __add__(self, later: "Weights") -> "Weights":
        largest = np.sort(np.append(self.largest, later.largest))[-_TAIL_DRAWS:]
        return Weights(self.moments + later.moments, self.total_size + later.total_size, largest)

    @property
    def tail_index(self) -> float:
        """By Hill's estimator."""
        tail = self.largest[-max(2, self.moments.n // 16) :]
        tail = np.log(tail[tail > 0])
        return float(tail[1:].mean() - tail[0]) if tail.size > 1 else 0.0


@dataclass(frozen=True)
class Sampling:
    mixture: Mixture
    span: float | None = None
    """How far apart two weights can be, if that is proven."""
    unseen: float = 0
    """The share of the absolute integral that no draw can reach."""
    heaviest: float = 0
    """A weight that is known to exist, though no draw may have it."""

    @property
    def _replicated(self) -> bool:
        return self.mixture.method == "sobol"

    def __call__(self, goal: Goal) -> Outcome[Estimate]:
        if self._replicated:
            goal = replace(goal, n=balanced_size(max(goal.n, self.mixture.least_draws)))
            short = replace(goal, n=max(_SHORT_RUN, self.mixture.least_draws))  # often precise enough already
            if goal.precision and goal.n > short.n and (outcome := self._run(short)).stopped == "precision":
                return outcome
        return self._run(goal)

    def _run(self, goal: Goal) -> Outcome[Estimate]:
        estimate, work = partial(self._estimate, goal.confidence), partial(self._weigh, goal.seed)
        outcome = accumulate(work, goal, lambda weights: [estimate(weights)], replicated=self._replicated)
        return Outcome(estimate(outcome.summary), outcome.n, outcome.stopped)

    def _weigh(self, seed: int, draws: range) -> Weights:
        return reduce(add, (self._summary(self.mixture.weights(points)) for points in self.mixture.blocks(seed, draws)))

    def _summary(self, weights: Floats) -> Weights:
        moments = Moments.of(weights, self._replicated)
        if self.span is not None:
            return Weights(moments, 0, np.empty(0))
        sizes = np.abs(weights)
        sizes.partition(first := max(0, sizes.size - _TAIL_DRAWS))
        return Weights(moments, sizes.sum(), np.sort(sizes[first:]))

    def _estimate(self, confidence: float, weights: Weights) -> Estimate:
        moments, integrand, tail = weights.moments, self.mixture.integrand, weights.tail_index
        if not moments.finite:
            return Estimate(math.inf)
        mean, largest = moments.mean(confidence), max(-moments.low, moments.high)
        if tail > _HOPELESS_TAIL or self.heaviest > weights.total_size or (largest == 0 and self.span is None):
            return Estimate(mean.estimate).times(integrand.factor)
        unseen = self.unseen * weights.total_size / moments.n
        floors = [_ROUNDING * min(largest, abs(mean.estimate) + moments.sd), unseen, self.heaviest / moments.n]
        if integrand.has_jumps:  # every replicate may have its point on the same side of a jump
            floors.append((self.span or largest) / moments.n / 2)
        if tail > _LONG_TAIL:  # the mass of weights too rare to have been drawn
            floors.append(
                np.median(weights.largest) * (weights.largest.size / 2) ** tail * tail / (1 - tail) / moments.n
            )
        return widened(mean, max(floors), confidence).times(integrand.factor)


def widened(estimate: Estimate, least_error: float, confidence: float) -> Estimate:
    if not estimate.std_error < least_error:
        return estimate
    value, reach = estimate.estimate, critical_value(confidence) * least_error
    return Estimate(value, least_error, min(value - reach, estimate.conf_low), max(value + reach, estimate.conf_high))
