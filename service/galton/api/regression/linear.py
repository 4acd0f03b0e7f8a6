"""Fits that are linear in their coefficients."""

from typing import Annotated, Self

from fastapi import APIRouter
from pydantic import model_validator

from galton.api.fields import whole
from galton.api.regression.requests import QUICK_COLUMNS, Baselines, FormulaText, WeightedFitRequest
from galton.api.route import compute
from galton.engine.limits import LIMITS
from galton.engine.regression.formula import polynomial_formula, read_formula
from galton.engine.regression.linear.fitting import LinearFit, StdErrors, fit_linear

router = APIRouter(prefix="/regression", tags=["regression"])

EXAMPLE_DATA = {"x": [1, 2, 3, 4, 5, 6], "y": [2.1, 3.9, 6.2, 7.8, 10.1, 12.2]}


class LinearRequest(WeightedFitRequest):
    formula: FormulaText
    reference: Baselines = None
    std_errors: StdErrors = "classical"
    """`hc3` allows the errors' variance to differ from row to row."""
    cluster: str | None = None
    """A column: allow the errors of rows with the same value to be correlated."""
    diagnostics: bool = False
    """Whether to return leverage, influence, collinearity, tests of the residuals and the ANOVA table."""

    @model_validator(mode="after")
    def _check_std_errors(self) -> Self:
        if self.std_errors == "hc3" and self.cluster is not None:
            raise ValueError("clustered errors allow unequal variances already: give `cluster` or `hc3`, not both")
        if (self.std_errors == "hc3" or self.cluster is not None) and self.loss != "squared":
            raise ValueError("`hc3` and `cluster` are for least squares: leave out `loss`, or them")
        return self

    def is_quick(self) -> bool:
        return not self.diagnostics and self.is_small_and_direct() and self.has_few_columns(self.formula)


class PolynomialRequest(WeightedFitRequest):
    degree: Annotated[int, *whole(0, LIMITS.term_degree)]
    """The highest power."""
    x: str = "x"
    """The predictor's column."""
    y: str = "y"
    """The response's column."""
    intercept: bool = True
    """Whether there is a constant term."""

    def is_quick(self) -> bool:
        return self.degree < QUICK_COLUMNS and self.is_small_and_direct()


@compute(router, "/linear", {"data": EXAMPLE_DATA, "formula": "y ~ x", "predict": {"x": [4.5]}})
def fit_linear_model(request: LinearRequest) -> LinearFit:
    """Fit a formula that is linear in its coefficients."""
    return fit_linear(
        read_formula(request.formula, request.data, besides=[] if request.cluster is None else [request.cluster]),
        request.data,
        request.errors,
        request.wanted,
        request.reference,
        std_errors=request.std_errors,
        cluster=request.cluster,
        diagnostics=request.diagnostics,
    )


@compute(router, "/polynomial", {"data": EXAMPLE_DATA, "degree": 2})
def fit_polynomial(request: PolynomialRequest) -> LinearFit:
    """Fit a polynomial. Its coefficients run from the lowest power up."""
    formula = polynomial_formula(request.x, request.y, request.degree, request.data, request.intercept)
    return fit_linear(formula, request.data, request.errors, request.wanted)
