"""Symmetric families on the whole line."""

import math
from typing import Any

import numpy as np
from scipy import special

from galton.engine.distributions.families import standard
from galton.engine.distributions.families.matching import SHAPES, shape_and_line, shifted_to
from galton.engine.distributions.families.standard import LOCATION_AND_SCALE, shifted, whole_line
from galton.engine.distributions.family import POSITIVE, REAL, Family
from galton.engine.distributions.fitting.observed import Observed
from galton.engine.distributions.fitting.recipe import Limit, Recipe
from galton.engine.distributions.special import student
from galton.engine.distributions.special.interpolation import interpolated
from galton.engine.distributions.special.terms import LOG_ROOT_TWO_PI
from galton.engine.distributions.tails import Formula
from galton.engine.errors import Refusal

NORMAL = Family(
    name="normal",
    parameters={"mean": REAL, "sd": POSITIVE},
    example=(0, 1),
    formula="exp(-((x - mean)/sd)^2/2) / (sd*sqrt(2*pi))",
    support=whole_line,
    support_words="any x",
    log_density=lambda x, mean, sd: np.square((x - mean) / sd) * -0.5 - (np.log(sd) + LOG_ROOT_TWO_PI),
    tails=shifted(standard.NORMAL),
    mean=lambda mean, sd: mean,
    sd=lambda mean, sd: sd,
    from_moments=lambda mean, sd: (mean, sd),
    from_quantiles=shifted_to(standard.NORMAL),
    fitting=Recipe(
        solve=lambda x: (x.mean, x.sd),
        sufficient=standard.normal_sufficient,
        axes=standard.normal_axes,
        pivot=standard.normal_limits,
    ),
)


_LIKELY_DF = np.array([0.5, 1, 2, 3, 5, 8, 16, 50])


def _student_bulk_quantile(p: Any, df: Any, location: Any, scale: Any) -> Any:
    straightened = interpolated(lambda p, root: np.arcsinh(student.TAILS.lower.inverse(p, root**-2)), p, [df**-0.5], 14)
    return location + scale * np.sinh(straightened)


def _student_from_quantiles(p: Any, x: Any) -> tuple[float, float, float]:
    if p[1] == 0.5 and math.isclose(p[0] + p[2], 1):
        detail = "A median and two quantiles that mirror each other leave `df` open. Give it in `parameters`"
        raise Refusal(f"{detail} with two `quantiles`, or move one `p`.", pointer="#/quantiles")
    return shape_and_line(student.TAILS.lower.inverse, SHAPES, p, x)


STUDENT_T = Family(
    name="student_t",
    parameters={"df": POSITIVE, **LOCATION_AND_SCALE},
    defaults={"location": 0.0, "scale": 1.0},
    example=(5, 0, 1),
    formula="gamma((df + 1)/2) / (gamma(df/2)*sqrt(df*pi)*scale) * (1 + ((x - location)/scale)^2/df)^(-(df + 1)/2)",
    support=whole_line,
    support_words="any x",
    log_density=lambda x, df, location, scale: student.log_density((x - location) / scale, df) - np.log(scale),
    tails=student.TAILS.through(
        lambda x, df, location, scale: (x - location) / scale,
        lambda t, df, location, scale: location + scale * t,
        lambda df, location, scale: (df,),
    ),
    mean=lambda df, location, scale: np.where(df > 1, location, np.nan),
    sd=lambda df, location, scale: scale * np.sqrt(df / np.maximum(df - 2, 0)),
    from_quantiles=_student_from_quantiles,
    draw=lambda generator, df, location, scale: location + scale * generator.standard_t(df),
    fitting=Recipe(
        start=lambda x: (_LIKELY_DF, x.median, x.spread / special.stdtrit(_LIKELY_DF, 0.75)),
        bulk_quantile=_student_bulk_quantile,
        limits={"df": Limit("the normal family", "the tails of the data are no heavier than a normal's")},
        log_prior=lambda df, location, scale: -np.log1p(df / 10),
        shape_moment=(4, lambda df, location, scale: 3 + 6 / np.maximum(df - 4, 0)),
    ),
)


def _logistic_log_density(x: Any, location: Any, scale: Any) -> Any:
    distance = np.abs((x - location) / scale)
    return -distance - 2 * np.log1p(np.exp(-distance)) - np.log(scale)


LOGISTIC = Family(
    name="logistic",
    parameters=LOCATION_AND_SCALE,
    example=(0, 1),
    formula="1 / (4*scale*cosh((x - location)/(2*scale))^2)",
    support=whole_line,
    support_words="any x",
    log_density=_logistic_log_density,
    tails=shifted(standard.LOGISTIC),
    mean=lambda location, scale: location,
    sd=lambda location, scale: scale * (math.pi / math.sqrt(3)),
    from_moments=lambda mean, sd: (mean, sd * (math.sqrt(3) / math.pi)),
    from_quantiles=shifted_to(standard.LOGISTIC),
)


def _laplace_estimates(x: Observed) -> tuple[Any, Any]:
    return x.median, x.average(np.abs(x.values - x.median[..., None]))


def _laplace_sufficient(x: Observed) -> Formula:
    """The mean distance from any location, by running sums."""
    shares = (x.values - x.median) * (x.counts / x.n)
    running = np.append(0, np.cumsum(shares))

    def mean_log_density(location: Any, scale: Any) -> Any:
        below = x.values.searchsorted(location)
        distance = (location - x.median) * (2 * x.cumulative[below] / x.n - 1) + running[-1] - 2 * running[below]
        return -distance / scale - np.log(2 * scale)

    return mean_log_density


LAPLACE = Family(
    name="laplace",
    parameters=LOCATION_AND_SCALE,
    example=(0, 1),
    formula="exp(-abs(x - location)/scale) / (2*scale)",
    support=whole_line,
    support_words="any x",
    log_density=lambda x, location, scale: -np.abs(x - location) / scale - np.log(2 * scale),
    tails=shifted(standard.LAPLACE),
    mean=lambda location, scale: location,
    sd=lambda location, scale: scale * math.sqrt(2),
    from_moments=lambda mean, sd: (mean, sd / math.sqrt(2)),
    from_quantiles=shifted_to(standard.LAPLACE),
    corner=lambda location, scale: location,
    fitting=Recipe(solve=_laplace_estimates, sufficient=_laplace_sufficient, kinked=True),
)

CAUCHY = Family(
    name="cauchy",
    parameters=LOCATION_AND_SCALE,
    example=(0, 1),
    formula="1 / (pi*scale*(1 + ((x - location)/scale)^2))",
    support=whole_line,
    support_words="any x",
    log_density=lambda x, location, scale: -student.log1p_square((x - location) / scale) - np.log(np.pi * scale),
    tails=shifted(standard.CAUCHY),
    mean=lambda location, scale: math.nan,
    sd=lambda location, scale: math.nan,
    from_quantiles=shifted_to(standard.CAUCHY),
    fitting=Recipe(start=lambda x: (x.quantile(np.linspace(0.1, 0.9, 9)), x.spread)),
)
