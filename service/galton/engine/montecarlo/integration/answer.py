"""Running a plan, and refusing its number where that cannot be trusted."""

import math
from dataclasses import dataclass

from galton.engine.errors import Refusal
from galton.engine.estimate import Estimate
from galton.engine.montecarlo.driver import SMALLEST_CHUNK, Goal, Stopped
from galton.engine.montecarlo.integration.plans import Plan, UsedMethod
from galton.engine.results import Columns, Result, columns_of, warn
from galton.engine.shapes import Unsent

_MOST_DISAGREEMENT = 6
"""Between two estimates of one integral, in standard errors."""


@dataclass(frozen=True, kw_only=True)
class Integral(Result):
    integral: Estimate
    """The integral."""
    method: UsedMethod
    """The method used."""
    n: int
    """Points at which the integrand was summed."""
    seed: int
    """The seed that repeats this result."""
    stopped: Stopped
    """What ended the run."""
    plan: Unsent[Plan]

    def main_table(self) -> Columns:
        return {**columns_of([self.integral]), "method": [self.method], "n": [self.n]}


def integrate(plan: Plan, goal: Goal) -> Integral:
    outcome = plan.run(goal)
    estimate, n = outcome.summary, outcome.n
    advice = "Raise `n`" + (', or use `method: "auto"`.' if plan.reference else ".")
    if not math.isfinite(estimate.estimate):
        raise Refusal("The integral is too large for a double. Rescale it.", "not_finite", "#/integrand")
    if plan.reference and _disagree(estimate, plan.reference(Goal(SMALLEST_CHUNK, goal.seed + 1)).summary):
        detail = f"{n:,} points by `{plan.method}` miss a narrow part of the integrand that matters."
        raise Refusal(f"{detail} {advice}", "not_converged", "#/method")
    if math.isnan(estimate.std_error):
        if estimate.estimate != 0 and n > 1:
            detail = "A few points outweigh the rest: the integral diverges, or its mass is too concentrated to sample."
            raise Refusal(f"{detail} {advice}", "not_converged", "#/integrand")
        warn("undefined", f"The points show no spread to take an error from. {advice}", nulls=("integral",))
    return Integral(integral=estimate, method=plan.method, n=n, seed=goal.seed, stopped=outcome.stopped, plan=plan)


def _disagree(estimate: Estimate, reference: Estimate) -> bool:
    # Darts that all miss have no standard error, but their interval has a width.
    own = max(0, estimate.std_error, (estimate.conf_high - estimate.conf_low) / 8)
    return abs(estimate.estimate - reference.estimate) > _MOST_DISAGREEMENT * math.hypot(own, reference.std_error)
