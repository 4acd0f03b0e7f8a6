"""One family fitted to one sample, and all that is reported of it."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np

from galton.engine.criteria import likelihood_fields
from galton.engine.distributions.distribution import Member
from galton.engine.distributions.family import Family
from galton.engine.distributions.fitting.checks import checked_problem
from galton.engine.distributions.fitting.goodness import GoodnessOfFit, goodness_of_fit
from galton.engine.distributions.fitting.intervals.choice import uncertainty
from galton.engine.distributions.fitting.intervals.uncertainty import Uncertainty
from galton.engine.distributions.fitting.likelihood import Likelihood
from galton.engine.distributions.fitting.maximum import maximum
from galton.engine.distributions.fitting.model import DistributionModel, Spread
from galton.engine.distributions.fitting.moments import Matching, match_moments, matching
from galton.engine.distributions.fitting.problem import Problem
from galton.engine.distributions.fitting.sample import Sample
from galton.engine.distributions.spec import DistributionSpec
from galton.engine.errors import Refusal, listed
from galton.engine.estimate import DEFAULT_PROBABILITIES, Coefficient, Estimate, Quantile, coefficients
from galton.engine.limits import LIMITS, require_at_most
from galton.engine.model import StoredModel
from galton.engine.results import Columns, Result, columns_of, warn
from galton.engine.shapes import Floats, Matrix, Number, Unsent

Method = Literal["mle", "moments"]


@dataclass(frozen=True, kw_only=True)
class FitOptions:
    method: Method = "mle"
    fixed: Mapping[str, float] = field(default_factory=dict)
    probabilities: Sequence[float] = DEFAULT_PROBABILITIES
    x: Floats | None = None
    confidence: float = 0.95
    resamples: int = 0
    seed: int | None = None
    column: str = "x"

    def check_budget(self, families: int, n: float) -> None:
        if self.resamples:
            require_at_most(families * self.resamples, LIMITS.refits, "refits (families x resamples)", "#/resamples")
            require_at_most(n, LIMITS.resampled_observations, "observations in each resample", "#/resamples")
            require_at_most(families * self.resamples * n, LIMITS.refit_draws, "simulated observations", "#/resamples")


@dataclass(frozen=True, kw_only=True)
class DistributionFit(Result):
    distribution: DistributionSpec
    """The fitted distribution, ready to be sent to other routes."""
    coefficients: list[Coefficient]
    """The estimated parameters. Fixed ones are in `distribution` only."""
    covariance: Matrix
    """Of the coefficients, in their order."""
    log_likelihood: Number
    """At the estimates."""
    aic: Number
    """Akaike's criterion; lower is better."""
    aicc: Number
    """Akaike's criterion, corrected for a small sample."""
    bic: Number
    """Schwarz's criterion."""
    n: int
    """The observations, censored ones included."""
    n_censored: int
    """Those known only to lie in a range."""
    quantiles: list[Quantile]
    """The fitted quantiles. That of 0.1 is the B10 life."""
    cdf: list[Estimate] | None = None
    """The probability of at most each `x`."""
    sf: list[Estimate] | None = None
    """The probability of more than each `x`: survival, or reliability."""
    goodness_of_fit: GoodnessOfFit
    """Distances between the data and the fit."""
    model: StoredModel
    """The fit with its uncertainty, as an input for `/montecarlo/simulate`."""
    seed: int | None = None
    """The seed of the resamples."""
    law: Unsent[Member]
    sample: Unsent[Sample]
    column: Unsent[str]

    def main_table(self) -> Columns:
        return columns_of(self.coefficients, "term")


def fit(family: Family, sample: Sample, options: FitOptions) -> DistributionFit:
    problem = checked_problem(family, sample, options.fixed)
    options.check_budget(1, sample.n)
    match = matching(problem) if options.method == "moments" else None
    known, log_likelihood = _by_moments(problem, match, options) if match else _by_likelihood(problem, options)
    law = Member(family, tuple(map(float, known.estimates)))
    (estimates, std_errors, lows, highs), covariance = known.of_parameters()
    _warn_of_intervals(known, law, std_errors)

    probabilities = options.probabilities
    quantiles = known.of_quantiles(np.array(probabilities)).T.tolist()
    cdf = sf = None
    if options.x is not None:
        cdf, sf = ([Estimate(*row) for row in known.of(tail, options.x).T.tolist()] for tail in (family.cdf, family.sf))
    n, count = sample.n, len(problem.terms)
    df = max(n - count + 1, 1) if count > 1 else math.inf  # as in the intervals
    return DistributionFit(
        distribution=law.spec(),
        coefficients=coefficients(problem.terms, estimates, std_errors, options.confidence, df, (lows, highs)),
        covariance=covariance,
        **likelihood_fields(log_likelihood, count, n),
        n=round(n),
        n_censored=round(sample.n_censored),
        quantiles=[Quantile(*row, p=p) for row, p in zip(quantiles, probabilities, strict=True)],
        cdf=cdf,
        sf=sf,
        goodness_of_fit=goodness_of_fit(problem, law, match.orders if match else None, options.resamples, options.seed),
        model=DistributionModel.model_construct(
            family=family.name,
            parameters=dict(zip(family.parameters, law.parameters, strict=True)),
            estimated=problem.terms,
            spread=Spread.of(known.outline, list(family.parameters)) if known.outline else None,
        ),
        seed=options.seed,
        law=law,
        sample=sample,
        column=options.column,
    )


def _by_likelihood(problem: Problem, options: FitOptions) -> tuple[Uncertainty, float]:
    peak, likelihood, log_likelihood = maximum(problem)
    return uncertainty(problem, peak, likelihood, options.confidence), log_likelihood


def _by_moments(problem: Problem, match: Matching, options: FitOptions) -> tuple[Uncertainty, float]:
    """The intervals are still the likelihood's: they are about the parameters, whichever way those are estimated."""
    estimates, nudges = match_moments(match)
    log_likelihood = float(Likelihood(problem.family, problem.sample)(estimates))
    if not math.isfinite(log_likelihood):
        message = "Some observations lie outside the support of the moment estimates, so the likelihood is 0."
        warn("undefined", message, "#/method", ("log_likelihood", "aic", "aicc", "bic"))
    try:
        known, _ = _by_likelihood(problem, options)
    except Refusal as refusal:
        if refusal.code not in ("cannot_fit", "not_converged"):
            raise
        return Uncertainty(problem, estimates, options.confidence, None, nudges), log_likelihood
    if np.allclose(estimates, known.estimates, rtol=1e-14, atol=0):
        return known, log_likelihood
    return replace(known, estimates=estimates, nudges=nudges, likeliest=known.estimates), log_likelihood


def _warn_of_intervals(known: Uncertainty, law: Member, std_errors: Floats) -> None:
    problem = known.problem
    if problem.terms and not known.region:
        message = "The data are too few to bound the parameters at this `confidence`, so there are no intervals."
        warn("unbounded", message, nulls=("coefficients", "covariance", "quantiles", "cdf", "sf"))
    for name in known.unbounded:
        message = f"`{name}` has no upper limit: the data also agree with {problem.recipe.limits[name].family}."
        warn("unbounded", message, nulls=("conf_high",))
    values = dict(zip(law.family.parameters, law.parameters, strict=True))
    edges = {name: (one.low, one.high, problem.recipe.floors.get(name)) for name, one in law.family.parameters.items()}
    if reached := [name for name in problem.terms if values[name] in edges[name]]:
        message = f"The estimate of {listed(reached)} is at the end of its range, so its uncertainty is one-sided."
        warn("at_boundary", message, nulls=("statistic", "p_value"))
    if certain := [term for term, error in zip(problem.terms, std_errors.tolist(), strict=True) if error == 0]:
        message = f"The data leave no doubt of {listed(certain)}, so there is nothing to test."
        warn("undefined", message, nulls=("statistic", "p_value"))
