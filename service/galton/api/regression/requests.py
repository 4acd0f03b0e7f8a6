"""The options that fits share."""

import math
from typing import Annotated, Self

from pydantic import Field, model_validator

from galton.api.fields import Confidence, Data, GroupedRequest, whole
from galton.engine.errors import Refusal
from galton.engine.limits import LIMITS
from galton.engine.regression.fit import Wanted
from galton.engine.regression.formula import read_formula
from galton.engine.regression.losses import Loss
from galton.engine.regression.noise import FITTED, ErrorSpec

QUICK_COLUMNS = 12
QUICK_FORMULA = 200

type Level = str | bool | float
type Sigma = Annotated[float, Field(gt=0)] | str
FormulaText = Annotated[str, Field(description="`response ~ terms`, such as `log(y) ~ x + x^2 + group`.")]
Baselines = Annotated[
    dict[str, Level] | None,
    Field(description="The baseline level of a category, by column. By default it is the first in sorted order."),
]
FoldCount = Annotated[
    int,
    *whole(2, LIMITS.folds),
    Field(description="The folds of cross-validation. With fewer rows than this, each row is a fold."),
]


class FitRequest(GroupedRequest):
    predict: Data | None = None
    """Rows to predict. The answer is under `predictions`."""
    confidence: Confidence = 0.95
    return_residuals: bool = False
    """Whether to return `fitted` and `residuals`."""
    return_model: bool = True
    """Whether to return the Model."""

    @property
    def wanted(self) -> Wanted:
        return Wanted(self.confidence, self.predict, self.return_residuals, self.return_model)

    @property
    def rows(self) -> int:
        """Those to fit, and those to predict."""
        return self.data.n + (self.predict.n if self.predict else 0)

    def has_few_columns(self, text: str) -> bool:
        """Whether a formula is short, and its design narrow."""
        if len(text) > QUICK_FORMULA:
            return False
        try:
            formula = read_formula(text, self.data)
        except Refusal:
            return False
        columns = self.data.columns
        levels = [
            self.data.n if factor.categorical else len(columns[factor.name].levels) if factor.expression is None else 0
            for factor in formula.factors
        ]
        return sum(math.prod(levels[factor] or 1 for factor in term) for term in formula.terms) <= QUICK_COLUMNS


class WeightedFitRequest(FitRequest):
    weights: str | None = None
    """An expression of each row's relative precision, such as `1/x^2` or `1/fitted^2`."""
    sigma: Sigma | None = None
    """The known standard deviation of each y: a number or an expression. Errors are then not rescaled."""
    loss: Loss = "squared"
    """What to minimize: squares, Huber's loss, or the likelihood under Laplace's or Student's errors."""

    @model_validator(mode="after")
    def _check_one_precision(self) -> Self:
        if self.weights is not None and self.sigma is not None:
            raise ValueError("give `weights` for relative precisions or `sigma` for known errors, not both")
        return self

    def is_small_and_direct(self) -> bool:
        """Whether there are few rows, and no iteration or long expression."""
        precision = self.weights or str(self.sigma)
        return self.loss == "squared" and FITTED not in precision and len(precision) < 100 and self.rows <= 2000

    @property
    def errors(self) -> ErrorSpec:
        return ErrorSpec(self.weights, self.sigma, self.loss)
