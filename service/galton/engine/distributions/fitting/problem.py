"""A family, a sample and the fixed parameters: what is left to estimate, and in which coordinates."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from galton.engine.distributions.family import LARGEST_COUNT, Family
from galton.engine.distributions.fitting.chart import Chart, Coordinate
from galton.engine.distributions.fitting.recipe import Parameters, Recipe
from galton.engine.distributions.fitting.sample import Sample
from galton.engine.errors import Refusal


@dataclass(frozen=True)
class Problem:
    family: Family
    sample: Sample
    fixed: Mapping[str, float]
    by_moments: bool = False
    """Whether it is the moments that must agree with the sample. The support then need not hold every observation."""

    @property
    def recipe(self) -> Recipe:
        return self.family.fitting

    @cached_property
    def terms(self) -> list[str]:
        """The parameters to estimate."""
        return [name for name in self.family.parameters if name not in self.fixed]

    @property
    def is_plain(self) -> bool:
        """Whether it is the problem that closed forms are written for."""
        return not self.sample.n_censored and len(self.fixed) == len(self.recipe.given)

    @property
    def is_kinked(self) -> bool:
        """Whether derivatives are of no use. Moments are smooth, except in whole parameters."""
        return self.recipe.kinked and (self.family.kind == "discrete" or not self.by_moments)

    @property
    def ends_at_a_cliff(self) -> bool:
        """Whether an exact value sets a free end of the support. Towards a range, the likelihood falls off gently."""
        sample, exact, recipe = self.sample, self.sample.exact, self.recipe
        return exact.size > 0 and (
            (recipe.lower_end in self.terms and exact.lowest == sample.lowest)
            or (recipe.upper_end in self.terms and exact.highest == sample.highest)
        )

    @property
    def may_peak_at_a_corner(self) -> bool:
        """Where an end of the support meets the limit of a censored value, there is no slope or curvature to find."""
        return self.sample.n_censored > 0 and (
            self.recipe.lower_end in self.terms or self.recipe.upper_end in self.terms
        )

    @cached_property
    def reach(self) -> tuple[float, float]:
        """The widest support that the fixed parameters allow."""
        family, recipe = self.family, self.recipe
        if recipe.reach:
            return recipe.reach(self.fixed)
        widest = dict(zip(family.parameters, family.example, strict=True))
        if recipe.lower_end:
            widest[recipe.lower_end] = family.parameters[recipe.lower_end].low
        if recipe.upper_end:
            widest[recipe.upper_end] = family.parameters[recipe.upper_end].high
        low, high = family.support(*{**widest, **self.fixed}.values())
        return float(low), float(high)

    def holding(self, values: Mapping[str, Any]) -> Problem:
        """The same with these parameters fixed too."""
        return replace(self, fixed={**values, **self.fixed})

    def with_fixed(self, parameters: Parameters) -> Parameters:
        named = zip(self.family.parameters, parameters, strict=True)
        return [np.float64(self.fixed.get(name, value)) for name, value in named]

    def chart(self, near: Parameters, shares: bool = True) -> Chart:
        """Coordinates with their origin at these parameters, or just inside the bounds if they are not.

        `shares` keeps a mode between the ends of the support, but then moving an end drags the mode across the kinks
        at the observations.
        """
        held, domains, n = self.with_fixed(near), list(self.family.parameters.values()), self.sample.n
        scales = [value for value, domain in zip(held, domains, strict=True) if domain.low == 0]
        unit = scales[-1] if scales else held[-1] - held[0] + domains[0].whole
        span, coordinates = self.sample.highest - self.sample.lowest, []
        for index, name in enumerate(self.family.parameters):
            if name in self.fixed:
                continue
            if shares and name == self.recipe.between:
                share = _inside((held[index] - held[index - 1]) / unit, 0.0, 1.0, 1.0, n)
                coordinates.append(Coordinate(index, 0.0, 1.0, share, is_share=True))
                continue
            low, high = self._bounds(name)
            is_end = name in (self.recipe.lower_end, self.recipe.upper_end)
            origin = _inside(held[index], low, high, np.where(span > 0, span, unit) if is_end else 1.0, n)
            coordinates.append(Coordinate(index, low, high, origin, unit, domains[index].whole))
        return Chart(held, coordinates)

    def _bounds(self, name: str) -> tuple[Any, Any]:
        domain = self.family.parameters[name]
        rounding = domain.whole / 2
        low = self.recipe.floors.get(name, domain.low - rounding if domain.low > -LARGEST_COUNT else None)
        high = domain.high if domain.high < LARGEST_COUNT else None
        if self.by_moments:
            return low, high
        modes = [value for other, value in self.fixed.items() if other == self.recipe.between]
        if name == self.recipe.lower_end and np.all(self.sample.lowest < math.inf):
            high = np.minimum(self.sample.lowest, min(modes, default=math.inf)) + rounding
        if name == self.recipe.upper_end and np.all(self.sample.highest > -math.inf):
            low = np.maximum(self.sample.highest, max(modes, default=-math.inf)) - rounding
        return low, high

    def refusal(self, reason: str) -> Refusal:
        return Refusal(f"The {self.family.name} family cannot be fitted: {reason}.", "cannot_fit", "#/data")


def _inside(value: Any, low: Any, high: Any, unit: Any, n: float) -> Any:
    """The value, or if it is not within the bounds, one that is about as near to them as `n` observations come."""
    margin = (unit if low is None or high is None else np.minimum(unit, high - low)) / (n + 2)
    # A search can only creep up to a bound. But 0 is no bound to touch for a scale, which may be in any units.
    touching = 1e-9 * margin * (high is not None or low != 0)
    if low is not None and np.count_nonzero(clear := value > low + touching) < clear.size:
        value = np.where(clear, value, low + margin)[()]
    if high is not None and np.count_nonzero(clear := value < high - touching) < clear.size:
        value = np.where(clear, value, high - margin)[()]
    return value
