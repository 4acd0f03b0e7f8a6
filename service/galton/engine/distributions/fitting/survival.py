"""Censored data as a life table: how far it is from a fit, and new data censored in the same way."""

from dataclasses import dataclass, replace
from typing import Literal, Self

import numpy as np

from galton.engine.distributions.family import Family
from galton.engine.distributions.fitting.observed import Observed
from galton.engine.distributions.fitting.problem import Problem
from galton.engine.distributions.fitting.recipe import Parameters
from galton.engine.distributions.fitting.sample import Sample
from galton.engine.shapes import Floats, Ints, Mask


@dataclass(frozen=True)
class LifeTable:
    events: Observed
    """The exact values, and those in a bin at its upper end."""
    withdrawn: Observed
    """Values that an observation is known to exceed."""
    lows: Floats
    highs: Floats
    """The bins (low, high], inside which values are only counted."""
    mirrored: bool = False
    """Whether the values are negated, which turns detection limits into withdrawals."""

    @classmethod
    def of(cls, problem: Problem) -> Self | None:
        """None where ranges overlap: the data then do not tell how other values would have been recorded."""
        sample, discrete = problem.sample, problem.family.kind == "discrete"
        exact, withdrawn = sample.exact, sample.above
        lows = np.concatenate([np.full(sample.below.size, -np.inf), sample.between.values])
        lows[lows <= problem.reach[0] - discrete] = -np.inf
        highs = np.concatenate([sample.below.values, sample.upper_ends])
        counts = np.concatenate([sample.below.counts, sample.between.counts])
        points = np.unique(np.concatenate([[-np.inf, np.inf], lows, highs, exact.values, withdrawn.values]))
        if discrete or not exact.size:  # the open class at the top is a bin like the others
            top = withdrawn.values == points[-2]
            lows, highs = np.append(lows, withdrawn.values[top]), np.append(highs, np.full(top.sum(), np.inf))
            counts, withdrawn = np.append(counts, withdrawn.counts[top]), withdrawn.where(~top)
        if discrete and withdrawn.size:
            return None
        if (points.searchsorted(highs) - points.searchsorted(lows) == 1).all():
            events = Observed.of(np.append(exact.values, highs), np.append(exact.counts, counts))
            bins = (np.unique(lows), np.unique(highs)) if exact.size else (points[:-1], points[1:])
            return cls(events, withdrawn, *bins)
        if exact.size and np.isinf(lows).all() and not (discrete or withdrawn.size):
            return cls(exact.negated(), Observed.of(-highs, counts), np.empty(0), np.empty(0), mirrored=True)
        return None

    def sample(self) -> Sample:
        if self.mirrored:
            return Sample(self.events.negated(), below=self.withdrawn.negated())
        bins, inside = self._bins_of(self.events.values)
        between = Observed(self.lows[bins], self.events.counts[inside])
        return Sample(self.events.where(~inside), self.withdrawn, between=between, upper_ends=self.highs[bins])

    def like(self, lives: Floats, uniforms: Floats) -> Self:
        """New lives, binned as these were and watched for as long (Davison and Hinkley 1997, algorithm 7.3).

        How long a unit that failed would have been watched is drawn from those that were watched for longer.
        """
        still_watched, ends = product_limit(self.withdrawn, self.events, "right"), self.withdrawn.values
        failures = _each(self.events)
        shares = still_watched[ends.searchsorted(failures)] * uniforms[: failures.size]
        drawn = np.append(ends, np.inf)[np.searchsorted(-still_watched[1:], -shares)]
        lives, watched = -lives if self.mirrored else lives, np.concatenate([drawn, _each(self.withdrawn)])
        seen = lives[lives <= watched]
        bins, inside = self._bins_of(seen)
        seen[inside] = self.highs[bins]
        return replace(self, events=Observed.of(seen), withdrawn=Observed.of(watched[lives > watched]))

    def distances(self, family: Family, parameters: Parameters) -> Floats:
        """The ks, cvm and ad distances from Kaplan and Meier's steps, as far as the data reach (Koziol and Green 1976).

        Only the ends of a bin are known, so they stand for all of it (Choulakian, Lockhart and Stephens 1994).
        """
        times, steps = self.events.values, 1 - product_limit(self.events, self.withdrawn, "left")
        reach = max(times[-1], self.withdrawn.highest) if steps[-1] < 1 else np.inf
        corners = np.unique(np.concatenate([[-np.inf, reach], times, self.lows, self.highs]).clip(max=reach))
        if self.mirrored:
            log_cdf, log_sf = family.logsf(-corners, *parameters), family.logcdf(-corners, *parameters)
        else:
            log_cdf, log_sf = family.logcdf(corners, *parameters), family.logsf(corners, *parameters)
        cdf, shares = np.exp(log_cdf), steps[times.searchsorted(corners, "right")]
        gaps, widths, in_bin = cdf - shares, np.diff(cdf), self._bins_of(corners[1:])[1]

        # Outside the bins the steps are level from one corner to the next, and the integrals have closed forms.
        level, last_gaps = shares[:-1], cdf[1:] - shares[:-1]
        cvm = (last_gaps**3 - gaps[:-1] ** 3) / 3
        lower = np.where(level > 0, level**2 * np.diff(log_cdf), 0)
        upper = np.where(level < 1, (1 - level) ** 2 * np.diff(log_sf), 0)
        ad = lower - upper - widths

        def total(outside_bins: Floats, at_corners: Floats) -> float:
            return np.where(in_bin, widths * (at_corners[:-1] + at_corners[1:]) / 2, outside_bins).sum()

        n, ks = self.events.n + self.withdrawn.n, np.abs(np.append(gaps, last_gaps[~in_bin])).max()
        weighted = np.where(gaps == 0, 0, gaps**2 / np.exp(log_cdf + log_sf))
        return np.array([ks, n * total(cvm, gaps**2), n * total(ad, weighted)])

    def splits_a_bin(self, cuts: Floats) -> Mask:
        return self._bins_of(cuts)[1] & ~np.isin(cuts, self.highs)

    def _bins_of(self, values: Floats) -> tuple[Ints, Mask]:
        """The bin of each value that lies in one, and which values do."""
        bins = self.highs.searchsorted(values)
        inside = np.append(self.lows, np.inf)[bins] < values
        return bins[inside], inside


def product_limit(events: Observed, withdrawn: Observed, ties: Literal["left", "right"]) -> Floats:
    """The share without an event: at first, and after each. With `ties` on the left, events precede withdrawals."""
    gone = events.cumulative[:-1] + withdrawn.cumulative[withdrawn.values.searchsorted(events.values, ties)]
    return np.append(1, np.cumprod(1 - events.counts / (events.n + withdrawn.n - gone)))


def _each(observed: Observed) -> Floats:
    return np.repeat(observed.values, observed.counts.astype(int))
