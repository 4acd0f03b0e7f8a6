"""Routes that work from data."""

from typing import Annotated

from fastapi import APIRouter
from pydantic import Field

from galton.api.fields import Bins, Confidence, GroupedRequest, Probabilities, Sample, Seed, whole
from galton.api.route import compute
from galton.engine.distributions.families import FAMILIES
from galton.engine.distributions.fitting.fit import DistributionFit, FitOptions, Method, fit
from galton.engine.distributions.fitting.rank import Ranking, families_for, families_named, rank
from galton.engine.distributions.fitting.reading import Censoring, read_sample
from galton.engine.distributions.fitting.sample import Sample as Observations
from galton.engine.distributions.resolve import family_named
from galton.engine.distributions.summarize import SampleSummary, summarize
from galton.engine.limits import LIMITS, require_at_most
from galton.engine.shapes import Floats

router = APIRouter(prefix="/distributions", tags=["distributions"])

_LIVES = [412, 520, 655, 730, 980, 1105, 1240, 1510, 1890, 2350, 3120, 4480]
_QUICK_ROWS, _QUICK_TARGETS = 500, 16


class SampleRequest(GroupedRequest):
    data: Sample
    column: str | None = None
    """The column that holds the sample. Not needed if only one is numeric."""
    probabilities: Probabilities
    confidence: Confidence = 0.95


class SummarizeRequest(SampleRequest):
    bins: Bins = None

    def is_quick(self) -> bool:
        return len(self.probabilities) <= _QUICK_TARGETS


class FittingRequest(SampleRequest):
    method: Method = "mle"
    """Maximum likelihood, or the method of moments."""
    fixed: dict[str, float] = Field(default_factory=dict)
    """Parameters whose values are known."""
    counts: str | None = None
    """A column that says how often each row occurs."""
    censoring: Censoring | None = None
    """The columns that say which values are known only in part."""
    x: Floats | None = None
    """Points at which to estimate `cdf` and `sf`."""
    resamples: Annotated[int, *whole(0, LIMITS.refits)] = 0
    """Simulated refits for the goodness-of-fit p-values."""
    seed: Seed

    def read(self, discrete: bool) -> tuple[str, Observations]:
        return read_sample(self.data, self.column, self.counts, self.censoring, discrete)

    def options(self, column: str) -> FitOptions:
        require_at_most(0 if self.x is None else self.x.size, LIMITS.probabilities, "points in `x`", "#/x")
        return FitOptions(
            method=self.method,
            fixed=self.fixed,
            probabilities=self.probabilities,
            x=self.x,
            confidence=self.confidence,
            resamples=self.resamples,
            seed=self.seed if self.resamples or "seed" in self.model_fields_set else None,
            column=column,
        )


class DistributionFitRequest(FittingRequest):
    family: str
    """A name from `GET /distributions`."""

    def is_quick(self) -> bool:
        family = FAMILIES.get(self.family)
        closed_form = family is not None and bool(family.fitting.solve and family.fitting.sufficient)
        plain = self.method == "mle" and not (self.fixed or self.counts or self.censoring or self.resamples)
        few = len(self.probabilities) + (0 if self.x is None else 2 * self.x.size) <= _QUICK_TARGETS
        return closed_form and plain and few and 20 <= self.data.n <= _QUICK_ROWS


class RankRequest(FittingRequest):
    families: Annotated[list[str], Field(min_length=1, max_length=2 * len(FAMILIES))] | None = None
    """The families to compare. By default the discrete ones for whole numbers from 0 up, and else the continuous."""


@compute(router, "/summarize", {"data": _LIVES, "probabilities": [0.5]})
def summarize_sample(request: SummarizeRequest) -> SampleSummary:
    """Describe a sample: its moments, quantiles and histogram."""
    return summarize(request.data, request.column, request.probabilities, request.bins, request.confidence)


@compute(router, "/fit", {"data": _LIVES, "family": "weibull", "probabilities": [0.1, 0.5], "x": [1000]})
def fit_distribution(request: DistributionFitRequest) -> DistributionFit:
    """Fit a family to data, with intervals for its parameters, quantiles and probabilities."""
    family = family_named(request.family)
    column, sample = request.read(family.kind == "discrete")
    return fit(family, sample, request.options(column))


@compute(router, "/rank", {"data": _LIVES, "families": ["weibull", "lognormal", "gamma"], "probabilities": [0.1]})
def rank_distributions(request: RankRequest) -> Ranking:
    """Fit several families, and order them by AICc."""
    named = families_named(request.families or [])
    column, sample = request.read(any(family.kind == "discrete" for family in named))
    families = named or families_for(sample)
    if not named and sample.n_censored and families[0].kind == "discrete":  # their ranges include the lower end
        column, sample = request.read(discrete=True)
    return rank(families, sample, request.options(column))
