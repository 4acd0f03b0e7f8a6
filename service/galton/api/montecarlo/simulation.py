"""The route that simulates a model, and the fields that state one."""

from typing import Annotated, Self

from fastapi import APIRouter
from pydantic import Field

from galton.api.fields import Bins, Probabilities
from galton.api.montecarlo.requests import DEFAULT_DRAWS, PrecisionRequest
from galton.api.route import compute
from galton.engine.distributions.spec import DistributionSpec
from galton.engine.distributions.varying import expressions_in
from galton.engine.limits import LIMITS
from galton.engine.montecarlo.points import Method
from galton.engine.montecarlo.simulation.simulate import Simulation, simulate
from galton.engine.montecarlo.simulation.simulator import Simulator
from galton.engine.montecarlo.simulation.specs import Correlation, Input
from galton.engine.shapes import Record

router = APIRouter(prefix="/montecarlo", tags=["montecarlo"])

_FEW_DRAWS, _FEW_NAMES, _FEW_CHARACTERS = 2**14, 10, 200
_QUICK_FAMILIES = {"bernoulli", "exponential", "lognormal", "normal", "pert", "triangular", "uniform", "weibull"}

Inputs = Annotated[
    dict[str, Input],
    Field(max_length=LIMITS.inputs, description="By name: a number, a distribution, a count, a grid or a model."),
]
Outputs = Annotated[
    dict[str, str],
    Field(min_length=1, max_length=LIMITS.outputs, description="By name: an expression of inputs and other outputs."),
]


class ModelFields(Record):
    inputs: Inputs
    outputs: Outputs
    correlations: list[Correlation] = Field(default_factory=list)
    """Pairs of inputs that move together. Other pairs are uncorrelated."""
    method: Method = "random"
    """Independent draws, Latin hypercubes, or Sobol points, which round `n` up to a power of two."""

    def simulator(self, n: int) -> Simulator:
        return Simulator(self.inputs, self.outputs, self.correlations, self.method, n)


class SimulateRequest(PrecisionRequest, ModelFields):
    probabilities: Probabilities
    bins: Bins = None
    drivers: bool = False
    """Add each output's rank correlation with every input."""
    return_draws: bool = False
    """Add every draw of the inputs and outputs."""

    def for_plot(self, plot: str | None) -> Self:
        return self.model_copy(update={"drivers": True}) if plot == "tornado" else self

    def is_quick(self) -> bool:
        extras = self.precision or self.correlations or self.drivers or self.return_draws or self.bins
        few = len(self.inputs) + len(self.outputs) <= _FEW_NAMES and len(self.probabilities) <= _FEW_NAMES
        short = (self.n or DEFAULT_DRAWS) <= _FEW_DRAWS and sum(map(len, self.outputs.values())) <= _FEW_CHARACTERS
        return not extras and few and short and all(map(_is_plain, self.inputs.values()))


def _is_plain(stated: Input) -> bool:
    if not isinstance(stated, DistributionSpec):
        return isinstance(stated, float)
    by_parameters_alone = stated.model_fields_set == {"family", "parameters"} and not expressions_in(stated)
    return by_parameters_alone and stated.family in _QUICK_FAMILIES


@compute(
    router,
    "/simulate",
    {
        "inputs": {
            "hours": {"family": "pert", "parameters": {"low": 300, "mode": 400, "high": 700}},
            "rate": {"family": "normal", "parameters": {"mean": 95, "sd": 8}},
        },
        "outputs": {"cost": "hours * rate", "over_budget": "cost > 50000"},
        "n": 10000,
        "seed": 1,
    },
)
def simulate_model(request: SimulateRequest) -> Simulation:
    """Draw a model's inputs, and summarize its outputs with their Monte Carlo errors."""
    goal = request.goal()
    simulator = request.simulator(goal.n)
    return simulate(simulator, goal, request.probabilities, request.bins, request.drivers, request.return_draws)
