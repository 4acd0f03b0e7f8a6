"""The route that integrates, and the fields that state an integral."""

from typing import Annotated

from fastapi import APIRouter
from pydantic import Field

from galton.api.montecarlo.requests import PrecisionRequest
from galton.api.route import compute
from galton.engine.limits import LIMITS
from galton.engine.montecarlo.integration import Integral, Integrand, Method, Plan, integrate, make_plan
from galton.engine.shapes import Range, Record

router = APIRouter(prefix="/montecarlo", tags=["montecarlo"])


class IntegralFields(Record):
    integrand: str
    """An expression of the variables in `bounds`."""
    bounds: Annotated[dict[str, Range], Field(min_length=1, max_length=LIMITS.inputs)]
    """Each variable's range. An end that is absent is infinite."""
    method: Method = "auto"
    """`auto` takes Sobol points where the integrand is provably gentle, and otherwise `adaptive`."""

    def plan(self, seed: int) -> Plan:
        return make_plan(Integrand(self.integrand, self.bounds), self.method, seed)


class IntegrateRequest(PrecisionRequest, IntegralFields):
    pass


@compute(router, "/integrate", {"integrand": "x^2 * exp(-x)", "bounds": {"x": {"low": 0}}, "n": 8192, "seed": 1})
def integrate_function(request: IntegrateRequest) -> Integral:
    """Integrate an expression in any number of dimensions, with an error bar."""
    return integrate(request.plan(request.seed), request.goal())
