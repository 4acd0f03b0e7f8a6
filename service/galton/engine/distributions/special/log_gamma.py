"""Differences and ratios of gamma functions, where plain formulas cancel."""

from typing import Any

import numpy as np
from scipy import special

from galton.engine.distributions.tails import patched

_SERIES_WITHIN = 0.1
_POWERS = np.arange(2, 26)
_COEFFICIENTS = special.zeta(_POWERS) / _POWERS  # of log gamma(1 - z) - euler_gamma*z


def _series(z: Any, coefficients: Any) -> Any:
    return np.power.outer(z, _POWERS - 2) @ coefficients


def power_mean_slope(z: Any) -> Any:
    """(gamma(1 - z) - 1) / z, which is Euler's constant at 0."""
    plain = special.gammaln(1 - z) / z
    slope = patched(plain, abs(z) < _SERIES_WITHIN, lambda z: np.euler_gamma + z * _series(z, _COEFFICIENTS), z)
    return slope * special.exprel(slope * z)


def power_variation_slope(z: Any) -> Any:
    """The coefficient of variation of E^-z over |z|, for a standard exponential E. It is pi/sqrt(6) at 0."""
    plain = (special.gammaln(1 - 2 * z) - 2 * special.gammaln(1 - z)) / z / z
    curvature = patched(plain, abs(z) < _SERIES_WITHIN, lambda z: _series(z, _COEFFICIENTS * (2.0**_POWERS - 2)), z)
    return np.sqrt(curvature * special.exprel(curvature * z * z))


def power_skewness(z: Any) -> Any:
    """The skewness of E^-z / z. It is infinite from 1/3 on."""
    second, third = (
        np.where(
            np.abs(z) < _SERIES_WITHIN / 2,
            np.square(z) * _series(z, _COEFFICIENTS * (order**_POWERS - order)),
            special.gammaln(1 - order * z) - order * special.gammaln(1 - z),
        )
        for order in (2.0, 3.0)
    )
    return np.where(z < 1 / 3, np.sign(z) * (np.expm1(third) - 3 * np.expm1(second)) / np.expm1(second) ** 1.5, np.inf)


def log_shape_information(shape: Any) -> Any:
    """What one gamma variate tells of the log of its shape. It is the slope of `log_less_digamma` in 1/shape."""
    return patched(shape * (shape * special.zeta(2, shape) - 1), shape > 1e5, lambda a: 0.5 + 1 / (6 * a), shape)


def log_less_digamma(shape: Any) -> Any:
    """log(shape) - digamma(shape), by its series where that cancels."""
    plain = np.log(shape) - special.digamma(shape)
    return patched(plain, shape > 300, lambda a: (1 + (1 - 0.1 / a / a) / (6 * a)) / (2 * a), shape)
