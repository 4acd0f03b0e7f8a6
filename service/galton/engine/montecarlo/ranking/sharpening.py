"""Going through a run's draws again, for bins too coarse for a quantile and for the errors of stratified points."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from galton.engine.montecarlo.driver import replay
from galton.engine.montecarlo.ranking.grid import Grid
from galton.engine.montecarlo.ranking.quantiles import Targets, Thresholds, between_ranks
from galton.engine.montecarlo.ranking.ranking import Bins
from galton.engine.montecarlo.ranking.tally import Pile
from galton.engine.shapes import Floats, Ints

Drawer = Callable[[range], Iterator[Sequence[Floats]]]
"""Gives a chunk's draws block by block, with an array for each output."""

_TOLERANCE = 0.1
"""In standard errors."""
_MOST_LOOSE_IN_ALL, _FEWEST_LOOSE = 2**21, 1024


@dataclass(frozen=True)
class _Watch:
    """What to look for in one output."""

    windows: Grid | None
    """Its odd bins are the ones to be sharpened."""
    thresholds: Thresholds | None


def sharpen(
    drawer: Drawer, bins: Sequence[Bins], targets: Targets, confidence: float, replicated: bool
) -> list[tuple[Bins, Targets]]:
    """Bins that give each output's quantiles to a tenth of their standard errors, and those errors."""
    bins, own_targets = list(bins), [targets] * len(bins)
    if replicated and targets.p.size:
        # The errors are not known yet, so everything that may lie in an interval is sharpened.
        fan = targets.ranks[0] + np.linspace(-1, 1, 9)[:, None] * targets.critical * targets.errors
        thresholds = [Thresholds(between_ranks(one, targets.ranks[0], targets.n)) for one in bins]
        coarse = [_coarse(one, fan, 0, targets.n) for one in bins]
        bins, counts = _look_again(drawer, targets.n, bins, coarse, thresholds)
        own_targets = [targets.replicated(one.below(c), confidence) for one, c in zip(thresholds, counts, strict=True)]
    while True:
        pairs = list(zip(bins, own_targets, strict=True))
        coarse = [_coarse(one, own.ranks, _TOLERANCE * own.errors, own.n) for one, own in pairs]
        if not any(map(len, coarse)):
            return pairs
        bins, _ = _look_again(drawer, targets.n, bins, coarse, [None] * len(bins))


def _coarse(bins: Bins, ranks: Floats, tolerances: Floats | float, n: int) -> Ints:
    holding = bins.holding(np.clip([np.floor(ranks), np.ceil(ranks)], 0, n - 1).astype(np.int64))
    return np.unique(holding[bins.doubts[holding] > tolerances])


def _look_again(
    drawer: Drawer, n: int, bins: Sequence[Bins], coarse: Sequence[Ints], thresholds: Sequence[Thresholds | None]
) -> tuple[list[Bins], list[Ints]]:
    watches = [
        _Watch(Grid(np.column_stack([one.starts[indices], one.ends[indices]]).ravel()) if indices.size else None, more)
        for one, indices, more in zip(bins, coarse, thresholds, strict=True)
    ]
    most_loose = max(_MOST_LOOSE_IN_ALL // (1 + sum(map(len, coarse))), _FEWEST_LOOSE)
    piles = [[Pile(most_loose) for _ in indices] for indices in coarse]
    counts = [np.zeros((), np.int64)] * len(bins)
    for found, more_counts in replay(partial(_search, drawer, watches), n):
        counts = list(map(np.add, counts, more_counts, strict=True))
        for values, watch, own_piles in zip(found, watches, piles, strict=True):
            cuts = values.searchsorted(watch.windows.edges[1:-1]).reshape(-1, 2).tolist() if watch.windows else []
            for pile, (start, stop) in zip(own_piles, cuts, strict=True):
                pile.add(values[start:stop].copy())
    return list(map(_spliced, bins, coarse, piles, strict=True)), counts


def _search(drawer: Drawer, watches: Sequence[_Watch], draws: range) -> tuple[list[Floats], list[Ints]]:
    """For each output, its sorted draws in the windows, and the counts at its thresholds."""
    found = [[np.empty(0)] for _ in watches]
    counts = [np.zeros((), np.int64)] * len(watches)
    for outputs in drawer(draws):
        for index, (watch, values) in enumerate(zip(watches, outputs, strict=True)):
            if watch.windows:
                found[index].append(values[watch.windows.locate(values) & 1 == 1])
            if watch.thresholds:
                counts[index] = counts[index] + watch.thresholds.count(values)
    return [np.sort(np.concatenate(parts)) for parts in found], counts


def _spliced(bins: Bins, indices: Ints, piles: Sequence[Pile]) -> Bins:
    parts, start = [], 0
    for index, pile in zip(indices.tolist(), piles, strict=True):
        parts += [bins[start:index], pile.bins()]
        start = index + 1
    return Bins.joined([*parts, bins[start:]])
