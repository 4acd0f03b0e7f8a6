"""What trees say about rows."""

import numpy as np
from numpy.typing import NDArray

from galton.engine.job import checkpoint, reserve
from galton.engine.regression.trees.kernels.layout import MISSING, Linked, Walkers
from galton.engine.regression.trees.kernels.walking import LANES, descend, poll
from galton.engine.run import run, slices
from galton.engine.shapes import Ints, Mask, Matrix

Indices = NDArray[np.uint32]

_FEWEST_ROWS_AT_ONCE, _MOST_ROWS_AT_ONCE = 2048, 16384  # a tree comes into the cache once for each block
_STEPS_BETWEEN_CHECKPOINTS = 2**25


def first_rows(n: int) -> Indices:
    return np.arange(n, dtype=np.uint32)


def walkers_of(x: Matrix, levels: Ints) -> Walkers:
    return Walkers(x.T.copy(), bool(levels.any()), bool(x.max(initial=0) == MISSING))


def find_leaves(tree: Linked, walkers: Walkers) -> Indices:
    leaves = np.empty(len(walkers.x), np.uint32)
    rows = first_rows(leaves.size)
    for part in slices(rows.size, _STEPS_BETWEEN_CHECKPOINTS // (1 + tree.depth)):
        checkpoint()
        descend(tree, 0, walkers, rows[part], leaves[part], np.empty(LANES, np.uint64))
    return leaves


class Ballot:
    """The votes of trees on the rows of `x`: the means of their leaves, or the shares of the classes there."""

    def __init__(self, x: Matrix, classes: int) -> None:
        reserve(8 * x.shape[1] * (2 * classes + 4), "the trees' votes")
        self.x, self._sums = x, np.zeros((x.shape[1], max(1, classes)))
        self.voters = np.zeros(x.shape[1], np.int64)

    def add(self, trees: Linked, left_out: Mask | None = None) -> None:
        """Each tree votes on every row, or on those in its line of `left_out`. A row's votes add up in tree order."""

        def poll_rows(part: slice) -> None:
            walkers, sums = walkers_of(self.x[:, part], trees.levels), self._sums[part]
            lines = np.empty((2, len(sums)), np.uint32)
            for some in slices(
                trees.roots.size, 1 + _STEPS_BETWEEN_CHECKPOINTS // (len(sums) * (1 + trees.depth + trees.classes))
            ):
                checkpoint()
                may_vote = (
                    np.ones((some.stop - some.start, len(sums)), bool)
                    if left_out is None
                    else left_out[some, part].copy()
                )
                poll(trees, some.start, walkers, may_vote, sums, lines, np.empty(LANES, np.uint64))
            self.voters[part] += trees.roots.size if left_out is None else left_out[:, part].sum(axis=0, dtype=np.int32)

        n = self.voters.size
        list(run(poll_rows, slices(n, min(max(n // 8 + 1, _FEWEST_ROWS_AT_ONCE), _MOST_ROWS_AT_ONCE))))

    def means(self) -> Matrix:
        """NaN for a row on which no tree voted."""
        return self._sums / self.voters[:, None]


def mean_votes(trees: Linked, x: Matrix) -> Matrix:
    ballot = Ballot(x, trees.classes)
    ballot.add(trees)
    return ballot.means()
