"""Trees grown on bootstrap samples, and what is kept of each as it arrives."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from galton.engine.job import checkpoint
from galton.engine.regression.trees.grower import Grower, Tree
from galton.engine.regression.trees.problem import Problem
from galton.engine.regression.trees.voting import Indices, all_rows, find_leaves
from galton.engine.run import run, slices
from galton.engine.shapes import Floats, Matrix
from galton.engine.streams import Stream

_CELLS_IN_A_CHUNK = 2**18
_MOST_TREES_IN_A_CHUNK = 25


@dataclass(frozen=True)
class Member:
    """A tree of a forest, with the leaves that rows reach in it."""

    tree: Tree
    out_of_bag: Indices
    """For the rows that it left out."""
    leaves: list[Indices]
    """For each table that the forest is `asked` about."""
    shuffling_losses: Floats | None


@dataclass(frozen=True)
class Bagging:
    grower: Grower
    trees: int
    rows: Indices
    """The rows to draw from."""
    draws: int
    seed: int
    label: str
    asked: Sequence[Matrix] = ()
    shuffled: Problem | None = None
    """What to measure each tree against, for permutation importance."""

    def __iter__(self) -> Iterator[Member]:
        # `asked` has no say in the chunks: it must not change the trees.
        size = min(1 + _CELLS_IN_A_CHUNK // self.grower.data.x.size, _MOST_TREES_IN_A_CHUNK)
        for members in run(self._grow, slices(self.trees, size)):
            yield from members

    def _grow(self, part: slice) -> list[Member]:
        stream = Stream(self.seed, self.label, part.start)
        generator, shuffler = stream.generator(), stream.generator()
        members = []
        for _ in range(part.start, part.stop):
            tree = self.grower.grow(self.rows[generator.integers(self.rows.size, size=self.draws)], stream)
            out_of_bag = find_leaves(tree.linked, self.grower.data.x, tree.left_out)
            leaves = [find_leaves(tree.linked, x, all_rows(x)) for x in self.asked]
            losses = self.shuffled and _shuffling_losses(self.shuffled, tree, shuffler)
            members.append(Member(tree, out_of_bag, leaves, losses))
        return members


def _shuffling_losses(problem: Problem, tree: Tree, generator: np.random.Generator) -> Floats:
    """How much the tree's loss on its left-out rows rises when each feature is shuffled among them (Breiman, 2001)."""
    x, rises = problem.data.x.take(tree.left_out, axis=1), np.zeros(len(problem.data.x))
    rows, shuffle = all_rows(x), generator.permutation(tree.left_out.size)

    def loss() -> float:
        return float(problem.losses(tree.left_out, tree.predict(x, rows)).sum())

    unshuffled = loss()
    for feature in np.flatnonzero(np.bincount(tree.growth.questions // 2)[1:]):
        checkpoint()
        intact, x[feature] = x[feature].copy(), x[feature, shuffle]
        rises[feature] = loss() - unshuffled
        x[feature] = intact
    return rises
