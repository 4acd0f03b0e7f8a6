"""The gamma distribution with a rate of 1."""

from typing import Any

import numpy as np
from scipy import special

from galton.engine.distributions.special.fractions import FAR_OUT, log_lower_gamma, log_upper_gamma
from galton.engine.distributions.special.inverses import checked_inverse
from galton.engine.distributions.special.terms import log_poisson_term
from galton.engine.distributions.tails import Tail, Tails, logarithm, patched

_LARGE_SHAPE = 1e4


def log_density(x: Any, shape: Any) -> Any:
    logs = log_poisson_term(shape, x) + np.log(shape) - np.log(x)
    return patched(logs, x == 0, lambda shape: special.xlogy(shape - 1, 0), shape)


def _beyond_scipy(x: Any, shape: Any) -> Any:
    """Where SciPy sums a series and stops long before it has converged."""
    return (large := shape > _LARGE_SHAPE) is not False and large & (x < shape - 4 * np.sqrt(shape))


def _cdf(x: Any, shape: Any) -> Any:
    lower = special.gammainc(shape, x)
    far = (lower < FAR_OUT) & (x > 0) | _beyond_scipy(x, shape)
    return patched(lower, far, lambda *point: np.exp(log_lower_gamma(*point)), x, shape)


def _sf(x: Any, shape: Any) -> Any:
    upper = special.gammaincc(shape, x)
    upper = patched(upper, (upper < FAR_OUT) & (x > 4), lambda *point: np.exp(log_upper_gamma(*point)), x, shape)
    return patched(upper, _beyond_scipy(x, shape), lambda *point: 1 - _cdf(*point), x, shape)


_logcdf, _logsf = logarithm(_cdf, _sf, log_lower_gamma), logarithm(_sf, _cdf, log_upper_gamma)

TAILS = Tails(
    Tail(_cdf, _logcdf, checked_inverse(lambda p, shape: special.gammaincinv(shape, p), _logcdf, 0, np.inf)),
    Tail(_sf, _logsf, checked_inverse(lambda p, shape: special.gammainccinv(shape, p), _logsf, np.inf, 0)),
)
