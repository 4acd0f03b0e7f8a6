"""Trees of several depths. One is grown for each fold, and every depth is read off it."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from galton.engine.job import checkpoint, report, reserve
from galton.engine.regression.comparison.results import Candidate, Comparison, conclude
from galton.engine.regression.fit import Wanted
from galton.engine.regression.folds import Folds
from galton.engine.regression.trees.grower import Tree
from galton.engine.regression.trees.kernels.layout import LEAF
from galton.engine.regression.trees.model import TreeModel
from galton.engine.regression.trees.problem import Problem, Stopping
from galton.engine.regression.trees.tree import tree_grower, tree_model
from galton.engine.regression.trees.voting import find_leaves, first_rows, walkers_of
from galton.engine.results import warn
from galton.engine.run import run
from galton.engine.shapes import Floats, Mask


def compare_depths(problem: Problem, depths: Sequence[int], wanted: Wanted, *, folds: int, seed: int) -> Comparison:
    n, grower = problem.table.n, tree_grower(problem, Stopping(max_depth=max(depths)))
    dealt, every_row = Folds.deal(n, folds, seed), first_rows(n)

    def held_out_losses(fold: int) -> Floats:
        tree = grower.grow(dealt.training(fold).astype(np.uint32))
        return _losses(tree, tree.left_out, depths)

    def model_at(depth: int) -> TreeModel:
        return tree_model(problem, tree_grower(problem, Stopping(max_depth=depth)).grow(every_row), wanted)

    reserve(8 * problem.data.x.size, "the rows being scored")
    held_out = np.zeros(len(depths))
    for done, losses in enumerate(run(held_out_losses, range(dealt.count)), 1):
        held_out += losses
        report(done, dealt.count)
    whole = grower.grow(every_row)
    questions_above = np.bincount(whole.growth.depths[whole.growth.questions != LEAF])
    candidates = [
        Candidate(
            label=f"depth {depth}",
            parameters=1 + int(questions_above[:depth].sum()),
            refit=partial(model_at, depth),
            **_scores(problem, whole, own, other),
        )
        for depth, own, other in zip(depths, _losses(whole, ~whole.left_out, depths), held_out, strict=True)
    ]
    unscored = ("aicc", "bic", "coefficient_norm") + ("rss", "r_squared", "cv_rmse") * bool(problem.outline.classes)
    warn("undefined", f"These trees have no {', '.join(unscored)}.", None, unscored)
    return conclude(candidates, "cv", problem.table, problem.y, wanted, folds=dealt.count, seed=seed)


def _losses(tree: Tree, rows: Mask, depths: Sequence[int]) -> Floats:
    """The total loss on these rows, if the tree stopped at each depth."""
    data, totals = tree.data, []
    leaves, y = find_leaves(tree.linked, walkers_of(data.x.compress(rows, axis=1), data.levels)), data.y[rows]
    for depth in depths:
        checkpoint()
        # In preorder, a node's ancestor at some depth is the last node before it that is no deeper.
        kept = np.flatnonzero(is_kept := tree.growth.depths <= depth).astype(np.uint32)
        totals.append(tree.loss_at(kept[np.cumsum(is_kept)[leaves] - 1], y))
    return np.array(totals)


def _scores(problem: Problem, whole: Tree, training_loss: float, held_out_loss: float) -> dict[str, Any]:
    n = problem.table.n
    if problem.outline.classes:
        return {"accuracy": float(1 - training_loss / n), "cv_accuracy": float(1 - held_out_loss / n)}
    return {
        "rss": float(problem.unscaled_squares(training_loss)),
        "r_squared": float(1 - training_loss / n / whole.growth.impurities[0]),
        "cv_rmse": problem.rmse(held_out_loss / n),
    }
