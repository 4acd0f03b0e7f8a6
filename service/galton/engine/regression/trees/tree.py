"""A single decision tree."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from galton.engine.regression.fit import Wanted, base_fields
from galton.engine.regression.trees.grower import Grower, Tree
from galton.engine.regression.trees.kernels.growing import DEEP
from galton.engine.regression.trees.model import TreeModel
from galton.engine.regression.trees.problem import Problem, Stopping
from galton.engine.regression.trees.reading import Reading, TreeNode
from galton.engine.regression.trees.results import TreesFit, by_feature, shares_of_gain
from galton.engine.regression.trees.storage import StoredTrees, require_room_in_a_body
from galton.engine.regression.trees.voting import first_rows, mean_votes, walkers_of
from galton.engine.results import Columns, Described, Records, warn
from galton.engine.shapes import Number

_EFFORT = 16


@dataclass(frozen=True)
class RootSplit(Described):
    """A candidate for the first question."""

    feature: str
    """The predictor."""
    gain: Number
    """How much its best split lowers the impurity."""


@dataclass(frozen=True, kw_only=True)
class TreeFit(TreesFit):
    depth: int
    """The most questions on the way to a leaf."""
    accuracy: float | None = None
    """For a category: the share of the rows used that the tree gets right."""
    rmse: Number | None = None
    """For a number: the root mean squared error on the rows used."""
    root_splits: list[RootSplit]
    """Every predictor, the best first."""
    rules: str
    """The tree as text."""
    nodes: Sequence[TreeNode]
    """The root first, and each node before its children."""

    def main_table(self) -> Columns:
        assert isinstance(self.nodes, Records)
        return {"node": np.arange(len(self.nodes)), **self.nodes.columns}


def tree_grower(problem: Problem, stopping: Stopping) -> Grower:
    return Grower(problem.data, problem.settings(stopping, len(problem.data.x), _EFFORT))


def tree_model(problem: Problem, tree: Tree, wanted: Wanted) -> TreeModel:
    nodes = tree.nodes.narrowed()
    if wanted.model:
        require_room_in_a_body(nodes.stored_bytes)
    return TreeModel.of(problem.outline, StoredTrees.of(nodes))


def fit_tree(problem: Problem, stopping: Stopping, wanted: Wanted) -> TreeFit:
    data, n, classes = problem.data, problem.table.n, problem.outline.classes
    tree = tree_grower(problem, stopping).grow(first_rows(n))
    model, reading = tree_model(problem, tree, wanted), Reading(problem, tree)
    if (depth := int(tree.growth.depths.max())) > DEEP:
        warn("approximate", f"Below depth {DEEP}, splits that leave an eighth of the rows on each side came first.")
    mean_loss = tree.loss(walkers_of(data.x, data.levels), data.y) / n
    return TreeFit(
        depth=depth,
        accuracy=1 - mean_loss if classes else None,
        rmse=None if classes else problem.rmse(mean_loss),
        root_splits=_root_splits(problem, tree),
        importances=shares_of_gain(problem, tree.growth.total_gains),
        rules=reading.rules(),
        nodes=reading.nodes(),
        **base_fields(model, problem.table, wanted),
        **(problem.residual_fields(mean_votes(tree.linked, data.x)) if wanted.residuals else {}),
    )


def _root_splits(problem: Problem, tree: Tree) -> list[RootSplit]:
    """A gain that is rounding alone is 0, as is that of a predictor which cannot split."""
    gains = np.where(tree.growth.root_gains > 1e-15 * tree.growth.impurities[0], tree.growth.root_gains, 0)
    splits = [RootSplit(*pair) for pair in by_feature(problem, problem.unscaled_squares(gains)).items()]
    return [splits[place] for place in np.argsort(-gains, kind="stable")]
