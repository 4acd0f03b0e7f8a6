"""The tails of the standard forms, from which families are made by shifting, scaling and taking logs."""

import math
from typing import Any

import numpy as np
from scipy import special

from galton.engine.distributions.family import POSITIVE, REAL
from galton.engine.distributions.fitting.observed import Observed
from galton.engine.distributions.special.terms import LOG_ROOT_TWO_PI
from galton.engine.distributions.tails import Formula, Tail, Tails, log_complement, log_ratio

LOCATION_AND_SCALE = {"location": REAL, "scale": POSITIVE}


def whole_line(*parameters: Any) -> tuple[float, float]:
    return -math.inf, math.inf


def from_zero(*parameters: Any) -> tuple[float, float]:
    return 0.0, math.inf


def shifted(standard: Tails) -> Tails:
    """The tails in a location and a scale."""
    return standard.through(
        lambda x, location, scale: (x - location) / scale, lambda z, location, scale: location + scale * z
    )


def exponentiated(standard: Tails) -> Tails:
    """The tails in a shape and a scale, when shape * log(x / scale) is standard."""
    return standard.through(
        lambda x, shape, scale: shape * log_ratio(x, scale), lambda z, shape, scale: times_exp(scale, z / shape)
    )


def times_exp(factor: Any, power: Any) -> Any:
    """factor * exp(power), also where exp(power) alone would overflow."""
    half = np.exp(power / 2)
    return factor * half * half


def normal_sufficient(x: Observed) -> Formula:
    return lambda mean, sd: (((x.mean - mean) / sd) ** 2 + (x.sd / sd) ** 2) * -0.5 - np.log(sd) - LOG_ROOT_TWO_PI


def normal_axes(mean: float, sd: float) -> Any:
    return [[1, 0], [0, math.sqrt(0.5)]]


def normal_limits(x: Observed, levels: Any) -> tuple[Any, Any]:
    """By Student's t for the mean, and by chi-squared for the sd."""
    df = x.n - 1
    return x.mean + x.sd / math.sqrt(df) * special.stdtrit(df, levels), x.sd * np.sqrt(x.n / special.chdtri(df, levels))


def _cauchy_cdf(z: Any) -> Any:
    return np.arctan2(1, -z) / np.pi


def _cauchy_quantile(p: Any) -> Any:
    return np.sin(np.pi * (p - 0.5)) / np.sin(np.pi * np.minimum(p, 1 - p))


def _laplace_cdf(z: Any) -> Any:
    beyond = np.exp(-np.abs(z)) / 2
    return np.where(z < 0, beyond, 1 - beyond)


NORMAL = Tails.symmetric(Tail(special.ndtr, special.log_ndtr, special.ndtri))
LOGISTIC = Tails.symmetric(Tail(special.expit, special.log_expit, special.logit))
CAUCHY = Tails.symmetric(
    Tail(_cauchy_cdf, lambda z: np.where(z < 0, np.log(_cauchy_cdf(z)), np.log1p(-_cauchy_cdf(-z))), _cauchy_quantile)
)
LAPLACE = Tails.symmetric(
    Tail(
        _laplace_cdf,
        lambda z: np.where(z < 0, z - math.log(2), np.log1p(-np.exp(-z) / 2)),
        lambda p: np.copysign(np.log(2 * np.minimum(p, 1 - p)), p - 0.5),
    )
)
EXPONENTIAL = Tails(
    Tail(lambda z: -np.expm1(-z), lambda z: log_complement(-z), lambda p: -np.log1p(-p)),
    Tail(lambda z: np.exp(-z), np.negative, lambda p: -np.log(p)),
)
GUMBEL = Tails(
    Tail(lambda z: np.exp(-np.exp(-z)), lambda z: -np.exp(-z), lambda p: -np.log(-np.log(p))),
    Tail(
        lambda z: -np.expm1(-np.exp(-z)),
        lambda z: np.where(z > 40, -z, log_complement(-np.exp(-z))),
        lambda p: -np.log(-np.log1p(-p)),
    ),
)
GUMBEL_OF_MINIMA = Tails(GUMBEL.upper.reflected(), GUMBEL.lower.reflected())
