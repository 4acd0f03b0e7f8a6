"""Trees grown on bootstrap samples, and handed on in groves."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from galton.engine.job import checkpoint, reserve
from galton.engine.regression.trees.grower import Grower, Tree
from galton.engine.regression.trees.kernels.layout import Training
from galton.engine.regression.trees.storage import Nodes
from galton.engine.regression.trees.voting import Indices, walkers_of
from galton.engine.run import run, slices
from galton.engine.shapes import Floats, Mask
from galton.engine.streams import Stream

_CELLS_IN_A_CHUNK = 2**18
_MOST_TREES_IN_A_CHUNK = 25
_ROWS_IN_A_GROVE = 2**20
_BYTES_PER_ROW_OF_A_GROVE = 60


@dataclass(frozen=True)
class Grove:
    """Some trees of a forest. They vote together, so that the rows are read once for all of them."""

    nodes: Nodes
    left_out: Mask
    """For each tree, the rows that it was not grown on."""
    importances: Floats
    """For each tree, the total gain of each feature, or the rise in its loss when that is shuffled."""

    @classmethod
    def joined(cls, parts: list[Grove]) -> Grove:
        left_out, importances = (
            np.vstack([getattr(one, name) for one in parts]) for name in ("left_out", "importances")
        )
        return cls(Nodes.joined([one.nodes for one in parts]), left_out, importances)


@dataclass(frozen=True)
class Bagging:
    grower: Grower
    trees: int
    rows: Indices
    """The rows to draw from."""
    draws: int
    seed: int
    label: str
    shuffles: bool = False
    """Whether to measure importance by permutation."""

    def __iter__(self) -> Iterator[Grove]:
        p, n = self.grower.data.x.shape
        chunks = slices(self.trees, min(1 + _CELLS_IN_A_CHUNK // (p * n), _MOST_TREES_IN_A_CHUNK))
        reserve(_BYTES_PER_ROW_OF_A_GROVE * min(self.trees * n, _ROWS_IN_A_GROVE + n), "the newest trees")
        reserve(16 * p * n * self.shuffles, "the rows being shuffled")
        waiting: list[Grove] = []
        for chunk, trees in zip(chunks, run(self._grow, chunks), strict=True):
            waiting += trees
            if len(waiting) * n >= _ROWS_IN_A_GROVE or chunk.stop == self.trees:
                yield Grove.joined(waiting)
                waiting = []

    def _grow(self, chunk: slice) -> list[Grove]:
        stream = Stream(self.seed, self.label, chunk.start)
        shuffler, grown = Stream(self.seed, "shuffles", chunk.start).generator() if self.shuffles else None, []
        for _ in range(chunk.start, chunk.stop):
            places = (self.rows.size * stream.uniforms(self.draws)).astype(np.intp)
            tree = self.grower.grow(self.rows.take(places), stream)
            rises = _shuffling_losses(self.grower.data, tree, shuffler) if shuffler else tree.growth.total_gains
            grown.append(Grove(tree.nodes.narrowed(), tree.left_out, rises))
        return grown


def _shuffling_losses(data: Training, tree: Tree, generator: np.random.Generator) -> Floats:
    """How much the tree's loss on its left-out rows rises when each feature is shuffled among them (Breiman, 2001)."""
    walkers, y = walkers_of(data.x.compress(tree.left_out, axis=1), data.levels), data.y[tree.left_out]
    shuffle, rises = generator.permutation(y.size), np.zeros(len(data.x))
    unshuffled = tree.loss(walkers, y)
    for feature in np.flatnonzero(np.bincount(tree.growth.questions // 2)[1:]):
        checkpoint()
        intact = walkers.x[:, feature].copy()
        walkers.x[:, feature] = intact[shuffle]
        rises[feature] = tree.loss(walkers, y) - unshuffled
        walkers.x[:, feature] = intact
    return rises
