"""Generalized linear models."""

from typing import Self

from fastapi import APIRouter
from pydantic import model_validator

from galton.api.regression.requests import Baselines, FitRequest, FormulaText
from galton.api.route import compute
from galton.engine.errors import listed
from galton.engine.regression.fit import Intervals
from galton.engine.regression.glm.fitting import GlmFit, fit_glm
from galton.engine.regression.glm.likelihoods import LIKELIHOODS, FamilyName
from galton.engine.regression.glm.links import LinkName
from galton.engine.regression.glm.rows import GlmSpec

router = APIRouter(prefix="/regression", tags=["regression"])

EXAMPLE = {
    "data": {"dose": [1, 2, 4, 8, 16], "dead": [1, 4, 9, 13, 18], "exposed": [20, 20, 20, 20, 20]},
    "formula": "dead ~ log(dose)",
    "family": "binomial",
    "trials": "exposed",
    "predict": {"dose": [6], "exposed": [20]},
}


class GlmRequest(FitRequest):
    formula: FormulaText
    family: FamilyName
    """The distribution of the response."""
    link: LinkName | None = None
    """By default `logit` for `binomial`, `inverse` for `gamma` and `log` for counts."""
    trials: str | None = None
    """For `binomial`, the column of trials in each row. The response then counts successes."""
    offset: str | None = None
    """An expression that is added to the linear predictor, such as `log(hours)`."""
    reference: Baselines = None
    intervals: Intervals = "wald"
    """How the intervals of coefficients are made: from standard errors, or from the profile likelihood."""

    @model_validator(mode="after")
    def _check_family(self) -> Self:
        if self.link not in (None, *(links := LIKELIHOODS[self.family].links)):
            raise ValueError(f"the link '{self.link}' does not suit `{self.family}`: choose from {listed(links)}")
        if self.trials is not None and self.family != "binomial":
            raise ValueError("`trials` is for `binomial` alone: give an exposure as an `offset`, such as `log(hours)`")
        return self

    def is_quick(self) -> bool:
        """A problem with no edge, on a few rows."""
        links = (None, "logit", "probit") if self.family == "binomial" else (None, "log")
        plain = self.link in links and self.intervals == "wald"
        return plain and self.offset is None and self.rows <= 500 and self.has_few_columns(self.formula)

    @property
    def spec(self) -> GlmSpec:
        link = self.link or LIKELIHOODS[self.family].links[0]
        return GlmSpec(self.formula, self.family, link, self.trials, self.offset, self.reference or {}, self.intervals)


@compute(router, "/glm", EXAMPLE)
def fit_generalized_linear_model(request: GlmRequest) -> GlmFit:
    """Fit outcomes, counts or positive amounts by maximum likelihood."""
    return fit_glm(request.spec, request.data, request.wanted)
