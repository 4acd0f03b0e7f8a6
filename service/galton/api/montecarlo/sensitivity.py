"""The route that shares an output's variance out among the inputs."""

from fastapi import APIRouter

from galton.api.montecarlo.requests import DEFAULT_DRAWS, Draws, SeededRequest
from galton.api.montecarlo.simulation import Inputs, Outputs
from galton.api.route import compute
from galton.engine.montecarlo.driver import Goal
from galton.engine.montecarlo.simulation.sensitivity import Sensitivity, sensitivity
from galton.engine.montecarlo.simulation.simulator import Simulator

router = APIRouter(prefix="/montecarlo", tags=["montecarlo"])


class SensitivityRequest(SeededRequest):
    inputs: Inputs
    outputs: Outputs
    n: Draws = DEFAULT_DRAWS
    """The base size. It is rounded up to a power of two."""


@compute(
    router,
    "/sensitivity",
    {
        "inputs": {
            "radius": {"family": "normal", "parameters": {"mean": 5, "sd": 0.1}},
            "height": {"family": "uniform", "parameters": {"low": 11.5, "high": 12.5}},
        },
        "outputs": {"volume": "pi * radius^2 * height"},
        "n": 4096,
        "seed": 1,
    },
)
def analyze_sensitivity(request: SensitivityRequest) -> Sensitivity:
    """Find the first-order and total Sobol indices of independent inputs."""
    simulator = Simulator(request.inputs, request.outputs, [], "sobol", 2 * request.n)
    return sensitivity(simulator, Goal(request.n, request.seed, request.confidence))
