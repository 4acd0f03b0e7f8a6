"""The log-likelihood of a sample, at any array of parameters."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from galton.engine.distributions.family import Family
from galton.engine.distributions.fitting.observed import Observed
from galton.engine.distributions.fitting.recipe import Parameters
from galton.engine.distributions.fitting.sample import Sample
from galton.engine.distributions.tails import NEARLY_UNDERFLOWING, Formula, patched
from galton.engine.distributions.windows import log_between
from galton.engine.run import run, slices

_TERMS_AT_ONCE = 2**16
_LEAST_VALUES_AT_ONCE = 16


class Likelihood:
    """Call it with parameters. It is NaN or -inf where they are impossible."""

    def __init__(self, family: Family, sample: Sample, fineness: int | None = None) -> None:
        """With a `fineness`, a long sample is compressed."""
        self.family, exact, discrete = family, sample.exact, family.kind == "discrete"
        sufficient = family.fitting.sufficient if exact.size and exact.values.ndim == 1 else None
        # A smooth formula for a mass also holds between whole numbers, where compressed values fall. Its tails do not.
        is_smooth = not (discrete and (family.fitting.kinked or sample.n_censored))
        is_slow = sample.n_censored or not sufficient
        used = sample.compressed(fineness) if fineness and is_smooth and is_slow else sample
        self.is_compressed = used is not sample
        self._parts: list[Callable[[Parameters], Any]] = []
        if sufficient:
            mean_log_density, n = sufficient(exact), exact.n
            self._parts.append(lambda parameters: n * mean_log_density(*parameters))
        else:
            self._add(family.log_density if discrete and self.is_compressed else family.logpdf, used.exact)
        self._add(family.logsf, used.above)
        self._add(family.logcdf, used.below)
        self._add(partial(_log_of_range, family), used.between, used.upper_ends)

    def __call__(self, parameters: Parameters) -> Any:
        first, *others = (part(parameters) for part in self._parts)
        total = sum(others, first)
        for constraint in self.family.constraints:
            total = np.where(constraint.holds(*parameters), total, -np.inf)
        return total

    def _add(self, formula: Formula, observed: Observed, *more_columns: Any) -> None:
        def total(parameters: Parameters) -> Any:
            def block(part: slice) -> Any:
                columns = (column[..., part] for column in (observed.values, *more_columns))
                return observed.total(formula(*columns, *across), part)

            across = [value[..., None] for value in parameters]
            size = max(_TERMS_AT_ONCE // max(value.size for value in across), _LEAST_VALUES_AT_ONCE)
            return block(slice(None)) if size >= observed.size else sum(run(block, slices(observed.size, size)))

        if observed.size:
            self._parts.append(total)


def _log_of_range(family: Family, low: Any, high: Any, *parameters: Any) -> Any:
    """A plain difference takes a third of the work, and most ranges are wide enough for it."""
    up_to_high = family.cdf(high, *parameters)
    share = up_to_high - family.cdf(low, *parameters)
    cancels = ~(share > 1e-3 * up_to_high + NEARLY_UNDERFLOWING)
    return patched(np.log(share), cancels, partial(log_between, family), low, high, *parameters)
