"""The beta distribution. A point is a pair `(x, 1 - x)`, so that it keeps its digits near both ends."""

from dataclasses import replace
from typing import Any

import numpy as np
from scipy import special

from galton.engine.distributions.special.fractions import FAR_OUT, log_lower_beta
from galton.engine.distributions.special.inverses import checked_inverse
from galton.engine.distributions.special.terms import beta_normal_score, log_binomial_term
from galton.engine.distributions.tails import Formula, Tail, Tails, either, logarithm, patched

_NEARLY_NORMAL = 1e8  # SciPy's time and error both grow with the shapes


def log_density(x: Any, y: Any, a: Any, b: Any) -> Any:
    product = x * y
    logs = log_binomial_term(a, b, x, y) + np.log(a * (b / (a + b))) - np.log(product)
    return patched(logs, product == 0, _log_density_at_an_end, x, y, a, b)


def _log_density_at_an_end(x: Any, y: Any, a: Any, b: Any) -> Any:
    return special.xlogy(a - 1, x) + special.xlogy(b - 1, y) - special.betaln(a, b)


def _huge(a: Any, b: Any) -> Any:
    return (a > _NEARLY_NORMAL) & (b > _NEARLY_NORMAL)


def _cdf_by_scipy(x: Any, y: Any, a: Any, b: Any) -> Any:
    rounded = (y < 0.01 + a / 200) & (y < 0.5) & (1 - x != y)  # by enough to matter
    lower = patched(special.betainc(a, b, x), rounded, _cdf_from_the_top, y, a, b)
    return patched(lower, ~(lower > FAR_OUT), _far_cdf, lower, x, y, a, b)


def _cdf_from_the_top(y: Any, a: Any, b: Any) -> Any:
    """`betaincc` is ten times slower than a subtraction."""
    lower = 1 - special.betainc(b, a, y)
    return patched(lower, lower < 0.01, special.betaincc, b, a, y)


def _far_cdf(lower: Any, x: Any, y: Any, a: Any, b: Any) -> Any:
    converges = y * (a + 1) > x * (b + 1)
    lower = patched(lower, np.isnan(lower) & ~converges, lambda *point: -np.expm1(log_lower_beta(*point)), y, x, b, a)
    return patched(lower, converges, lambda *point: np.exp(log_lower_beta(*point)), x, y, a, b)


def _cdf(x: Any, y: Any, a: Any, b: Any) -> Any:
    return either(_huge(a, b), lambda *point: special.ndtr(beta_normal_score(*point)), _cdf_by_scipy, x, y, a, b)


def _log_far_cdf(x: Any, y: Any, a: Any, b: Any) -> Any:
    return either(_huge(a, b), lambda *point: special.log_ndtr(beta_normal_score(*point)), log_lower_beta, x, y, a, b)


_logcdf = logarithm(_cdf, lambda x, y, a, b: _cdf(y, x, b, a), _log_far_cdf)


def _unless_huge(inverse: Formula) -> Formula:
    return lambda p, a, b: either(_huge(a, b), lambda a, b, p: p * np.nan, inverse, a, b, p)


_lower_x = checked_inverse(_unless_huge(special.betaincinv), lambda x, a, b: _logcdf(x, 1 - x, a, b), 0, 1)
_upper_x = checked_inverse(_unless_huge(special.betainccinv), lambda x, a, b: _logcdf(1 - x, x, b, a), 1, 0)


def _quantile(p: Any, a: Any, b: Any) -> tuple[Any, Any]:
    x = _lower_x(p, a, b)
    return x, patched(1 - x, x > 0.9, _upper_x, p, b, a)


TAILS = Tails(
    Tail(lambda point, a, b: _cdf(point[0], point[1], a, b), lambda point, a, b: _logcdf(*point, a, b), _quantile),
    Tail(
        lambda point, a, b: _cdf(point[1], point[0], b, a),
        lambda point, a, b: _logcdf(point[1], point[0], b, a),
        lambda p, a, b: _quantile(p, b, a)[::-1],
    ),
)


def through(inward: Formula, outward: Formula, shapes: Formula) -> Tails:
    """As `Tails.through`, but with no origin to draw from: a table cannot hold pairs."""
    return replace(TAILS.through(inward, outward, shapes), origin=None)


def logit(x: Any, y: Any, a: Any, b: Any) -> Any:
    """The log odds of the cdf."""
    return np.log(_cdf(x, y, a, b) / _cdf(y, x, b, a))
