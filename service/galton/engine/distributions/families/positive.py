"""Families on the positive numbers: waiting times, lifetimes, sizes and losses."""

import math
from typing import Any

import numpy as np
from scipy import special

from galton.engine.distributions.families import standard
from galton.engine.distributions.families.matching import SHAPES, exponentiated_to, line, root_among
from galton.engine.distributions.families.standard import exponentiated, from_zero
from galton.engine.distributions.family import POSITIVE, REAL, Family
from galton.engine.distributions.fitting.observed import Observed
from galton.engine.distributions.fitting.recipe import Recipe
from galton.engine.distributions.special import gamma
from galton.engine.distributions.special.log_gamma import log_less_digamma, log_shape_information, power_variation_slope
from galton.engine.distributions.special.terms import LOG_ROOT_TWO_PI
from galton.engine.distributions.tails import Formula, log_ratio, patched
from galton.engine.roots import find_root

_SHAPE_AND_SCALE = {"shape": POSITIVE, "scale": POSITIVE}

EXPONENTIAL = Family(
    name="exponential",
    parameters={"rate": POSITIVE},
    example=(0.4,),
    formula="rate * exp(-rate*x)",
    support=from_zero,
    support_words="x >= 0",
    log_density=lambda x, rate: np.log(rate) - rate * x,
    tails=standard.EXPONENTIAL.through(np.multiply, np.divide),
    mean=lambda rate: 1 / rate,
    sd=lambda rate: 1 / rate,
    from_moments=lambda mean, sd: (np.divide(1, mean),),
    from_quantiles=lambda p, x: tuple(-np.log1p(-p) / x),
    fitting=Recipe(
        solve=lambda x: (1 / x.mean,),
        sufficient=lambda x: lambda rate: np.log(rate) - rate * x.mean,
        axes=lambda rate: [[1]],
        pivot=lambda x, levels: (special.gammaincinv(x.n, levels) / x.n / x.mean,),
        takes_its_ends=True,
    ),
)


def _lognormal_log_density(x: Any, meanlog: Any, sdlog: Any) -> Any:
    logs = np.log(np.maximum(x, math.ulp(0)))
    at_positive = np.square((logs - meanlog) / sdlog) * -0.5 - logs - (np.log(sdlog) + LOG_ROOT_TWO_PI)
    return np.where(x > 0, at_positive, -np.inf)


def _lognormal_from_moments(mean: float, sd: float) -> tuple[float, float]:
    variance = np.log1p(np.square(np.divide(sd, mean)))
    return np.log(mean) - variance / 2, np.sqrt(variance)


LOGNORMAL = Family(
    name="lognormal",
    parameters={"meanlog": REAL, "sdlog": POSITIVE},
    example=(0, 0.5),
    formula="exp(-((log(x) - meanlog)/sdlog)^2/2) / (x*sdlog*sqrt(2*pi))",
    support=from_zero,
    support_words="x >= 0",
    log_density=_lognormal_log_density,
    tails=standard.NORMAL.through(
        lambda x, meanlog, sdlog: (np.log(x) - meanlog) / sdlog, lambda z, meanlog, sdlog: np.exp(meanlog + sdlog * z)
    ),
    mean=lambda meanlog, sdlog: np.exp(meanlog + sdlog * sdlog / 2),
    sd=lambda meanlog, sdlog: np.exp(meanlog + sdlog * sdlog) * sdlog * np.sqrt(special.exprel(-sdlog * sdlog)),
    from_moments=_lognormal_from_moments,
    from_quantiles=lambda p, x: line(special.ndtri(p), np.log(x)),
    fitting=Recipe(
        solve=lambda x: (x.logs.mean, x.logs.sd),
        sufficient=lambda x: lambda *parameters: standard.normal_sufficient(x.logs)(*parameters) - x.logs.mean,
        axes=standard.normal_axes,
        pivot=lambda x, levels: standard.normal_limits(x.logs, levels),
    ),
)


def _gamma_from_quantiles(p: Any, x: Any) -> tuple[float, float]:
    quantile = gamma.TAILS.lower.inverse
    spread = log_ratio(x[1], x[0])
    shape = root_among(SHAPES, lambda shape: np.log(log_ratio(quantile(p[1], shape), quantile(p[0], shape)) / spread))
    return shape, quantile(p[1], shape) / x[1]


def _gamma_estimates(x: Observed) -> tuple[Any, Any]:
    """Minka's (2002) guess is within 1.5%, from where three of Newton's steps reach every digit."""
    gap = x.log_gap
    shape = (3 - gap + np.sqrt((gap - 3) ** 2 + 24 * gap)) / (12 * gap)
    for _ in range(3):
        shape = 1 / (1 / shape + (gap - log_less_digamma(shape)) / log_shape_information(shape))
    return shape, shape / x.mean


def _gamma_axes(shape: float, rate: float) -> Any:
    """The estimates of the shape and of the mean are uncorrelated."""
    error = log_shape_information(shape) ** -0.5
    return [[error, 0], [error, shape**-0.5]]


def _gamma_sufficient(x: Observed) -> Formula:
    return lambda shape, rate: gamma.log_density(x.mean * rate, shape) + np.log(rate) - (shape - 1) * x.log_gap


GAMMA = Family(
    name="gamma",
    parameters={"shape": POSITIVE, "rate": POSITIVE},
    example=(2, 0.5),
    formula="rate^shape * x^(shape - 1) * exp(-rate*x) / gamma(shape)",
    support=from_zero,
    support_words="x >= 0",
    log_density=lambda x, shape, rate: gamma.log_density(x * rate, shape) + np.log(rate),
    tails=gamma.TAILS.through(
        lambda x, shape, rate: x * rate, lambda z, shape, rate: z / rate, lambda shape, rate: (shape,)
    ),
    mean=lambda shape, rate: shape / rate,
    sd=lambda shape, rate: np.sqrt(shape) / rate,
    from_moments=lambda mean, sd: (np.square(mean / sd), mean / sd / sd),
    from_quantiles=_gamma_from_quantiles,
    draw=lambda generator, shape, rate: generator.standard_gamma(shape) / rate,
    fitting=Recipe(solve=_gamma_estimates, sufficient=_gamma_sufficient, axes=_gamma_axes),
)

CHI_SQUARED = Family(
    name="chi_squared",
    parameters={"df": POSITIVE},
    example=(5,),
    formula="x^(df/2 - 1) * exp(-x/2) / (2^(df/2)*gamma(df/2))",
    support=from_zero,
    support_words="x >= 0",
    log_density=lambda x, df: gamma.log_density(x / 2, df / 2) - math.log(2),
    tails=gamma.TAILS.through(lambda x, df: x / 2, lambda z, df: 2 * z, lambda df: (df / 2,)),
    mean=lambda df: df,
    sd=lambda df: np.sqrt(2 * df),
    from_moments=lambda mean, sd: (mean,),
    from_quantiles=lambda p, x: (root_among(SHAPES, lambda df: 2 * gamma.TAILS.lower.inverse(p[0], df / 2) - x[0]),),
    draw=np.random.Generator.chisquare,
    fitting=Recipe(
        start=lambda x: (1 + np.exp(x.logs.mean),), sufficient=lambda x: lambda df: _gamma_sufficient(x)(df / 2, 0.5)
    ),
)


def _power_log_density(penalty: Formula) -> Formula:
    """For a density of shape/scale * (x/scale)^(shape - 1) / exp(penalty(shape * log(x/scale)))."""

    def log_density(x: Any, shape: Any, scale: Any) -> Any:
        logs = log_ratio(x, scale)
        rise = patched((shape - 1) * logs, shape == 1, np.zeros_like, logs)
        return rise - penalty(shape * logs) + (np.log(shape) - np.log(scale))

    return log_density


def _weibull_variation(shape: Any) -> Any:
    return power_variation_slope(-1 / shape) / shape


def _weibull_from_moments(mean: float, sd: float) -> tuple[float, float]:
    shape = find_root(lambda shape: np.log(_weibull_variation(shape) * mean / sd), 1e-3, 1 + 2 * np.abs(mean / sd))
    return shape, mean / special.gamma(1 + 1 / shape)


def _from_logs(x: Observed, mean: float, sd: float) -> tuple[Any, Any]:
    """The shape and scale at which shape * log(x / scale) has this mean and sd."""
    shape = sd / x.logs.sd
    return shape, np.exp(x.logs.mean - mean / shape)


WEIBULL = Family(
    name="weibull",
    parameters=_SHAPE_AND_SCALE,
    example=(1.5, 1000),
    formula="shape/scale * (x/scale)^(shape - 1) * exp(-(x/scale)^shape)",
    support=from_zero,
    support_words="x >= 0",
    log_density=_power_log_density(np.exp),
    tails=exponentiated(standard.GUMBEL_OF_MINIMA),
    mean=lambda shape, scale: scale * special.gamma(1 + 1 / shape),
    sd=lambda shape, scale: scale * special.gamma(1 + 1 / shape) * _weibull_variation(shape),
    from_moments=_weibull_from_moments,
    from_quantiles=exponentiated_to(standard.GUMBEL_OF_MINIMA),
    fitting=Recipe(start=lambda x: _from_logs(x, -np.euler_gamma, math.pi / math.sqrt(6))),
)


def _loglogistic_mean(shape: Any, scale: Any) -> Any:
    return np.where(shape > 1, scale / np.sinc(1 / shape), np.inf)


def _loglogistic_variation(shape: Any) -> Any:
    """sqrt(tan(angle)/angle - 1). Bessel functions avoid the cancellation."""
    angle = np.pi / shape
    return np.where(shape > 2, np.sqrt(special.jv(1.5, angle) / special.jv(-0.5, angle)), np.inf)


def _loglogistic_from_moments(mean: float, sd: float) -> tuple[float, float]:
    shape = find_root(lambda shape: np.log(_loglogistic_variation(shape) * mean / sd), 2, 4 + 4 * np.abs(mean / sd))
    return shape, mean * np.sinc(1 / shape)


LOGLOGISTIC = Family(
    name="loglogistic",
    parameters=_SHAPE_AND_SCALE,
    example=(4, 10),
    formula="shape/scale * (x/scale)^(shape - 1) / (1 + (x/scale)^shape)^2",
    support=from_zero,
    support_words="x >= 0",
    log_density=_power_log_density(lambda z: 2 * (np.maximum(z, 0) + np.log1p(np.exp(-np.abs(z))))),
    tails=exponentiated(standard.LOGISTIC),
    mean=_loglogistic_mean,
    sd=lambda shape, scale: _loglogistic_mean(shape, scale) * _loglogistic_variation(shape),
    from_moments=_loglogistic_from_moments,
    from_quantiles=exponentiated_to(standard.LOGISTIC),
    fitting=Recipe(start=lambda x: _from_logs(x, 0, math.pi / math.sqrt(3))),
)


def _pareto_from_moments(mean: float, sd: float) -> tuple[float, float]:
    shape = 1 + np.hypot(1, mean / sd)
    return shape, mean * (1 - 1 / shape)


PARETO: Family = Family(
    name="pareto",
    parameters=_SHAPE_AND_SCALE,
    example=(3, 1),
    formula="shape/scale * (scale/x)^(shape + 1)",
    support=lambda shape, scale: (scale, math.inf),
    support_words="x >= scale",
    log_density=lambda x, shape, scale: np.log(shape) - np.log(scale) - (shape + 1) * log_ratio(x, scale),
    tails=exponentiated(standard.EXPONENTIAL),
    mean=lambda shape, scale: scale * (shape / np.maximum(shape - 1, 0)),
    sd=lambda shape, scale: scale / np.abs(shape - 1) * np.sqrt(shape / np.maximum(shape - 2, 0)),
    from_moments=_pareto_from_moments,
    from_quantiles=exponentiated_to(standard.EXPONENTIAL),
    fitting=Recipe(
        solve=lambda x: (1 / x.log_excess, x.lowest),
        sufficient=lambda x: lambda shape, scale: PARETO.logpdf(x.lowest, shape, scale) - (shape + 1) * x.log_excess,
        lower_end="scale",
        takes_its_ends=True,
        faces=lambda sample, fixed: [{"scale": sample.lowest}],
    ),
)
