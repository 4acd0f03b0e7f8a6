"""The route that repeats an experiment at growing sizes."""

import math
from typing import Annotated, Self

from fastapi import APIRouter
from pydantic import Field, model_validator

from galton.api.fields import whole
from galton.api.montecarlo.integration import IntegralFields
from galton.api.montecarlo.requests import Draws, SeededRequest
from galton.api.montecarlo.simulation import ModelFields
from galton.api.route import compute
from galton.engine.errors import within
from galton.engine.estimate import Estimate
from galton.engine.limits import LIMITS
from galton.engine.montecarlo.convergence import Convergence, Experiment, require_affordable, study_convergence
from galton.engine.montecarlo.driver import Goal
from galton.engine.montecarlo.experiments.pi import estimate_pi
from galton.engine.montecarlo.simulation.simulate import mean_of
from galton.engine.shapes import Record

router = APIRouter(prefix="/montecarlo", tags=["montecarlo"])


class PiFields(Record):
    """Darts for pi, which need no settings."""


class ConvergenceRequest(SeededRequest):
    pi: PiFields | None = None
    """`{}`, to repeat the darts for pi."""
    integrate: IntegralFields | None = None
    """An integral to repeat."""
    simulate: ModelFields | None = None
    """A model with one output, whose mean is repeated."""
    sizes: Annotated[list[Draws], Field(min_length=1)]
    """The numbers of draws to try."""
    trials: Annotated[int, *whole(2, LIMITS.convergence_trials)] = 50
    """Independent runs at each size."""
    exact: float | None = None
    """The true value, to measure coverage against. It is known for pi."""

    @model_validator(mode="after")
    def _check_one_experiment(self) -> Self:
        if len(self.given) != 1:
            raise ValueError("give exactly one of `pi`, `integrate` and `simulate`")
        if self.simulate and len(self.simulate.outputs) != 1:
            raise ValueError("`simulate` must have exactly one output")
        return self

    @property
    def given(self) -> set[str]:
        return self.model_fields_set & {"pi", "integrate", "simulate"}

    def experiment(self) -> Experiment:
        if self.integrate:
            method = self.integrate.plan(self.seed).run

            def integral(goal: Goal) -> tuple[Estimate, int]:
                outcome = method(goal)
                return outcome.summary, outcome.n

            return integral
        if self.simulate:
            simulator = self.simulate.simulator(sum(self.sizes) * self.trials)
            return lambda goal: (mean_of(simulator, goal), simulator.size_for(goal.n))
        return lambda goal: (estimate_pi(goal).pi, goal.n)


@compute(router, "/convergence", {"pi": {}, "sizes": [100, 1000, 10000], "trials": 20, "seed": 1})
def repeat_experiment(request: ConvergenceRequest) -> Convergence:
    """Repeat an experiment at growing sizes, to see its error shrink and how often its intervals hold."""
    require_affordable(request.sizes, request.trials)
    exact = math.pi if request.pi and request.exact is None else request.exact
    with within(*request.given):
        experiment = request.experiment()
        return study_convergence(experiment, request.sizes, request.trials, exact, request.seed, request.confidence)
