"""A single decision tree."""

from collections.abc import Sequence
from dataclasses import dataclass, fields

import numpy as np

from galton.engine.regression.fit import Wanted, base_fields
from galton.engine.regression.trees.grower import Grower, Tree, total_loss
from galton.engine.regression.trees.kernels.growing import DEEP
from galton.engine.regression.trees.model import TreeModel
from galton.engine.regression.trees.problem import Problem, Stopping
from galton.engine.regression.trees.reading import Reading, TreeNode
from galton.engine.regression.trees.results import TreesFit, by_feature, shares_of_gain
from galton.engine.regression.trees.storage import StoredTrees, require_room_in_a_body
from galton.engine.regression.trees.voting import first_rows, mean_votes
from galton.engine.results import Columns, Described, warn
from galton.engine.shapes import Floats, Number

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
        columns = {one.name: getattr(self.nodes, one.name) for one in fields(TreeNode)}
        return {"node": np.arange(len(self.nodes)), **columns}


def tree_grower(problem: Problem, stopping: Stopping) -> Grower:
    return Grower(problem.data, problem.settings(stopping, len(problem.data.x), _EFFORT))


def tree_model(problem: Problem, tree: Tree, wanted: Wanted) -> TreeModel:
    nodes = tree.nodes.narrowed()
    if wanted.model:
        require_room_in_a_body(nodes.stored_bytes)
    return TreeModel.of(problem.outline, StoredTrees.of(nodes))


def fit_tree(problem: Problem, stopping: Stopping, wanted: Wanted) -> TreeFit:
    x, rows = problem.data.x, first_rows(problem.table.n)
    tree = tree_grower(problem, stopping).grow(rows)
    model = tree_model(problem, tree, wanted)
    if (depth := int(tree.growth.depths.max())) > DEEP:
        warn("approximate", f"Below depth {DEEP}, splits that leave an eighth of the rows on each side came first.")
    gains = by_feature(problem, problem.unscaled_squares(_root_gains(tree)))
    ranking = np.argsort(-_root_gains(tree), kind="stable").tolist()
    root_splits = [RootSplit(*pair) for pair in gains.items()]
    votes, classes = mean_votes(tree.linked, x), problem.outline.classes
    mean_loss = total_loss(problem.data, votes.argmax(axis=1) if classes else votes[:, 0], problem.data.y) / rows.size
    reading = Reading(problem, tree)
    return TreeFit(
        depth=depth,
        accuracy=1 - mean_loss if classes else None,
        rmse=None if classes else problem.rmse(mean_loss),
        root_splits=[root_splits[place] for place in ranking],
        importances=shares_of_gain(problem, tree.growth.total_gains),
        rules=reading.rules(),
        nodes=reading.nodes(),
        **base_fields(model, problem.table, wanted),
        **(problem.residual_fields(votes) if wanted.residuals else {}),
    )


def _root_gains(tree: Tree) -> Floats:
    """A gain that is rounding alone is 0, as is that of a predictor which cannot split."""
    gains = tree.growth.root_gains
    return np.where(gains > 1e-15 * tree.growth.impurities[0], gains, 0)
