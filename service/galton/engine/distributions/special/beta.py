"""The beta distribution. A point is a pair `(x, 1 - x)`, so that it keeps its digits near both ends."""

from dataclasses import replace
from typing import Any

import numpy as np
from scipy import special

from galton.engine.distributions.special.fractions import log_lower_beta
from galton.engine.distributions.special.terms import log_binomial_term
from galton.engine.distributions.tails import Formula, Tail, Tails, logarithm, patched


def log_density(x: Any, y: Any, a: Any, b: Any) -> Any:
    logs = log_binomial_term(a, b, x, y) + np.log(a * (b / (a + b))) - np.log(x * y)
    return patched(logs, x * y == 0, _log_density_at_an_end, x, y, a, b)


def _log_density_at_an_end(x: Any, y: Any, a: Any, b: Any) -> Any:
    return special.xlogy(a - 1, x) + special.xlogy(b - 1, y) - special.betaln(a, b)


def cdf(x: Any, y: Any, a: Any, b: Any) -> Any:
    rounded = (1 - x != y) & (y < np.minimum(0.5, 0.01 + a / 200))  # enough to matter: `betaincc` is slow
    return patched(special.betainc(a, b, x), rounded, special.betaincc, b, a, y)


logcdf = logarithm(cdf, lambda x, y, a, b: cdf(y, x, b, a), log_lower_beta)


def quantile(p: Any, a: Any, b: Any) -> tuple[Any, Any]:
    x = special.betaincinv(a, b, p)
    return x, patched(1 - x, x > 0.9, special.betainccinv, b, a, p)


TAILS = Tails(
    Tail(lambda point, a, b: cdf(*point, a, b), lambda point, a, b: logcdf(*point, a, b), quantile),
    Tail(
        lambda point, a, b: cdf(*point[::-1], b, a),
        lambda point, a, b: logcdf(*point[::-1], b, a),
        lambda p, a, b: quantile(p, b, a)[::-1],
    ),
)


def through(inward: Formula, outward: Formula, shapes: Formula) -> Tails:
    """As `Tails.through`, but with no origin to draw from: a table cannot hold pairs."""
    return replace(TAILS.through(inward, outward, shapes), origin=None)


def logit(x: Any, y: Any, a: Any, b: Any) -> Any:
    return np.log(cdf(x, y, a, b) / cdf(y, x, b, a))
