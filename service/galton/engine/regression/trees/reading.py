"""A grown tree as people read it: its nodes, and its rules."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np
import orjson
from numpy.typing import NDArray

from galton.engine.errors import listed, quoted
from galton.engine.job import checkpoint, reserve
from galton.engine.regression.trees.grower import Tree
from galton.engine.regression.trees.kernels.layout import CHILDREN, LARGEST, LEAF
from galton.engine.regression.trees.problem import Problem
from galton.engine.regression.trees.results import MeanOrClass
from galton.engine.results import Described, Records
from galton.engine.run import slices
from galton.engine.shapes import Floats, Ints, Number
from galton.engine.table import Column

Objects = NDArray[np.object_]

_BYTES_PER_NODE = 700
_LINES_AT_ONCE = 2**15
_LEVELS_IN_A_RULE = 30


@dataclass(frozen=True)
class TreeNode(Described):
    """A question, or a leaf."""

    feature: str | None
    """The predictor asked about. In a leaf it is `null`, as are the next five fields."""
    threshold: float | None
    """For a number: a row goes left when it is at most this."""
    levels: list[str] | None
    """For a category: a row goes left when it is among these."""
    missing: Literal["left", "right"] | None
    """Where a row goes that has no value for the predictor."""
    left: int | None
    """The index of the left child."""
    right: int | None
    """The index of the right child."""
    n: int
    """The rows in it."""
    impurity: Number
    """Their mean squared error, Gini's index, or entropy in bits."""
    prediction: MeanOrClass
    """Their mean, or their commonest class."""


def _objects(values: Sequence[Any]) -> Objects:
    return np.fromiter(values, object, len(values))


def _texts(numbers: Floats) -> Objects:
    """The shortest exact text of each number, ten times sooner than by `repr`."""
    written = orjson.dumps(numbers, option=orjson.OPT_SERIALIZE_NUMPY)[1:-1].decode() + ","
    return _objects(written.replace(".0,", ",").split(",")[: numbers.size])


class Reading:
    def __init__(self, problem: Problem, tree: Tree) -> None:
        self.problem, self.outline, self.growth = problem, problem.outline, tree.growth
        self.size = tree.growth.questions.size
        indents = 9 * int(tree.growth.depths.sum())
        reserve(_BYTES_PER_NODE * self.size + indents + 16 * tree.growth.lists.size, "the tree's nodes and rules")
        self.splits = np.flatnonzero(tree.growth.questions != LEAF)
        asked, self.missing_go_left = np.divmod(tree.growth.questions[self.splits].astype(np.intp), 2)
        self.features = asked - 1
        self.values, seats = tree.linked.values[self.splits], np.empty(self.size, np.intp)
        seats[tree.linked.seated] = np.arange(self.size)
        self.rights = tree.linked.seated[tree.linked.links[seats[self.splits], CHILDREN] + 1]
        self.is_set = self.outline.levels[self.features] > 0
        self.names = _objects([feature.name for feature in self.outline.features])[self.features]

    @cached_property
    def _sets(self) -> Objects:
        """The levels that go left, for each split of a category."""
        lists, features = self.growth.lists.tolist() if self.is_set.any() else [], self.outline.features
        starts = zip(self.features[self.is_set].tolist(), self.values[self.is_set].astype(int).tolist(), strict=True)
        levels = [feature.levels or [] for feature in features]
        return _objects([[levels[one][code] for code in lists[at + 1 : at + 1 + lists[at]]] for one, at in starts])

    @cached_property
    def _predictions(self) -> NDArray[Any]:
        if self.outline.classes:
            return _objects(self.outline.classes)[self.growth.predictions.astype(np.intp)]
        return self.outline.unscaled(self.growth.predictions)

    def _at(self, nodes: Ints, values: NDArray[Any]) -> Objects:
        column = np.empty(self.size, object)
        column[nodes] = values
        return column

    def nodes(self) -> Records[TreeNode]:
        splits = self.splits
        columns = {
            "feature": self._at(splits, self.names),
            "threshold": self._at(splits[~self.is_set], self.values[~self.is_set]),
            "levels": self._at(splits[self.is_set], self._sets),
            "missing": self._at(splits, _objects(["right", "left"])[self.missing_go_left]),
            "left": self._at(splits, splits + 1),
            "right": self._at(splits, self.rights),
            "n": self.growth.weights,
            "impurity": self.problem.unscaled_squares(self.growth.impurities),
            "prediction": self._predictions,
        }
        return Records(TreeNode, columns)

    def rules(self) -> str:
        """A line for each branch, indented under the branch that it continues."""
        depths, leaves = self.growth.depths, np.flatnonzero(self.growth.questions == LEAF)
        lines = np.empty((self.size, 8), object)
        lines.fill("")
        lines[:, 0] = _objects(["\n" + "|  " * (depth - 1) for depth in range(depths.max() + 1)])[depths]
        for children, condition in zip((self.splits + 1, self.rights), self._conditions(), strict=True):
            lines[children, 1:5] = condition
        sizes, size_of_leaf = np.unique(self.growth.weights[leaves], return_inverse=True)
        lines[leaves, 5] = ": " * (self.size > 1) + f"{self.outline.response.name} = "
        lines[leaves, 6] = self._outcomes(leaves)
        lines[leaves, 7] = _objects([f" (n = {size})" for size in sizes.tolist()])[size_of_leaf]
        parts = []
        for part in slices(self.size, _LINES_AT_ONCE):
            checkpoint()
            parts.append("".join(lines[part].ravel().tolist()))
        return "".join(parts).lstrip("\n")

    def _conditions(self) -> Objects:
        """For the left and the right of each split: the predictor, a relation, a value, and a word on the missing."""
        words = np.empty((2, self.splits.size, 4), object)
        words[0, :, 1], words[1, :, 1], words[:, :, 3] = " <= ", " > ", ""
        words[:, :, 0], words[:, :, 2] = self.names, _texts(self.values)
        is_only_gaps = self.values == LARGEST
        if self.is_set.any():
            words[0, self.is_set, 1], words[1, self.is_set, 1] = " in ", " not in "
            words[:, self.is_set, 2] = _objects([f"({listed(levels, _LEVELS_IN_A_RULE)})" for levels in self._sets])
            is_only_gaps[self.is_set] = [not levels for levels in self._sets]
        if any(is_date := [bool(feature.date) for feature in self.outline.features]):
            dates, label = np.array(is_date)[self.features] & ~is_only_gaps, Column(self.values, "date").label
            words[:, dates, 2] = _objects([label(value) for value in self.values[dates].tolist()])
        if (has_gaps := self.problem.data.has_missing[self.features]).any():
            words[1 - self.missing_go_left[has_gaps], has_gaps, 3] = " or missing"
            words[:, is_only_gaps, 1:] = [" is not missing", "", ""]
            words[1 - self.missing_go_left[is_only_gaps], is_only_gaps, 1] = " is missing"
        return words

    def _outcomes(self, leaves: Ints) -> Objects:
        if self.outline.classes:
            return _objects([quoted(one) for one in self.outline.classes])[self.growth.predictions[leaves].astype(int)]
        # Six digits, and as many more as an offset takes up.
        scaled = self.growth.predictions[leaves]
        offset = abs(scaled).min() / (np.ptp(scaled) or math.inf)
        form = f"%.{min(17, 6 + int(math.log10(1 + offset)))}g,"
        return _objects((form * leaves.size % tuple(self._predictions[leaves].tolist())).split(",")[:-1])
