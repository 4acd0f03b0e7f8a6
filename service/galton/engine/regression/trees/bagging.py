"""Trees grown on bootstrap samples, and what is kept of each as it arrives."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from galton.engine.job import checkpoint
from galton.engine.regression.trees.grower import Grower, Tree
from galton.engine.regression.trees.kernels.layout import Walkers
from galton.engine.regression.trees.problem import Problem
from galton.engine.regression.trees.voting import Indices, find_leaves, first_rows
from galton.engine.run import run, slices
from galton.engine.shapes import Floats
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
    problem: Problem
    grower: Grower
    trees: int
    rows: Indices
    """The rows to draw from."""
    draws: int
    seed: int
    label: str
    asked: Sequence[Walkers] = ()
    shuffles: bool = False
    """Whether to measure permutation importance."""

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
            out_of_bag = find_leaves(tree.linked, self.problem.walkers, tree.left_out)
            leaves = [find_leaves(tree.linked, walkers, first_rows(len(walkers.x))) for walkers in self.asked]
            losses = _shuffling_losses(self.problem, tree, shuffler) if self.shuffles else None
            members.append(Member(tree, out_of_bag, leaves, losses))
        return members


def _shuffling_losses(problem: Problem, tree: Tree, generator: np.random.Generator) -> Floats:
    """How much the tree's loss on its left-out rows rises when each feature is shuffled among them (Breiman, 2001)."""
    x, rises = problem.walkers.x[tree.left_out], np.zeros(len(problem.data.x))
    walkers, rows, shuffle = problem.walkers._replace(x=x), first_rows(len(x)), generator.permutation(len(x))

    def loss() -> float:
        return float(problem.losses(tree.left_out, tree.predict(walkers, rows)).sum())

    unshuffled = loss()
    for feature in np.flatnonzero(np.bincount(tree.growth.questions // 2)[1:]):
        checkpoint()
        intact = x[:, feature].copy()
        x[:, feature] = intact[shuffle]
        rises[feature] = loss() - unshuffled
        x[:, feature] = intact
    return rises
