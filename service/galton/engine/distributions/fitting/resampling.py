"""Goodness-of-fit p-values that allow for the fitting: simulate from the fit, refit, and measure again."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from galton.engine.distributions.distribution import Member
from galton.engine.distributions.family import Family
from galton.engine.distributions.fitting.distances import chi_squared, distances
from galton.engine.distributions.fitting.likelihood import Likelihood
from galton.engine.distributions.fitting.maximum import ascend, closed_form
from galton.engine.distributions.fitting.moments import Matching, closed_moments
from galton.engine.distributions.fitting.observed import Observed
from galton.engine.distributions.fitting.problem import Problem
from galton.engine.distributions.fitting.recipe import Parameters
from galton.engine.distributions.fitting.sample import Sample
from galton.engine.distributions.fitting.survival import LifeTable
from galton.engine.distributions.sampling import sampler
from galton.engine.job import report, reserve
from galton.engine.results import warn
from galton.engine.run import run, slices
from galton.engine.shapes import Floats, Matrix
from galton.engine.streams import Stream

_DRAWS_IN_A_CHUNK = 2**12
_BYTES_PER_DRAW = 96
_ROUNDING = 1e-9


def measure(family: Family, data: Observed | LifeTable, parameters: Parameters, cell_limits: Floats | None) -> Matrix:
    """A row of statistics for each sample."""
    if cell_limits is not None:
        return chi_squared(family, data.events if isinstance(data, LifeTable) else data, parameters, cell_limits)
    if isinstance(data, LifeTable):
        return data.distances(family, [value.flat[0] for value in parameters])[None]
    return distances(family, data, parameters)


@dataclass(frozen=True)
class Refits:
    """Portable work: the statistics of a slice of the resamples."""

    law: Member
    fixed: Mapping[str, float]
    moment_orders: tuple[int, ...] | None
    """The moments to match, or None for maximum likelihood."""
    cell_limits: Floats | None
    n: int
    resamples: int
    seed: int
    table: LifeTable | None = None
    """The data, if the resamples are to be censored as they were."""

    def p_values(self, statistics: Floats) -> Floats:
        """A resample that cannot be refitted is left out, as the data would have been."""
        if not np.isfinite(self.law.logpdf(self.law.quantile(np.array([0.5, self.n - 0.5]) / self.n))).all():
            message = "There are no p-values: draws from the fit are too large or too small for double precision."
            warn("undefined", message, "#/resamples", ("p_value",))
            return statistics * np.nan
        reserve(self.n * _BYTES_PER_DRAW, "the resamples")
        as_far, valid = np.ones((2, statistics.size))
        chunks = slices(self.resamples, max(_DRAWS_IN_A_CHUNK // self.n, 1))
        for chunk, simulated in zip(chunks, run(self, chunks, portable=True), strict=True):
            as_far += np.count_nonzero(simulated >= statistics * (1 - _ROUNDING), axis=0)
            valid += np.count_nonzero(~np.isnan(simulated), axis=0)
            report(chunk.stop, self.resamples)
        return np.where(np.isfinite(statistics) & (valid > 1), as_far / valid, np.nan)

    def __call__(self, chunk: slice) -> Matrix:
        rows = chunk.stop - chunk.start
        draws = sampler(self.law, self.n * self.resamples)(self._uniforms("refits", chunk))
        if self.table:
            pairs = zip(draws.reshape(rows, -1), self._uniforms("censoring", chunk).reshape(rows, -1), strict=True)
            return np.concatenate([self._of_table(self.table.like(*pair)) for pair in pairs])
        x = Observed.of(draws) if rows == 1 else Observed(np.sort(draws.reshape(rows, 1, self.n)))
        return self._measured(x, self._refit(Sample(x), rows))

    def _uniforms(self, purpose: str, chunk: slice) -> Floats:
        stream = Stream(self.seed, purpose, self.law.family.name, chunk.start)
        return stream.uniforms((chunk.stop - chunk.start) * self.n)

    def _of_table(self, table: LifeTable) -> Matrix:
        return self._measured(table, self._refit(table.sample(), 1)) if table.events.size else np.full((1, 3), np.nan)

    def _measured(self, data: Observed | LifeTable, parameters: Parameters) -> Matrix:
        family = self.law.family
        statistics = measure(family, data, parameters, self.cell_limits)
        return np.where(np.reshape(family.admits(*parameters), (-1, 1)), statistics, np.nan)

    def _refit(self, sample: Sample, rows: int) -> Parameters:
        """In closed form, or by climbing from the truth. NaN where a fit would be refused."""
        problem = Problem(self.law.family, sample, self.fixed, by_moments=bool(self.moment_orders))
        if solved := (closed_moments if problem.by_moments else closed_form)(problem):
            return solved
        if self.moment_orders:
            surface = Matching(problem, self.moment_orders).closeness
        else:
            surface = Likelihood(problem.family, sample, fineness=1).__call__
        chart = problem.chart(self.law.parameters)
        summits = ascend(problem, surface, chart, rows)
        # Any other search that does not converge has crept up to a boundary, where a fit may lie.
        refused = ~summits.converged & (problem.by_moments or bool(problem.recipe.limits))
        return chart(np.where(refused, np.nan, summits.positions.T)[..., None])
