"""Decision trees and forests."""

from typing import Annotated

from fastapi import APIRouter
from pydantic import Field

from galton.api.fields import Seed, whole
from galton.api.regression.requests import FitRequest
from galton.api.route import compute
from galton.engine.limits import LIMITS
from galton.engine.regression.formula import read_formula
from galton.engine.regression.trees.forest import FeatureRule, ForestFit, Importance, Planting, fit_forest
from galton.engine.regression.trees.problem import CriterionName, Stopping, pose
from galton.engine.regression.trees.tree import TreeFit, fit_tree

router = APIRouter(prefix="/regression", tags=["regression"])

type MaxFeatures = Annotated[int, *whole(1)] | FeatureRule

EXAMPLE = {
    "data": {
        "outlook": ["sun", "sun", "cloud", "rain", "rain", "rain", "cloud", "sun"],
        "humidity": [85, 90, 78, 96, 80, None, 65, 70],
        "play": ["no", "no", "yes", "no", "yes", "yes", "yes", "yes"],
    },
    "formula": "play ~ .",
    "predict": {"outlook": ["rain"], "humidity": [75]},
}


class GrowingRequest(FitRequest):
    formula: str
    """`response ~ predictors`, such as `species ~ .`. `C(y) ~ ...` classifies a numeric response."""
    criterion: CriterionName | None = None
    """What a split lowers: `gini` (the default) or `entropy` for a category, `squared_error` for a number."""
    max_depth: Annotated[int, *whole(0)] | None = None
    """The most questions on the way to a leaf."""
    min_leaf: Annotated[int, *whole(1)] | None = None
    """The fewest rows in a leaf. By default 1, but 5 in a forest for a number."""
    min_gain: float = Field(0, ge=0)
    """The least by which a split must lower its node's impurity."""

    @property
    def stopping(self) -> Stopping:
        return Stopping(self.max_depth, self.min_leaf, self.min_gain)


class TreeRequest(GrowingRequest):
    def is_quick(self) -> bool:
        return self.data.n <= 300 and len(self.data.columns) <= 8 and len(self.formula) <= 200 and not self.predict


class ForestRequest(GrowingRequest):
    trees: Annotated[int, *whole(1, LIMITS.trees)] = 200
    """How many trees to grow."""
    max_features: MaxFeatures | None = None
    """The predictors tried at each split: a count, `sqrt` (for a category), `third` (a number) or `all` (bagging)."""
    importance: Importance = "impurity"
    """Each predictor's share of the gain, or how much shuffling it raises the out-of-bag error."""
    return_model: bool = False
    """Whether to return the Model."""
    seed: Seed


@compute(router, "/tree", EXAMPLE)
def fit_decision_tree(request: TreeRequest) -> TreeFit:
    """Grow one tree with exact splits, for a number or a category."""
    problem = pose(read_formula(request.formula, request.data), request.data, request.criterion)
    return fit_tree(problem, request.stopping, request.wanted)


@compute(router, "/forest", EXAMPLE | {"trees": 25, "seed": 1})
def fit_random_forest(request: ForestRequest) -> ForestFit:
    """Grow trees on bootstrap samples and average them, with out-of-bag errors and prediction intervals."""
    problem = pose(read_formula(request.formula, request.data), request.data, request.criterion, averaged=True)
    planting = Planting(request.trees, request.max_features, request.importance, request.seed)
    return fit_forest(problem, request.stopping, planting, request.wanted)
