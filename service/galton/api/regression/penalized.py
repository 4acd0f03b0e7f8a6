"""Ridge, lasso and elastic net."""

from typing import Annotated

from fastapi import APIRouter
from pydantic import Field

from galton.api.fields import Seed
from galton.api.regression.requests import Baselines, FitRequest, FoldCount, FormulaText
from galton.api.route import compute
from galton.engine.regression.formula import read_formula
from galton.engine.regression.penalized.fitting import PenalizedFit, Search, fit_penalized
from galton.engine.regression.penalized.objective import Penalty
from galton.engine.regression.penalized.validation import Rule

router = APIRouter(prefix="/regression", tags=["regression"])

EXAMPLE = {
    "data": {
        "size": [52, 61, 70, 78, 85, 96, 110, 124],
        "age": [30, 12, 45, 8, 22, 50, 5, 18],
        "floor": [2, 5, 1, 3, 4, 2, 1, 3],
        "price": [148, 196, 178, 251, 248, 249, 345, 366],
    },
    "formula": "price ~ .",
    "l1_ratio": 1,
    "folds": 4,
    "seed": 1,
}


class PenalizedRequest(FitRequest):
    formula: FormulaText
    l1_ratio: Annotated[float, Field(ge=0, le=1)]
    """The lasso's share of the penalty: 0 is ridge, and 1 is the lasso."""
    alpha: Annotated[float, Field(ge=0)] | None = None
    """The strength of the penalty. By default it is chosen by cross-validation."""
    standardize: bool = True
    """Whether to penalize each coefficient as if its column had a standard deviation of 1."""
    folds: FoldCount = 10
    rule: Rule = "min"
    """Which `alpha` to choose: that of the least error, or the largest within one standard error of it."""
    seed: Seed
    reference: Baselines = None

    def is_quick(self) -> bool:
        return self.alpha is not None and self.rows <= 2000 and self.has_few_columns(self.formula)


@compute(router, "/penalized", EXAMPLE)
def fit_penalized_model(request: PenalizedRequest) -> PenalizedFit:
    """Fit by ridge, lasso or elastic net.

    It minimizes `rss/(2n) + alpha*(l1_ratio*sum(abs(b)) + (1 - l1_ratio)/2*sum(b^2))`, with a free intercept.
    """
    formula, penalty = read_formula(request.formula, request.data), Penalty(request.l1_ratio, request.standardize)
    alpha = Search(request.folds, request.seed, request.rule) if request.alpha is None else request.alpha
    return fit_penalized(formula, request.data, penalty, alpha, request.wanted, request.reference)
