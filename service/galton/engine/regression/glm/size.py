"""The negative binomial's size, by the root of its profile score."""

import math
from dataclasses import replace

import numpy as np

from galton.engine.distributions.special.log_gamma import log_less_digamma
from galton.engine.estimate import Estimate, critical_value
from galton.engine.regression.glm.likelihoods import Counts
from galton.engine.regression.glm.maximum import Maximum, find_maximum
from galton.engine.regression.glm.problem import Problem
from galton.engine.results import warn

_STRIDE = 4.0
_LARGEST_SIZE_PER_MEAN = 1e6  # the variance is then Poisson's to six digits
_NUDGE = 1.0001
_TOLERANCE = 1e-8


class SizeProfile:
    """The likelihood as a function of the size, with the coefficients refitted at each."""

    def __init__(self, problem: Problem, poisson: Maximum) -> None:
        self.problem, self.maximum = problem, poisson
        self._counts, self._repeats = np.unique(problem.y, return_counts=True)
        self._predictor = problem.predictor(poisson.iterate.estimates)

    def maximize(self, confidence: float) -> tuple[Problem, Maximum, Estimate]:
        """The problem at the best size, its maximum, and that size with an interval made on the log scale."""
        poisson, poisson_height = (self.problem, self.maximum), self._height()
        mean = self.problem.link.mean(self._predictor)
        # A first guess from the spread about Poisson's means. It errs low, and so climbs to the nearest maximum.
        spread = np.sum((self.problem.y - mean) ** 2 / (mean + 1) ** 2) / np.sum(mean**2 / (mean + 1) ** 2)
        largest = _LARGEST_SIZE_PER_MEAN * max(mean.max(), 1)
        size = float(self._climb(min(1 / spread, largest), largest))
        if math.isinf(size) or self._height() <= poisson_height:
            message = "The counts vary no more than Poisson's, so the size is infinite and the fit is Poisson's."
            warn("at_boundary", message, "#/family", ("size",))
            return *poisson, Estimate(math.inf)
        error = np.sqrt(2 * math.log(_NUDGE) / (self._score(size / _NUDGE) - self._score(size * _NUDGE)))
        factor = np.exp(critical_value(confidence) * error)
        return self.problem, self.maximum, Estimate(size, size * error, size / factor, size * factor)

    def _climb(self, size: float, largest: float) -> float:
        """To the nearest maximum, by secants that are kept inside a bracket. The coefficients are left fitted there."""

        def pull_at(size: float) -> float:
            """The score, scaled so that it is nearly straight in 1/size."""
            return self._score(size) * size * (1 + typical / size) ** 2

        typical, low, high = self.problem.y.mean(), 0.0, math.inf
        self._refit(size)
        last_size, last_pull = size * _NUDGE, pull_at(size * _NUDGE)
        while (pull := pull_at(size)) < 0 or size < largest:
            low, high = (size, high) if pull >= 0 else (low, size)
            slope = (pull - last_pull) / (1 / size - 1 / last_size)
            uphill = _STRIDE if pull < 0 else 1 / _STRIDE
            divisor = min(max(1 - size * pull / slope, 1 / _STRIDE), _STRIDE) if slope > 0 else uphill
            if min(abs(divisor - 1), (high - low) / size) < _TOLERANCE:
                return size
            last_size, last_pull = size, pull
            size = size / divisor if low < size / divisor < high else math.sqrt(low * high)
            self._refit(size)
        return math.inf

    def _refit(self, size: float) -> None:
        self.problem = problem = replace(self.problem, likelihood=Counts(size))
        self.maximum = find_maximum(problem, self.maximum.iterate, overlap_known=True)
        self._predictor = problem.predictor(self.maximum.iterate.estimates)

    def _score(self, size: float) -> float:
        """By log(size), at the present means. Each part is of the order of the sum, so a large size cancels nothing."""
        problem = self.problem

        def of_means(rows: slice) -> float:
            mean = problem.link.mean(self._predictor[rows])
            ratio = (problem.y[rows] + size) / (mean + size)
            return np.sum(np.log(ratio) - (ratio - 1))

        of_counts = self._repeats @ (log_less_digamma(size) - log_less_digamma(self._counts + size))
        return size * float(of_counts + sum(problem.matrix.each_block(of_means)))

    def _height(self) -> float:
        return self.problem.likelihood.saturated(self.problem.y, 1.0) - self.problem.deviance(self._predictor) / 2
