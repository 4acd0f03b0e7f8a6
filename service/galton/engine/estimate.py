"""One shape and one vocabulary for every uncertain number."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from scipy import special

from galton.engine.results import Described
from galton.engine.shapes import Floats, Number

DEFAULT_PROBABILITIES = (0.025, 0.05, 0.1, 0.25, 0.5, 0.75, 0.8, 0.9, 0.95, 0.975)


@dataclass(frozen=True)
class Estimate(Described):
    """A number with its uncertainty."""

    estimate: Number
    """The best value."""
    std_error: Number = math.nan
    """Its standard error."""
    conf_low: Number = math.nan
    """The lower end of its confidence interval."""
    conf_high: Number = math.nan
    """The upper end of its confidence interval."""

    def times(self, factor: float) -> Estimate:
        """The same in other units. `factor` is not negative."""
        return Estimate(*(factor * part for part in (self.estimate, self.std_error, self.conf_low, self.conf_high)))


@dataclass(frozen=True, kw_only=True)
class Coefficient(Estimate):
    """A fitted parameter."""

    term: str
    """Its name."""
    statistic: Number = math.nan
    """The estimate over its standard error."""
    p_value: Number = math.nan
    """The two-sided p-value of the statistic."""


@dataclass(frozen=True, kw_only=True)
class Quantile(Estimate):
    """The value below which a share `p` lies."""

    p: float
    """The share."""


@lru_cache(maxsize=256)
def critical_value(confidence: float, df: float = math.inf) -> float:
    """How many standard errors reach each end of an interval: Student's t, or the normal at infinite `df`."""
    tail = (1 - confidence) / 2
    return -float(special.ndtri(tail) if math.isinf(df) else special.stdtrit(df, tail))


def symmetric(estimate: float, std_error: float, confidence: float, df: float = math.inf) -> Estimate:
    reach = critical_value(confidence, df) * std_error
    return Estimate(estimate, std_error, estimate - reach, estimate + reach)


def proportion(hits: float, n: float, confidence: float) -> Estimate:
    """A probability with Clopper and Pearson's interval, which keeps its width at no hits and at all."""
    share, tail = hits / n, (1 - confidence) / 2
    low = special.betaincinv(hits, n - hits + 1, tail) if hits > 0 else 0
    high = special.betainccinv(hits + 1, n - hits, tail) if hits < n else 1
    return Estimate(share, math.sqrt(share * (1 - share) / n), float(low), float(high))


def coefficients(
    terms: Sequence[str],
    estimates: Floats,
    std_errors: Floats,
    confidence: float,
    df: float = math.inf,
    intervals: tuple[Floats, Floats] | None = None,
) -> list[Coefficient]:
    """Wald tests, with Wald intervals unless better `intervals` (lows, highs) are given."""
    statistics = estimates / np.where(std_errors > 0, std_errors, np.nan)
    below = -np.abs(statistics)
    p_values = 2 * (special.ndtr(below) if math.isinf(df) else special.stdtr(df, below))
    if intervals is None:
        reach = critical_value(confidence, df) * std_errors
        intervals = (estimates - reach, estimates + reach)
    rows = np.array([estimates, std_errors, *intervals, statistics, p_values]).T.tolist()
    return [
        Coefficient(value, error, low, high, term=term, statistic=statistic, p_value=p_value)
        for term, (value, error, low, high, statistic, p_value) in zip(terms, rows, strict=True)
    ]
