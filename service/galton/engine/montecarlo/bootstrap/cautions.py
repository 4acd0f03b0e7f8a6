"""Where the rows are too few for a bootstrap interval to keep its promise."""

import math

import numpy as np
from scipy import special

from galton.engine.errors import quoted
from galton.engine.estimate import critical_value
from galton.engine.montecarlo.bootstrap.resampling import Resampler
from galton.engine.results import warn
from galton.engine.shapes import Floats

_MOST_MISSES = 1.3
"""As a multiple of those promised: 93.5% for 95%."""


def cautioned(ends: Floats, resampler: Resampler, influences: Floats | None, confidence: float) -> Floats:
    """The interval, without an end that no resample can reach, and with a warning if it is too narrow."""
    for call, p, rows in resampler.statistic.quantiles():
        if (beyond := np.array([1 - p, p]) ** rows > (1 - confidence) / 2).any():
            reason = f"The true {quoted(call.source)} may lie beyond these {rows:,} rows, where no resample goes"
            if not resampler.statistic.is_one_summary:
                warn("approximate", f"{reason}, so the interval may be far too narrow.", "#/statistic")
                return ends
            warn("unbounded", f"{reason}. The interval has no end on that side.", "#/statistic", ["statistic"])
            return np.where(beyond, math.nan, ends)
    if influences is not None and np.isfinite(ends).all():
        _warn_if_narrow(resampler, influences, confidence)
    return ends


def _warn_if_narrow(resampler: Resampler, influences: Floats, confidence: float) -> None:
    """Resamples spread as if the variance were known and had divisor n, where Student's t is due (Hesterberg, 2015).

    Its degrees of freedom are Satterthwaite's, so they are few whenever a few rows hold most of the variance.
    """
    shares = influences**2 / np.sum(influences**2)
    free = resampler.n - (resampler.edges.size - 1)
    df, narrowing = min(2 / (shares.size * shares.var()), free), math.sqrt(free / resampler.n)
    reach = narrowing * critical_value(confidence)
    if (misses := 2 * special.stdtr(df, -reach)) > _MOST_MISSES * (1 - confidence):
        shortfall = 1 - reach / critical_value(confidence, df)
        message = (
            f"The interval is about {shortfall:.0%} too narrow, since few rows understate their own spread. Expect "
            f"{misses:.1%} of such intervals to miss instead of {1 - confidence:.1%}, and more if the tail is long."
        )
        warn("approximate", message, "#/data")
