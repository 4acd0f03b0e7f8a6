"""Families for maxima, and for excesses over a threshold. A shape above 0 makes the upper tail heavy."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
from scipy import special

from galton.engine.distributions.families import standard
from galton.engine.distributions.families.matching import shape_and_line, shifted_to
from galton.engine.distributions.families.standard import LOCATION_AND_SCALE, shifted, whole_line
from galton.engine.distributions.family import REAL, Family
from galton.engine.distributions.fitting.observed import Observed
from galton.engine.distributions.fitting.recipe import Recipe
from galton.engine.distributions.fitting.sample import Sample
from galton.engine.distributions.special.log_gamma import power_mean_slope, power_skewness, power_variation_slope
from galton.engine.distributions.tails import Formula, Tails, patched
from galton.engine.roots import find_root

_WITH_SHAPE = {**LOCATION_AND_SCALE, "shape": REAL}
_GUMBEL_SD = math.pi / math.sqrt(6)


def _gumbel_log_density(z: Any) -> Any:
    return np.minimum(-z, 1e308) - np.exp(-z)


GUMBEL = Family(
    name="gumbel",
    parameters=LOCATION_AND_SCALE,
    example=(30, 5),
    formula="exp(-(x - location)/scale - exp(-(x - location)/scale)) / scale",
    support=whole_line,
    support_words="any x",
    log_density=lambda x, location, scale: _gumbel_log_density((x - location) / scale) - np.log(scale),
    tails=shifted(standard.GUMBEL),
    mean=lambda location, scale: location + np.euler_gamma * scale,
    sd=lambda location, scale: _GUMBEL_SD * scale,
    from_moments=lambda mean, sd: (mean - np.euler_gamma * sd / _GUMBEL_SD, sd / _GUMBEL_SD),
    from_quantiles=shifted_to(standard.GUMBEL),
)


def _straightened(x: Any, location: Any, scale: Any, shape: Any) -> Any:
    """log(1 + shape*z) / shape, which is z itself at a shape of 0."""
    z = (x - location) / scale
    bend = shape * z
    return np.where(np.abs(bend) > 1e-17, np.log1p(np.maximum(bend, -1)) / shape, z)


def _bent(z: Any, location: Any, scale: Any, shape: Any) -> Any:
    return location + scale * z * special.exprel(shape * z)


def _bent_to(straight: Tails) -> Formula:
    def from_quantiles(p: Any, x: Any) -> tuple[float, float, float]:
        grid = np.sinh(np.linspace(-5, 5, 21))
        shape, location, scale = shape_and_line(
            lambda z, shape: _bent(z, 0, 1, shape), grid, straight.lower.inverse(p), x
        )
        return location, scale, shape

    return from_quantiles


def _reach(scale: Any, shape: Any) -> Any:
    """How far below the location the support ends. With the shape negated, how far above."""
    return np.divide(scale, abs(shape) * (shape > 0))


def _decay(z: Any, shape: Any) -> Any:
    """(1 + shape) * z. At a shape of -1 it is 0 up to the end of the support, where z is infinite."""
    return patched((1 + shape) * z, shape == -1, np.zeros_like, z)


def _gev_log_density(x: Any, location: Any, scale: Any, shape: Any) -> Any:
    z = _straightened(x, location, scale, shape)
    return np.where(z == -np.inf, z, -_decay(z, shape) - np.exp(-z) - np.log(scale))


_LIKELY_SHAPES = np.array([-1, -0.7, -0.45, -0.25, -0.1, -0.01, 0.1, 0.25, 0.45, 0.7, 1.2, 2])


def _gev_starts(x: Observed) -> tuple[Any, Any, Any]:
    """Through a quartile and the extreme on the bounded side, so that the support holds every value."""
    p = np.where(_LIKELY_SHAPES > 0, [[0.0], [0.75]], [[0.25], [1.0]])
    z = _bent(standard.GUMBEL.lower.inverse(np.clip(p, 0.5 / x.n, 1 - 0.5 / x.n)), 0, 1, _LIKELY_SHAPES)
    lower, upper = x.quantile(p)
    scale = (upper - lower) / (z[1] - z[0])
    return lower - scale * z[0], scale, _LIKELY_SHAPES


def _reversed_exponential(sample: Sample, fixed: Mapping[str, float]) -> list[dict[str, float]]:
    """The best member with a shape of -1 that ends at the highest value. Depths below that end are exponential."""
    end, above, between = sample.highest, sample.above, sample.between
    tops = np.minimum(sample.upper_ends, end)
    least_depths = [(sample.exact, sample.exact.values), (sample.below, sample.below.values), (between, tops)]
    depth = sum(part.total(np.maximum(end - values, 0)) for part, values in least_depths)

    def score(scale: Any) -> Any:
        widths = [(above, end - above.values), (between, tops - between.values)]
        return sample.exact.n + sum(part.total(1 / special.exprel(one / scale)) for part, one in widths) - depth / scale

    scale = find_root(score, depth / sample.n / 2, math.inf) if sample.n_censored else depth / sample.n
    location = fixed.get("location", end - fixed.get("scale", scale))
    return [{"location": location, **_ending_at(end, location)}]


def _ending_at(end: float, location: float) -> dict[str, float]:
    return {"scale": np.nextafter(end - location, np.inf), "shape": -1}


GEV = Family(
    name="gev",
    parameters=_WITH_SHAPE,
    example=(30, 5, 0.1),
    formula=(
        "(1 + shape*(x - location)/scale)^(-1/shape - 1) * exp(-(1 + shape*(x - location)/scale)^(-1/shape)) / scale"
    ),
    support=lambda location, scale, shape: (location - _reach(scale, shape), location + _reach(scale, -shape)),
    support_words="shape*(x - location) >= -scale",
    log_density=_gev_log_density,
    tails=standard.GUMBEL.through(_straightened, _bent),
    mean=lambda location, scale, shape: np.where(shape < 1, location + scale * power_mean_slope(shape), np.inf),
    sd=lambda location, scale, shape: np.where(
        shape < 0.5, scale * special.gamma(1 - shape) * power_variation_slope(shape), np.inf
    ),
    from_quantiles=_bent_to(standard.GUMBEL),
    fitting=Recipe(
        start=_gev_starts,
        reach=lambda fixed: whole_line(),
        floors={"shape": -1},
        faces=_reversed_exponential,
        shape_moment=(3, lambda location, scale, shape: power_skewness(shape)),
    ),
)


def _generalized_pareto_starts(x: Observed, location: float) -> tuple[Any, Any, Any]:
    typical = (x.median if x.median > location else x.mean) - location
    holding_all = -_LIKELY_SHAPES * (x.highest - location) * 1.02
    return location, np.maximum(typical / _bent(math.log(2), 0, 1, _LIKELY_SHAPES), holding_all), _LIKELY_SHAPES


GENERALIZED_PARETO = Family(
    name="generalized_pareto",
    parameters=_WITH_SHAPE,
    example=(0, 2, 0.2),
    formula="(1 + shape*(x - location)/scale)^(-1/shape - 1) / scale",
    support=lambda location, scale, shape: (location, location + _reach(scale, -shape)),
    support_words="x >= location and shape*(x - location) >= -scale",
    log_density=lambda x, location, scale, shape: (
        -_decay(_straightened(x, location, scale, shape), shape) - np.log(scale)
    ),
    tails=standard.EXPONENTIAL.through(_straightened, _bent),
    mean=lambda location, scale, shape: location + scale / np.maximum(1 - shape, 0),
    sd=lambda location, scale, shape: scale / np.abs(1 - shape) / np.sqrt(np.maximum(1 - 2 * shape, 0)),
    from_quantiles=_bent_to(standard.EXPONENTIAL),
    fitting=Recipe(
        start=_generalized_pareto_starts,
        given={"location": 0.0},
        reach=lambda fixed: (fixed["location"], math.inf),
        takes_its_ends=True,
        floors={"shape": -1},
        faces=lambda sample, fixed: [_ending_at(sample.highest, fixed["location"])],
    ),
)
