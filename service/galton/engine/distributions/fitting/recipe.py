"""What a family's record says about fitting it. Only `start` is needed; the rest adds speed or marks a special case."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from galton.engine.distributions.fitting.observed import Observed
from galton.engine.distributions.fitting.sample import Sample
from galton.engine.distributions.tails import Formula

Parameters = Sequence[Any]
"""All of a family's parameters in order, as NumPy numbers or arrays that broadcast together."""


@dataclass(frozen=True)
class Limit:
    """What a family turns into as a parameter grows without bound, and the data that lead there."""

    family: str
    cause: str


@dataclass(frozen=True, kw_only=True)
class Recipe:
    """`start`, `solve` and `pivot` take the observations, and then the `given` parameters by name."""

    start: Callable[..., Parameters] | None = None
    """Where to begin the search; arrays offer several places. By default `solve`, or else the moment estimates."""
    solve: Callable[..., Parameters] | None = None
    """The maximum-likelihood estimates from exact values."""
    solves_fixed: bool = False
    """Whether `solve` takes any fixed parameter by name."""
    sufficient: Callable[[Observed], Formula] | None = None
    """The mean log density as a function of the parameters, whose cost does not grow with the sample."""
    axes: Formula | None = None
    """At the `solve`d estimates, a root of the inverse of one observation's information, in the fit's coordinates:
    the logs of positive parameters, and a location over its scale."""
    pivot: Callable[..., Parameters] | None = None
    """Each estimated parameter's exact confidence limits, at the levels that follow the observations."""
    bulk_quantile: Formula | None = None
    """A quicker quantile function, good enough for intervals, for a column of `p` and a row of many parameters."""
    given: Mapping[str, float | None] = field(default_factory=dict)
    """The parameters that are never estimated, with their defaults."""

    lower_end: str | None = None
    """The parameter at which the support begins."""
    upper_end: str | None = None
    """The parameter at which it ends."""
    between: str | None = None
    """A parameter that lies between those two."""
    reach: Callable[[Mapping[str, float]], tuple[float, float]] | None = None
    """The widest support that the fixed parameters allow, if others move it."""
    takes_its_ends: bool = False
    """Whether the density is always finite and above 0 at the ends of that support."""
    kinked: bool = False
    """Whether the likelihood has corners, or steps, so that its derivatives are of no use."""
    floors: Mapping[str, float] = field(default_factory=dict)
    """Values below which a parameter makes the likelihood unbounded."""
    faces: Callable[[Sample, Mapping[str, float]], Sequence[Mapping[str, float]]] = lambda sample, fixed: ()
    """Parameter values on the boundary at which the maximum may lie, from the sample and the fixed ones."""
    limits: Mapping[str, Limit] = field(default_factory=dict)
    """For each parameter that may be infinite."""
    log_prior: Formula | None = None
    """Weights the integrated likelihood, on top of a density that is flat in locations and in the logs of the rest."""
    shape_moment: tuple[int, Formula] | None = None
    """The order and formula of the standardized moment that fixes a third parameter."""


def between_extremes(width: Formula, mean_log_slope: Formula = lambda x: 0, whole: bool = False) -> Recipe:
    """For a family that is uniform on some scale: `width` is that of its support there."""

    def sufficient(x: Observed) -> Formula:
        rest = mean_log_slope(x)
        return lambda low, high: np.where(
            (low <= x.lowest) & (x.highest <= high), rest - np.log(width(low, high)), -np.inf
        )

    def faces(sample: Sample, fixed: Mapping[str, float]) -> list[dict[str, float]]:
        low, high = {"low": sample.lowest}, {"high": sample.highest}
        return [low, high, low | high]

    return Recipe(
        solve=lambda x: (x.lowest, x.highest),
        sufficient=sufficient,
        lower_end="low",
        upper_end="high",
        takes_its_ends=True,
        kinked=whole,
        faces=faces,
        log_prior=lambda low, high: -np.log(width(low, high)),
    )
