"""Routes that work from a stated distribution."""

from fastapi import APIRouter
from pydantic import Field

from galton.api.fields import Request
from galton.api.route import compute
from galton.engine.distributions.evaluate import Evaluation, Function, evaluate
from galton.engine.distributions.resolve import resolve
from galton.engine.distributions.spec import DistributionSpec
from galton.engine.errors import within
from galton.engine.shapes import Floats

router = APIRouter(prefix="/distributions", tags=["distributions"])


class EvaluateRequest(Request):
    distribution: DistributionSpec
    """The distribution to evaluate."""
    x: Floats | None = None
    """The points at which to evaluate `functions`."""
    functions: list[Function] = Field(default=["pdf", "cdf", "sf"])
    """What to compute at each `x`."""

    def is_quick(self) -> bool:
        return self.distribution.parameters is not None


@compute(
    router,
    "/evaluate",
    {"distribution": {"family": "normal", "parameters": {"mean": 0, "sd": 1}}, "x": [1.96]},
)
def evaluate_distribution(request: EvaluateRequest) -> Evaluation:
    """Evaluate a distribution."""
    with within("distribution"):
        distribution = resolve(request.distribution)
    return evaluate(distribution, request.x, request.functions)
