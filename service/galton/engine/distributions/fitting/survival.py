"""Goodness of fit for lifetimes of which some were still running when last seen."""

from typing import Literal

import numpy as np

from galton.engine.distributions.family import Family
from galton.engine.distributions.fitting.observed import Observed
from galton.engine.distributions.fitting.recipe import Parameters
from galton.engine.distributions.fitting.sample import Sample
from galton.engine.shapes import Floats


def censored_distances(family: Family, sample: Sample, parameters: Parameters) -> Floats:
    """The ks, cvm and ad distances from Kaplan and Meier's steps, as far as the data reach (Koziol and Green 1976)."""
    steps = 1 - product_limit(sample.exact, sample.above, "left")
    reach = sample.highest if steps[-1] < 1 else np.inf
    corners = np.concatenate([[-np.inf], sample.exact.values, [reach]])
    log_cdf, log_sf = family.logcdf(corners, *parameters), family.logsf(corners, *parameters)
    cdf = np.exp(log_cdf)
    before, after = cdf[:-1] - steps, cdf[1:] - steps
    lower = np.where(steps > 0, steps**2 * np.diff(log_cdf), 0)
    upper = np.where(steps < 1, (1 - steps) ** 2 * np.diff(log_sf), 0)
    cvm, ad = (after**3 - before**3).sum() / 3, (lower - upper).sum() - cdf[-1]
    return np.array([np.abs([before, after]).max(), sample.n * cvm, sample.n * ad])


def censored_like(sample: Sample, lives: Floats, uniforms: Floats) -> Sample:
    """New lives, watched for as long as the sample's were (Davison and Hinkley 1997, algorithm 7.3).

    How long a unit that failed would have been watched is drawn from those that were watched for longer.
    """
    still_watched, ends = product_limit(sample.above, sample.exact, "right"), sample.above.values
    failures = _each(sample.exact)
    shares = still_watched[ends.searchsorted(failures)] * uniforms[: failures.size]
    drawn = np.append(ends, np.inf)[np.searchsorted(-still_watched[1:], -shares)]
    watched = np.concatenate([drawn, _each(sample.above)])
    return Sample(Observed.of(lives[lives <= watched]), above=Observed.of(watched[lives > watched]))


def product_limit(events: Observed, withdrawn: Observed, ties: Literal["left", "right"]) -> Floats:
    """The share without an event: at first, and after each. With `ties` on the left, events precede withdrawals."""
    gone = events.cumulative[:-1] + withdrawn.cumulative[withdrawn.values.searchsorted(events.values, ties)]
    return np.append(1, np.cumprod(1 - np.diff(events.cumulative) / (events.n + withdrawn.n - gone)))


def _each(observed: Observed) -> Floats:
    return np.repeat(observed.values, np.diff(observed.cumulative).astype(int))
