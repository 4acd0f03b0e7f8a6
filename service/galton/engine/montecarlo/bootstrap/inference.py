"""From resamples to a standard error and an interval (Efron and Tibshirani, 1993, chapters 13 and 14)."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy import special

from galton.engine.errors import Refusal, quoted, within
from galton.engine.estimate import Estimate
from galton.engine.histogram import Histogram, all_whole, bin_edges
from galton.engine.limits import LIMITS, require_at_most
from galton.engine.montecarlo.bootstrap.cautions import cautioned
from galton.engine.montecarlo.bootstrap.resampling import Resampler
from galton.engine.montecarlo.bootstrap.statistic import Formula, Statistic
from galton.engine.montecarlo.moments import Moments
from galton.engine.results import Columns, Result, warn
from galton.engine.shapes import Floats, Ints, Number, Unsent
from galton.engine.table import Table

Method = Literal["bca", "percentile"]

_MOST_UNDEFINED = 0.2
_FEW_ROWS = 250
_TIE = 1e-9
"""A replicate this many interquartile ranges from the estimate differs from it by rounding alone."""


@dataclass(frozen=True, kw_only=True)
class Bootstrap(Result):
    statistic: Estimate
    """The statistic of the data, with the standard deviation of its resamples and the interval."""
    bias: Number
    """The resamples' mean less the statistic of the data."""
    method: Method
    """The kind of interval given."""
    unique_fraction: float
    """The mean share of distinct rows in a resample."""
    selected: Floats
    """The shares of rows that a resample drew 0, 1, 2, and 3 or more times."""
    histogram: Histogram
    """The statistic over the resamples in which it is finite."""
    n: int
    """Rows used."""
    resamples: int
    """Resamples drawn."""
    seed: int
    """The seed that repeats this result."""
    replicates: Unsent[Floats]
    label: Unsent[str]

    def main_table(self) -> Columns:
        return {"statistic": self.replicates}


def bootstrap(
    table: Table,
    text: str,
    *,
    seed: int,
    resamples: int = 9_999,
    method: Method = "bca",
    confidence: float = 0.95,
    column: str | None = None,
    strata: str | None = None,
    bins: int | None = None,
) -> Bootstrap:
    resampler = _prepare(table, text, column, strata, seed)
    [estimate] = resampler.statistic(np.ones((1, resampler.n), np.uint8)).tolist()
    if not math.isfinite(estimate):
        raise Refusal(f"{quoted(text)} is undefined or infinite for these data.", "not_finite", "#/statistic")
    replicates, selected = resampler.resample(resamples)
    ordered = _defined(np.sort(replicates))
    moments = Moments.of(ordered)
    levels = np.array([1 - confidence, 1 + confidence]) / 2
    influences = resampler.influences() if method == "bca" or resampler.n <= _FEW_ROWS else None
    if influences is not None and method == "bca":
        method, levels = _bca(ordered, estimate, levels, influences)
    ends = cautioned(_interval(ordered, levels, confidence), resampler, influences, confidence)
    if not moments.finite:
        warn("unbounded", "The statistic is infinite in some resamples.", nulls=("statistic", "bias"))
    std_error, bias = (moments.sd, moments.average - estimate) if moments.finite else (math.nan, math.nan)
    return Bootstrap(
        statistic=Estimate(estimate, std_error, *ends.tolist()),
        bias=bias,
        method=method,
        unique_fraction=float(1 - selected[0]),
        selected=selected,
        histogram=_histogram(ordered[np.isfinite(ordered)], bins),
        n=resampler.n,
        resamples=resamples,
        seed=seed,
        replicates=replicates,
        label=text,
    )


def _prepare(table: Table, text: str, column: str | None, strata: str | None, seed: int) -> Resampler:
    sample = table.resolve(column) if column else _only_sample(table, strata)
    with within("statistic"):
        formula = Formula(text, table, sample)
    table = table.complete(formula.columns if strata is None else [*formula.columns, strata])
    table, edges = (table, np.array([0, table.n])) if strata is None else _by_stratum(table, strata)
    if edges.size > table.n:
        where = "" if strata is None else " in a stratum"
        raise Refusal(f"Resampling needs at least two rows{where}.", pointer="#/data")
    return Resampler(Statistic(formula, table), edges, seed)


def _only_sample(table: Table, strata: str | None) -> str | None:
    others = [name for name in table.columns if name != strata]
    samples = [name for name in others if table.columns[name].kind == "number"] or others
    return samples[0] if len(samples) == 1 and not table.find("x") else None


def _by_stratum(table: Table, strata: str) -> tuple[Table, Ints]:
    codes = table.column(strata).as_category().values.astype(np.int64)
    sizes = np.bincount(codes)
    require_at_most(sizes.size, LIMITS.groups, f"strata of {quoted(strata)}", "#/strata")
    return table.take(np.argsort(codes.astype(np.uint16), kind="stable")), np.append(0, np.cumsum(sizes))


def _defined(ordered: Floats) -> Floats:
    advice = "If it picks rows by a column, name that column in `strata`."
    if (share := np.mean(~np.isfinite(ordered))) > _MOST_UNDEFINED:
        detail = f"The statistic is undefined or infinite in {share:.0%} of the resamples: it needs more rows."
        raise Refusal(f"{detail} {advice}", "not_finite", "#/statistic")
    if undefined := int(np.isnan(ordered).sum()):
        warn("undefined", f"{undefined:,} resamples were left out: the statistic is undefined in them. {advice}")
    return ordered[: ordered.size - undefined]


def _bca(ordered: Floats, estimate: float, levels: Floats, influences: Floats) -> tuple[Method, Floats]:
    """The levels of the percentiles, corrected for bias and acceleration where those are defined."""
    tie = _TIE * np.ptp(_percentiles(ordered, np.array([0.25, 0.75])))
    below = (np.searchsorted(ordered, estimate - tie) + np.searchsorted(ordered, estimate + tie, "right")) / 2
    bias = special.ndtri(below / ordered.size)
    acceleration = np.sum(influences**3) / (6 * np.sum(influences**2) ** 1.5)
    shifted = bias + special.ndtri(levels)
    if math.isfinite(bias) and (acceleration * shifted < 1).all():
        return "bca", special.ndtr(bias + shifted / (1 - acceleration * shifted))
    reason = "leaving rows out does not move the statistic smoothly" if math.isfinite(bias) else "it is too biased"
    warn("method_changed", f"BCa is undefined for this statistic: {reason}. The percentile interval is given.")
    return "percentile", levels


def _interval(ordered: Floats, levels: Floats, confidence: float) -> Floats:
    if ordered[0] == ordered[-1]:
        warn("undefined", "Every resample gave the same value, which tells nothing of its error.", nulls=("statistic",))
        return np.full(2, math.nan)
    if ordered.size < (needed := round(2 / (1 - confidence)) - 1):
        warn("undefined", f"An interval at this level needs {needed:,} resamples.", "#/resamples", ("statistic",))
        return np.full(2, math.nan)
    if min(levels[0], 1 - levels[1]) * (ordered.size + 1) < 0.5:
        warn("approximate", "An end of the interval is the most extreme resample. Ask for more.", "#/resamples")
    return _percentiles(ordered, levels)


def _percentiles(ordered: Floats, levels: Floats) -> Floats:
    """The value of rank `level * (resamples + 1)`, which a new resample falls below with just that chance."""
    ranks = np.clip(np.round(levels * (ordered.size + 1), 6) - 1, 0, ordered.size - 1)
    below, above, part = ordered[np.floor(ranks).astype(int)], ordered[np.ceil(ranks).astype(int)], ranks % 1
    return np.where(below == above, below, (1 - part) * below + part * above)


def _histogram(ordered: Floats, bins: int | None) -> Histogram:
    interquartile = ordered[3 * ordered.size // 4] - ordered[ordered.size // 4]
    edges = bin_edges(ordered[0], ordered[-1], interquartile, ordered.size, bins, all_whole(ordered))
    return Histogram.of(ordered, edges)
