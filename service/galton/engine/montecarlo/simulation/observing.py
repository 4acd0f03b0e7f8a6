"""Running a simulation. The first draws are kept; if more follow, they are counted in bins fitted to those."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from operator import add

import numpy as np

from galton.engine.estimate import Estimate
from galton.engine.job import reserve
from galton.engine.montecarlo.driver import SMALLEST_CHUNK, Goal, Outcome, Stopped, accumulate
from galton.engine.montecarlo.moments import Moments
from galton.engine.montecarlo.ranking.grid import Grid
from galton.engine.montecarlo.ranking.quantiles import Targets, Thresholds, between_ranks
from galton.engine.montecarlo.ranking.ranking import Ranking, Sorted
from galton.engine.montecarlo.ranking.sharpening import sharpen
from galton.engine.montecarlo.ranking.tally import Counts, Tally
from galton.engine.montecarlo.simulation.outputs import Observed, mean_of_output
from galton.engine.montecarlo.simulation.simulator import Simulator, power_of_two_within
from galton.engine.run import run
from galton.engine.shapes import Floats, Matrix

# Stratified points would have to be drawn twice for the errors of their quantiles, so more of them are kept.
_MOST_KEPT, _MOST_KEPT_REPLICATED, _MOST_CELLS_KEPT = 2**18, 2**21, 2**23
_BYTES_PER_TALLY = 2**20
_SURE_TO_SHOW = 10
_LONGEST_WAIT = 2**27
"""For an event that has not happened. It may be one that cannot."""


@dataclass(frozen=True)
class _Seen:
    """A chunk has `counts`; the run so far has the `tallies` that they are added to."""

    moments: list[Moments]
    """Of the outputs, and then of the simulator's switches."""
    counts: Sequence[Counts] = ()
    tallies: Sequence[Tally] = ()

    def __add__(self, later: _Seen) -> _Seen:
        for tally, counts in zip(self.tallies, later.counts, strict=True):
            tally.add(counts)
        return _Seen(list(map(add, self.moments, later.moments, strict=True)), tallies=self.tallies)


def observe(simulator: Simulator, goal: Goal, p: Floats, keep_all: bool = False) -> tuple[list[Observed], Stopped]:
    count, replicated = len(simulator.outputs), simulator.replicated
    room = max(power_of_two_within(_MOST_CELLS_KEPT // count), SMALLEST_CHUNK)
    size = goal.n if keep_all else min(goal.n, room, _MOST_KEPT_REPLICATED if replicated else _MOST_KEPT)
    rows_held = 2 + (2 * count if replicated else count)  # replicated draws are also needed unsorted
    reserve(8 * size * rows_held + (count * _BYTES_PER_TALLY if size < goal.n else 0), "the draws")
    kept = np.empty((count, size))
    first = partial(_see, simulator, goal, kept, ())
    means = partial(_means, simulator, goal, lambda seen, index: Sorted.of(kept[index, : seen.moments[0].n]))
    outcome = accumulate(first, goal, means, replicated=replicated, until=size, portable=False)
    ranked: Sequence[tuple[Ranking, Targets]]
    if outcome.stopped == "precision" or outcome.n == goal.n:
        targets = Targets.of(p, outcome.n, goal.confidence)
        sort, rows = partial(_sort, targets, goal.confidence, replicated), list(kept[:, : outcome.n])
        ranked = list(run(sort, rows) if outcome.n >= SMALLEST_CHUNK else map(sort, rows))
    else:
        outcome = _go_on(simulator, goal, outcome, kept)
        targets, bins = Targets.of(p, outcome.n, goal.confidence), [one.bins() for one in outcome.summary.tallies]
        drawer = partial(simulator.output_blocks, goal.seed, outcome.n)
        ranked = sharpen(drawer, bins, targets, goal.confidence, replicated)
    moments = outcome.summary.moments
    return [Observed(one, *ranks) for one, ranks in zip(moments, ranked, strict=False)], outcome.stopped


def _go_on(simulator: Simulator, goal: Goal, pilot: Outcome[_Seen], kept: Matrix) -> Outcome[_Seen]:
    typical, size = kept, pilot.n
    if simulator.has_grid:  # the first draws cover only its start, so the bins are fitted to a coarser one
        typical = np.hstack(list(simulator.output_blocks(goal.seed, size, range(size))))
    tallies = list(run(lambda index: Tally(np.sort(typical[index])).count(kept[index]), range(len(kept))))
    work = partial(_see, simulator, goal, None, [tally.grid for tally in tallies])
    means = partial(_means, simulator, goal, lambda seen, index: seen.tallies[index].bins())
    after = Outcome(_Seen(pilot.summary.moments, tallies=tallies), pilot.n, "n")
    return accumulate(work, goal, means, replicated=simulator.replicated, after=after, bulk=len(tallies))


def _see(simulator: Simulator, goal: Goal, kept: Matrix | None, grids: Sequence[Grid], draws: range) -> _Seen:
    totals: list[Moments] = []
    counts, start = list(map(Counts, grids)), draws.start
    for outputs in simulator.output_blocks(goal.seed, goal.n, draws, switches=goal.precision is not None):
        moments = [Moments.of(values, simulator.replicated) for values in outputs]
        if not all(one.finite for one in moments[: len(simulator.outputs)]):
            simulator.refuse_undefined(goal.seed, goal.n, draws)
        totals = list(map(add, totals, moments, strict=True)) if totals else moments
        for own, grid, values in zip(counts, grids, outputs, strict=False):
            own.add(grid, values)
        if kept is not None:
            for row, values in zip(kept, outputs, strict=False):
                row[start : start + values.size] = values
        start += outputs[0].size
    return _Seen(totals, counts)


def _means(
    simulator: Simulator, goal: Goal, ranked: Callable[[_Seen, int], Ranking], seen: _Seen
) -> Iterator[Estimate]:
    """Those that a precision is tested on."""
    for index, (output, moments) in enumerate(zip(simulator.outputs, seen.moments, strict=False)):
        if output.inputs:
            tails = output.tails(moments, partial(ranked, seen, index))
            yield mean_of_output(output, moments, tails, goal.confidence)
    n, switches = seen.moments[0].n, seen.moments[len(simulator.outputs) :]
    too_soon = any(output.likely_missed(n, _SURE_TO_SHOW) for output in simulator.outputs)
    if n < _LONGEST_WAIT and (too_soon or any(one.low == one.high for one in switches)):
        yield Estimate(seen.moments[0].average)


def _sort(targets: Targets, confidence: float, replicated: bool, values: Floats) -> tuple[Ranking, Targets]:
    if not (replicated and targets.p.size):
        values.sort()
        return Sorted(values), targets
    ranking = Sorted.of(values)
    thresholds = Thresholds(between_ranks(ranking, targets.ranks[0], targets.n))
    return ranking, targets.replicated(thresholds.below(thresholds.count(values)), confidence)
