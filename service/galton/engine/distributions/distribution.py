"""What every distribution can do, and the member of a family."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np

from galton.engine.distributions.families import FAMILIES
from galton.engine.distributions.family import Family
from galton.engine.distributions.spec import DistributionSpec
from galton.engine.distributions.windows import log_between, window_of
from galton.engine.shapes import Floats

LEAST_UNIFORM = 2.0**-53


class Distribution(ABC):
    @property
    @abstractmethod
    def discrete(self) -> bool:
        """Whether all of its probability lies on single values."""

    @property
    def on_whole_numbers(self) -> bool:
        return self.discrete

    @property
    @abstractmethod
    def support(self) -> tuple[float, float]: ...

    @property
    @abstractmethod
    def mean(self) -> float:
        """NaN or infinite where there is none."""

    @property
    @abstractmethod
    def sd(self) -> float: ...

    @property
    def finite_moments(self) -> int:
        """2 if its mean and variance are finite, 1 if only its mean is, and else 0. Always quick."""
        return math.isfinite(self.mean) + math.isfinite(self.sd)

    @abstractmethod
    def spec(self) -> DistributionSpec:
        """The distribution resolved to parameters, ready to be sent again."""

    @abstractmethod
    def logpdf(self, x: Floats) -> Floats: ...

    @abstractmethod
    def logcdf(self, x: Floats) -> Floats: ...

    @abstractmethod
    def logsf(self, x: Floats) -> Floats: ...

    def pdf(self, x: Floats) -> Floats:
        return np.exp(self.logpdf(x))

    def cdf(self, x: Floats) -> Floats:
        return np.exp(self.logcdf(x))

    def sf(self, x: Floats) -> Floats:
        return np.exp(self.logsf(x))

    @abstractmethod
    def quantile(self, p: Floats) -> Floats:
        """The least `x` at which `cdf` reaches `p`, for `p` strictly between 0 and 1."""

    @abstractmethod
    def upper_quantile(self, p: Floats) -> Floats:
        """The least `x` at which `sf` has fallen to `p`."""

    @abstractmethod
    def log_probability(self, low: Floats, high: Floats) -> Floats:
        """The log of the probability from `low` to `high`, both included."""

    def atoms(self, most: int) -> Floats | None:
        """In order, the values that a draw can take, unless they are more than `most`."""
        if not self.discrete:
            return None
        beyond = np.array([LEAST_UNIFORM / 2])
        first, last = self.quantile(beyond)[0], self.upper_quantile(beyond)[0]
        return np.arange(first, last + 1) if last - first < most else None


@dataclass(frozen=True)
class Member(Distribution):
    family: Family
    parameters: tuple[float, ...]

    def __reduce__(self) -> tuple[object, ...]:
        """A family's formulas cannot be pickled, so it travels by name."""
        return _member_of, (self.family.name, self.parameters)

    @property
    def discrete(self) -> bool:
        return self.family.kind == "discrete"

    @property
    def support(self) -> tuple[float, float]:
        low, high = self.family.support(*self.parameters)
        return float(low), float(high)

    @property
    def mean(self) -> float:
        return float(self.family.mean(*self.parameters))

    @property
    def sd(self) -> float:
        return float(self.family.sd(*self.parameters))

    @property
    def quick(self) -> bool:
        """Whether its functions take microseconds, and its sampler about a millisecond to set up."""
        if self.discrete:
            return max(self.parameters) <= 1e5 and self.sd <= 100
        if self.family.draw is None:  # it has closed forms
            return True
        domains = self.family.parameters.values()
        return all(
            0.1 <= value <= 1e5 for value, domain in zip(self.parameters, domains, strict=True) if domain.low == 0
        )

    def spec(self) -> DistributionSpec:
        named: dict[str, float | str] = dict(zip(self.family.parameters, map(float, self.parameters), strict=True))
        return DistributionSpec(family=self.family.name, parameters=named)

    def logpdf(self, x: Floats) -> Floats:
        return self.family.logpdf(x, *self.parameters)

    def cdf(self, x: Floats) -> Floats:
        return self.family.cdf(x, *self.parameters)

    def sf(self, x: Floats) -> Floats:
        return self.family.sf(x, *self.parameters)

    def logcdf(self, x: Floats) -> Floats:
        return self.family.logcdf(x, *self.parameters)

    def logsf(self, x: Floats) -> Floats:
        return self.family.logsf(x, *self.parameters)

    def quantile(self, p: Floats) -> Floats:
        return self.family.quantile(p, *self.parameters)

    def upper_quantile(self, p: Floats) -> Floats:
        return self.family.upper_quantile(p, *self.parameters)

    def log_probability(self, low: Floats, high: Floats) -> Floats:
        return log_between(self.family, *window_of(self.family, low, high, *self.parameters), *self.parameters)


def _member_of(name: str, parameters: tuple[float, ...]) -> Member:
    return Member(FAMILIES[name], parameters)
