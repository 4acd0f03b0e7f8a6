"""Draws in rising order, whether each is known or only the bin that it fell in."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Protocol, Self

import numpy as np

from galton.engine.histogram import all_whole
from galton.engine.shapes import Floats, Ints

_COLUMNS = ("starts", "ends", "counts", "lows", "spans", "doubts")


class Ranking(Protocol):
    """Ranks count from 0."""

    @property
    def whole(self) -> bool:
        """Whether all draws are integers."""

    def at(self, ranks: Ints) -> Floats: ...

    def count_below(self, values: Floats) -> Ints: ...

    def sums_around(self, ranks: Ints) -> tuple[Floats, Floats]:
        """For each rank, the sum of the draws before it and the sum of the rest."""

    def shortest(self, reach: int) -> tuple[float, float]:
        """The closest two draws that are `reach` ranks apart."""


def _sums_around(parts: Floats) -> tuple[Floats, Floats]:
    """Each side is summed from its own end, so that neither is a difference of large numbers."""
    return np.cumsum(np.append(0, parts)), np.cumsum(np.append(0, parts[::-1]))[::-1]


@dataclass(frozen=True)
class Sorted:
    values: Floats

    @classmethod
    def of(cls, draws: Floats) -> Self:
        return cls(np.sort(draws))

    @property
    def whole(self) -> bool:
        return all_whole(self.values)

    def at(self, ranks: Ints) -> Floats:
        return self.values[ranks]

    def count_below(self, values: Floats) -> Ints:
        return self.values.searchsorted(values)

    def sums_around(self, ranks: Ints) -> tuple[Floats, Floats]:
        cuts = np.array(sorted({0, *ranks.tolist()}))
        before, rest = _sums_around(np.add.reduceat(self.values, cuts))
        places = cuts.searchsorted(ranks)
        return before[places], rest[places]

    def shortest(self, reach: int) -> tuple[float, float]:
        start = np.argmin(self.values[reach:] - self.values[: self.values.size - reach])
        return self.values[start], self.values[start + reach]


@dataclass(frozen=True)
class Bins:
    """Bins in rising order, none empty. A bin's draws are taken to be spread evenly over a span around their mean."""

    starts: Floats
    ends: Floats
    counts: Ints
    lows: Floats
    spans: Floats
    doubts: Floats
    """By how many ranks that may be wrong."""
    whole: bool

    @classmethod
    def of_draws(cls, values: Floats) -> Self:
        """Exact ones, for sorted values."""
        ones, zeros = np.ones(values.size, np.int64), np.zeros(values.size)
        return cls(values, np.nextafter(values, np.inf), ones, values, zeros, zeros, all_whole(values))

    @classmethod
    def joined(cls, parts: list[Self]) -> Self:
        columns: dict[str, Any] = {name: np.concatenate([getattr(part, name) for part in parts]) for name in _COLUMNS}
        return cls(**columns, whole=all(part.whole for part in parts))

    def __getitem__(self, chosen: slice) -> Self:
        return replace(self, **{name: getattr(self, name)[chosen] for name in _COLUMNS})

    def holding(self, ranks: Ints) -> Ints:
        return self._firsts.searchsorted(ranks, "right") - 1

    def at(self, ranks: Ints) -> Floats:
        index = self.holding(ranks)
        values = self.lows[index] + self.spans[index] * ((ranks - self._firsts[index] + 0.5) / self.counts[index])
        return np.round(values) if self.whole else values

    def count_below(self, values: Floats) -> Ints:
        index = np.maximum(self.lows.searchsorted(values) - 1, 0)
        share = np.fmin(np.fmax((values - self.lows[index]) / self.spans[index], 0), 1)
        return self._firsts[index] + np.round(share * self.counts[index]).astype(np.int64)

    def sums_around(self, ranks: Ints) -> tuple[Floats, Floats]:
        origin = min(max(0, self.lows[0]), self.lows[-1])  # long sums far from zero would lose the last digits
        lows, index = self.lows - origin, self.holding(ranks)
        before, rest = _sums_around(self.counts * (lows + self.spans / 2))
        count, low, span = self.counts[index], lows[index], self.spans[index]
        share = (ranks - self._firsts[index]) / count
        lower = before[index] + count * share * (low + span * share / 2)
        upper = rest[index + 1] + count * (1 - share) * (low + span * (1 + share) / 2)
        return lower + origin * ranks, upper + origin * (self._firsts[-1] - ranks)

    def shortest(self, reach: int) -> tuple[float, float]:
        # Between the bins' ends the length is linear, so the least is at one of them.
        starts = np.concatenate([self._firsts[:-1], self._firsts[1:] - 1 - reach])
        starts = starts[(starts >= 0) & (starts + reach < self._firsts[-1])]
        lows, highs = self.at(starts), self.at(starts + reach)
        best = np.argmin(highs - lows)
        return lows[best], highs[best]

    @cached_property
    def _firsts(self) -> Ints:
        """The rank of each bin's first draw, and last the number of draws."""
        return np.cumsum(np.append(0, self.counts))
