"""What trees say about rows."""

import numpy as np
from numpy.typing import NDArray

from galton.engine.job import checkpoint, reserve
from galton.engine.regression.trees.kernels.layout import Linked, Walk
from galton.engine.regression.trees.kernels.walking import add_votes, descend, poll
from galton.engine.run import run, slices
from galton.engine.shapes import Matrix

Indices = NDArray[np.uint32]

_ROWS_AT_ONCE = (2**10, 2**15)
_WALKS_BETWEEN_CHECKPOINTS = 2**20


def all_rows(x: Matrix) -> Indices:
    return np.arange(x.shape[1], dtype=np.uint32)


def _walk(rows: Indices, leaves: Indices) -> Walk:
    return Walk(rows, np.empty((2, rows.size), np.uint32), np.empty((rows.size, 3), np.int64), leaves)


def find_leaves(tree: Linked, x: Matrix, rows: Indices) -> Indices:
    """The leaf that each row of `x` reaches. Only the entries of `rows` are filled in."""
    walk = _walk(rows, np.empty(x.shape[1], np.uint32))
    descend(tree, 0, x, walk)
    return walk.leaves


class Ballot:
    """The votes of trees on each row: the means of its leaves, or their shares of the classes."""

    def __init__(self, n: int, classes: int) -> None:
        reserve(8 * n * (2 * classes + 6), "the trees' votes")
        self.sums = np.zeros((n, max(1, classes)))
        self.voters = np.zeros(n, np.uint32)

    def add(self, tree: Linked, rows: Indices, leaves: Indices) -> None:
        add_votes(tree, rows, leaves, self.sums, self.voters)

    def means(self) -> Matrix:
        """NaN for a row on which no tree voted."""
        return self.sums / self.voters[:, None]


def mean_votes(trees: Linked, x: Matrix) -> Matrix:
    """Each row's votes are added in the order of the trees, so it does not matter how the rows are shared out."""
    n = x.shape[1]
    ballot, leaves = Ballot(n, trees.classes), np.empty(n, np.uint32)

    def poll_rows(part: slice) -> None:
        walk = _walk(np.arange(part.start, part.stop, dtype=np.uint32), leaves)
        for some in slices(trees.roots.size, _WALKS_BETWEEN_CHECKPOINTS // walk.rows.size):
            checkpoint()
            poll(trees, trees.roots[some], x, walk, ballot.sums, ballot.voters)

    list(run(poll_rows, slices(n, int(np.clip(n // 4 + 1, *_ROWS_AT_ONCE)))))
    return ballot.means()
