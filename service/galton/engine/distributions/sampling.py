"""Draws as quantiles of uniform numbers: the one path for random, stratified and correlated inputs."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import Self

import numpy as np
from numpy.typing import NDArray

from galton.engine.distributions.cubics import CubicTable
from galton.engine.distributions.distribution import Distribution, Member
from galton.engine.distributions.empirical import Empirical
from galton.engine.distributions.families import FAMILIES
from galton.engine.distributions.families.bounded import TRIANGULAR, UNIFORM
from galton.engine.distributions.lookup import through_steps, through_triangle
from galton.engine.distributions.mixture import Mixture
from galton.engine.distributions.tails import Tails
from galton.engine.job import reserve
from galton.engine.run import run, slices
from galton.engine.shapes import Floats

Sampler = Callable[[Floats], Floats]
"""Turns uniform numbers into draws, rising with them. It may overwrite its argument, and can be pickled."""

_WORTH_A_TABLE = 1000
_WORTH_ITS_OWN_TABLE = 2**17
_FEW_STEPS = 30
_MOST_STEPS = 2**19
_MOST_BYTES_CACHED = 2**20


def sampler(distribution: Distribution, n: int, *, rising: bool = True) -> Sampler:
    """The quickest way to make `n` draws in all. A mixture is quicker if its draws need not be `rising`."""
    if isinstance(distribution, Member):
        if distribution.family is UNIFORM:
            return partial(_stretched, *distribution.support)
        if distribution.family is TRIANGULAR:
            return partial(_triangular, distribution.parameters)
        if distribution.family.tails.origin and _WORTH_A_TABLE <= n <= _WORTH_ITS_OWN_TABLE:
            return partial(_through_origin, distribution)
    if n >= _WORTH_A_TABLE or (distribution.discrete and distribution.sd < _FEW_STEPS):
        return _cached_table(distribution, rising)
    if isinstance(distribution, Mixture) and not (rising or distribution.discrete):
        return distribution.by_component
    return distribution.quantile


def draw_member(uniforms: Floats, family: str, *parameters: float) -> Floats:
    """For a distribution that is drawn from again and again, such as the standard normal. It overwrites `uniforms`."""
    return _cached_table(Member(FAMILIES[family], parameters), True)(uniforms)


def _cached_table(distribution: Distribution, rising: bool) -> Sampler:
    """A table depends on its distribution alone, so no draw depends on what is cached."""
    parts = distribution.components if isinstance(distribution, Mixture) else (distribution,)
    # Lists of values have no cheap key, and may be large.
    slot = [] if any(isinstance(part, Empirical) for part in parts) else _cache_slot(distribution, rising)
    if slot:
        return slot[0]
    table = _table(distribution, rising)
    if table.size > _MOST_BYTES_CACHED:
        reserve(table.size, "a table of quantiles")
    else:
        slot.append(table)
    return table


@lru_cache(64)
def _cache_slot(distribution: Distribution, rising: bool) -> list[Sampler]:
    return []


def _table(distribution: Distribution, rising: bool) -> CubicTable | _StepTable | _RoundedTable:
    if (values := distribution.atoms(_MOST_STEPS)) is not None:
        return _StepTable.of(distribution, values)
    if isinstance(distribution, Mixture) and not rising:
        draw = distribution.by_component
        return CubicTable.of(draw, lambda p: draw(1 - p), distribution.support)
    if distribution.discrete and not isinstance(distribution, Mixture):
        return _RoundedTable.of(distribution)
    return CubicTable.of(distribution.quantile, distribution.upper_quantile, distribution.support)


@lru_cache(64)
def standard_table(tails: Tails, *shapes: float) -> CubicTable:
    """For the simpler variable that many members of a family are rising functions of."""
    lower, upper = tails.lower.inverse, tails.upper.inverse
    return CubicTable.of(lambda p: lower(p, *shapes), lambda p: upper(p, *shapes), (-math.inf, math.inf))


def _through_origin(member: Member, uniforms: Floats) -> Floats:
    origin, parameters = member.family.tails.origin, member.parameters
    assert origin is not None
    return origin.outward(standard_table(origin.tails, *map(float, origin.shapes(*parameters)))(uniforms), *parameters)


def _triangular(parameters: tuple[float, ...], uniforms: Floats) -> Floats:
    draws = np.require(uniforms, float, ["C", "W"])
    through_triangle(draws.reshape(-1), *parameters)
    return draws


def _stretched(low: float, high: float, uniforms: Floats) -> Floats:
    uniforms *= high - low
    uniforms += low
    return uniforms


@dataclass(frozen=True)
class _StepTable:
    values: Floats
    cdf: Floats
    guide: NDArray[np.uint32]

    @classmethod
    def of(cls, distribution: Distribution, values: Floats) -> Self:
        masses = np.concatenate(list(run(lambda part: distribution.pdf(values[part]), slices(values.size, 2**16))))
        masses /= masses.sum()
        below, above = np.cumsum(masses), np.cumsum(masses[:0:-1])[::-1]
        cdf = np.append(np.where(above < 0.5, 1 - above, below[:-1]), np.inf)
        parts = 2 ** min(max(values.size.bit_length() + 5, 10), max(values.size.bit_length(), 16))
        steps_in_each = np.bincount((cdf[:-1] * parts).astype(np.int64) + 1, minlength=parts + 1)
        return cls(values, cdf, np.cumsum(steps_in_each[: parts + 1], dtype=np.uint32))

    @property
    def size(self) -> int:
        return self.values.nbytes + self.cdf.nbytes + self.guide.nbytes

    def __call__(self, uniforms: Floats) -> Floats:
        draws = np.require(uniforms, float, ["C", "W"])
        through_steps(draws.reshape(-1), self.values, self.cdf, self.guide)
        return draws


@dataclass(frozen=True)
class _RoundedTable:
    """For whole numbers too many to list: with each one's mass spread over the unit below it, the cdf is smooth."""

    smooth: CubicTable
    median: float

    @classmethod
    def of(cls, distribution: Distribution) -> Self:
        median, (low, high) = distribution.quantile(np.array([0.5]))[0], distribution.support
        lower = partial(_spread_quantile, distribution, median)
        upper = partial(_spread_upper_quantile, distribution, median)
        return cls(CubicTable.of(lower, upper, (low - median, high - median)), median)

    @property
    def size(self) -> int:
        return self.smooth.size

    def __call__(self, uniforms: Floats) -> Floats:
        return np.ceil(self.smooth(uniforms)) + self.median


def _spread_quantile(distribution: Distribution, origin: float, p: Floats) -> Floats:
    x = distribution.quantile(p)
    return x - origin - _part_of_a_unit((distribution.cdf(x) - p) / distribution.pdf(x))


def _spread_upper_quantile(distribution: Distribution, origin: float, p: Floats) -> Floats:
    x = distribution.upper_quantile(p)
    return x - origin - _part_of_a_unit((p - distribution.sf(x)) / distribution.pdf(x))


def _part_of_a_unit(part: Floats) -> Floats:
    return np.fmin(np.fmax(part, 0), 1 - 1e-7)
