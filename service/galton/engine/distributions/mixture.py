"""A distribution that is each of its components with some probability."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

import numpy as np

from galton.engine.distributions.distribution import LEAST_UNIFORM, Distribution
from galton.engine.distributions.spec import DistributionSpec
from galton.engine.distributions.tails import log_complement, patched
from galton.engine.job import checkpoint
from galton.engine.roots import find_root
from galton.engine.shapes import Floats, Ints

_ROUNDING = 1e-14
_ULPS_FROM_A_ROOT = 4


def shared_out(weights: Floats, uniforms: Floats) -> Iterator[tuple[int, Ints, Floats]]:
    """Each component that is drawn, the rows that draw it, and where in its share they lie: uniform again."""
    edges = np.append(0, np.cumsum(weights))
    edges /= edges[-1]
    picked = np.searchsorted(edges[1:-1], uniforms)
    for index in np.flatnonzero(np.bincount(picked)).tolist():
        checkpoint()
        rows = np.flatnonzero(picked == index)
        inner = (uniforms[rows] - edges[index]) / (edges[index + 1] - edges[index])
        yield index, rows, np.clip(inner, LEAST_UNIFORM, 1 - LEAST_UNIFORM)


@dataclass(frozen=True)
class Mixture(Distribution):
    components: tuple[Distribution, ...]
    """None of them is a mixture itself."""
    shares: tuple[float, ...]
    """Above 0, and summing to 1."""
    stated: DistributionSpec = field(compare=False)

    @property
    def discrete(self) -> bool:
        return all(component.discrete for component in self.components)

    @property
    def on_whole_numbers(self) -> bool:
        return all(component.on_whole_numbers for component in self.components)

    @property
    def support(self) -> tuple[float, float]:
        lows, highs = zip(*(component.support for component in self.components), strict=True)
        return min(lows), max(highs)

    @property
    def mean(self) -> float:
        means = np.array([component.mean for component, _ in self._parts()])
        return float(np.clip(means @ self.shares, means.min(), means.max()))

    @property
    def sd(self) -> float:
        means, sds = np.array([(component.mean, component.sd) for component, _ in self._parts()]).T
        return math.hypot(*np.sqrt(self.shares) * np.hypot(sds, means - self.mean))

    @property
    def finite_moments(self) -> int:
        return min(component.finite_moments for component in self.components)

    def spec(self) -> DistributionSpec:
        return self.stated

    def logpdf(self, x: Floats) -> Floats:
        """Among continuous components, the density of a discrete one is infinite at its values."""
        if self.discrete:
            return self._log_sum(lambda one: one.logpdf(x))
        return self._log_sum(
            lambda one: np.where(one.logpdf(x) > -np.inf, np.inf, -np.inf) if one.discrete else one.logpdf(x)
        )

    def cdf(self, x: Floats) -> Floats:
        return np.minimum(sum(share * component.cdf(x) for component, share in self._parts()) / sum(self.shares), 1)

    def sf(self, x: Floats) -> Floats:
        return np.minimum(sum(share * component.sf(x) for component, share in self._parts()) / sum(self.shares), 1)

    def logcdf(self, x: Floats) -> Floats:
        logs = self._log_sum(lambda one: one.logcdf(x))
        return patched(logs, logs > -0.1, lambda x: np.log1p(-self.sf(x)), x)

    def logsf(self, x: Floats) -> Floats:
        logs = self._log_sum(lambda one: one.logsf(x))
        return patched(logs, logs > -0.1, lambda x: np.log1p(-self.cdf(x)), x)

    def quantile(self, p: Floats) -> Floats:
        return self._point(p, 1 - p, lambda one: one.quantile(p))

    def upper_quantile(self, p: Floats) -> Floats:
        return self._point(1 - p, p, lambda one: one.upper_quantile(p))

    def log_probability(self, low: Floats, high: Floats) -> Floats:
        return np.minimum(self._log_sum(lambda one: one.log_probability(low, high)), 0)

    def atoms(self, most: int) -> Floats | None:
        each = [component.atoms(most // len(self.components)) for component, _ in self._parts()]
        listed = [values for values in each if values is not None]
        return np.unique(np.concatenate(listed)) if len(listed) == len(each) else None

    def by_component(self, uniforms: Floats) -> Floats:
        """Draws that take no root finding, but do not rise with the uniform numbers."""
        draws = np.empty(uniforms.size)
        for index, rows, inner in shared_out(np.array(self.shares), uniforms):
            draws[rows] = self.components[index].quantile(inner)
        return draws

    def _parts(self) -> Iterator[tuple[Distribution, float]]:
        for part in zip(self.components, self.shares, strict=True):
            checkpoint()
            yield part

    def _log_sum(self, log_of: Callable[[Distribution], Floats]) -> Floats:
        total = np.array(-np.inf)
        for component, share in self._parts():
            total = np.logaddexp(total, np.log(share) + log_of(component))
        return total

    def _point(self, p: Floats, q: Floats, quantile_of: Callable[[Distribution], Floats]) -> Floats:
        """The least `x` with the share `p` up to it and `q` above. It lies among the components' own quantiles."""
        low, high = np.array(np.inf), np.array(-np.inf)
        for component, _ in self._parts():
            own = quantile_of(component)
            low, high = np.minimum(low, own), np.maximum(high, own)
        at_low = self._excess(low, p, q)
        x = find_root(lambda x: self._excess(x, p, q), low, high, at_low=at_low)
        if any(component.discrete for component in self.components):
            for _ in range(_ULPS_FROM_A_ROOT):
                before = np.nextafter(x, -np.inf)
                x = np.where(self._excess(before, p, q) > 0, before, x)
                x = np.where(self._excess(x, p, q) > 0, x, np.nextafter(x, np.inf))
        return np.where(at_low > 0, low, np.where(np.isnan(x), high, x + 0.0))

    def _excess(self, x: Floats, p: Floats, q: Floats) -> Floats:
        """Above 0 where `cdf` has reached `p`, and else below.

        A component that lies mostly below `x` counts as its share less its upper tail. What is added is then
        weighed against what is taken away, in logs, which keeps their digits in the gaps between components.
        """
        passed = ahead = np.zeros(np.shape(x))
        added = taken = np.array(-np.inf)
        for component, share in self._parts():
            lower = component.logcdf(x)
            behind = lower > -np.log(2)
            upper = patched(log_complement(lower), lower > -1e-300, component.logsf, x)
            passed, ahead = passed + share * behind, ahead + share * ~behind
            added = np.logaddexp(added, np.where(behind, -np.inf, np.log(share) + lower))
            taken = np.logaddexp(taken, np.where(behind, np.log(share) + upper, -np.inf))
        balance = np.where(p <= q, passed - p, q - ahead)
        log_balance = np.where(np.abs(balance) > _ROUNDING * np.minimum(p, q), np.log(np.abs(balance)), -np.inf)
        added = np.logaddexp(added, np.where(balance > 0, log_balance, -np.inf))
        taken = np.logaddexp(taken, np.where(balance < 0, log_balance, -np.inf))
        excess = added - taken + _ROUNDING * self.discrete
        return np.where(excess < 0, excess, np.fmax(excess, 1e-300))
