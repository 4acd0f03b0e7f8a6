"""Continuous families between two ends."""

import math
from typing import Any

import numpy as np
from scipy import special

from galton.engine.distributions.families.matching import line, shape_and_line, two_shapes
from galton.engine.distributions.families.standard import times_exp
from galton.engine.distributions.family import POSITIVE, REAL, Constraint, Family
from galton.engine.distributions.fitting.observed import Observed
from galton.engine.distributions.fitting.recipe import Recipe, between_extremes
from galton.engine.distributions.fitting.triangle import best_triangle
from galton.engine.distributions.special import beta
from galton.engine.distributions.special.interpolation import interpolated
from galton.engine.distributions.tails import Formula, Tail, Tails, log_ratio, logarithm, patched
from galton.engine.roots import find_root

_ORDERED = Constraint("high", "above `low`, by less than 1e308", lambda low, *rest: POSITIVE.holds(rest[-1] - low))
_MODE_BETWEEN = Constraint("mode", "from `low` to `high`", lambda low, mode, high: (low <= mode) & (mode <= high))
_THREE_POINTS = {"low": REAL, "mode": REAL, "high": REAL}


def _ends(low: Any, *rest: Any) -> tuple[Any, Any]:
    return low, rest[-1]


def _tails(cdf: Formula, sf: Formula, at_shares: Formula, far_logs: tuple[Any, Any] = (None, None)) -> Tails:
    """`at_shares` gives the point with a share `p` below it and `q` above, from whichever has more digits."""
    return Tails(
        Tail(cdf, logarithm(cdf, sf, far_logs[0]), lambda p, *parameters: at_shares(p, 1 - p, *parameters)),
        Tail(sf, logarithm(sf, cdf, far_logs[1]), lambda q, *parameters: at_shares(1 - q, q, *parameters)),
    )


def _between(p: Any, q: Any, low: Any, high: Any) -> Any:
    return np.where(p < q, low + p * (high - low), high - q * (high - low))


def _ends_from_quantiles(p: Any, x: Any) -> tuple[float, float]:
    low, width = line(p, x)
    return low, low + width


UNIFORM = Family(
    name="uniform",
    parameters={"low": REAL, "high": REAL},
    constraints=(_ORDERED,),
    example=(0, 1),
    formula="1 / (high - low)",
    support=_ends,
    support_words="low <= x <= high",
    log_density=lambda x, low, high: 0 * x - np.log(high - low),
    tails=_tails(
        lambda x, low, high: (x - low) / (high - low), lambda x, low, high: (high - x) / (high - low), _between
    ),
    mean=lambda low, high: low / 2 + high / 2,
    sd=lambda low, high: (high - low) / math.sqrt(12),
    from_moments=lambda mean, sd: (mean - math.sqrt(3) * sd, mean + math.sqrt(3) * sd),
    from_quantiles=_ends_from_quantiles,
    fitting=between_extremes(lambda low, high: high - low),
)


def _loguniform_at_shares(p: Any, q: Any, low: Any, high: Any) -> Any:
    return times_exp(np.where(p < q, low, high), np.where(p < q, p, -q) * log_ratio(high, low))


def _loguniform_variation(span: Any) -> Any:
    """sqrt(half/tanh(half) - 1) for half the span of the logs. Bessel functions avoid the cancellation."""
    return np.sqrt(span / 2 * special.ive(1.5, span / 2) / special.ive(0.5, span / 2))


def _loguniform_mean(low: Any, high: Any) -> Any:
    return (high - low) / log_ratio(high, low)


def _loguniform_from_moments(mean: float, sd: float) -> tuple[float, float]:
    span = find_root(lambda span: _loguniform_variation(span) * mean - sd, 1e-16, 1500)
    return mean / special.exprel(span), mean / special.exprel(-span)


LOGUNIFORM = Family(
    name="loguniform",
    parameters={"low": POSITIVE, "high": POSITIVE},
    constraints=(_ORDERED,),
    example=(1, 100),
    formula="1 / (x*log(high/low))",
    support=_ends,
    support_words="low <= x <= high",
    log_density=lambda x, low, high: -np.log(x) - np.log(log_ratio(high, low)),
    tails=_tails(
        lambda x, low, high: log_ratio(x, low) / log_ratio(high, low),
        lambda x, low, high: log_ratio(high, x) / log_ratio(high, low),
        _loguniform_at_shares,
    ),
    mean=_loguniform_mean,
    sd=lambda low, high: _loguniform_mean(low, high) * _loguniform_variation(log_ratio(high, low)),
    from_moments=_loguniform_from_moments,
    from_quantiles=lambda p, x: tuple(x[0] * np.exp(_ends_from_quantiles(p, np.log(x / x[0])))),
    fitting=between_extremes(lambda low, high: log_ratio(high, low), lambda x: -x.logs.mean),
)


def _beta_sd(a: Any, b: Any) -> Any:
    return np.sqrt(a) * np.sqrt(b) / (a + b) / np.sqrt(a + b + 1)


def _beta_from_moments(mean: float, sd: float) -> tuple[float, float]:
    total = mean / sd * (1 - mean) / sd - 1
    return mean * total, (1 - mean) * total


def _beta_sufficient(x: Observed) -> Formula:
    """As offsets from the density at the mean, which do not cancel when the shapes are large."""
    mean = x.mean
    gap_above = -x.average(np.log1p((mean - x.values) / (1 - mean))) + x.average(mean - x.values) / (1 - mean)
    return lambda a, b: beta.log_density(mean, 1 - mean, a, b) - (a - 1) * x.log_gap - (b - 1) * gap_above


BETA = Family(
    name="beta",
    parameters={"alpha": POSITIVE, "beta": POSITIVE},
    example=(2, 5),
    formula="gamma(alpha + beta) / (gamma(alpha)*gamma(beta)) * x^(alpha - 1) * (1 - x)^(beta - 1)",
    support=lambda a, b: (0.0, 1.0),
    support_words="0 <= x <= 1",
    log_density=lambda x, a, b: beta.log_density(x, 1 - x, a, b),
    tails=beta.through(lambda x, a, b: (x, 1 - x), lambda point, a, b: point[0], lambda a, b: (a, b)),
    mean=lambda a, b: a / (a + b),
    sd=_beta_sd,
    from_moments=_beta_from_moments,
    from_quantiles=lambda p, x: two_shapes(lambda x, a, b: beta.logit(x, 1 - x, a, b), p, x),
    draw=np.random.Generator.beta,
    fitting=Recipe(sufficient=_beta_sufficient),
)


def _shares(x: Any, low: Any, mode: Any, high: Any) -> tuple[Any, Any]:
    return (x - low) / (high - low), (high - x) / (high - low)


def _pert_shapes(low: Any, mode: Any, high: Any) -> tuple[Any, Any]:
    before, after = _shares(mode, low, mode, high)
    return 1 + 4 * before, 1 + 4 * after


def _pert_log_density(x: Any, low: Any, mode: Any, high: Any) -> Any:
    """The shapes lie between 1 and 5, so the plain formula does not cancel."""
    (before, after), (below, above) = _shares(mode, low, mode, high), _shares(x, low, mode, high)
    logs = 4 * before * np.log(below) + 4 * after * np.log(above)
    logs = patched(logs, np.isnan(logs), lambda share: np.where(share == 0, 0, -np.inf), before * after)
    return logs - (special.betaln(1 + 4 * before, 1 + 4 * after) + np.log(high - low))


def _pert_bulk_quantile(p: Any, low: Any, mode: Any, high: Any) -> Any:
    share = (mode - low) / (high - low)
    logs = interpolated(lambda p, share: np.log(special.betaincinv(1 + 4 * share, 5 - 4 * share, p)), p, [share], 14)
    return low + (high - low) * np.exp(logs)


def _three_points(family: Family, p: Any, x: Any) -> tuple[float, float, float]:
    mode, low, width = shape_and_line(lambda p, mode: family.quantile(p, 0.0, mode, 1.0), np.linspace(0, 1, 9), p, x)
    return low, low + mode * width, low + width


def _leaning_to_skew(low: Any, mode: Any, high: Any) -> Any:
    """A flat weight would pull the mode to the middle, and fall short of the end of a long tail."""
    before, after = _shares(mode, low, mode, high)
    return -0.75 * np.log(before * after + 0.005) - 0.5 * np.log(high - low)


def _three_point_recipe(skewness: Formula, **more: Any) -> Recipe:
    """`skewness` is a function of the shares of the range before and after the mode."""
    below, share, above = (grid.ravel() for grid in np.meshgrid([0.01, 0.1], np.linspace(0.1, 0.9, 5), [0.01, 0.1]))

    def start(x: Observed) -> tuple[Any, Any, Any]:
        span = x.highest - x.lowest
        return x.lowest - below * span, x.lowest + share * span, x.highest + above * span

    return Recipe(
        start=start,
        lower_end="low",
        upper_end="high",
        between="mode",
        faces=lambda sample, fixed: [
            {"mode": fixed.get(end, extreme), end: extreme}
            for end, extreme in (("low", sample.lowest), ("high", sample.highest))
        ],
        log_prior=_leaning_to_skew,
        shape_moment=(3, lambda low, mode, high: skewness(*_shares(mode, low, mode, high))),
        **more,
    )


def _pert_skewness(before: Any, after: Any) -> Any:
    return (after - before) * np.sqrt(7 / (5 + 16 * before * after))


PERT: Family = Family(
    name="pert",
    parameters=_THREE_POINTS,
    constraints=(_ORDERED, _MODE_BETWEEN),
    example=(2, 4, 9),
    formula=(
        "120 * (x - low)^(4*(mode - low)/(high - low)) * (high - x)^(4*(high - mode)/(high - low))"
        " / (gamma(1 + 4*(mode - low)/(high - low)) * gamma(1 + 4*(high - mode)/(high - low)) * (high - low)^5)"
    ),
    support=_ends,
    support_words="low <= x <= high",
    log_density=_pert_log_density,
    tails=beta.through(_shares, lambda point, low, mode, high: _between(point[0], point[1], low, high), _pert_shapes),
    mean=lambda low, mode, high: mode + ((low - mode) + (high - mode)) / 6,
    sd=lambda low, mode, high: (high - low) * _beta_sd(*_pert_shapes(low, mode, high)),
    from_quantiles=lambda p, x: _three_points(PERT, p, x),
    draw=lambda generator, low, mode, high: low + (high - low) * generator.beta(*_pert_shapes(low, mode, high)),
    fitting=_three_point_recipe(_pert_skewness, bulk_quantile=_pert_bulk_quantile),
)


def _triangular_log_density(x: Any, low: Any, mode: Any, high: Any) -> Any:
    # With the mode at an end, that side is 0/0 there, which `fmin` passes over.
    return np.log(np.fmin((x - low) / (mode - low), (high - x) / (high - mode))) + np.log(2 / (high - low))


def _triangular_cdf(x: Any, low: Any, mode: Any, high: Any) -> Any:
    rising = (x - low) / (mode - low) * (x - low)
    falling = (mode - low) + (x - mode) * (1 + (high - x) / (high - mode))
    return np.where(x < mode, rising, falling) / (high - low)


def _triangular_logcdf(x: Any, low: Any, mode: Any, high: Any) -> Any:
    rising = log_ratio(x - low, mode - low) + log_ratio(x - low, high - low)
    return np.where(x < mode, rising, np.log(_triangular_cdf(x, low, mode, high)))


def _mirrored(formula: Formula) -> Formula:
    return lambda x, low, mode, high: formula(-x, -high, -mode, -low)


def _triangular_at_shares(p: Any, q: Any, low: Any, mode: Any, high: Any) -> Any:
    before, after = _shares(mode, low, mode, high)
    from_low, from_high = np.sqrt(p) * np.sqrt(before), np.sqrt(q) * np.sqrt(after)
    rising = p * after < q * before
    below = np.where(rising, from_low, (before + p * after) / (1 + from_high))
    above = np.where(rising, (after + q * before) / (1 + from_low), from_high)
    return _between(below, above, low, high)


def _triangular_skewness(before: Any, after: Any) -> Any:
    return math.sqrt(2) / 5 * (after - before) * (2 + before * after) / (1 - before * after) ** 1.5


TRIANGULAR: Family = Family(
    name="triangular",
    parameters=_THREE_POINTS,
    constraints=(_ORDERED, _MODE_BETWEEN),
    example=(2, 4, 9),
    formula="2/(high - low) * if(x < mode, (x - low)/(mode - low), (high - x)/(high - mode))",
    support=_ends,
    support_words="low <= x <= high",
    log_density=_triangular_log_density,
    tails=_tails(
        _triangular_cdf,
        _mirrored(_triangular_cdf),
        _triangular_at_shares,
        (_triangular_logcdf, _mirrored(_triangular_logcdf)),
    ),
    mean=lambda low, mode, high: mode + ((low - mode) + (high - mode)) / 3,
    sd=lambda low, mode, high: np.hypot(high - low, np.hypot(mode - low, high - mode)) / 6,
    from_quantiles=lambda p, x: _three_points(TRIANGULAR, p, x),
    corner=lambda low, mode, high: mode,
    fitting=_three_point_recipe(_triangular_skewness, solve=best_triangle, solves_fixed=True, kinked=True),
)
