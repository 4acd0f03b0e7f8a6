"""Which kind of region gives a fit its intervals."""

import numpy as np
from scipy import special

from galton.engine.distributions.fitting.intervals.cloud import HIGHEST_CONFIDENCE, settle_cloud
from galton.engine.distributions.fitting.intervals.contour import signed_root_limit, trace_contour
from galton.engine.distributions.fitting.intervals.region import Pivot, Region
from galton.engine.distributions.fitting.intervals.slices import slice_contour
from galton.engine.distributions.fitting.intervals.uncertainty import Nudges, Uncertainty
from galton.engine.distributions.fitting.likelihood import Likelihood
from galton.engine.distributions.fitting.maximum import Peak
from galton.engine.distributions.fitting.problem import Problem
from galton.engine.estimate import critical_value

_FEWEST_FOR_A_PROFILE = 10


def uncertainty(problem: Problem, peak: Peak, likelihood: Likelihood, confidence: float) -> Uncertainty:
    if not problem.terms:
        return Uncertainty(problem, peak.parameters, confidence, None, None)
    # Open-ended observations say less than others, and nothing of spread once they far outnumber them.
    n = min(problem.sample.n, 2 * problem.sample.n_informative)
    limit = signed_root_limit(confidence, n, len(problem.terms))
    unbounded = tuple(name for name, height in peak.at_infinity.items() if height > peak.height - limit**2 / 2)
    nudges = None if peak.axes is None or problem.may_peak_at_a_corner else Nudges.along(peak.chart, peak.axes)
    region = _region(problem, peak, likelihood, confidence, limit, bool(unbounded))
    return Uncertainty(problem, peak.parameters, confidence, region, nudges, unbounded)


def _region(
    problem: Problem, peak: Peak, likelihood: Likelihood, confidence: float, limit: float, is_open: bool
) -> Region | None:
    """The quickest kind that can be trusted."""
    recipe, sample, count = problem.recipe, problem.sample, len(problem.terms)
    chart, axes = peak.chart, peak.axes
    if recipe.pivot and problem.is_plain and count == 1:
        return Pivot(problem, confidence)
    if axes is None:
        chart, ends = problem.chart(peak.parameters), (recipe.lower_end, recipe.between, recipe.upper_end)
        axes = np.diag([1.0 if term in ends else sample.n_informative**-0.5 for term in problem.terms])
    has_cliffs = problem.ends_at_a_cliff or any(one.whole for one in chart.coordinates)
    is_tiny = count > 1 and sample.n < _FEWEST_FOR_A_PROFILE and not sample.n_censored
    if not (has_cliffs or is_open or is_tiny) and (peak.axes is not None or recipe.kinked):
        score = critical_value(confidence)
        if contour := trace_contour(likelihood, peak.height, chart, axes, limit, score):
            return contour
        # When a test stops at a set time the integrated likelihood is not exact, and the profile covers better.
        needs_profile = count == 2 and (sample.n_censored > 0 or confidence > HIGHEST_CONFIDENCE)
        if needs_profile and (sliced := slice_contour(problem, peak, likelihood, limit, score)):
            return sliced
    if count > 1 and _levels_off(problem, peak.height - limit**2):
        return None
    first_axes = axes / np.maximum(np.abs(axes).max(axis=0) / 2, 1)
    return settle_cloud(likelihood, chart, first_axes, confidence, sample.n_informative)


def _levels_off(problem: Problem, height: float) -> bool:
    """Whether the likelihood has no integral, as the spread can grow without bound and keep it above this `height`.

    It takes two observations bounded on both sides to prevent that. With none, it tends to that of tossing a coin.
    """
    sample = problem.sample
    bounded = sample.exact.n + sample.between.total(sample.between.values > problem.reach[0])
    sides = np.array([sample.above.n, sample.n - sample.above.n])
    return bool(bounded == 1 or (bounded == 0 and special.xlogy(sides, sides / sample.n).sum() > height))
