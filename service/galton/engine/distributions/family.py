"""A family is one small record of formulas. Everything else about distributions is generic over it."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

from galton.engine.distributions.fitting.recipe import Recipe
from galton.engine.distributions.tails import Formula, Tails

LARGEST_COUNT = 2.0**53


@dataclass(frozen=True)
class Domain:
    """The values that a parameter may take."""

    words: str
    low: float = -math.inf
    high: float = math.inf
    closed: bool = False
    whole: bool = False

    def holds(self, value: Any) -> Any:
        inside = (self.low <= value) & (value <= self.high) if self.closed else (self.low < value) & (value < self.high)
        return inside & (np.floor(value) == value) if self.whole else inside


REAL = Domain("a finite number")
POSITIVE = Domain("above 0", low=0)
PROBABILITY = Domain("from 0 to 1", 0, 1, closed=True)
COUNT = Domain("a whole number from 0 to 2^53", 0, LARGEST_COUNT, closed=True, whole=True)


@dataclass(frozen=True)
class Constraint:
    """A condition that ties parameters together. `parameter` is the one to blame when it fails."""

    parameter: str
    words: str
    holds: Formula


@dataclass(frozen=True, kw_only=True, eq=False)
class Family:
    """Formulas need only hold inside the support, and at whole numbers when discrete. The methods hold everywhere."""

    name: str
    kind: Literal["continuous", "discrete"] = "continuous"
    parameters: Mapping[str, Domain]
    defaults: Mapping[str, float] = field(default_factory=dict)
    constraints: tuple[Constraint, ...] = ()
    example: tuple[float, ...]
    formula: str
    """The density or mass, as an expression in `x` and the parameters."""
    support: Formula
    support_words: str
    log_density: Formula
    tails: Tails
    mean: Formula
    """NaN or infinite where there is none, as is `sd`."""
    sd: Formula
    from_moments: Formula | None = None
    """The parameters from one mean and sd; a family with one parameter ignores the sd. Check them with `admits`."""
    from_quantiles: Formula | None = None
    """The parameters from as many probabilities and their values, both rising. Check them too."""
    corner: Formula | None = None
    """Where the density has a kink, which quadrature must not straddle."""
    draw: Formula | None = None
    """One draw for each set of parameters from a NumPy generator, where the quantile function is slow."""
    recurrence: Formula | None = None
    """mass(0), a and b, if mass(k) = mass(k - 1) * (a + b/k)."""
    fitting: Recipe = field(default_factory=Recipe)

    def admits(self, *parameters: Any) -> Any:
        """Whether these are the parameters of a member."""
        valid = True
        for domain, value in zip(self.parameters.values(), parameters, strict=True):
            valid = valid & domain.holds(value)
        for constraint in self.constraints:
            valid = valid & constraint.holds(*parameters)
        return valid

    def logpdf(self, x: Any, *parameters: Any) -> Any:
        low, high = self.support(*parameters)
        inside = (low <= x) & (x <= high)
        if self.kind == "discrete":
            inside = inside & (np.floor(x) == x)
        return np.where(inside, self.log_density(x, *parameters), -np.inf)

    def cdf(self, x: Any, *parameters: Any) -> Any:
        return self._tail(self.tails.lower.probability, 0.0, 1.0, x, parameters)

    def sf(self, x: Any, *parameters: Any) -> Any:
        return self._tail(self.tails.upper.probability, 1.0, 0.0, x, parameters)

    def logcdf(self, x: Any, *parameters: Any) -> Any:
        return self._tail(self.tails.lower.log, -np.inf, 0.0, x, parameters)

    def logsf(self, x: Any, *parameters: Any) -> Any:
        return self._tail(self.tails.upper.log, 0.0, -np.inf, x, parameters)

    def quantile(self, p: Any, *parameters: Any) -> Any:
        """The least `x` at which `cdf` reaches `p`, for `p` strictly between 0 and 1."""
        low, high = self.support(*parameters)
        return np.minimum(np.maximum(self.tails.lower.inverse(p, *parameters), low), high)

    def upper_quantile(self, p: Any, *parameters: Any) -> Any:
        """The least `x` at which `sf` has fallen to `p`."""
        low, high = self.support(*parameters)
        return np.minimum(np.maximum(self.tails.upper.inverse(p, *parameters), low), high)

    def _tail(self, formula: Formula, below: float, above: float, x: Any, parameters: tuple[Any, ...]) -> Any:
        low, high = self.support(*parameters)
        if self.kind == "discrete":
            x, low = np.floor(x), low - 1
        under, over = x <= low, x >= high
        if not np.count_nonzero(under | over):
            return formula(x, *parameters)
        return np.where(under, below, np.where(over, above, formula(x, *parameters)))
