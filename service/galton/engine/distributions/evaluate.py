"""A distribution's functions at given points."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from galton.engine.distributions.distribution import Distribution
from galton.engine.distributions.spec import DistributionSpec
from galton.engine.results import Result
from galton.engine.shapes import Floats, Number, Range, Unsent

Function = Literal["pdf", "cdf", "sf", "logpdf", "logcdf", "logsf"]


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
    law: Unsent[Distribution]


def evaluate(distribution: Distribution, x: Floats | None, functions: Sequence[Function]) -> Evaluation:
    at_x = {} if x is None else {str(name): getattr(distribution, name)(x) for name in functions}
    return Evaluation(
        distribution=distribution.spec(),
        mean=distribution.mean,
        sd=distribution.sd,
        median=distribution.quantile(np.array([0.5]))[0],
        support=Range.between(*distribution.support),
        law=distribution,
        **at_x,
    )
