"""Goodness of fit, as it is reported."""

import math
from dataclasses import dataclass

import numpy as np

from galton.engine.distributions.distribution import Member
from galton.engine.distributions.fitting.distances import cell_limits
from galton.engine.distributions.fitting.problem import Problem
from galton.engine.distributions.fitting.resampling import Refits, measure
from galton.engine.distributions.fitting.survival import LifeTable
from galton.engine.results import Described, warn
from galton.engine.shapes import Number


@dataclass(frozen=True)
class FitTest(Described):
    statistic: Number
    """How far the data are from the fit."""
    p_value: Number | None
    """The share of simulated samples that are as far from their own refits. `null` without `resamples`."""


@dataclass(frozen=True)
class GoodnessOfFit(Described):
    ks: FitTest | None = None
    """Kolmogorov-Smirnov, for a continuous family."""
    cvm: FitTest | None = None
    """Cramér-von Mises, for a continuous family."""
    ad: FitTest | None = None
    """Anderson-Darling, for a continuous family. It weighs the tails most."""
    chi_squared: FitTest | None = None
    """Pearson's, for a discrete family, on cells that each expect at least 5 observations."""


def goodness_of_fit(
    problem: Problem, law: Member, moment_orders: tuple[int, ...] | None, resamples: int, seed: int | None
) -> GoodnessOfFit:
    sample, parameters = problem.sample, problem.with_fixed(law.parameters)
    names = ("chi_squared",) if law.discrete else ("ks", "cvm", "ad")
    table = LifeTable.of(problem) if sample.n_censored else None
    if sample.n_censored and (obstacle := _obstacle(problem, table)):
        warn("undefined", f"There is no goodness of fit: {obstacle}.", "#/censoring", ("goodness_of_fit",))
        return GoodnessOfFit(**{name: FitTest(math.nan, None) for name in names})
    limits = cell_limits(law.family, parameters, sample.n) if law.discrete else None
    if table and limits is not None:
        limits = limits[~table.splits_a_bin(limits)]
    [statistics] = measure(law.family, table or sample.exact, parameters, limits)
    if not math.isfinite(statistics[-1]):
        cause = "the fit has too few likely values" if law.discrete else "an observation is at an end of the support"
        warn("undefined", f"`{names[-1]}` is null: {cause}.", nulls=names[-1:])
    p_values = [None] * len(names)
    if resamples and seed is not None:
        refits = Refits(law, problem.fixed, moment_orders, limits, round(sample.n), resamples, seed, table)
        p_values = refits.p_values(statistics).tolist()
    return GoodnessOfFit(**dict(zip(names, map(FitTest, statistics.tolist(), p_values, strict=True), strict=True)))


def _obstacle(problem: Problem, table: LifeTable | None) -> str | None:
    if not (table and table.events.size):
        return "the ranges overlap, so how other values would have been recorded is unknown. Compare fits by `aicc`"
    free_shares = np.unique(table.events.values).size - (0 if table.withdrawn.size else 1)
    if not problem.sample.exact.size and free_shares <= len(problem.terms):
        return "the ranges are too few to test anything beyond the parameters"
    return None
