"""A design on the rows of one table. It is built a block at a time, so the whole matrix never takes memory."""

from collections.abc import Callable, Iterator, Sequence
from typing import Self

import numpy as np

from galton.engine.job import checkpoint
from galton.engine.regression.design.arithmetic import expand
from galton.engine.regression.design.stored import Design
from galton.engine.regression.predictors import Predictor
from galton.engine.run import run, slices
from galton.engine.shapes import Floats, Ints, Matrix
from galton.engine.table import Table

_CELLS_IN_CACHE = 2**17
_MOST_ROWS_IF_WIDE = 2048
_NO_LOW_PARTS = np.empty((0, 0))


def block_rows(p: int) -> int:
    """Rows in a block: few enough for the cache, but enough to outweigh the p by p result of each."""
    return max(_CELLS_IN_CACHE // (p + 1), min(2 * p, _MOST_ROWS_IF_WIDE))


class DesignMatrix:
    """Blocks are transposed: each of the design's `p` columns is one contiguous row of a block."""

    predictors: list[Predictor]
    """For the rows of a fit: what a Model keeps of their columns."""
    magnitudes: Floats
    """For the rows of a fit: how large each column would be uncentred, which is what the data's rounding follows."""

    def __init__(self, design: Design, values: Sequence[Floats], n: int) -> None:
        self.design, self.layout, self.n = design, design.layout, n
        self.p = len(self.layout.columns)
        self._values, self._scalings, self._block_rows = values, design.scalings(), block_rows(self.p)

    @classmethod
    def on(cls, design: Design, table: Table) -> Self:
        """A stored design on any table. A row with a missing value or an unseen level has NaN."""
        return cls(design, [factor.values(table) for factor in design.factors], table.n)

    def block(self, rows: slice | Ints = slice(None), spare: int = 0) -> Matrix:
        """`p` by rows, and then `spare` more for the caller to fill."""
        values = self._stacked(rows)
        block = np.empty((self.p + spare, values.shape[1]))
        expand(values, self.layout.parts, self.layout.starts, self._scalings, block, _NO_LOW_PARTS)
        return block

    def precise_block(self, rows: slice) -> tuple[Matrix, Matrix]:
        """A block in double-double."""
        values = self._stacked(rows)
        high, low = np.empty((self.p, values.shape[1])), np.empty((self.p, values.shape[1]))
        expand(values, self.layout.parts, self.layout.starts, self._scalings, high, low)
        return high, low

    def each_block[T](self, work: Callable[[slice], T]) -> Iterator[T]:
        """`work(rows)` for the rows of each block, on all cores and in order."""
        checkpoint()
        if self.n <= self._block_rows:
            return iter([work(slice(None))])
        return run(work, slices(self.n, self._block_rows))

    def times(self, estimates: Floats) -> Floats:
        return np.concatenate(list(self.each_block(lambda rows: estimates @ self.block(rows))))

    def _stacked(self, rows: slice | Ints) -> Matrix:
        if len(self._values) == 1:
            return np.ascontiguousarray(self._values[0][None, rows])
        if not self._values:
            return np.empty((0, len(range(self.n)[rows] if isinstance(rows, slice) else rows)))
        return np.array([values[rows] for values in self._values])
