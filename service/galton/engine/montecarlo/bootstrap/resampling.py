"""Drawing rows with replacement, and leaving rows out. Each stratum's rows stand together."""

from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import NDArray

from galton.engine.job import report, reserve
from galton.engine.kernels import In, Out, Out2, kernel
from galton.engine.montecarlo.bootstrap.statistic import Statistic
from galton.engine.run import run, slices
from galton.engine.shapes import Floats, Ints
from galton.engine.streams import Stream

_CELLS_IN_A_BLOCK = 2**18
_BLOCKS_IN_A_CHUNK = 8
_MOST_ROWS_TO_SEND = 100_000
_JACKKNIFE_GROUPS, _FEWEST_GROUPS_IN_A_STRATUM = 1_000, 5


@dataclass(frozen=True)
class Resampler:
    statistic: Statistic
    edges: Ints
    """The row at which each stratum starts, and then the number of rows."""
    seed: int

    @property
    def n(self) -> int:
        return int(self.edges[-1])

    def resample(self, resamples: int) -> tuple[Floats, Floats]:
        """The statistic of each resample, and the shares of rows that were drawn 0, 1, 2 and more times."""
        reserve(32 * resamples + 64 * max(self.n, _CELLS_IN_A_BLOCK), "the resamples")
        replicates, tally = np.empty(resamples), np.zeros(4, np.int64)
        chunks = self._chunks(resamples)
        results = run(self._draw, chunks, portable=self.n <= _MOST_ROWS_TO_SEND)
        for chunk, (values, more) in zip(chunks, results, strict=True):
            replicates[chunk] = values
            tally += more
            report(chunk.stop, resamples)
        return replicates, tally / tally.sum()

    def influences(self) -> Floats:
        """The jackknife's measure of how far each row moves the statistic, as a share of the farthest.

        Beyond 1,000 rows it leaves out random groups instead, which estimates the same skewness in linear time
        (Efron and Narasimhan, 2020).
        """
        sizes = np.diff(self.edges)
        groups = np.minimum(sizes, max(_JACKKNIFE_GROUPS // sizes.size, _FEWEST_GROUPS_IN_A_STRATUM))
        firsts = np.cumsum(groups) - groups
        group_of = np.arange(self.n, dtype=np.int32)
        if groups.sum() < self.n:
            shuffle = Stream(self.seed, "jackknife").generator().permutation
            dealt = [first + shuffle(size) % count for first, size, count in zip(firsts, sizes, groups, strict=True)]
            group_of = np.concatenate(dealt).astype(np.int32)
        values = np.concatenate(list(run(partial(self._leave_out, group_of), self._chunks(int(groups.sum())))))
        values = np.where(np.repeat(groups, groups) > 1, values - values[np.isfinite(values).argmax()], 0)
        means = np.add.reduceat(values, firsts) / groups
        influences = (np.repeat(means, groups) - values) * np.repeat(1 - 1 / groups, groups)
        return influences / float(np.abs(influences).max())

    def _chunks(self, resamples: int) -> list[slice]:
        return slices(resamples, max(1, _BLOCKS_IN_A_CHUNK * _CELLS_IN_A_BLOCK // self.n))

    def _blocks(self, chunk: slice) -> list[range]:
        size = max(1, _CELLS_IN_A_BLOCK // self.n)
        return [range(start, min(start + size, chunk.stop)) for start in range(chunk.start, chunk.stop, size)]

    def _draw(self, chunk: slice) -> tuple[Floats, Ints]:
        stream, tally, values = Stream(self.seed, "bootstrap", chunk.start), np.zeros(4, np.int64), []
        for block in self._blocks(chunk):
            counts = np.zeros((len(block), self.n), np.uint8)
            _count_draws(stream.bits((counts.size + 1) // 2).view(np.uint32), self.edges, counts)
            _tally(counts.ravel(), tally)
            values.append(self.statistic(counts))
        return np.concatenate(values), tally

    def _leave_out(self, group_of: NDArray[np.int32], chunk: slice) -> Floats:
        kept = (group_of != np.array(block, np.int32)[:, None] for block in self._blocks(chunk))
        return np.concatenate([self.statistic(rows.view(np.uint8)) for rows in kept])


@kernel
def _count_draws(choices: In[np.uint32], edges: In[np.int64], counts: Out2[np.uint8]) -> None:
    for resample in range(len(counts)):
        for stratum in range(edges.size - 1):
            rows = counts[resample, edges[stratum] : edges[stratum + 1]]
            own = choices[resample * counts.shape[1] + edges[stratum] :]
            for draw in range(rows.size):
                rows[np.uint64(own[draw]) * np.uint64(rows.size) >> np.uint64(32)] += 1


@kernel
def _tally(counts: In[np.uint8], tally: Out[np.int64]) -> None:
    """Narrow totals fill vector registers better."""
    never = once = twice = np.uint32(0)
    for index in range(counts.size):
        never = np.uint32(never + (counts[index] == 0))
        once = np.uint32(once + (counts[index] == 1))
        twice = np.uint32(twice + (counts[index] == 2))
    tally[0] += never
    tally[1] += once
    tally[2] += twice
    tally[3] += counts.size - np.int64(never) - np.int64(once) - np.int64(twice)
