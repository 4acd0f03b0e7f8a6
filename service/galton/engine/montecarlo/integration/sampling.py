"""The integral as the mean weight of draws, with an error that allows for what the draws cannot show."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial, reduce
from operator import add

import numpy as np

from galton.engine.estimate import Estimate, critical_value
from galton.engine.montecarlo.driver import Goal, Outcome, accumulate
from galton.engine.montecarlo.enclosures import JUMPING
from galton.engine.montecarlo.integration.blind_spot import BlindSpot
from galton.engine.montecarlo.integration.channels import Mixture
from galton.engine.montecarlo.moments import Moments
from galton.engine.montecarlo.sobol import balanced_size
from galton.engine.shapes import Floats

_ROUNDING = 2.0**-50
_MOST_ERROR = 0.2
"""As a share of the absolute integral. Beyond it, an error is itself too uncertain to state."""
_CLIPPING = {"abs", "max", "min"}
_SHORT_RUN, _TAIL_DRAWS = 2**13, 256
# The tail index of the weights: at 1/2 they have no variance, and at 1 no mean.
_LONG_TAIL, _HOPELESS_TAIL = 0.35, 0.85
_TAIL_MARGIN = 0.75  # set in the coverage study


@dataclass(frozen=True)
class Weights:
    moments: Moments
    total_size: float
    largest: Floats
    """The largest absolute weights, ascending."""

    def __add__(self, later: Weights) -> Weights:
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
    beyond: Estimate | None = None
    """The integral over ends that were cut off."""
    blind_spot: BlindSpot | None = None
    distrusts_tails: bool = True
    """Whether heavy weights may be the only sign of divergence, or of mass that nothing else has measured."""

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
        moments, factor = weights.moments, self.mixture.integrand.factor
        if not moments.finite:
            return Estimate(math.inf)
        jumps = self.span is not None and bool(self.mixture.integrand.operations & JUMPING)
        mean, error = moments.mean(confidence, jumps), max(self._hidden_errors(weights))
        if self.beyond:
            cut = self.beyond.estimate
            mean = Estimate(mean.estimate + cut, mean.std_error, mean.conf_low + cut, mean.conf_high + cut)
        most = _MOST_ERROR * weights.total_size / moments.n
        too_heavy = self.distrusts_tails and (weights.tail_index > _HOPELESS_TAIL or mean.std_error > most)
        if self.span is None and (too_heavy or error >= most):
            return Estimate(mean.estimate * factor)
        if mean.std_error < error:
            reach = critical_value(confidence) * error
            low, high = min(mean.estimate - reach, mean.conf_low), max(mean.estimate + reach, mean.conf_high)
            mean = Estimate(mean.estimate, error, low, high)
        return mean.times(factor)

    def _hidden_errors(self, weights: Weights) -> Iterator[float]:
        """Errors that the spread of the draws need not show."""
        moments, n = weights.moments, weights.moments.n
        yield _ROUNDING * (abs(moments.average) + moments.sd)
        if self.beyond:
            yield self.beyond.std_error
        yield (self.unseen * weights.total_size + self.heaviest) / n
        operations = self.mixture.integrand.operations
        span = self.span or max(-moments.low, moments.high)
        may_hide_a_spike = self.span and operations & _CLIPPING and moments.high - moments.low < span / 2
        if may_hide_a_spike or operations & JUMPING:  # every replicate may have its point on one side of a jump
            yield span / n / 2
        if self.blind_spot:
            yield self.blind_spot.loss(n)
        if self.distrusts_tails and _LONG_TAIL < (tail := weights.tail_index) < 1:
            heaviest = np.median(weights.largest) * (weights.largest.size / 2) ** tail
            undrawn = heaviest * tail / (1 - tail) / n  # the mass of weights too rare to have been drawn
            yield _TAIL_MARGIN * undrawn / (1 - tail)  # near 1, a small error in the index is a large one in that
