"""The Shapiro-Wilk test, by Royston's (1992) approximations. SciPy's would cost the slow import of `scipy.stats`."""

import math

import numpy as np
from numpy.polynomial.polynomial import polyval
from scipy import special

from galton.engine.shapes import Floats

# Corrections to the two outermost weights, as polynomials in 1/sqrt(n).
_OUTER_WEIGHTS = (
    (0, 0.221157, -0.147981, -2.07119, 4.434685, -2.706056),
    (0, 0.042981, -0.293762, -1.752461, 5.682633, -3.582633),
)


def shapiro_wilk(values: Floats) -> tuple[float, float]:
    """W and its p-value, for 3 to 5,000 values that are not all the same."""
    centred = np.sort(values) - values.mean()
    statistic = min(float(np.square(_weights(values.size) @ centred) / (centred @ centred)), 1)
    return statistic, _p_value(statistic, values.size)


def _weights(n: int) -> Floats:
    weights = special.ndtri((np.arange(n) + 0.625) / (n + 0.25))
    weights /= np.linalg.norm(weights)
    if count := min(n // 2 - 1, len(_OUTER_WEIGHTS)):
        outer = -weights[:count] + [polyval(n**-0.5, one) for one in _OUTER_WEIGHTS[:count]]
        weights *= math.sqrt(1 - 2 * outer @ outer) / np.linalg.norm(weights[count:-count])
        weights[:count], weights[-count:] = -outer, outer[::-1]
    return weights


def _p_value(statistic: float, n: int) -> float:
    """Exact for 3 values. For more, a transform of W is close to normal."""
    if n == 3:
        return max(1 - 6 / math.pi * math.acos(math.sqrt(statistic)), 0)
    score = np.log1p(-statistic)
    if n < 12:
        score = -np.log(max(0.459 * n - 2.273 - score, 0))
        mean = polyval(n, (0.544, -0.39978, 0.025054, -6.714e-4))
        log_sd = polyval(n, (1.3822, -0.77857, 0.062767, -0.0020322))
    else:
        mean = polyval(math.log(n), (-1.5861, -0.31082, -0.083751, 0.0038915))
        log_sd = polyval(math.log(n), (-0.4803, -0.082676, 0.0030302))
    return float(special.ndtr((mean - score) / math.exp(log_sd)))
