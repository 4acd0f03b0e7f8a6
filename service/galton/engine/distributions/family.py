"""A family is one small record of formulas. Everything else about distributions is generic over it."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

Formula = Callable[..., Any]
"""Takes the parameters in the family's order, after `x` or `p` if it has one. All arguments broadcast."""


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


@dataclass(frozen=True, kw_only=True)
class Family:
    name: str
    kind: Literal["continuous", "discrete"] = "continuous"
    parameters: Mapping[str, Domain]
    example: tuple[float, ...]
    formula: str
    """The density or mass, as an expression in `x` and the parameters."""
    support: Formula
    logpdf: Formula
    cdf: Formula
    sf: Formula
    logcdf: Formula
    logsf: Formula
    quantile: Formula
    upper_quantile: Formula
    """The `x` at which `sf` is `p`."""
    mean: Formula
    sd: Formula
