"""Fisher's F: the ratio of two sample variances."""

from typing import Any

import numpy as np

from galton.engine.distributions.families.matching import two_shapes
from galton.engine.distributions.families.standard import from_zero
from galton.engine.distributions.family import POSITIVE, Family
from galton.engine.distributions.fitting.recipe import Limit, Recipe
from galton.engine.distributions.special import beta
from galton.engine.distributions.special.interpolation import interpolated
from galton.engine.distributions.tails import patched

_LARGE_DF = 50
_LIKELY_DFS = tuple(grid.ravel() for grid in np.meshgrid(*[np.geomspace(0.3, 3000, 7)] * 2))


def _f_as_beta(x: Any, df1: Any, df2: Any) -> tuple[Any, Any]:
    pivot = df2 / df1
    return x / (x + pivot), pivot / (x + pivot)


def _f_log_density(x: Any, df1: Any, df2: Any) -> Any:
    """As an offset from the density at 1, which is quick, but cancels when both shapes are large."""
    pivot = np.divide(df2, df1)

    def fall(x: Any) -> Any:
        return df1 / 2 * np.log1p(pivot / x) + df2 / 2 * np.log1p(x / pivot)

    logs = _log_density_as_beta(1.0, df1, df2) + fall(1.0) - fall(x) - np.log(x)
    return patched(logs, ~np.isfinite(logs) | (np.minimum(df1, df2) > _LARGE_DF), _log_density_as_beta, x, df1, df2)


def _log_density_as_beta(x: Any, df1: Any, df2: Any) -> Any:
    share, rest = _f_as_beta(x, df1, df2)
    return beta.log_density(share, rest, df1 / 2, df2 / 2) + 2 * np.log(rest) + np.log(df1 / df2)


def _f_mean(df1: Any, df2: Any) -> Any:
    return df2 / np.maximum(df2 - 2, 0)


def _f_from_moments(mean: float, sd: float) -> tuple[float, float]:
    df2 = np.divide(2 * mean, mean - 1)
    return (df2 - 2) / (np.square(np.divide(sd, mean)) * (df2 - 4) / 2 - 1), df2


def _f_from_quantiles(p: Any, x: Any) -> tuple[float, float]:
    """Above 1 the cdf is not monotone in `df1`, so that is left to the reciprocal, whose degrees are swapped."""
    if x[0] > 1:
        return _f_from_quantiles(1 - p[::-1], 1 / x[::-1])[::-1]
    return two_shapes(lambda x, df1, df2: beta.logit(*_f_as_beta(x, df1, df2), df1 / 2, df2 / 2), p, x)


def _f_bulk_quantile(p: Any, df1: Any, df2: Any) -> Any:
    logs = [np.log(df1), np.log(df2)]
    return np.exp(interpolated(lambda p, a, b: np.log(F.quantile(p, np.exp(a), np.exp(b))), p, logs, 9))


F: Family = Family(
    name="f",
    parameters={"df1": POSITIVE, "df2": POSITIVE},
    example=(4, 12),
    formula=(
        "gamma((df1 + df2)/2) / (gamma(df1/2) * gamma(df2/2) * x)"
        " / ((1 + df2/(df1*x))^(df1/2) * (1 + df1*x/df2)^(df2/2))"
    ),
    support=from_zero,
    support_words="x >= 0",
    log_density=_f_log_density,
    tails=beta.through(
        _f_as_beta, lambda point, df1, df2: df2 / df1 * point[0] / point[1], lambda df1, df2: (df1 / 2, df2 / 2)
    ),
    mean=_f_mean,
    sd=lambda df1, df2: _f_mean(df1, df2) * np.sqrt(2 * np.abs(1 + (df2 - 2) / df1) / np.maximum(df2 - 4, 0)),
    from_moments=_f_from_moments,
    from_quantiles=_f_from_quantiles,
    draw=np.random.Generator.f,
    fitting=Recipe(
        start=lambda x: _LIKELY_DFS,
        bulk_quantile=_f_bulk_quantile,
        limits={
            "df1": Limit("the gamma family for 1/x", "the data have too few values near 0"),
            "df2": Limit("the gamma family", "the upper tail of the data is too light"),
        },
        log_prior=lambda df1, df2: -np.log1p(df1 / 10) - np.log1p(df2 / 10),
    ),
)
