"""A member of a family, kept between two ends."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from galton.engine.distributions.distribution import Distribution, Member
from galton.engine.distributions.spec import DistributionSpec
from galton.engine.distributions.special.quadrature import weighted_nodes
from galton.engine.distributions.tails import log_complement, patched
from galton.engine.distributions.windows import log_between, quantile_between, window_of
from galton.engine.shapes import Floats, Matrix, Range

_DOUBLINGS = np.arange(-45, 2100)
_LOG_NEGLIGIBLE = -60


@dataclass(frozen=True)
class Truncated(Distribution):
    member: Member
    low: float
    high: float

    @property
    def discrete(self) -> bool:
        return self.member.discrete

    @property
    def support(self) -> tuple[float, float]:
        low, high = self._window
        return float(low) + self.discrete, float(high)

    @property
    def mean(self) -> float:
        if self.finite_moments:
            return self._mean_and_sd[0]
        return sum(end for end in self.support if math.isinf(end))

    @property
    def sd(self) -> float:
        return self._mean_and_sd[1] if self.finite_moments == 2 else math.inf

    @property
    def finite_moments(self) -> int:
        """In a family that lacks moments, every endless tail is heavy."""
        return 2 if np.isfinite(self._window).all() else self.member.finite_moments

    def spec(self) -> DistributionSpec:
        return self.member.spec().model_copy(update={"truncate": Range.between(self.low, self.high)})

    def logpdf(self, x: Floats) -> Floats:
        return np.where((self.low <= x) & (x <= self.high), self.member.logpdf(x) - self._log_mass, -np.inf)

    def logcdf(self, x: Floats) -> Floats:
        logs = self._log_share_below(x)
        return patched(logs, logs > -0.1, lambda x: log_complement(self._log_share_above(x)), x)

    def logsf(self, x: Floats) -> Floats:
        logs = self._log_share_above(x)
        return patched(logs, logs > -0.1, lambda x: log_complement(self._log_share_below(x)), x)

    def quantile(self, p: Floats) -> Floats:
        return quantile_between(self.member.family, p, 1 - p, *self._window, self._log_mass, *self.member.parameters)

    def upper_quantile(self, p: Floats) -> Floats:
        return quantile_between(self.member.family, 1 - p, p, *self._window, self._log_mass, *self.member.parameters)

    def log_probability(self, low: Floats, high: Floats) -> Floats:
        inside = self.member.log_probability(np.maximum(low, self.low), np.minimum(high, self.high))
        return np.minimum(inside - self._log_mass, 0)

    @cached_property
    def _window(self) -> tuple[Any, Any]:
        return window_of(self.member.family, self.low, self.high, *self.member.parameters)

    @cached_property
    def _log_mass(self) -> float:
        return self._log_between(*self._window)

    def _log_between(self, low: Any, high: Any) -> Any:
        return log_between(self.member.family, low, high, *self.member.parameters)

    def _held(self, x: Floats) -> Floats:
        return np.clip(np.floor(x) if self.discrete else x, *self._window)

    def _log_share_below(self, x: Floats) -> Floats:
        return self._log_between(self._window[0], self._held(x)) - self._log_mass

    def _log_share_above(self, x: Floats) -> Floats:
        return self._log_between(self._held(x), self._window[1]) - self._log_mass

    @cached_property
    def _mean_and_sd(self) -> tuple[float, float]:
        """By quadrature of distances from the median, since closed forms cancel in far or narrow windows."""
        first, median, third = self.quantile(np.array([0.25, 0.5, 0.75]))
        if not np.isfinite(third - first):
            return math.nan, math.nan
        if not self.discrete and self.member.sd < 100 * math.ulp(self.member.mean) < math.inf:  # doubles are too coarse
            return median, math.nan
        edges = self._panel_edges(median, third - first)
        low, high = edges[:-1], edges[1:]
        distances, logs = weighted_nodes(
            self.member.family.log_density, low, high, *self.member.parameters, discrete=self.discrete
        )
        # Each panel gets its exact share, which the rule misses where the density is infinite at an end.
        shares = self._log_between(low, high)
        logs = np.where(np.isfinite(total := np.logaddexp.reduce(logs)), logs - total, -math.log(len(logs)))
        logs += shares - np.logaddexp.reduce(shares)
        offsets = (low - median) + distances
        shift = self._total(np.sign(offsets) * np.exp(logs + np.log(np.abs(offsets))))
        log_squares = logs + 2 * np.log(np.abs(offsets - shift))
        unit = max(log_squares.max(), -1e308)
        return median + shift, np.exp(unit / 2) * math.sqrt(self._total(np.exp(log_squares - unit)))

    def _panel_edges(self, median: float, spread: float) -> Floats:
        """Panels that double in width away from each point near which the density may change quickly."""
        family, parameters = self.member.family, self.member.parameters
        unit = max(spread, abs(median) * 1e-15, 1e-300)
        steps = np.ldexp(unit, _DOUBLINGS)
        steps = steps[steps < min(1e307, 1e270 * float(steps[0]) + 1e200)]
        outward = np.concatenate([median - steps[::-1], median + steps])
        edges = [outward, np.array([median, family.corner(*parameters) if family.corner else median])]
        for end in filter(math.isfinite, self._window):
            near = np.append(0, steps[steps < abs(median - end)])
            edges.append(end + np.copysign(near, median - end))
        # They stop just beyond the last points that add to the variance, but always reach 16 spreads from the median.
        held = self._held(outward)
        weight = self.logpdf(held) + 3 * np.log(np.abs(held - median))
        matters = weight >= np.max(weight, where=weight < np.inf, initial=-np.inf) + _LOG_NEGLIGIBLE
        matters[np.abs(outward - median) < 16 * unit] = True
        first, last = np.flatnonzero(matters)[[0, -1]]
        stops = np.concatenate([[-np.inf], outward, [np.inf]])[[first, last + 2]]
        return np.unique(self._held(np.concatenate(edges).clip(*stops)))

    def _total(self, terms: Matrix) -> float:
        """Beyond the last panel of an endless tail, the panels shrink by a constant ratio."""
        panels = terms.sum(axis=0)
        total = panels.sum()
        for end, inward in zip(self._window, (panels, panels[::-1]), strict=True):
            if math.isinf(end) and panels.size > 1 and 0 < (ratio := inward[0] / inward[1]) < 1:
                total += inward[0] * ratio / (1 - ratio)
        return total
