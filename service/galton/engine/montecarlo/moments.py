"""Moments of draws that merge across chunks, in any units and at any distance from zero."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from galton.engine.estimate import Estimate, critical_value, proportion
from galton.engine.kernels import In, Out, helper, kernel, vector_kernel
from galton.engine.montecarlo.sobol import REPLICATES
from galton.engine.shapes import Floats

_ALL_BUT_SIGN = 2**63 - 1
_SMALLEST_UNIT = 2.0**-1022
_ROUNDING = 2.0**-52


@dataclass(frozen=True, slots=True)
class Moments:
    """Sums of powers of `(x - centre) / unit`. Add two to merge them; the left holds the earlier draws."""

    n: int
    low: float
    high: float
    centre: float
    sums: tuple[float, float, float, float]
    replicate_sums: Floats | None
    """The first power's sum in each replicate, if the design has them."""

    @classmethod
    def of(cls, values: Floats, replicated: bool = False) -> Self:
        low, high, centre = _extent(values)
        per_unit = 1 / _unit(low, high)
        replicate_sums = np.zeros(REPLICATES) if replicated else None
        if replicate_sums is not None:
            _add_by_replicate(values, centre, per_unit, replicate_sums)
        return cls(values.size, low, high, centre, _power_sums(values, centre, per_unit), replicate_sums)

    def __add__(self, other: "Moments") -> "Moments":
        n, low, high = self.n + other.n, min(self.low, other.low), max(self.high, other.high)
        if not other.finite:
            return other
        centre = min(max(self.centre * (self.n / n) + other.centre * (other.n / n), low), high)
        unit = _unit(low, high)
        (a, by_replicate), (b, more) = self._about(centre, unit), other._about(centre, unit)
        sums = (a[0] + b[0], a[1] + b[1], a[2] + b[2], a[3] + b[3])
        return Moments(n, low, high, centre, sums, None if by_replicate is None else by_replicate + more)

    @property
    def finite(self) -> bool:
        """Whether every draw was. If not, nothing else here has a meaning."""
        return math.isfinite(self.low) and math.isfinite(self.high)

    @property
    def unit(self) -> float:
        return _unit(self.low, self.high)

    @property
    def average(self) -> float:
        return self.centre + self.sums[0] / self.n * self.unit

    @property
    def sd(self) -> float:
        """With divisor n - 1."""
        return math.sqrt(self._central()[0] * self.n / (self.n - 1)) * self.unit if self.n > 1 else math.nan

    @property
    def shape(self) -> tuple[float, float]:
        """Skewness and kurtosis, which is 3 for a normal."""
        second, third, fourth = self._central()
        return (third / second**1.5, fourth / second**2) if second > 0 else (0.0, 1.0)

    def mean(self, confidence: float) -> Estimate:
        """The mean, with an interval that leans to the side of a long tail."""
        if self.n == 1:
            return Estimate(self.average)
        if self.replicate_sums is None or self.low == self.high:
            root = math.sqrt(self.n)
            return leaning(self.average, self.sd / root, self.shape[0] / root, confidence, self.n - 1)
        error, skewness, df = replicate_error(self.replicate_sums, self.n)
        # Replicates that agree to the last digit were all stratified alike, but one draw might have differed.
        std_error = self.unit * (error if error > _ROUNDING else 2 / self.n)
        return leaning(self.average, max(std_error, _ROUNDING * abs(self.average)), skewness, confidence, df)

    def probability(self, confidence: float) -> Estimate:
        """The mean of draws that are 0 or 1. Replicates set the effective size (Korn and Graubard, 1998)."""
        hits = round(self.average * self.n)
        if self.replicate_sums is None or hits in (0, self.n):
            return proportion(hits, self.n, confidence)
        share, std_error = hits / self.n, self.mean(confidence).std_error
        widening = critical_value(confidence, min(self.n, REPLICATES) - 1) / critical_value(confidence)
        size = share * (1 - share) / (std_error * widening) ** 2
        interval = proportion(share * size, size, confidence)
        return Estimate(share, std_error, interval.conf_low, interval.conf_high)

    def _central(self) -> tuple[float, float, float]:
        _, second, third, fourth = _shifted(self.n, self.sums, 1, -self.sums[0] / self.n)
        return max(second, 0) / self.n, third / self.n, fourth / self.n

    def _about(self, centre: float, unit: float) -> tuple[tuple[float, float, float, float], Floats | None]:
        scale, shift = self.unit / unit, (self.centre / 2 - centre / 2) / unit * 2
        by_replicate = self.replicate_sums
        if by_replicate is not None:
            by_replicate = by_replicate * scale + shift * replicate_sizes(self.n)
        return _shifted(self.n, self.sums, scale, shift), by_replicate


def leaning(estimate: float, std_error: float, skewness: float, confidence: float, df: float) -> Estimate:
    """A score interval, like Wilson's, for an estimate of this skewness: its variance grows with its mean."""
    reach = critical_value(confidence, df)
    lean = skewness * reach / 2
    below, above = (reach * std_error * (math.hypot(1, lean) + side) for side in (-lean, lean))
    return Estimate(estimate, std_error, estimate - below, estimate + above)


def replicate_sizes(n: int) -> Floats:
    return (n + REPLICATES - 1 - np.arange(REPLICATES)) // REPLICATES * 1.0


def replicate_error(sums: Floats, n: int) -> tuple[float, float, int]:
    """The standard error, skewness and degrees of freedom of a mean of `n` draws, from each replicate's sum."""
    count = min(n, REPLICATES)
    deviations = (sums - sums.sum() / n * replicate_sizes(n)) / n
    squares = float(np.sum(deviations**2))
    skewness = float(np.sum(deviations**3)) / squares**1.5 if squares > 1e-100 else 0.0
    return math.sqrt(squares * count / max(count - 1, 1)), skewness, count - 1


def _unit(low: float, high: float) -> float:
    return max(high / 2 - low / 2, _SMALLEST_UNIT)


def _shifted(n: int, sums: tuple[float, ...], scale: float, shift: float) -> tuple[float, float, float, float]:
    """From the sums of the first four powers of `x`, those of `scale * x + shift`."""
    first, second, third, fourth = sums[0] * scale, sums[1] * scale**2, sums[2] * scale**3, sums[3] * scale**4
    return (
        first + shift * n,
        second + shift * (2 * first + shift * n),
        third + shift * (3 * second + shift * (3 * first + shift * n)),
        fourth + shift * (4 * third + shift * (6 * second + shift * (4 * first + shift * n))),
    )


@helper
def _ordered(bits: np.int64) -> np.int64:
    """Maps the bits of doubles to integers in the same order, and back. NaN lies beyond the infinities."""
    return np.int64(bits ^ ((bits >> 63) & _ALL_BUT_SIGN))


@vector_kernel
def _extent(values: In[np.float64]) -> tuple[float, float, float]:
    """The least, the greatest and roughly the mean. Integer minima vectorize; those of doubles do not."""
    least, greatest, total = np.int64(_ALL_BUT_SIGN), np.int64(-_ALL_BUT_SIGN - 1), 0.0
    for index in range(values.size):
        key = _ordered(np.float64(values[index]).view(np.int64))
        least, greatest, total = min(least, key), max(greatest, key), total + values[index]
    low, high = np.int64(_ordered(least)).view(np.float64), np.int64(_ordered(greatest)).view(np.float64)
    mean = total / values.size
    return float(low), float(high), float(mean if low <= mean <= high else low / 2 + high / 2)


@vector_kernel
def _power_sums(values: In[np.float64], centre: float, per_unit: float) -> tuple[float, float, float, float]:
    first = second = third = fourth = 0.0
    for index in range(values.size):
        x = (values[index] - centre) * per_unit
        square = x * x
        first, second, third, fourth = first + x, second + square, third + square * x, fourth + square * square
    return first, second, third, fourth


@kernel
def _add_by_replicate(values: In[np.float64], centre: float, per_unit: float, sums: Out[np.float64]) -> None:
    for start in range(0, values.size, REPLICATES):
        row = values[start : start + REPLICATES]
        for replicate in range(row.size):
            sums[replicate] += (row[replicate] - centre) * per_unit
