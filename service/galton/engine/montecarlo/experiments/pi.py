"""Pi from darts thrown at the unit square: a quarter circle covers pi/4 of it."""

import math
from dataclasses import dataclass
from functools import partial

import numpy as np

from galton.engine.estimate import Estimate, proportion
from galton.engine.kernels import In, kernel
from galton.engine.montecarlo.driver import Goal, Stopped, accumulate
from galton.engine.results import Columns, Result, columns_of
from galton.engine.shapes import Ints, Matrix
from galton.engine.streams import Stream

_SIDE = 2.0**32


@dataclass(frozen=True, kw_only=True)
class Pi(Result):
    pi: Estimate
    """Four times the share of darts inside the quarter circle."""
    exact: float
    """The true value."""
    n: int
    """Darts thrown."""
    seed: int
    """The seed that repeats this result."""
    stopped: Stopped
    """What ended the run."""

    def main_table(self) -> Columns:
        return {**columns_of([self.pi]), "exact": [self.exact], "n": [self.n]}

    def first_darts(self, most: int) -> Matrix:
        """Where the run's first darts landed, as a row of x and a row of y."""
        return (Stream(self.seed, "pi", 0).bits(min(most, self.n)).view(np.uint32).reshape(-1, 2).T + 0.5) / _SIDE


def estimate_pi(goal: Goal) -> Pi:
    outcome = accumulate(partial(_throw, goal.seed), goal, lambda tally: [_pi(tally, goal.confidence)])
    pi = _pi(outcome.summary, goal.confidence)
    return Pi(pi=pi, exact=math.pi, n=outcome.n, seed=goal.seed, stopped=outcome.stopped)


def _pi(tally: Ints, confidence: float) -> Estimate:
    hits, n = tally.tolist()
    return proportion(hits, n, confidence).times(4)


def _throw(seed: int, draws: range) -> Ints:
    return np.array([_hits(Stream(seed, "pi", draws.start).bits(len(draws))), len(draws)])


@kernel
def _hits(darts: In[np.uint64]) -> int:
    """A dart is at the middle of its cell, so it is inside if x(x + 1) + y(y + 1) fits in 64 bits."""
    hits = 0
    for index in range(darts.size):
        x, y = darts[index] & np.uint64(2**32 - 1), darts[index] >> np.uint64(32)
        hits += bool(x * x + x <= ~(y * y + y))
    return hits
