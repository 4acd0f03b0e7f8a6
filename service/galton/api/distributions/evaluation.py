"""Routes that work from a stated distribution."""

from functools import cached_property
from typing import Annotated

from fastapi import APIRouter, Response
from pydantic import AfterValidator, Field

from galton.api.fields import Bins, Request, Seed, whole
from galton.api.replies.encoder import encode
from galton.api.route import compute
from galton.engine.distributions.catalogue import Catalogue, catalogue
from galton.engine.distributions.distribution import Distribution, Member
from galton.engine.distributions.evaluate import Evaluation, Function, evaluate
from galton.engine.distributions.resolve import resolve
from galton.engine.distributions.sample import Draws, sample
from galton.engine.distributions.spec import DistributionSpec
from galton.engine.errors import Refusal, pointer_to, within
from galton.engine.limits import LIMITS
from galton.engine.shapes import Floats, Range, refusing

router = APIRouter(prefix="/distributions", tags=["distributions"])

_USUAL_FUNCTIONS: list[Function] = ["pdf", "cdf", "sf"]
_FEW_POINTS = 200
_FEW_DRAWS = 2**14


def _from_zero_to_one(p: Floats) -> Floats:
    if (outside := (p < 0) | (p > 1)).any():
        raise Refusal(
            f"A probability must be from 0 to 1, not {p[outside][0]:g}.", pointer=pointer_to(int(outside.argmax()))
        )
    return p


class DistributionRequest(Request):
    distribution: DistributionSpec
    """The distribution."""

    @cached_property
    def law(self) -> Distribution:
        with within("distribution"):
            return resolve(self.distribution)

    def is_plain(self) -> bool:
        by_parameters_alone = self.distribution.model_fields_set == {"family", "parameters"}
        return by_parameters_alone and isinstance(self.law, Member) and self.law.quick


class EvaluateRequest(DistributionRequest):
    x: Floats | None = None
    """The points at which to evaluate `functions`."""
    functions: list[Function] = Field(default_factory=_USUAL_FUNCTIONS.copy)
    """What to compute at each `x`. By default `pdf`, `cdf` and `sf`."""
    p: Annotated[Floats, AfterValidator(refusing(_from_zero_to_one))] | None = None
    """Probabilities from 0 to 1, whose quantiles are wanted."""
    upper_tail: bool = False
    """Whether each `p` is the probability above its quantile, which keeps the digits of a tiny one."""
    between: Range | None = None
    """A range, ends included, whose probability is wanted."""

    def is_quick(self) -> bool:
        points = sum(listed.size for listed in (self.x, self.p) if listed is not None)
        return points <= _FEW_POINTS and self.is_plain()


class SampleRequest(DistributionRequest):
    n: Annotated[int, *whole(1, LIMITS.draws)]
    """The number of draws."""
    seed: Seed
    bins: Bins = None
    return_values: bool = True
    """Whether to return the draws themselves. Without them, any `n` takes little memory."""

    def is_quick(self) -> bool:
        return self.n <= _FEW_DRAWS and (self.bins or 0) <= _FEW_POINTS and self.is_plain()


@router.get("", operation_id="list_families", summary="List the families", response_model=Catalogue)
async def list_families() -> Response:
    return Response(b"".join(encode(catalogue())), media_type="application/json")


@compute(
    router,
    "/evaluate",
    {
        "distribution": {"family": "lognormal", "quantiles": [{"p": 0.05, "x": 5}, {"p": 0.95, "x": 12}]},
        "x": [10],
        "p": [0.99],
        "between": {"low": 6, "high": 9},
    },
)
def evaluate_distribution(request: EvaluateRequest) -> Evaluation:
    """Evaluate a distribution: its moments, density, tails and quantiles, and the probability of a range."""
    return evaluate(request.law, request.x, request.functions, request.p, request.upper_tail, request.between)


@compute(
    router,
    "/sample",
    {
        "distribution": {"family": "normal", "parameters": {"mean": 30, "sd": 7.5}, "truncate": {"low": 0}},
        "n": 1000,
        "seed": 1,
    },
)
def sample_distribution(request: SampleRequest) -> Draws:
    """Draw from a distribution, and count the draws beside the ideal histogram."""
    return sample(request.law, request.n, request.seed, request.bins, request.return_values)
