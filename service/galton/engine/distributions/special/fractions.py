"""Far tails of the beta and gamma distributions, as logs, by one continued fraction.

It takes a few dozen terms from four standard deviations outwards, however large the shapes. The tails of the
gamma are its limits as one shape of the beta grows.
"""

import math
from typing import Any

import numpy as np

from galton.engine.distributions.special.terms import elementwise, log_binomial_term, log_poisson_term
from galton.engine.kernels import In2, Out, kernel

FAR_OUT = 1e-50
"""A tail below which SciPy loses digits, or underflows too soon."""

_ENDLESS = 1e100
_MOST_TERMS = 1000


def log_lower_beta(x: Any, y: Any, a: Any, b: Any) -> Any:
    """`y` is 1 - x."""
    fraction = elementwise(_log_fractions, a, x, b * x, a * y - b * x)
    return log_binomial_term(a, b, x, y) + np.log(a * (b / (a + b))) - fraction


def log_lower_gamma(x: Any, shape: Any) -> Any:
    return log_poisson_term(shape, x) + np.log(shape) - elementwise(_log_fractions, shape, 0, x, shape - x)


def log_upper_gamma(x: Any, shape: Any) -> Any:
    return log_poisson_term(shape, x) + np.log(shape) - elementwise(_log_fractions, _ENDLESS, 1, shape, x - shape)


@kernel
def _log_fractions(rows: In2[np.float64], out: Out[np.float64]) -> None:
    """The fraction of DiDonato and Morris (1992), by the method of Lentz (1976)."""
    for index in range(out.size):
        a, x, b_times_x, shortfall = rows[0, index], rows[1, index], rows[2, index], rows[3, index]
        value = forward = a / (a + 1) * (shortfall + 1)
        backward = 0.0
        for m in range(1, _MOST_TERMS):
            step = m * (b_times_x - m * x) / (a + (2 * m - 1))
            numerator = (a + (m - 1)) / (a + (2 * m - 1)) * ((a + (m - 1)) * x + b_times_x) * step
            denominator = m + step + (a + m) / (a + 2 * m + 1) * (shortfall + 1 + m * (2 - x))
            forward, backward = denominator + numerator / forward, 1 / (denominator + numerator * backward)
            if not abs(forward * backward - 1) > 3e-16:
                break
            value *= forward * backward
        out[index] = math.log(min(value, 1e308))
