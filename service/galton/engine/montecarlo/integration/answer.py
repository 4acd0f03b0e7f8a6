"""Running a plan, and refusing its number where that cannot be trusted."""

import math
from dataclasses import dataclass

from galton.engine.errors import Refusal
from galton.engine.estimate import Estimate
from galton.engine.montecarlo.driver import Goal, Stopped
from galton.engine.montecarlo.integration.plans import Plan, UsedMethod
from galton.engine.results import Columns, Result, columns_of, warn
from galton.engine.shapes import Unsent

_MOST_MISSED = 0.2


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
    estimate, n, blind_spot = outcome.summary, outcome.n, plan.blind_spot
    advice = "Raise `n`" + (', or use `method: "auto"`.' if blind_spot else ".")
    if not math.isfinite(estimate.estimate):
        raise Refusal("The integral is too large for a double. Rescale it.", "not_finite", "#/integrand")
    no_hits = estimate.std_error == 0 and estimate.conf_low < estimate.conf_high
    if blind_spot and (no_hits or blind_spot.mass(n) > _MOST_MISSED * blind_spot.masses[-1]):
        detail = f"Much of the integral lies in a part too narrow for {n:,} points by `{plan.method}`."
        raise Refusal(f"{detail} {advice}", "not_converged", "#/method")
    if math.isnan(estimate.std_error):
        if estimate.estimate != 0 and n > 1:
            detail = "A few points outweigh the rest: the integral diverges, or its mass is too concentrated to sample."
            raise Refusal(f"{detail} {advice}", "not_converged", "#/integrand")
        underflow = " If its values are too small for a double, rescale it." * (estimate.estimate == 0)
        warn(
            "undefined", f"The integrand shows no spread to take an error from. {advice}{underflow}", nulls=["integral"]
        )
    return Integral(integral=estimate, method=plan.method, n=n, seed=goal.seed, stopped=outcome.stopped, plan=plan)
