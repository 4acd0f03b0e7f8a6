"""Bagging and random forests."""

import math
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from galton.engine.errors import Refusal
from galton.engine.job import report, reserve
from galton.engine.regression.fit import Wanted, base_fields
from galton.engine.regression.trees.bagging import Bagging
from galton.engine.regression.trees.grower import Grower
from galton.engine.regression.trees.intervals import learn_errors
from galton.engine.regression.trees.kernels.layout import Training
from galton.engine.regression.trees.model import ForestModel
from galton.engine.regression.trees.ordering import for_trying
from galton.engine.regression.trees.problem import Problem, Stopping
from galton.engine.regression.trees.results import TreesFit, by_feature, shares_of_gain
from galton.engine.regression.trees.storage import Nodes, StoredTrees, require_room_in_a_body
from galton.engine.regression.trees.voting import Ballot, first_rows
from galton.engine.results import Columns, Described, warn, with_warnings
from galton.engine.shapes import Matrix, Number, Unsent

FeatureRule = Literal["sqrt", "third", "all"]
Importance = Literal["impurity", "permutation"]

_COPIES_OF_A_MODEL = 4  # its trees, those joined, their text, and the reply


@dataclass(frozen=True)
class Planting:
    """How a forest differs from a tree."""

    trees: int
    max_features: int | FeatureRule | None
    importance: Importance
    seed: int


@dataclass(frozen=True)
class OutOfBag(Described):
    """How well each row is predicted by the trees that were grown without it."""

    n: int
    """The rows that some tree left out."""
    rmse: Number | None = None
    """For a number: the root mean squared error."""
    r_squared: Number | None = None
    """For a number: the share of its variance that is explained."""
    accuracy: Number | None = None
    """For a category: the share of rows predicted right."""
    confusion: dict[str, dict[str, int]] | None = None
    """For a category: the rows of each true class, counted by predicted class."""


@dataclass(frozen=True, kw_only=True)
class ForestFit(TreesFit):
    out_of_bag: OutOfBag
    """An estimate of the error on new rows."""
    in_bag_fraction: float
    """The mean share of the rows that a tree was grown on: about 0.632."""
    trees: int
    """The trees grown."""
    max_features: int
    """The predictors tried at each split."""
    seed: int
    """The seed that gives this forest again."""
    importance: Unsent[Importance]

    def main_table(self) -> Columns:
        return {"feature": list(self.importances), "importance": list(self.importances.values())}


class _Harvest:
    """What is wanted of the trees, gathered as they grow. They are only kept for a Model."""

    def __init__(self, data: Training, new_x: Matrix | None, wanted: Wanted) -> None:
        self.data, self.keeps_trees, classes = data, wanted.model, data.criterion.classes
        self.out_of_bag = Ballot(data.x, classes)
        self.fitted = Ballot(data.x, classes) if wanted.residuals else None
        self.new = None if new_x is None else Ballot(new_x, classes)
        self.importances = np.zeros(len(data.x))
        self.kept: list[Nodes] = []

    def gather(self, bagging: Bagging) -> None:
        done = 0
        for grove in bagging:
            if self.keeps_trees:
                self._keep(grove.nodes, bagging.trees)
            trees = grove.nodes.linked(self.data.levels, self.data.criterion.classes)
            self.out_of_bag.add(trees, grove.left_out)
            for ballot in filter(None, (self.fitted, self.new)):
                ballot.add(trees)
            self.importances += grove.importances.sum(axis=0)
            report(done := done + grove.nodes.trees, bagging.trees)

    def _keep(self, nodes: Nodes, trees: int) -> None:
        if not self.kept:  # the first grove tells the size of all
            require_room_in_a_body(size := nodes.stored_bytes / nodes.trees * trees)
            reserve(_COPIES_OF_A_MODEL * size, "the Model")
        self.kept.append(nodes)


def fit_forest(problem: Problem, stopping: Stopping, planting: Planting, wanted: Wanted) -> ForestFit:
    data, outline, n, new = problem.data, problem.outline, problem.table.n, wanted.predict
    max_features = _feature_count(planting.max_features or ("sqrt" if outline.classes else "third"), len(data.x))
    stopping = replace(stopping, min_leaf=stopping.min_leaf or (1 if outline.classes else 5))
    grower = Grower(for_trying(data, max_features), problem.settings(stopping, max_features, effort=1))
    shuffles = planting.importance == "permutation"
    harvest = _Harvest(data, outline.read(new) if new else None, wanted)
    harvest.gather(Bagging(grower, planting.trees, first_rows(n), n, planting.seed, "forest", shuffles))

    out_of_bag, times_left_out = harvest.out_of_bag.means(), int(harvest.out_of_bag.voters.sum())
    if not outline.classes and (new or wanted.model):
        outline = outline.model_copy(update={"errors": learn_errors(data, out_of_bag[:, 0], planting.seed)})
    model = ForestModel.of(outline, StoredTrees.of(Nodes.joined(harvest.kept))) if wanted.model else outline
    fields = base_fields(model, problem.table, replace(wanted, predict=None))
    if new and (ballot := harvest.new):
        fields["predictions"] = with_warnings(
            lambda: model.predictions(new, ballot.x, ballot.means(), wanted.confidence)
        )
    if harvest.fitted:
        fields |= problem.residual_fields(harvest.fitted.means())
    return ForestFit(
        out_of_bag=_score(problem, out_of_bag),
        in_bag_fraction=1 - times_left_out / (n * planting.trees),
        importances=(
            by_feature(problem, problem.unscaled_squares(harvest.importances / times_left_out))
            if shuffles
            else shares_of_gain(problem, harvest.importances)
        ),
        importance=planting.importance,
        trees=planting.trees,
        max_features=max_features,
        seed=planting.seed,
        **fields,
    )


def _feature_count(wanted: int | FeatureRule, p: int) -> int:
    if isinstance(wanted, str):
        return {"sqrt": math.isqrt(p), "third": max(1, p // 3), "all": p}[wanted]
    if wanted > p:
        raise Refusal(f"`max_features` is {wanted:,}, but there are only {p:,} predictors.", pointer="#/max_features")
    return wanted


def _score(problem: Problem, votes: Matrix) -> OutOfBag:
    scored = ~np.isnan(votes[:, 0])
    y, votes, n = problem.data.y[scored], votes[scored], int(scored.sum())
    if n < scored.size:
        message = (
            f"{scored.size - n:,} of {scored.size:,} rows are in every tree's sample, and have no out-of-bag error."
        )
        warn("approximate", message, "#/trees", ("out_of_bag",) * (n == 0))
    if classes := problem.outline.classes:
        pairs = y.astype(np.intp) * len(classes) + votes.argmax(axis=1)
        counts = np.bincount(pairs, minlength=len(classes) ** 2).reshape(len(classes), -1)
        rows = [dict(zip(classes, row, strict=True)) for row in counts.tolist()]
        return OutOfBag(n, accuracy=float(counts.trace() / n), confusion=dict(zip(classes, rows, strict=True)))
    squares, variation = np.square(y - votes[:, 0]).sum(), np.square(y - y.sum() / n).sum()
    return OutOfBag(n, rmse=problem.rmse(squares / n), r_squared=float(1 - squares / variation))
