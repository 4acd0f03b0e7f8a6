"""An experiment repeated at growing sizes, to show its error shrink and its intervals keep their promise."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from galton.engine.estimate import Estimate
from galton.engine.job import checkpoint, report
from galton.engine.limits import LIMITS, require_at_most
from galton.engine.montecarlo.driver import LARGEST_CHUNK, Goal
from galton.engine.montecarlo.moments import Moments
from galton.engine.results import Columns, Described, Result, warn
from galton.engine.run import run, slices
from galton.engine.shapes import Floats, Number
from galton.engine.streams import LARGEST_SEED, Stream

Experiment = Callable[[Goal], tuple[Estimate, int]]
"""Gives an estimate and the draws that it took. It runs in a chunk, so it raises no warnings."""

_MOST_TRIALS_IN_A_CHUNK = 64


@dataclass(frozen=True)
class Size(Described):
    """The trials at one size."""

    n: int
    """Draws in each trial. Sobol points and grids may round what was asked for."""
    estimates: Floats
    """Each trial's estimate."""
    mean: Number
    """Their mean."""
    sd: Number
    """Their standard deviation."""
    coverage: Number
    """The share of the trials' intervals that held the exact value, where that is known."""


@dataclass(frozen=True, kw_only=True)
class Convergence(Result):
    sizes: list[Size]
    """One entry for each size, in the order given."""
    exact: float | None = None
    """The true value, where it is known."""
    trials: int
    """Trials at each size."""
    seed: int
    """The seed that repeats this result."""

    def main_table(self) -> Columns:
        return {
            "n": np.repeat([size.n for size in self.sizes], self.trials),
            "trial": np.tile(np.arange(1, self.trials + 1), len(self.sizes)),
            "estimate": np.concatenate([size.estimates for size in self.sizes]),
        }


def require_affordable(sizes: Sequence[int], trials: int) -> None:
    require_at_most(len(sizes) * trials, LIMITS.convergence_trials, "trials in all", "#/trials")
    require_at_most(sum(sizes) * trials, LIMITS.draws, "draws in all", "#/sizes")


def study_convergence(
    experiment: Experiment, sizes: Sequence[int], trials: int, exact: float | None, seed: int, confidence: float
) -> Convergence:
    rows, done = [], 0
    for n in sizes:
        goals = [Goal(n, one, confidence) for one in (Stream(seed, "trials", n).bits(trials) & LARGEST_SEED).tolist()]
        chunks = [goals[part] for part in slices(trials, min(max(LARGEST_CHUNK // n, 1), _MOST_TRIALS_IN_A_CHUNK))]
        outcomes = []
        for more in run(partial(_repeat, experiment), chunks):
            outcomes += more
            report(done := done + n * len(more), sum(sizes) * trials)
        rows.append(_size(outcomes[0][1], [estimate for estimate, _ in outcomes], exact))
    if exact is None:
        warn("undefined", "Coverage needs the true value: give `exact`.", "#/exact", ("coverage",))
    return Convergence(sizes=rows, exact=exact, trials=trials, seed=seed)


def _repeat(experiment: Experiment, goals: list[Goal]) -> list[tuple[Estimate, int]]:
    outcomes = []
    for goal in goals:
        checkpoint()
        outcomes.append(experiment(goal))
    return outcomes


def _size(n: int, trials: list[Estimate], exact: float | None) -> Size:
    estimates = np.array([trial.estimate for trial in trials], float)
    intervals = [trial for trial in trials if trial.conf_low <= trial.conf_high]
    if withheld := len(trials) - len(intervals):
        message = f"{withheld:,} of {len(trials):,} trials of {n:,} draws could not support an interval."
        warn("undefined", f"{message} Coverage counts the others.", nulls=("sizes",))
    held = [trial.conf_low <= exact <= trial.conf_high for trial in intervals] if exact is not None else []
    moments = Moments.of(estimates)
    mean, sd = (moments.average, moments.sd) if moments.finite else (math.nan, math.nan)
    return Size(n, estimates, mean, sd, sum(held) / len(held) if held else math.nan)
