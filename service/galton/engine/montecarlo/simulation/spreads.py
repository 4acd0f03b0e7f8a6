"""How few of the draws hold a step's variance, worked out from the inputs' means and sds.

The draws cannot tell: an occasional lognormal loss looks like a tail without a variance when it has struck often,
and like a harmless one when it has not. Only sums and products are followed. Anything else is NaN.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from galton.engine.distributions.distribution import Distribution
from galton.engine.distributions.truncated import Truncated
from galton.engine.expressions import Tape
from galton.engine.montecarlo.simulation.variables import RARE, Total, Variable

_SKEW_POWER = 1.2  # a long tail needs more draws than its variance alone says; set in the coverage study


class Spread(NamedTuple):
    mean: float = math.nan
    variance: float = math.nan
    rarity: float = math.nan
    """The draws that it takes to see as much as one occurrence of an event shows. For an event, 1 over its chance."""
    sources: int = 0
    """A bit for each independent input that it comes from."""


@dataclass
class Spreads:
    """Those of a model's steps, worked out only if one is needed."""

    tape: Tape
    owner: Mapping[str, Variable]

    @cached_property
    def by_step(self) -> dict[int, Spread]:
        found: dict[int, Spread] = {}
        bits = {variable: 1 << place for place, variable in enumerate(self.owner.values())}
        for index, (operation, arguments, value, name) in enumerate(self.tape.steps):
            if operation == "input":
                own = _of_input(self.owner[str(name)], str(name), found)
                found[index] = own._replace(sources=own.sources | bits[self.owner[str(name)]])
            elif operation in ("<", "<=", ">", ">="):
                found[index] = self._event(operation, *arguments)._replace(sources=found[arguments[0]].sources)
            else:
                found[index] = _apply(operation, *map(found.get, arguments)) if arguments else Spread(value, 0, 1)
        return found

    def _event(self, comparison: str, compared: int, other: int) -> Spread:
        """A continuous input compared with a number."""
        name, threshold = str(self.tape.steps[compared].input), self.tape.constant(other)
        law = self.owner[name].distributions.get(name) if name in self.owner else None
        if threshold is None or law is None or law.discrete:
            return Spread()
        chance = (law.cdf if comparison.startswith("<") else law.sf)(np.array([threshold])).item()
        return Spread(chance, chance * (1 - chance), 1 / (min(chance, 1 - chance) or 1))


def _of_input(variable: Variable, name: str, earlier: Mapping[int, Spread]) -> Spread:
    if not isinstance(variable, Total):
        return _of_law(variable.distributions.get(name))
    count, each = earlier.get(variable.count, Spread()), _of_law(variable.each.distributions.get(name))
    of_terms = abs(count.mean) * each.variance, each.rarity / (abs(count.mean) or 1)
    of_count = count.variance * each.mean * each.mean, count.rarity
    return _of_parts(count.mean * each.mean, count.sources, of_terms, of_count)


def _of_law(law: Distribution | None) -> Spread:
    if isinstance(law, Truncated):  # its own moments are slow to find
        return _capped(_of_law(law.member))
    if law is None or law.finite_moments < 2:
        return Spread()
    mean, sd, least = law.mean, law.sd, law.support[0]
    if least == -math.inf and law.spec().components:
        return Spread()
    variation = np.divide(sd, mean - least) if sd else 0
    return Spread(mean, sd * sd, float((1 + variation**2) ** (1 if law.discrete else _SKEW_POWER)))


def _capped(whole: Spread) -> Spread:
    """A cap only makes a tail tamer, but how much matters unless it was tame already."""
    return whole if whole.rarity < 1 / RARE else Spread()


def _apply(operation: str, *arguments: Spread | None) -> Spread:
    match operation, *arguments:
        case "+" | "-", Spread() as a, Spread() as b:
            mean = a.mean + b.mean if operation == "+" else a.mean - b.mean
            return _of_parts(mean, a.sources | b.sources, (a.variance, a.rarity), (b.variance, b.rarity))
        case "*" | "and", Spread() as a, Spread() as b if not a.sources & b.sources:
            alone = ((one.variance * other.mean * other.mean, one.rarity) for one, other in ((a, b), (b, a)))
            together = a.variance * b.variance, a.rarity * b.rarity
            return _of_parts(a.mean * b.mean, a.sources | b.sources, *alone, together)
        case "negative", Spread() as a:
            return a._replace(mean=-a.mean)
        case "/", Spread() as a, Spread(variance=0) as divisor if divisor.mean:
            return _apply("*", a, Spread(1 / divisor.mean, 0, 1))
        case "if", Spread() as condition, Spread() as a, Spread(mean=0, variance=0):
            return _apply("*", condition, a)
        case "max", Spread() as a, Spread(variance=0) as floor if floor.mean <= a.mean + math.sqrt(a.variance):
            return a  # a small deductible leaves the tail as it is
        case "min", Spread() as a, Spread(variance=0):
            return _capped(a)
    return Spread()


def _of_parts(mean: float, sources: int, *parts: tuple[float, float]) -> Spread:
    """Uncorrelated parts, each a variance and a rarity, join as degrees of freedom do (Welch and Satterthwaite)."""
    variance = sum(part for part, _ in parts)
    rarity = sum((part / variance) ** 2 * rarity for part, rarity in parts if part)
    return Spread(mean, variance, 1 if rarity < 1 else rarity, sources)
