"""The midpoint sum on an even grid."""

import math
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from galton.engine.errors import Refusal
from galton.engine.estimate import Estimate, symmetric
from galton.engine.montecarlo.driver import SMALLEST_CHUNK, Goal, Outcome, accumulate
from galton.engine.montecarlo.integration.integrand import Integrand
from galton.engine.montecarlo.integration.sampling import Sampling
from galton.engine.montecarlo.moments import Moments


@dataclass(frozen=True)
class Riemann:
    """Its error is its distance from a random estimate: coarser grids can all miss the same wave or peak."""

    integrand: Integrand
    check: Sampling

    def __call__(self, goal: Goal) -> Outcome[Estimate]:
        n = min(goal.n, max(SMALLEST_CHUNK, 2**self.integrand.dimensions)) if goal.precision else goal.n
        while True:
            estimate, used = self._sum(replace(goal, n=n, precision=None))
            if goal.precision and goal.precision.is_met_by(estimate):
                return Outcome(estimate, used, "precision")
            if n == goal.n:
                return Outcome(estimate, used, "n")
            n = min(4 * n, goal.n)

    def _sum(self, goal: Goal) -> tuple[Estimate, int]:
        integrand = self.integrand
        sides = int((goal.n + 0.5) ** (1 / integrand.dimensions))
        if sides < 2 and integrand.dimensions > 1:
            detail = f"A grid in {integrand.dimensions} dimensions takes at least 2^{integrand.dimensions} points."
            raise Refusal(f'{detail} Raise `n`, or use `method: "auto"`.', pointer="#/n")
        goal = replace(goal, n=sides**integrand.dimensions)
        heights = accumulate(partial(self._heights, sides), goal, lambda _: []).summary
        value = heights.average * integrand.volume * integrand.factor
        other = self.check(replace(goal, n=max(goal.n, SMALLEST_CHUNK))).summary
        return symmetric(value, math.hypot(value - other.estimate, other.std_error), goal.confidence), goal.n

    def _heights(self, sides: int, cells: range) -> Moments:
        low, high = self.integrand.low[:, None], self.integrand.high[:, None]
        places = np.array(np.unravel_index(np.arange(cells.start, cells.stop), [sides] * self.integrand.dimensions))
        return Moments.of(np.ascontiguousarray(self.integrand.finite(low + (high - low) * ((places + 0.5) / sides))))
