"""What every distribution can do, and the member of a family."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np

from galton.engine.distributions.families import FAMILIES
from galton.engine.distributions.family import Family
from galton.engine.distributions.spec import DistributionSpec
from galton.engine.shapes import Floats


class Distribution(ABC):
    @property
    @abstractmethod
    def discrete(self) -> bool: ...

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

    @abstractmethod
    def spec(self) -> DistributionSpec:
        """The distribution resolved to parameters, ready to be sent again."""

    @abstractmethod
    def logpdf(self, x: Floats) -> Floats: ...

    @abstractmethod
    def cdf(self, x: Floats) -> Floats: ...

    @abstractmethod
    def sf(self, x: Floats) -> Floats: ...

    @abstractmethod
    def logcdf(self, x: Floats) -> Floats: ...

    @abstractmethod
    def logsf(self, x: Floats) -> Floats: ...

    @abstractmethod
    def quantile(self, p: Floats) -> Floats: ...

    @abstractmethod
    def upper_quantile(self, p: Floats) -> Floats: ...

    def pdf(self, x: Floats) -> Floats:
        return np.exp(self.logpdf(x))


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
        return self.family.support(*self.parameters)

    @property
    def mean(self) -> float:
        return float(self.family.mean(*self.parameters))

    @property
    def sd(self) -> float:
        return float(self.family.sd(*self.parameters))

    def spec(self) -> DistributionSpec:
        named: dict[str, float | str] = dict(zip(self.family.parameters, self.parameters, strict=True))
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


def _member_of(name: str, parameters: tuple[float, ...]) -> Member:
    return Member(FAMILIES[name], parameters)
