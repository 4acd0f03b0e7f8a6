"""Far tails of the gamma and beta distributions, as logs, by continued fractions.

Each takes a few dozen terms from four standard deviations outwards, however large the shapes.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from galton.engine.distributions.special.terms import log_binomial_term, log_poisson_term

FAR_OUT = 1e-50
"""A tail below which SciPy loses digits, or underflows too soon."""

_MOST_TERMS = 200


def _log_fraction(first: Any, term: Callable[[int], tuple[Any, Any]]) -> Any:
    """log(first + a1/(b1 + a2/(b2 + ...))), where `term(m)` is (am, bm) (Lentz 1976)."""
    value, forward, backward = first, first, 0.0
    for m in range(1, _MOST_TERMS):
        numerator, denominator = term(m)
        forward, backward = denominator + numerator / forward, 1 / (denominator + numerator * backward)
        value = value * np.where(np.isfinite(change := forward * backward), change, 1)
        if not np.any(np.abs(change - 1) > 1e-15):
            break
    return np.log(np.minimum(value, 1e308))


def log_upper_gamma(x: Any, shape: Any) -> Any:
    """Legendre's fraction."""
    fraction = _log_fraction(x - shape + 1, lambda m: (m * (shape - m), x - shape + 2 * m + 1))
    return log_poisson_term(shape, x) + np.log(shape) - fraction


def log_lower_gamma(x: Any, shape: Any) -> Any:
    """The limit of the beta's fraction as its second shape grows."""

    def term(m: int) -> tuple[Any, Any]:
        share = x / (shape + (2 * m - 1))
        return (shape + (m - 1)) * m * share**2, m + m * share + (shape + m) / (shape + 2 * m + 1) * (
            shape - x + 2 * m + 1
        )

    return log_poisson_term(shape, x) + np.log(shape) - _log_fraction(shape / (shape + 1) * (shape - x + 1), term)


def log_lower_beta(x: Any, y: Any, a: Any, b: Any) -> Any:
    """DiDonato and Morris (1992), equation 40. `y` is 1 - x."""
    shortfall = a * y - b * x

    def term(m: int) -> tuple[Any, Any]:
        share = x / (a + (2 * m - 1))
        step = m * (b - m) * share
        numerator = (a + (m - 1)) * share * (a + b + (m - 1)) * step
        return numerator, m + step + (a + m) / (a + 2 * m + 1) * (shortfall + 1 + m * (1 + y))

    fraction = _log_fraction(a / (a + 1) * (shortfall + 1), term)
    return log_binomial_term(a, b, x, y) + np.log(a * (b / (a + b))) - fraction
