"""Poisson and binomial terms at any real argument, without cancelling huge logarithms (Loader 2000)."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from galton.engine.kernels import In2, Out, helper, kernel

LOG_ROOT_TWO_PI = math.log(2 * math.pi) / 2

_SPLIT = 2.0**27 + 1
_STIRLING_FROM = 15
_STIRLING_SERIES = (-691 / 360360, 1 / 1188, -1 / 1680, 1 / 1260, -1 / 360, 1 / 12)


def elementwise(loop: Callable[..., None], *arguments: Any) -> Any:
    """Broadcast the arguments into the rows that a kernel reads, and return the row that it writes."""
    rows = np.empty((len(arguments), *np.broadcast(*arguments).shape))
    for index, argument in enumerate(arguments):
        rows[index] = argument
    out = np.empty(rows.shape[1:])
    loop(rows.reshape(len(arguments), out.size), out.reshape(-1))
    return out[()]


def log_poisson_term(count: Any, rate: Any) -> Any:
    """log(rate^count * exp(-rate) / count!)"""
    return elementwise(_poisson_terms, count, rate)


def log_binomial_term(successes: Any, failures: Any, p: Any, q: Any) -> Any:
    """log((successes + failures)! / (successes! * failures!) * p^successes * q^failures), where q = 1 - p."""
    return elementwise(_binomial_terms, successes, failures, p, q)


def beta_normal_score(x: Any, y: Any, a: Any, b: Any) -> Any:
    """The normal score of a beta's cdf, to the power -3/2 of its smaller shape (Barndorff-Nielsen 1986)."""
    return elementwise(_beta_scores, a, b, x, y)


@helper
def _log_peak(count: float) -> float:
    """The log of the Poisson term whose rate is its count."""
    if count < _STIRLING_FROM:
        return count * math.log(count) - count - math.lgamma(count + 1) if count > 0 else 0.0
    series = 0.0
    for coefficient in _STIRLING_SERIES:
        series = series / (count * count) + coefficient
    return -math.log(count) / 2 - LOG_ROOT_TWO_PI - series / count


@helper
def _deviance(count: float, rate: float, excess: float) -> float:
    """count * log(count / rate) - excess, where `excess` is count - rate."""
    if count == 0 or rate == math.inf:
        return rate
    relative = excess / 2 / (count / 2 + rate / 2)
    if not abs(relative) < 0.2:
        ratio = count / rate
        return count * (math.log(ratio) if 1e-300 < ratio < 1e300 else math.log(count) - math.log(rate)) - excess
    series = 0.0
    for power in range(23, 1, -2):
        series = (series + 1 / power) * relative * relative
    return relative * (excess + count * (2 * series))


@helper
def _less_product(count: float, n: float, p: float) -> float:
    """count - n*p, without the rounding of the product (Dekker 1971)."""
    if not 1e4 < n < 1e290:
        return count - n * p
    n_high, p_high = _SPLIT * n - (_SPLIT * n - n), _SPLIT * p - (_SPLIT * p - p)
    return count - n_high * p_high - n_high * (p - p_high) - (n - n_high) * p_high - (n - n_high) * (p - p_high)


@helper
def _binomial_deviance(successes: float, failures: float, p: float, q: float) -> tuple[float, float]:
    """Also gives the successes in excess of those expected."""
    n = successes + failures
    excess = _less_product(successes, n, p) if p < q else -_less_product(failures, n, q)
    return _deviance(successes, n * p, excess) + _deviance(failures, n * q, -excess), excess


@kernel
def _poisson_terms(rows: In2[np.float64], out: Out[np.float64]) -> None:
    last, peak = math.nan, math.nan
    for index in range(out.size):
        count, rate = rows[0, index], rows[1, index]
        if count != last:
            last, peak = count, _log_peak(count)
        out[index] = peak - _deviance(count, rate, count - rate)


@kernel
def _binomial_terms(rows: In2[np.float64], out: Out[np.float64]) -> None:
    last, peak = (math.nan, math.nan), math.nan
    for index in range(out.size):
        successes, failures, p, q = rows[0, index], rows[1, index], rows[2, index], rows[3, index]
        n = successes + failures
        if (successes, failures) != last:
            last, peak = (successes, failures), _log_peak(successes) + _log_peak(failures) - _log_peak(n)
        out[index] = peak - _binomial_deviance(successes, failures, p, q)[0]


@kernel
def _beta_scores(rows: In2[np.float64], out: Out[np.float64]) -> None:
    for index in range(out.size):
        a, b = rows[0, index], rows[1, index]
        deviance, excess = _binomial_deviance(a, b, rows[2, index], rows[3, index])
        root, sd = math.copysign(math.sqrt(2 * deviance), -excess), math.sqrt(a * (b / (a + b)))
        skew = math.log(-excess / sd / root) / root if 1e-4 < abs(root) < math.inf else (b - a) / (a + b) / (3 * sd)
        out[index] = root + skew
