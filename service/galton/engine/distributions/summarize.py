"""What a sample looks like, with no family in mind."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import special

from galton.engine.distributions.fitting.observed import Observed
from galton.engine.distributions.tails import patched
from galton.engine.errors import listed
from galton.engine.estimate import Estimate, Quantile, critical_value, symmetric
from galton.engine.histogram import Histogram, all_whole, bin_edges
from galton.engine.job import reserve
from galton.engine.results import Columns, Result, columns_of, warn
from galton.engine.shapes import Floats, Matrix, Number, Unsent
from galton.engine.table import Table

_FEWEST_FOR_KURTOSIS = 6


@dataclass(frozen=True, kw_only=True)
class SampleSummary(Result):
    n: int
    """The values that are not missing."""
    mean: Estimate
    """The mean, with Student's interval."""
    sd: Estimate
    """The standard deviation, with divisor n - 1. Its interval allows for the sample's kurtosis."""
    skewness: Number
    """The third standardized moment, with divisor n."""
    kurtosis: Number
    """The fourth standardized moment less 3, so 0 for a normal."""
    min: float
    """The least value."""
    max: float
    """The greatest value."""
    quantiles: list[Quantile]
    """As R's type 7, with intervals from the order statistics."""
    histogram: Histogram
    """The values in equal bins."""
    column: Unsent[str]

    def main_table(self) -> Columns:
        return columns_of(self.quantiles, "p")


def summarize(
    table: Table, column: str | None, probabilities: Sequence[float], bins: int | None, confidence: float
) -> SampleSummary:
    name = table.sample_name(column)
    values = table.complete([name]).numbers(name)
    reserve(5 * values.nbytes, "the summary")
    x, n = Observed.of(values), values.size
    z = x.standardized()
    cubes = z * z * z
    counted = cubes if x.weights is None else cubes * x.weights
    skewness, kurtosis, sixth = float(counted.sum()) / n, float(counted @ z) / n, float(counted @ cubes) / n
    if x.sd == 0:
        message = "All the values are equal, so what depends on their spread is null."
        warn("undefined", message, nulls=("mean", "sd", "skewness", "kurtosis", "quantiles"))
    sd = float(x.sd) * math.sqrt(n / (n - 1)) if n > 1 else math.nan
    lower, upper = x.quantile(np.array([0.25, 0.75])).tolist()
    edges = bin_edges(float(x.lowest), float(x.highest), upper - lower, n, bins, all_whole(x.values))
    before = x.cumulative[x.values.searchsorted(edges)].astype(np.int64)
    before[-1] = n  # the last bin holds its upper edge
    return SampleSummary(
        n=n,
        mean=symmetric(float(x.mean), sd / math.sqrt(n), confidence, n - 1),
        sd=_sd(x, z, sd, (skewness, kurtosis, sixth), confidence),
        skewness=skewness,
        kurtosis=kurtosis - 3,
        min=float(x.lowest),
        max=float(x.highest),
        quantiles=_quantiles(x, np.array(probabilities), confidence),
        histogram=Histogram.from_counts(edges, before[1:] - before[:-1]),
        column=name,
    )


def _sd(x: Observed, z: Floats, sd: float, moments: tuple[float, float, float], confidence: float) -> Estimate:
    """Bonett's (2006) interval, which needs a few values: the chi-squared one holds for normal data only."""
    n, (skewness, kurtosis, sixth) = x.n, moments
    if not sd > 0:
        return Estimate(sd)
    std_error, reach = sd / 2 * math.sqrt((kurtosis - (n - 3) / (n - 1)) / n), critical_value(confidence)
    if n < max(_FEWEST_FOR_KURTOSIS, 2 * reach):
        low, high = sd * np.sqrt((n - 1) / special.chdtri(n - 1, np.array([1 - confidence, 1 + confidence]) / 2))
        return Estimate(sd, std_error, float(low), float(high))
    # The fourth moment is taken about a trimmed mean, to make up for the long tail that a small sample seldom shows.
    trimmed = n / (2 * math.sqrt(n - 4))
    kept = np.minimum(np.maximum(x.cumulative, trimmed), n - trimmed)
    shift = -float((kept[1:] - kept[:-1]) @ z) / (n - 2 * trimmed)
    about_trimmed = kurtosis + shift * (4 * skewness + shift * (6 + shift * shift))
    widening = n / (n - reach)
    factor = math.exp(reach * widening * math.sqrt((about_trimmed - (n - 3) / n) / (n - 1)) / 2)
    high = math.sqrt(widening) * factor
    if kurtosis > 3:  # the variance is a mean of squares, which a long tail skews far more than the values
        of_squares = (sixth - 3 * kurtosis + 2) / (kurtosis - 1) ** 1.5
        high = max(high, math.sqrt(1 + _halls_reach(of_squares, n, confidence) * 2 * std_error / sd))
    return Estimate(sd, std_error, sd * min(math.sqrt(widening) / factor, 1), sd * high)


def _halls_reach(skewness: float, n: float, confidence: float) -> float:
    """The standard errors from a mean up to its limit, by Hall's (1992) transformation of Student's statistic."""
    lean = skewness / math.sqrt(n)
    reach = critical_value(confidence, n - 1) + lean / 6
    root = math.cbrt(1 - lean * reach)
    return 3 * reach / (1 + root + root * root)


def _quantiles(x: Observed, p: Floats, confidence: float) -> list[Quantile]:
    """The count below a true quantile is binomial, which gives fractional ranks for its limits (Hutson 1999)."""
    n, tail = x.n, (1 - confidence) / 2
    sides = np.array([p, 1 - p])
    beyond = sides[::-1] ** n > tail
    ranks = _binomial_quantile(tail, n, sides)
    ranks[1] = n - 1 - ranks[1]
    if x.weights is not None:  # between tied values there may be nothing to interpolate
        ranks = np.array([np.floor(ranks[0]), np.ceil(ranks[1])])
    # The standard error is the slope of the order statistics, times the sd of that count.
    rank, rank_sd = (n - 1) * p, np.sqrt(n * p * (1 - p))
    ranks = np.fmin(np.fmax([rank, *ranks, rank - 2 * rank_sd, rank + 2 * rank_sd], 0), n - 1)
    estimates, lows, highs, before, after = x.at_rank(ranks)
    std_errors = (after - before) / (ranks[4] - ranks[3]) * rank_sd
    limits = np.where(beyond, np.nan, [np.minimum(lows, estimates), np.maximum(highs, estimates)])
    if beyond.any():
        message = f"The quantiles at {listed(p[beyond.any(axis=0)])} have a limit beyond so few values."
        warn("unbounded", message, nulls=("quantiles",))
    rows = np.array([estimates, std_errors, *limits, p]).T.tolist()
    return [Quantile(*row, p=share) for *row, share in rows]


def _binomial_quantile(level: float, n: float, p: Matrix) -> Matrix:
    """Interpolated between whole counts. SciPy's search is slow; Cornish and Fisher's series errs by about 0.02."""
    z, spread = float(special.ndtri(level)), p * (1 - p)
    sd = np.sqrt(n * spread)
    skew, rest = (z * z - 4) / 6 + p * ((1 - z * z) / 3), spread * ((14 * z - 2 * z**3) / 72) - (2 * z + z**3) / 72
    return patched(n * p + z * sd + skew + rest / sd, sd < max(1, 0.4 * z * z), special.bdtrik, level, n, p)
