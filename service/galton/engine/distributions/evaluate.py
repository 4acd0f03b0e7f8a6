"""A distribution's functions at given points."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Literal, get_args

import numpy as np

from galton.engine.distributions.distribution import Distribution
from galton.engine.distributions.spec import DistributionSpec
from galton.engine.distributions.tails import patched
from galton.engine.job import reserve
from galton.engine.limits import LIMITS, require_at_most
from galton.engine.results import Columns, Result, warn
from galton.engine.run import run, slices
from galton.engine.shapes import Floats, Number, Range, Unsent

Function = Literal["pdf", "cdf", "sf", "logpdf", "logcdf", "logsf"]

_HALF = np.array([0.5])
_CHUNK = 2**13


@dataclass(frozen=True, kw_only=True)
class Evaluation(Result):
    distribution: DistributionSpec
    """The distribution, resolved to its parameters."""
    mean: Number
    """Its mean."""
    sd: Number
    """Its standard deviation."""
    median: Number
    """Its median."""
    support: Range
    """The values that it can take."""
    pdf: Floats | None = None
    """The density at each `x`, or the mass when discrete."""
    cdf: Floats | None = None
    """The probability of at most each `x`."""
    sf: Floats | None = None
    """The probability of more than each `x`."""
    logpdf: Floats | None = None
    """The logarithm of `pdf`."""
    logcdf: Floats | None = None
    """The logarithm of `cdf`."""
    logsf: Floats | None = None
    """The logarithm of `sf`."""
    quantile: Floats | None = None
    """For each `p`, the least value at which `cdf` reaches it, or with `upper_tail` at which `sf` falls to it."""
    probability: float | None = None
    """The probability of a value in `between`."""
    law: Unsent[Distribution]
    x: Unsent[Floats | None]
    p: Unsent[Floats | None]
    between: Unsent[Range | None]

    def main_table(self) -> Columns:
        if self.x is not None:
            asked = {name: getattr(self, name) for name in get_args(Function)}
            return {"x": self.x} | {name: values for name, values in asked.items() if values is not None}
        if self.p is not None and self.quantile is not None:
            return {"p": self.p, "quantile": self.quantile}
        numbers = {name: getattr(self, name) for name in ("mean", "sd", "median", "probability")}
        return {name: [number] for name, number in numbers.items() if number is not None}


def evaluate(
    law: Distribution,
    x: Floats | None = None,
    functions: Sequence[Function] = (),
    p: Floats | None = None,
    upper_tail: bool = False,
    between: Range | None = None,
) -> Evaluation:
    asked: dict[str, Any] = {}
    if x is not None:
        names = dict.fromkeys(functions)
        require_at_most(x.size * len(names), LIMITS.reply_cells, "numbers in the reply", "#/x")
        asked = {name: _in_chunks(getattr(law, name), x) for name in names}
    if p is not None:
        asked["quantile"] = _in_chunks(lambda p: _quantiles(law, p, upper_tail), p)
    if between is not None:
        asked["probability"] = _probability(law, *between.ends)
    mean, sd = law.mean, law.sd
    if not math.isfinite(sd) and law.finite_moments < 2:
        lacking = "sd" if math.isfinite(mean) else "mean and sd"
        message = f"The tail is so heavy that the {lacking} cannot be given: undefined, infinite or above 1e308."
        warn("heavy_tail", message, "#/distribution", nulls=("mean", "sd"))
    return Evaluation(
        distribution=law.spec(),
        mean=mean,
        sd=sd,
        median=law.quantile(_HALF).item() + 0.0,
        support=Range.between(*law.support),
        law=law,
        x=x,
        p=p,
        between=between,
        **asked,
    )


def _in_chunks(function: Callable[[Floats], Floats], points: Floats) -> Floats:
    if points.size <= _CHUNK:
        return function(points)
    reserve(2 * points.nbytes, "the values")
    return np.concatenate(list(run(lambda part: function(points[part]), slices(points.size, _CHUNK))))


def _quantiles(law: Distribution, p: Floats, upper_tail: bool) -> Floats:
    """Probabilities of 0 and 1 give the ends of the support."""
    ends = np.where(p == upper_tail, *law.support)
    return patched(ends, (p > 0) & (p < 1), law.upper_quantile if upper_tail else law.quantile, p) + 0.0


def _probability(law: Distribution, low: float, high: float) -> float:
    """Where nothing cancels it is a plain difference, so that half of a die's faces give exactly 0.5."""
    if law.discrete or low == -math.inf:
        below, up_to = law.cdf(np.array([np.nextafter(low, -np.inf), high]))
        if up_to - below > 0.1:
            return float(up_to - below)
    return float(np.exp(law.log_probability(np.array(low), np.array(high))))
