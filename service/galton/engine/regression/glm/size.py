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
from galton.engine.roots import find_root

_STRIDE = math.log(4)
_LARGEST_SIZE_PER_MEAN = 1e6  # the variance is then Poisson's to six digits
_NUDGE = 1e-4


class SizeProfile:
    """The likelihood as a function of the log of the size, with the coefficients refitted at each."""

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
        largest = math.log(_LARGEST_SIZE_PER_MEAN * max(mean.max(), 1))
        log_size = self._climb(min(-np.log(spread), largest), largest)
        if math.isinf(log_size) or self._height() <= poisson_height:
            message = "The counts vary no more than Poisson's, so the size is infinite and the fit is Poisson's."
            warn("at_boundary", message, "#/family", ("size",))
            return *poisson, Estimate(math.inf)
        error = np.sqrt(2 * _NUDGE / (self._score(log_size - _NUDGE) - self._score(log_size + _NUDGE)))
        size, factor = math.exp(log_size), np.exp(critical_value(confidence) * error)
        return self.problem, self.maximum, Estimate(size, size * error, size / factor, size * factor)

    def _climb(self, here: float, largest: float) -> float:
        slope = self._refit(here)
        while here < largest or slope < 0:
            there = here + math.copysign(_STRIDE, slope)
            if (slope_there := self._refit(there)) * slope <= 0:
                (low, at_low), (high, at_high) = sorted([(here, slope), (there, slope_there)])
                # The point tried last, at which the coefficients now stand, is an end of the final bracket.
                find_root(self._refit, low, high, at_low=at_low, at_high=at_high, tolerance=1e-8)
                return self._log_size
            here, slope = there, slope_there
        return math.inf

    def _refit(self, log_size: float) -> float:
        self._log_size = log_size
        self.problem = problem = replace(self.problem, likelihood=Counts(math.exp(log_size)))
        self.maximum = find_maximum(problem, self.maximum.iterate, overlap_known=True)
        self._predictor = problem.predictor(self.maximum.iterate.estimates)
        return self._score(log_size)

    def _score(self, log_size: float) -> float:
        """At the present means. Every part is of the order of the sum, so a large size cancels nothing."""
        size, problem = math.exp(log_size), self.problem

        def of_means(rows: slice) -> float:
            mean = problem.link.mean(self._predictor[rows])
            ratio = (problem.y[rows] + size) / (mean + size)
            return np.sum(np.log(ratio) - (ratio - 1))

        of_counts = self._repeats @ (log_less_digamma(size) - log_less_digamma(self._counts + size))
        return size * float(of_counts + sum(problem.matrix.each_block(of_means)))

    def _height(self) -> float:
        return self.problem.likelihood.saturated(self.problem.y, 1.0) - self.problem.deviance(self._predictor) / 2
