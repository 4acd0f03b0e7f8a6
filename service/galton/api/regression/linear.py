"""Fits that are linear in their coefficients."""

from typing import Annotated

from fastapi import APIRouter

from galton.api.fields import whole
from galton.api.regression.requests import Baselines, FormulaText, WeightedFitRequest
from galton.api.route import compute
from galton.engine.limits import LIMITS
from galton.engine.regression.formula import polynomial_formula, read_formula
from galton.engine.regression.linear.fitting import LinearFit, fit_linear

router = APIRouter(prefix="/regression", tags=["regression"])

EXAMPLE_DATA = {"x": [1, 2, 3, 4, 5, 6], "y": [2.1, 3.9, 6.2, 7.8, 10.1, 12.2]}


class LinearRequest(WeightedFitRequest):
    formula: FormulaText
    reference: Baselines = None


class PolynomialRequest(WeightedFitRequest):
    degree: Annotated[int, *whole(0, LIMITS.term_degree)]
    """The highest power."""
    x: str = "x"
    """The predictor's column."""
    y: str = "y"
    """The response's column."""
    intercept: bool = True
    """Whether there is a constant term."""


@compute(router, "/linear", {"data": EXAMPLE_DATA, "formula": "y ~ x", "predict": {"x": [4.5]}})
def fit_linear_model(request: LinearRequest) -> LinearFit:
    """Fit a formula that is linear in its coefficients."""
    formula = read_formula(request.formula, request.data)
    return fit_linear(formula, request.data, request.errors, request.wanted, request.reference)


@compute(router, "/polynomial", {"data": EXAMPLE_DATA, "degree": 2})
def fit_polynomial(request: PolynomialRequest) -> LinearFit:
    """Fit a polynomial. Its coefficients run from the lowest power up."""
    formula = polynomial_formula(request.x, request.y, request.degree, request.data, request.intercept)
    return fit_linear(formula, request.data, request.errors, request.wanted)
