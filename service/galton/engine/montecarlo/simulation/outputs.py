"""What is reported about one output, and what is withheld."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from galton.engine.errors import listed, pointer_to, quoted
from galton.engine.estimate import Estimate
from galton.engine.histogram import Histogram, bin_edges
from galton.engine.montecarlo.moments import Moments
from galton.engine.montecarlo.ranking.quantiles import TailQuantile, Targets, quantile_columns
from galton.engine.montecarlo.ranking.ranking import Ranking
from galton.engine.montecarlo.simulation.traits import Output
from galton.engine.montecarlo.tails import Tails
from galton.engine.results import Described, WarningCode, warn
from galton.engine.shapes import Floats, Number, Range, Unsent

INTERVAL = ("std_error", "conf_low", "conf_high")
_FEWEST_EXPECTED_BEYOND = 0.1


class Observed(NamedTuple):
    moments: Moments
    ranking: Ranking
    targets: Targets


@dataclass(frozen=True)
class OutputSummary(Described):
    """The distribution of one output."""

    mean: Estimate
    """Its mean. For a true/false output, the probability that it is true."""
    sd: Estimate
    """Its standard deviation."""
    min: float
    """The least draw."""
    max: float
    """The greatest draw."""
    quantiles: list[TailQuantile]
    """Its quantiles, each with the means on either side."""
    shortest_interval: Range
    """The shortest range that holds a share `confidence` of the draws."""
    histogram: Histogram
    """The draws in bins."""
    ranking: Unsent[Ranking]
    drivers: dict[str, Number] | None = None
    """Its rank correlation with each input."""


def mean_of_output(output: Output, moments: Moments, tails: Tails, confidence: float) -> Estimate:
    if not output.inputs:
        return Estimate(moments.low, 0.0, moments.low, moments.low)
    if output.is_truth:
        return moments.probability(confidence)
    if tails.heavy:
        return Estimate(math.nan)
    if moments.low == moments.high:
        return Estimate(moments.low)
    return Estimate(moments.average) if output.underdrawn(moments) else moments.mean(confidence, output.may_jump)


def summarize(
    output: Output, observed: Observed, confidence: float, bins: int | None, drivers: dict[str, float] | None
) -> OutputSummary:
    moments, ranking, targets = observed
    tails = output.tails(moments, lambda: ranking)
    mean = mean_of_output(output, moments, tails, confidence)
    sd = _sd(output, moments, tails, mean, confidence)
    columns = _quantile_columns(output, ranking, targets, tails)
    if output.has_grid:
        _warn(output, "undefined", "has no intervals, because a grid's values are not random", *INTERVAL)
        mean, sd, columns[1:4] = Estimate(mean.estimate), Estimate(sd.estimate), math.nan
    elif np.isnan(columns[:4]).any():
        reason = f"has quantiles too far out for {moments.n:,} draws to bound or to reach. Ask for more draws"
        _warn(output, "unbounded", reason, "quantiles")
    quantiles = [
        TailQuantile(*row[:4], p=p, mean_below=row[4], mean_above=row[5])
        for p, row in zip(targets.p.tolist(), columns.T.tolist(), strict=True)
    ]
    shortest = Range.between(*ranking.shortest(min(round(confidence * moments.n), moments.n - 1)))
    histogram = _histogram(moments, ranking, bins)
    return OutputSummary(mean, sd, moments.low, moments.high, quantiles, shortest, histogram, ranking, drivers)


def _sd(output: Output, moments: Moments, tails: Tails, mean: Estimate, confidence: float) -> Estimate:
    if not output.inputs:
        return Estimate(0.0, 0.0, 0.0, 0.0)
    if moments.n == 1:
        _warn(output, "undefined", "has no sd and no errors in one draw", "mean", "sd")
        return Estimate(math.nan)
    if tails.heavy:
        reason = "has a tail too heavy for its mean and sd to exist, or to settle at this `n`. Use its quantiles"
        _warn(output, "heavy_tail", reason, "mean", "sd", "mean_above", "mean_below")
        return Estimate(math.nan)
    if output.is_truth:
        return _sd_of_truth(moments.sd, mean)
    if moments.low == moments.high:
        reason = "is the same in every draw, so its mean and sd have no interval: a rare event may not have shown up"
        _warn(output, "undefined", reason, "mean", "sd")
        return Estimate(moments.sd)
    if missed := output.underdrawn(moments):
        reason = f"has no intervals for its mean and sd: {moments.n:,} draws may miss the rare values of"
        _warn(output, "undefined", f"{reason} {listed(missed)}. Ask for more draws", "mean", "sd")
        return Estimate(moments.sd)
    sd = moments.spread(confidence, output.may_jump)
    if tails.sd_is_erratic:
        _warn(output, "unbounded", "has a tail so long that its sd may be far above that of the draws", "sd")
        return Estimate(sd.estimate, conf_low=sd.conf_low)
    return sd


def _sd_of_truth(sd: float, chance: Estimate) -> Estimate:
    """The probability's interval, carried over."""
    shares = (chance.conf_low, chance.conf_high, min(max(0.5, chance.conf_low), chance.conf_high))
    sds = [sd, *(math.sqrt(share * (1 - share)) for share in shares)]
    return Estimate(sd, abs(0.5 - chance.estimate) * chance.std_error / sd if sd else 0.0, min(sds), max(sds))


def _quantile_columns(output: Output, ranking: Ranking, targets: Targets, tails: Tails) -> Floats:
    columns = quantile_columns(ranking, targets)
    if not output.inputs:
        columns[1], columns[2:4] = 0, columns[0]
    elif not output.has_grid:
        columns[0, targets.n * np.minimum(targets.p, 1 - targets.p) < _FEWEST_EXPECTED_BEYOND] = math.nan
        columns[4, targets.n * targets.p < _FEWEST_EXPECTED_BEYOND] = math.nan
        columns[5, targets.n * (1 - targets.p) < _FEWEST_EXPECTED_BEYOND] = math.nan
    columns[4:][[tails.lower_is_heavy, tails.upper_is_heavy]] = math.nan
    return columns


def _histogram(moments: Moments, ranking: Ranking, bins: int | None) -> Histogram:
    lower, upper = ranking.at(np.array([moments.n // 4, 3 * moments.n // 4]))
    edges = bin_edges(moments.low, moments.high, upper - lower, moments.n, bins, ranking.whole)
    return Histogram.from_counts(edges, np.diff(np.concatenate([[0], ranking.count_below(edges[1:-1]), [moments.n]])))


def _warn(output: Output, code: WarningCode, reason: str, *nulls: str) -> None:
    warn(code, f"Output {quoted(output.name)} {reason}.", pointer_to("outputs", output.name), nulls)
