"""What trees say about rows."""

import numpy as np
from numpy.typing import NDArray

from galton.engine.job import checkpoint, reserve
from galton.engine.regression.trees.kernels.layout import MISSING, Linked, Walkers
from galton.engine.regression.trees.kernels.walking import add_votes, descend, poll
from galton.engine.run import run, slices
from galton.engine.shapes import Ints, Matrix

Indices = NDArray[np.uint32]

_ROWS_ABREAST = 128
_ROWS_AT_ONCE = 2048
_WALKS_BETWEEN_CHECKPOINTS = 2**20


def first_rows(n: int) -> Indices:
    return np.arange(n, dtype=np.uint32)


def walkers_of(x: Matrix, levels: Ints) -> Walkers:
    return Walkers(x.T.copy(), bool(not levels.any() and x.max() < MISSING))


def _abreast() -> Indices:
    return np.empty((2, _ROWS_ABREAST), np.uint32)


def find_leaves(tree: Linked, walkers: Walkers, rows: Indices) -> Indices:
    """The leaf that each walker reaches. Only the entries of `rows` are filled in."""
    leaves = np.empty(len(walkers.x), np.uint32)
    descend(tree, 0, walkers, rows, leaves, _abreast())
    return leaves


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
    ballot = Ballot(x.shape[1], trees.classes)

    def poll_rows(part: slice) -> None:
        walkers, rows = walkers_of(x[:, part], trees.levels), first_rows(part.stop - part.start)
        sums, voters, leaves = ballot.sums[part], ballot.voters[part], np.empty_like(rows)
        for some in slices(trees.roots.size, _WALKS_BETWEEN_CHECKPOINTS // rows.size):
            checkpoint()
            poll(trees, trees.roots[some], walkers, rows, leaves, _abreast(), sums, voters)

    list(run(poll_rows, slices(x.shape[1], _ROWS_AT_ONCE)))
    return ballot.means()
