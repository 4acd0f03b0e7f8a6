"""A stored Model, read backwards."""

from dataclasses import replace
from typing import Annotated

from fastapi import APIRouter
from pydantic import Field

from galton.api.bodies.json_tables import table_from_json
from galton.api.fields import Confidence, Request
from galton.api.regression.prediction import EXAMPLE_MODEL
from galton.api.regression.requests import Level
from galton.api.route import compute
from galton.engine.errors import within
from galton.engine.limits import LIMITS
from galton.engine.model import StoredModel
from galton.engine.regression.inversion.section import section_of
from galton.engine.regression.inversion.unknowns import Inversion, Target, invert
from galton.engine.shapes import Range
from galton.engine.table import Table

router = APIRouter(prefix="/regression", tags=["regression"])

type Reading = float | Annotated[list[float], Field(min_length=1)]


class InvertRequest(Request):
    model: StoredModel
    """The `model` of a linear, polynomial, nonlinear, GLM or penalized fit."""
    y: Annotated[list[Reading], Field(min_length=1, max_length=LIMITS.roots, fail_fast=True)]
    """For each unknown, a reading or a list of replicate readings, on the scale of the response."""
    target: Target = "observation"
    """Whether each `y` was measured, with the scatter of the data, or is an exact value of the mean."""
    variable: str | None = None
    """The predictor to solve for. By default the only numeric one that is not in `at`."""
    at: dict[str, Level] = Field(default_factory=dict)
    """The values of the other predictors, and of any column that weights or trials need."""
    search: Range = Range()
    """Where roots may lie. If it has both ends, every root in it is returned."""
    confidence: Confidence = 0.95


@compute(router, "/invert", {"model": EXAMPLE_MODEL, "y": [5, [8.9, 9.2, 9.1]]})
def invert_model(request: InvertRequest) -> Inversion:
    """Find where the fitted curve has each value, with intervals: calibration, or an effective dose."""
    with within("at"):
        at = table_from_json([request.at]) if request.at else Table({}, 1)
    section = section_of(request.model, request.variable, replace(at, field="at"))
    return invert(section, request.y, request.target, request.search, request.confidence)
