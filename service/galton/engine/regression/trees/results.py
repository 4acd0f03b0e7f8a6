"""What the results of a tree and a forest share."""

from collections.abc import Sequence
from dataclasses import dataclass

from galton.engine.regression.fit import BaseFit
from galton.engine.regression.trees.problem import Problem
from galton.engine.shapes import Floats, Number

type MeanOrClass = float | str


@dataclass(frozen=True, kw_only=True)
class TreesFit(BaseFit):
    fitted: Sequence[MeanOrClass] | None = None  # type: ignore[assignment]
    """The fitted value or class of each row used, with `return_residuals`."""
    residuals: Floats | None = None
    """The response less the fitted value, or 1 less the probability of the row's class, with `return_residuals`."""
    importances: dict[str, Number]
    """Each predictor's share of the gain in all splits, or else how much shuffling it raises the error."""


def by_feature(problem: Problem, values: Floats) -> dict[str, float]:
    return {feature.name: value for feature, value in zip(problem.outline.features, values.tolist(), strict=True)}


def shares_of_gain(problem: Problem, total_gains: Floats) -> dict[str, float]:
    return by_feature(problem, total_gains / (total_gains.sum() or 1))
