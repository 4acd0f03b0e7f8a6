"""The gamma distribution with a rate of 1."""

from typing import Any

import numpy as np
from scipy import special

from galton.engine.distributions.special.fractions import log_lower_gamma, log_upper_gamma
from galton.engine.distributions.special.terms import log_poisson_term
from galton.engine.distributions.tails import Tail, Tails, logarithm, patched

_LARGE_SHAPE = 1e4


def log_density(x: Any, shape: Any) -> Any:
    logs = log_poisson_term(shape, x) + np.log(shape) - np.log(x)
    return patched(logs, x == 0, lambda shape: special.xlogy(shape - 1, 0), shape)


def _beyond_scipy(x: Any, shape: Any) -> Any:
    """Where SciPy sums a series and stops long before it has converged."""
    return (shape > _LARGE_SHAPE) & (x < shape - 4 * np.sqrt(shape))


def _cdf(x: Any, shape: Any) -> Any:
    far = _beyond_scipy(x, shape)
    return patched(special.gammainc(shape, x), far, lambda *point: np.exp(log_lower_gamma(*point)), x, shape)


def _sf(x: Any, shape: Any) -> Any:
    far = _beyond_scipy(x, shape)
    return patched(special.gammaincc(shape, x), far, lambda *point: -np.expm1(log_lower_gamma(*point)), x, shape)


TAILS = Tails(
    Tail(_cdf, logarithm(_cdf, _sf, log_lower_gamma), lambda p, shape: special.gammaincinv(shape, p)),
    Tail(_sf, logarithm(_sf, _cdf, log_upper_gamma), lambda p, shape: special.gammainccinv(shape, p)),
)
