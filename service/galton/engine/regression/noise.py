"""How observations scatter around a fit: as a request states it, and as a Model keeps it."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Annotated, NamedTuple

import numpy as np
from pydantic import Field

from galton.engine.errors import Refusal, quoted, within
from galton.engine.estimate import critical_value
from galton.engine.expressions import RowExpression, parse, require_levels
from galton.engine.regression.losses import SHAPES, Loss, Shape
from galton.engine.results import warn
from galton.engine.shapes import Floats, Record
from galton.engine.table import Table

FITTED = "fitted"


@dataclass(frozen=True)
class ErrorSpec:
    weights: str | None = None
    sigma: float | str | None = None
    loss: Loss = "squared"


class Weights(NamedTuple):
    values: Floats | None = None
    """`None` if all are 1."""
    known_sd: float | None = None
    """The standard deviation at weight 1, if `sigma` states it."""


class Weighting:
    """An ErrorSpec, read against the data. `table` is the rows to fit: complete, and of some weight."""

    def __init__(self, spec: ErrorSpec, table: Table, columns: Iterable[str]) -> None:
        self.spec = spec
        self._option = "weights" if spec.sigma is None else "sigma"
        self._text = spec.sigma if isinstance(spec.sigma, str) else spec.weights
        self._expression: RowExpression | None = None
        if self._text is not None:
            with within(self._option):
                self._expression = RowExpression(parse(self._text), table, extra=[FITTED])
                require_levels(table, self._expression.inputs)
            columns = [*columns, *self._expression.columns]
        self.table = table.complete(columns)
        self.follows_fit = bool(self._expression and self._expression.extras)
        if self._expression and spec.sigma is None and not self.follows_fit:
            self.table = without_zeros(self.table, self._expression(self.table), "the weight", "#/weights")

    def at(self, fitted: Floats, *, provisional: bool = False) -> Weights:
        """The weights at these fitted values. On the way to a fit, a row that has none takes the least."""
        if self._expression is None:
            return Weights(None, None if self.spec.sigma is None else float(self.spec.sigma))
        values = self._expression(self.table, {FITTED: fitted})
        if not (valid := (values > 0) & (values < np.inf)).all():
            if not (provisional and self.follows_fit):
                raise self._refusal(values, int(valid.argmin()))
            least_precise = np.min if self.spec.sigma is None else np.max
            values = np.where(valid, values, least_precise(values[valid]) if valid.any() else 1.0)
        if self.spec.sigma is None:
            return Weights(values)
        known_sd = math.sqrt(values.min()) * math.sqrt(values.max())
        return Weights((known_sd / values) ** 2, known_sd)

    def _refusal(self, values: Floats, row: int) -> Refusal:
        detail = f"`{self._option}` {quoted(self._text)} is {values[row]:g} in {self.table.row_name(row)}"
        advice = "It must be positive and finite: leave the row out, or change the expression."
        return Refusal(
            f"{detail}. {advice}", "invalid" if np.isfinite(values[row]) else "not_finite", f"#/{self._option}"
        )


def without_zeros(table: Table, weights: Floats, what: str, pointer: str) -> Table:
    """The rows that count for something."""
    if (kept := np.flatnonzero(weights)).size == table.n:
        return table
    if kept.size == 0:
        raise Refusal(f"In every row {what} is 0, which leaves nothing to fit.", pointer=pointer)
    warn("rows_dropped", f"{table.n - kept.size:,} of {table.n:,} rows were left out: {what} is 0.", pointer)
    return table.take(kept)


class Noise(Record):
    """The scatter of a new observation."""

    scale: Annotated[float, Field(ge=0)]
    """Its scale at weight 1, or at a sigma of 1."""
    weights: str | None = None
    """The expression of its relative precision."""
    sigma: str | None = None
    """The expression of its standard deviation."""
    shape: Shape = "normal"
    """Its family."""
    df: Annotated[float, Field(gt=0)] | None = None
    """The degrees of freedom of `student_t`."""

    def equivalent_sd(self, table: Table, fitted: Floats, confidence: float) -> Floats | float:
        """The sd of the normal that has the same central interval. NaN where the table cannot tell."""
        scale = self.scale * SHAPES[self.shape].reach(confidence, self.df) / (critical_value(confidence) or math.inf)
        if (text := self.sigma or self.weights) is None:
            return scale
        try:
            values = RowExpression(parse(text), table, extra=[FITTED])(table, {FITTED: fitted})
        except Refusal:
            return math.nan
        return scale * np.where((values > 0) & (values < np.inf), values if self.sigma else values**-0.5, np.nan)
