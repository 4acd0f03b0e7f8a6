"""A family, a sample and the fixed parameters: whether they can be fitted, and in which coordinates."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np

from galton.engine.distributions.family import LARGEST_COUNT, Family
from galton.engine.distributions.fitting.chart import Chart, Coordinate
from galton.engine.distributions.fitting.recipe import Parameters, Recipe
from galton.engine.distributions.fitting.sample import Sample
from galton.engine.errors import Refusal, listed, pointer_to, quoted, suggestion


@dataclass(frozen=True)
class Problem:
    family: Family
    sample: Sample
    fixed: Mapping[str, float]

    @classmethod
    def checked(cls, family: Family, sample: Sample, fixed: Mapping[str, float]) -> Self:
        """The problem, unless it can be seen at once to have no answer."""
        defaults = {name: value for name, value in family.fitting.given.items() if value is not None}
        problem = cls(family, sample, {**defaults, **fixed})
        problem._check_fixed()
        problem._check_support()
        problem._check_information()
        return problem

    @property
    def recipe(self) -> Recipe:
        return self.family.fitting

    @cached_property
    def terms(self) -> list[str]:
        """The parameters to estimate."""
        return [name for name in self.family.parameters if name not in self.fixed]

    @property
    def given(self) -> dict[str, float]:
        return {name: self.fixed[name] for name in self.recipe.given}

    @property
    def is_plain(self) -> bool:
        """Whether it is the problem that closed forms are written for."""
        return not self.sample.n_censored and len(self.fixed) == len(self.recipe.given)

    @property
    def has_free_end(self) -> bool:
        return self.recipe.lower_end in self.terms or self.recipe.upper_end in self.terms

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

    def with_fixed(self, parameters: Parameters) -> Parameters:
        named = zip(self.family.parameters, parameters, strict=True)
        return [np.float64(self.fixed.get(name, value)) for name, value in named]

    def chart(self, near: Parameters, around_data: bool = True, shares: bool = True) -> Chart:
        """Coordinates with their origin at these parameters, or just inside the bounds if they are not.

        `around_data` bounds the ends of the support so that it holds every observation. `shares` keeps a mode
        between those ends, but then moving an end drags the mode across the kinks at the observations.
        """
        held, domains, n = self.with_fixed(near), list(self.family.parameters.values()), self.sample.n
        scales = [value for value, domain in zip(held, domains, strict=True) if domain.low == 0]
        unit = scales[-1] if scales else held[-1] - held[0] + domains[0].whole
        coordinates = []
        for index, name in enumerate(self.family.parameters):
            if name in self.fixed:
                continue
            if shares and name == self.recipe.between:
                share = _inside((held[index] - held[index - 1]) / unit, 0.0, 1.0, 1.0, n)
                coordinates.append(Coordinate(index, 0.0, 1.0, share, is_share=True))
                continue
            low, high = self._bounds(name, around_data)
            is_end = name in (self.recipe.lower_end, self.recipe.upper_end)
            origin = _inside(held[index], low, high, self._span(unit) if is_end else 1.0, n)
            coordinates.append(Coordinate(index, low, high, origin, unit, domains[index].whole))
        return Chart(held, coordinates)

    def _span(self, otherwise: Any) -> Any:
        span = self.sample.highest - self.sample.lowest
        return np.where(span > 0, span, otherwise)

    def _bounds(self, name: str, around_data: bool) -> tuple[Any, Any]:
        domain = self.family.parameters[name]
        rounding = domain.whole / 2
        low = self.recipe.floors.get(name, domain.low - rounding if domain.low > -LARGEST_COUNT else None)
        high = domain.high if domain.high < LARGEST_COUNT else None
        held_points = [value for other, value in self.fixed.items() if other == self.recipe.between]
        if around_data and name == self.recipe.lower_end and np.all(self.sample.lowest < math.inf):
            high = np.minimum(self.sample.lowest, min(held_points, default=math.inf)) + rounding
        if around_data and name == self.recipe.upper_end and np.all(self.sample.highest > -math.inf):
            low = np.maximum(self.sample.highest, max(held_points, default=-math.inf)) - rounding
        return low, high

    def _check_fixed(self) -> None:
        family = self.family
        for name, value in sorted(self.fixed.items()):
            if name not in family.parameters:
                detail = f"The {family.name} family has no parameter {quoted(name)}."
                raise Refusal(f"{detail} {suggestion(name, family.parameters)}", pointer=pointer_to("fixed", name))
            if not family.parameters[name].holds(value):
                raise Refusal(f"`{name}` must be {family.parameters[name].words}.", pointer=pointer_to("fixed", name))
        if unknown := [name for name in self.recipe.given if name not in self.fixed]:
            detail = f"A {family.name} fit needs {listed(unknown)} in `fixed`, which data cannot estimate well."
            raise Refusal(detail, "cannot_fit", "#/fixed")

    def _check_support(self) -> None:
        sample, values, recipe, (low, high) = self.sample, self.sample.exact.values, self.recipe, self.reach
        discrete = self.family.kind == "discrete"
        if discrete and (broken := sample.exact.total(values != np.floor(values))):
            raise self.refusal(f"it takes whole numbers only, and {_some(broken)} not")
        takes_low, takes_high = (
            discrete or (end in self.fixed if end else recipe.takes_its_ends)
            for end in (recipe.lower_end, recipe.upper_end)
        )
        first = values.searchsorted(low, "left" if takes_low else "right")
        last = values.searchsorted(high, "right" if takes_high else "left")
        outside = 0.0
        if first > 0 or last < values.size:
            outside += sample.exact.n - max(sample.exact.cumulative[last] - sample.exact.cumulative[first], 0)
        if sample.n_censored:
            short = np.less if discrete else np.less_equal
            outside += sample.above.total(sample.above.values >= high) + sample.below.total(
                short(sample.below.values, low)
            )
            outside += sample.between.total((sample.between.values >= high) | short(sample.upper_ends, low))
        if outside:
            sides = [f"{'at least' if takes_low else 'above'} {low:.15g}"] * (low > -LARGEST_COUNT)
            sides += [f"{'at most' if takes_high else 'below'} {high:.15g}"] * (high < LARGEST_COUNT)
            raise self.refusal(
                f"its values must be {' and '.join(sides) or 'within 2^53 of 0'}, and {_some(outside)} not"
            )

    def _check_information(self) -> None:
        sample, wanted = self.sample, len(self.terms)
        if wanted and sample.n in (sample.above.n, sample.below.n):
            raise self.refusal("every observation is censored on the same side, so the likelihood has no maximum")
        if sample.n < wanted:
            raise self.refusal(f"{wanted} parameters need at least {wanted} observations, and there are {sample.n:.0f}")
        if self.family.kind == "continuous" and wanted > 1 and sample.highest <= sample.lowest:
            cause = "one value agrees with every observation" if sample.n_censored else "all the values are equal"
            raise self.refusal(f"{cause}, so there is no spread to estimate")

    def refusal(self, reason: str) -> Refusal:
        return Refusal(f"The {self.family.name} family cannot be fitted: {reason}.", "cannot_fit", "#/data")


def _some(count: float) -> str:
    return "1 observation is" if count == 1 else f"{count:,.0f} observations are"


def _inside(value: Any, low: Any, high: Any, unit: Any, n: float) -> Any:
    """The value, or if it is not within the bounds, one that is about as near to them as `n` observations come."""
    margin = (unit if low is None or high is None else np.minimum(unit, high - low)) / (n + 2)
    if low is not None and not (clear := value > low).all():
        value = np.where(clear, value, low + margin)[()]
    if high is not None and not (clear := value < high).all():
        value = np.where(clear, value, high - margin)[()]
    return value
