"""The families of a GLM: each row's loss with its derivatives, and the scatter of a new observation."""

import math
from dataclasses import dataclass
from typing import ClassVar, Literal, NamedTuple

import numpy as np
from scipy import special

from galton.engine.distributions.families import FAMILIES
from galton.engine.regression.glm.links import Jet, Link, LinkName
from galton.engine.shapes import Floats, Matrix

FamilyName = Literal["binomial", "poisson", "gamma", "negative_binomial"]
Trials = Floats | float
"""A binomial's trials in each row, or the one number 1 if every row is a single observation."""

_AS_GOOD_AS_INFINITE = 1e18
_SIDES = np.array([[-1], [1]])


class RowTerms(NamedTuple):
    """Derivatives are by the linear predictor."""

    loss: Floats
    """Half the deviance."""
    score: Floats
    """Minus its first derivative."""
    curvature: Floats
    """Its second derivative."""
    information: Floats
    """The expected curvature."""


class Likelihood:
    links: ClassVar[tuple[LinkName, ...]]
    """Those that suit it, the default first."""
    largest_mean: ClassVar[float] = math.inf

    def terms(self, link: Link, predictor: Floats, y: Floats, trials: Trials) -> RowTerms:
        raise NotImplementedError

    def variance(self, mean: Floats) -> Floats:
        """That of one trial, at a dispersion of 1."""
        raise NotImplementedError

    def saturated(self, y: Floats, trials: Trials) -> float:
        """The log-likelihood of a fit that goes through every point."""
        raise NotImplementedError

    def smoothed(self, y: Floats, trials: Trials) -> Floats:
        """Means near the data that every link can reach."""
        return y

    def band(self, mean: Floats, ends: Matrix, trials: Floats, tail: float) -> Matrix:
        """The interval for the mean of `trials` new observations, given the `ends` of that for the true mean."""
        raise NotImplementedError


def _widened(centre: Floats, scatter: Matrix, ends: Matrix) -> Matrix:
    """On each side the reaches of the scatter and of the mean add in squares (Zou and Donner 2008).

    All are on a scale that has no bounds, so the result has none to cross.
    """
    return centre + _SIDES * np.hypot(np.maximum(_SIDES * (scatter - centre), 0), ends - centre)


def _whole(ends: Matrix) -> Matrix:
    """Rounded to counts, with a lean outwards."""
    return np.rint(ends + _SIDES / 6).clip(min=0)


def _count_loss(count: Floats, log_expected: Floats) -> Floats:
    """count * log(count / expected) - count + expected, in a form that keeps its digits for large counts."""
    absent = count == 0
    unit = count + absent
    gap = log_expected - np.log(unit)
    return unit * np.expm1(gap) - count * gap + absent


def _chained(log_mean: Jet, terms: RowTerms) -> RowTerms:
    """Derivatives by the log of the mean, turned into those by the predictor."""
    loss, score, curvature, information = terms
    square = log_mean.slope * log_mean.slope
    return RowTerms(loss, score * log_mean.slope, curvature * square - score * log_mean.bend, information * square)


def _interval(family: str, tail: float, *parameters: Floats | float) -> Matrix:
    return np.array([FAMILIES[family].quantile(tail, *parameters), FAMILIES[family].upper_quantile(tail, *parameters)])


class Binomial(Likelihood):
    """The mean is the probability of a success."""

    links = ("logit", "probit", "cloglog", "log", "identity")
    largest_mean = 1.0

    def terms(self, link: Link, predictor: Floats, y: Floats, trials: Trials) -> RowTerms:
        hit, miss, failures = link.log_mean(predictor), link.log_complement(predictor), trials - y
        if isinstance(trials, float):
            loss = -(y * hit.value + failures * miss.value)
        else:
            log_trials = np.log(trials)
            loss = _count_loss(y, hit.value + log_trials) + _count_loss(failures, miss.value + log_trials)
        score, curvature = y * hit.slope + failures * miss.slope, -(y * hit.bend + failures * miss.bend)
        return RowTerms(loss, score, curvature, -trials * hit.slope * miss.slope)

    def variance(self, mean: Floats) -> Floats:
        return mean * (1 - mean)

    def saturated(self, y: Floats, trials: Trials) -> float:
        return 0.0 if isinstance(trials, float) else float(FAMILIES["binomial"].logpdf(y, trials, y / trials).sum())

    def smoothed(self, y: Floats, trials: Trials) -> Floats:
        return (y + 0.25) / (trials + 0.5)

    def band(self, mean: Floats, ends: Matrix, trials: Floats, tail: float) -> Matrix:
        scatter = _interval("binomial", tail, trials, mean)
        odds = _widened(*(special.logit((one + 0.5) / (trials + 1)) for one in (mean * trials, scatter, ends * trials)))
        return np.minimum(_whole(special.expit(odds) * (trials + 1) - 0.5) / trials, 1)


@dataclass(frozen=True)
class Counts(Likelihood):
    """The negative binomial, with variance `mean + mean^2 / size`. At an infinite size it is Poisson's."""

    size: float = math.inf
    links = ("log", "identity", "inverse")

    def terms(self, link: Link, predictor: Floats, y: Floats, trials: Trials) -> RowTerms:
        log_mean = link.log_mean(predictor)
        mean = np.exp(log_mean.value)
        if math.isinf(self.size):
            return _chained(log_mean, RowTerms(_count_loss(y, log_mean.value), y - mean, mean, mean))
        damping, ratio = self.size / (mean + self.size), (y + self.size) / (mean + self.size)
        log_ratio, information = np.log(ratio), mean * damping
        loss = _count_loss(y, log_mean.value + log_ratio) + self.size * (ratio - 1 - log_ratio)
        return _chained(log_mean, RowTerms(loss, (y - mean) * damping, information * ratio, information))

    def variance(self, mean: Floats) -> Floats:
        return mean * (1 + mean / self.size)

    def saturated(self, y: Floats, trials: Trials) -> float:
        counts, repeats = np.unique(y, return_counts=True)
        if math.isinf(self.size):
            return float(repeats @ FAMILIES["poisson"].logpdf(counts, counts))
        return float(repeats @ FAMILIES["negative_binomial"].logpdf(counts, self.size, counts))

    def smoothed(self, y: Floats, trials: Trials) -> Floats:
        return y + 0.5

    def band(self, mean: Floats, ends: Matrix, trials: Floats, tail: float) -> Matrix:
        scatter = _interval(
            "negative_binomial", tail, np.minimum(self.size * trials, _AS_GOOD_AS_INFINITE), mean * trials
        )
        return _whole(np.expm1(_widened(np.log1p(mean * trials), np.log1p(scatter), np.log1p(ends * trials)))) / trials


@dataclass(frozen=True)
class Gamma(Likelihood):
    """The variance is `dispersion * mean^2`. The dispersion has no bearing on the estimates."""

    dispersion: float = 1.0
    links = ("inverse", "log", "identity")

    def terms(self, link: Link, predictor: Floats, y: Floats, trials: Trials) -> RowTerms:
        log_mean = link.log_mean(predictor)
        gap = np.log(y) - log_mean.value
        excess = np.expm1(gap)
        return _chained(log_mean, RowTerms(excess - gap, excess, np.exp(gap), np.ones(y.size)))

    def variance(self, mean: Floats) -> Floats:
        return mean * mean

    def saturated(self, y: Floats, trials: Trials) -> float:
        shape = 1 / self.dispersion
        return float(y.size * FAMILIES["gamma"].logpdf(1.0, shape, shape) - np.log(y).sum())

    def band(self, mean: Floats, ends: Matrix, trials: Floats, tail: float) -> Matrix:
        shape = trials[:1] / self.dispersion  # every row has the same replicates
        return mean * np.exp(_widened(np.zeros(1), np.log(_interval("gamma", tail, shape, shape)), np.log(ends / mean)))


LIKELIHOODS: dict[FamilyName, Likelihood] = {
    "binomial": Binomial(),
    "poisson": Counts(),
    "gamma": Gamma(),
    "negative_binomial": Counts(),
}
