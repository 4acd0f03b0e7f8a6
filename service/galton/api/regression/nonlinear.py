"""Fits of any curve."""

from typing import Annotated, Self

from fastapi import APIRouter, Response
from pydantic import Field, model_validator

from galton.api.fields import whole
from galton.api.regression.requests import QUICK_FORMULA, WeightedFitRequest
from galton.api.replies.encoder import encode
from galton.api.route import compute
from galton.engine.regression.fit import Intervals
from galton.engine.regression.nonlinear.catalogue import CURVES, CurveCatalogue
from galton.engine.regression.nonlinear.curve import named_curve, read_curve
from galton.engine.regression.nonlinear.fitting import NonlinearFit, Options, SolverName, fit_curve
from galton.engine.shapes import Range

router = APIRouter(prefix="/regression", tags=["regression"])

EXAMPLE = {
    "data": {"conc": [0.5, 1, 2, 4, 8, 16], "rate": [1.9, 3.4, 4.9, 6.8, 7.9, 8.9]},
    "formula": "rate ~ Vmax*conc/(Km + conc)",
}


class NonlinearRequest(WeightedFitRequest):
    formula: str | None = None
    """Such as `y ~ a*exp(b*x)`. Names that are not columns are parameters."""
    curve: str | None = None
    """In place of `formula`, a name from `GET /regression/curves`."""
    x: str | None = None
    """The predictor's column for `curve`. By default `x`."""
    y: str | None = None
    """The response's column for `curve`. By default `y`."""
    start: dict[str, float] = Field(default_factory=dict)
    """Starting values for any parameters. None are needed."""
    bounds: dict[str, Range] = Field(default_factory=dict)
    """The range that a parameter must stay in."""
    fixed: dict[str, float] = Field(default_factory=dict)
    """Parameters to hold at these values."""
    intervals: Intervals = "wald"
    """`profile` follows the likelihood, and so allows for curvature and bounds."""
    solver: SolverName = "auto"
    """`gradient_descent` is slow and local, and returns its `trace`."""
    learning_rate: Annotated[float, Field(gt=0)] | None = None
    """What gradient descent multiplies the gradient of the mean squared error by. By default it adapts."""
    max_iterations: Annotated[int, *whole(1, 10**7)] | None = None
    """The most steps of a descent. By default 500, or 100,000 for gradient descent."""

    @model_validator(mode="after")
    def _check_options(self) -> Self:
        if (self.formula is None) == (self.curve is None):
            raise ValueError("give either `formula` or `curve`")
        if self.formula is not None and (self.x is not None or self.y is not None):
            raise ValueError("`x` and `y` go with `curve`: a formula names its columns itself")
        if self.learning_rate is not None and self.solver != "gradient_descent":
            raise ValueError("`learning_rate` needs `solver` gradient_descent")
        if self.loss != "squared" and (self.intervals == "profile" or self.solver != "auto"):
            raise ValueError("profile intervals and gradient descent are for least squares: leave out `loss`, or them")
        return self

    def is_quick(self) -> bool:
        """A good start needs no search."""
        is_plain = self.solver == "auto" and self.intervals == "wald" and len(self.formula or "") < QUICK_FORMULA
        return bool(self.start) and is_plain and self.is_small_and_direct()

    @property
    def options(self) -> Options:
        return Options(
            self.start, self.bounds, self.fixed, self.intervals, self.solver, self.learning_rate, self.max_iterations
        )


@compute(router, "/nonlinear", EXAMPLE)
def fit_nonlinear(request: NonlinearRequest) -> NonlinearFit:
    """Fit any formula or a named curve. Starting values are found by a search."""
    if request.formula is None:
        curve = named_curve(request.curve or "", request.x or "x", request.y or "y", request.data)
    else:
        curve = read_curve(request.formula, request.data, {*request.start, *request.bounds, *request.fixed})
    return fit_curve(curve, request.data, request.errors, request.wanted, request.options)


@router.get("/curves", operation_id="list_curves", summary="List the named curves", response_model=CurveCatalogue)
async def list_curves() -> Response:
    return Response(b"".join(encode(CurveCatalogue(list(CURVES.values())))), media_type="application/json")
