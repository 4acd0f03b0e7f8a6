"""Student's t distribution, centred on 0 with a scale of 1."""

from typing import Any

import numpy as np
from scipy import special

from galton.engine.distributions.special.fractions import log_lower_beta
from galton.engine.distributions.special.inverses import checked_inverse
from galton.engine.distributions.special.terms import log_binomial_term
from galton.engine.distributions.tails import Tail, Tails, logarithm, patched

_POWER_LAW_FROM = 1e100  # short of where the square overflows


def log1p_square(z: Any) -> Any:
    return patched(np.log1p(z * z), np.abs(z) > _POWER_LAW_FROM, lambda z: 2 * np.log(np.abs(z)), z)


def log_density(t: Any, df: Any) -> Any:
    return _log_peak(df) - (df + 1) / 2 * log1p_square(t / np.sqrt(df))


def _log_peak(df: Any) -> Any:
    """From the binomial term at t = 1, which has no difference of log-gammas to cancel."""
    at_one = log_binomial_term(df / 2, 0.5, df / (df + 1), 1 / (df + 1)) + np.log(df / (df + 1))
    return at_one + (df + 1) / 2 * np.log1p(1 / df) - np.log(2)


def _log_far_tail(t: Any, df: Any) -> Any:
    held = np.maximum(t, -_POWER_LAW_FROM)
    total = df + held**2
    return log_lower_beta(df / total, held**2 / total, df / 2, 0.5) - np.log(2) - df * np.log(t / held)


def _cdf(t: Any, df: Any) -> Any:
    return patched(special.stdtr(df, t), np.abs(t) > _POWER_LAW_FROM, _far_cdf, t, df)


def _far_cdf(t: Any, df: Any) -> Any:
    beyond = np.exp(_log_far_tail(-np.abs(t), df))
    return np.where(t < 0, beyond, 1 - beyond)


_logcdf = logarithm(_cdf, lambda t, df: _cdf(-t, df), _log_far_tail)
_quantile = checked_inverse(lambda p, df: special.stdtrit(df, p), _logcdf, -np.inf, np.inf)

TAILS = Tails.symmetric(Tail(_cdf, _logcdf, _quantile))
