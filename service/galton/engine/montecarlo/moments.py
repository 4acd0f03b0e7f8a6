"""Moments of draws that merge across chunks, in any units and at any distance from zero."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from operator import add
from typing import Self

import numpy as np

from galton.engine.estimate import Estimate, proportion
from galton.engine.kernels import In, helper, kernel, vector_kernel
from galton.engine.montecarlo.margins import allowing_for_a_jump, leaning, replicate_error, replicated_proportion
from galton.engine.montecarlo.sobol import REPLICATES
from galton.engine.shapes import Floats, Matrix

_ALL_BUT_SIGN = 2**63 - 1
_SMALLEST_UNIT = 2.0**-1022
_ROUNDING = 2.0**-52


@dataclass(frozen=True)
class Moments:
    """Sums of powers of `(x - centre) / unit`. Add two to merge them."""

    n: int
    low: float
    high: float
    centre: float
    sums: tuple[float, ...]
    """Of the powers 0 to 6."""
    replicate_sums: tuple[Floats, ...]
    """Of the powers 0 to 2 in each replicate, if the design has replicates."""

    @classmethod
    def of(cls, values: Floats, replicated: bool = False) -> Self:
        low, high, centre = _extent(values)
        per_unit = 1 / _unit(low, high)
        by_replicate = tuple(_replicate_sums(values, centre, per_unit)) if replicated else ()
        return cls(values.size, low, high, centre, _power_sums(values, centre, per_unit), by_replicate)

    def __add__(self, other: Moments) -> Moments:
        if not other.finite:
            return other
        n, low, high = self.n + other.n, min(self.low, other.low), max(self.high, other.high)
        centre = min(max(self.centre * (self.n / n) + other.centre * (other.n / n), low), high)
        unit = _unit(low, high)
        own, others = ((one.unit / unit, (one.centre / 2 - centre / 2) / unit * 2) for one in (self, other))
        sums = map(add, _moved(self.sums, *own), _moved(other.sums, *others), strict=True)
        by_replicate = map(add, _moved(self.replicate_sums, *own), _moved(other.replicate_sums, *others), strict=True)
        return Moments(n, low, high, centre, tuple(sums), tuple(by_replicate))

    @property
    def finite(self) -> bool:
        """Whether every draw was. If not, nothing else here has a meaning."""
        return math.isfinite(self.low) and math.isfinite(self.high)

    @property
    def unit(self) -> float:
        return _unit(self.low, self.high)

    @property
    def average(self) -> float:
        return self.centre + self.sums[1] / self.n * self.unit

    @property
    def sd(self) -> float:
        """With divisor n - 1."""
        return math.sqrt(max(self._central_sums[2], 0) / (self.n - 1)) * self.unit if self.n > 1 else math.nan

    @property
    def shape(self) -> tuple[float, float]:
        """Skewness and kurtosis, which is 3 for a normal."""
        return self._standardized(3), self._standardized(4)

    def mean(self, confidence: float, jumps: bool = False) -> Estimate:
        """The mean, with an interval that leans to the side of a long tail. Set `jumps` if the model may have one."""
        if self.n == 1:
            return Estimate(self.average)
        root = math.sqrt(self.n)
        if not self._stratified or self.low == self.high:
            return leaning(self.average, self.sd / root, self._standardized(3) / root, confidence, self.n - 1)
        error, skewness, df = replicate_error(self.replicate_sums[1], self.n)
        if jumps or error <= _ROUNDING:
            error = allowing_for_a_jump(error, self.sd / self.unit / root, 2, self.n)
        return leaning(self.average, max(self.unit * error, _ROUNDING * abs(self.average)), skewness, confidence, df)

    def probability(self, confidence: float) -> Estimate:
        """The mean of draws that are 0 or 1."""
        hits = round(self.average * self.n)
        if not self._stratified or hits in (0, self.n):
            return proportion(hits, self.n, confidence)
        share, std_error = hits / self.n, self.mean(confidence, jumps=True).std_error
        return replicated_proportion(share, std_error, confidence, REPLICATES - 1)

    def spread(self, confidence: float, jumps: bool = False) -> Estimate:
        """The sd of draws that vary. Its interval is that of the mean square, so it assumes no normality."""
        n, sd, kurtosis = self.n, self.sd, self._standardized(4)
        variance = kurtosis - (n - 3) / (n - 1)
        error = plain_error = math.sqrt(variance / n)
        skewness, df = (self._standardized(6) - 3 * kurtosis + 2) / variance**1.5 / math.sqrt(n), n - 1
        if self._stratified:
            # The divisor n - 1 makes up for the error of a mean of independent draws. That of these is smaller.
            sd = math.hypot(sd * math.sqrt(1 - 1 / n), replicate_error(self.replicate_sums[1], n)[0] * self.unit)
            error, of_replicates, df = replicate_error(n * self.variance_shares(), n)
            # Strata leave a long tail as it is, and so few replicates show only part of its skewness.
            skewness = of_replicates + skewness / 2
            if jumps:
                farthest = max(self.high / sd - self.average / sd, self.average / sd - self.low / sd)
                error = allowing_for_a_jump(error, plain_error, farthest**2, n)
        ratio = leaning(1, error, skewness, confidence, df)
        return Estimate(sd, sd * error / 2, sd * math.sqrt(max(ratio.conf_low, 0)), sd * math.sqrt(ratio.conf_high))

    def variance_shares(self) -> Floats:
        """Each replicate's share of the squared distances from the mean."""
        squares = self._central(self.replicate_sums)[2]
        return squares / squares.sum()

    @property
    def _stratified(self) -> bool:
        return bool(self.replicate_sums) and self.n > REPLICATES

    def _central[Sum: (float, Floats)](self, sums: Sequence[Sum]) -> list[Sum]:
        return _moved(sums, 1, -self.sums[1] / self.n)

    @cached_property
    def _central_sums(self) -> list[float]:
        return self._central(self.sums)

    def _standardized(self, power: int) -> float:
        sums = self._central_sums
        return sums[power] / self.n / (sums[2] / self.n) ** (power / 2) if sums[2] > 0 else 0.0


def _unit(low: float, high: float) -> float:
    return max(high / 2 - low / 2, _SMALLEST_UNIT)


def _moved[Sum: (float, Floats)](sums: Sequence[Sum], scale: float, shift: float) -> list[Sum]:
    """From the sums of the powers of `x`, those of `scale * x + shift`, by Pascal's triangle."""
    moved = [total * scale**power for power, total in enumerate(sums)]
    for lowest in range(len(moved) - 1):
        for power in range(len(moved) - 1, lowest, -1):
            moved[power] += shift * moved[power - 1]
    return moved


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
    return float(low), float(high), float(mean if low <= mean <= high else low)  # the total may overflow


@vector_kernel
def _power_sums(values: In[np.float64], centre: float, per_unit: float) -> tuple[float, ...]:
    first = second = third = fourth = fifth = sixth = 0.0
    for index in range(values.size):
        x = (values[index] - centre) * per_unit
        square = x * x
        cube = square * x
        first, second, third = first + x, second + square, third + cube
        fourth, fifth, sixth = fourth + cube * x, fifth + cube * square, sixth + cube * cube
    return float(values.size), first, second, third, fourth, fifth, sixth


@kernel
def _replicate_sums(values: In[np.float64], centre: float, per_unit: float) -> Matrix:
    sums = np.zeros((3, REPLICATES))
    for start in range(0, values.size, REPLICATES):
        row = values[start : start + REPLICATES]
        for replicate in range(row.size):
            x = (row[replicate] - centre) * per_unit
            sums[0, replicate] += 1
            sums[1, replicate] += x
            sums[2, replicate] += x * x
    return sums
