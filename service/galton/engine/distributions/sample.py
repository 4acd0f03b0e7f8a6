"""Random draws from a distribution, and their histogram beside the ideal one."""

import math
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from galton.engine.distributions.distribution import Distribution
from galton.engine.distributions.sampling import Sampler, sampler
from galton.engine.distributions.spec import DistributionSpec
from galton.engine.errors import Refusal
from galton.engine.histogram import Histogram, bin_edges, count_into
from galton.engine.job import report, reserve
from galton.engine.limits import LIMITS, require_at_most
from galton.engine.results import Columns, Result
from galton.engine.run import run
from galton.engine.shapes import Floats, Ints, Unsent
from galton.engine.streams import Stream

_CHUNK = 2**17
_MOST_KEPT = 2**21
_ENOUGH_FOR_QUARTILES = 1024


@dataclass(frozen=True, kw_only=True)
class Draws(Result):
    distribution: DistributionSpec
    """The distribution, resolved to its parameters."""
    n: int
    """The number of draws."""
    seed: int
    """Send it again for the same draws."""
    histogram: Histogram
    """The histogram of the draws."""
    ideal_density: Floats
    """For each bin, its probability over its width: what `density` tends to."""
    values: Floats | None = None
    """The draws. From a distribution on the whole numbers they are written as integers."""
    law: Unsent[Distribution]

    def main_table(self) -> Columns:
        if self.values is not None:
            return {"value": self.values}
        bins = self.histogram
        shares = {"count": bins.counts, "proportion": bins.proportions, "density": bins.density}
        return {"low": bins.edges[:-1], "high": bins.edges[1:], **shares, "ideal_density": self.ideal_density}


@dataclass(frozen=True)
class _Source:
    """The draws, of which any chunk can be made again."""

    draw: Sampler
    n: int
    seed: int

    @property
    def starts(self) -> range:
        return range(0, self.n, _CHUNK)

    def chunk(self, start: int) -> Floats:
        return self.draw(Stream(self.seed, "sample", start).uniforms(min(_CHUNK, self.n - start)))


@dataclass(frozen=True)
class _Kept(_Source):
    values: Floats

    def chunk(self, start: int) -> Floats:
        return self.values[start : start + _CHUNK]


def sample(law: Distribution, n: int, seed: int, bins: int | None = None, return_values: bool = True) -> Draws:
    """Takes two passes, for the range and for the counts. Many draws are only kept if they are returned."""
    if return_values:
        require_at_most(n, LIMITS.reply_cells, "draws in the reply (`return_values: false` leaves them out)", "#/n")
    source = _Source(sampler(law, n, rising=False), n, seed)
    if return_values or n <= _MOST_KEPT:
        source = _keep(source)
    low, high = _range(source)
    first = source.chunk(0)[:_ENOUGH_FOR_QUARTILES]
    lower, upper = np.sort(first)[[first.size // 4, 3 * first.size // 4]].tolist()
    whole = law.on_whole_numbers and max(-low, high) <= 2**53
    edges = bin_edges(low, high, upper - lower, n, bins, whole)
    counts = np.zeros(edges.size - 1, np.int64)
    for index, more in enumerate(run(partial(_counts, source, edges), source.starts, portable=not return_values)):
        counts += more
        report((n + min(n, (index + 1) * _CHUNK)) // 2, n)
    values: Any = None
    if return_values and isinstance(source, _Kept):
        values = source.values.astype(np.int64) if whole else source.values
    return Draws(
        distribution=law.spec(),
        n=n,
        seed=seed,
        histogram=Histogram.from_counts(edges, counts),
        ideal_density=_bin_probabilities(law, edges) / np.diff(edges),
        values=values,
        law=law,
    )


def _keep(source: _Source) -> _Kept:
    reserve(16 * source.n, "the draws")
    values = np.empty(source.n)

    def fill(start: int) -> None:
        values[start : start + _CHUNK] = source.chunk(start)

    list(run(fill, source.starts))
    return _Kept(source.draw, source.n, source.seed, values)


def _range(source: _Source) -> tuple[float, float]:
    low, high = np.inf, -np.inf
    for index, ends in enumerate(run(partial(_ends, source), source.starts, portable=not isinstance(source, _Kept))):
        if not all(map(math.isfinite, ends)):
            detail = "A draw is beyond 1e308, the largest number. Choose a lighter tail, or `truncate` it."
            raise Refusal(detail, "not_finite", "#/distribution")
        low, high = min(low, ends[0]), max(high, ends[1])
        report(min(source.n, (index + 1) * _CHUNK) // 2, source.n)
    return low, high


def _ends(source: _Source, start: int) -> tuple[float, float]:
    draws = source.chunk(start)
    return float(draws.min()), float(draws.max())


def _counts(source: _Source, edges: Floats, start: int) -> Ints:
    counts = np.zeros(edges.size - 1, np.int64)
    count_into(source.chunk(start), edges, counts)
    return counts


def _bin_probabilities(law: Distribution, edges: Floats) -> Floats:
    """A bin holds its lower edge, and the last one its upper edge too."""
    cuts = np.nextafter(edges, -np.inf)
    cuts[-1] = edges[-1]
    below = law.cdf(cuts)
    probabilities = below[1:] - below[:-1]
    if (far := below.searchsorted(1 - 1e-6)) < probabilities.size:
        probabilities[far:] = -np.diff(law.sf(cuts[far:]))
    return np.maximum(probabilities, 0)
