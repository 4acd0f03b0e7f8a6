"""The predictors of a tree, and how a table's values are coded for it."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np

from galton.engine.job import checkpoint, reserve
from galton.engine.regression.factors import Factor, level_codes
from galton.engine.regression.predictors import Predictor
from galton.engine.regression.trees.kernels.layout import MISSING
from galton.engine.shapes import Floats, Matrix
from galton.engine.table import Column, Table

_UNSEEN = -1.0


class Feature(Factor, Predictor):
    """A factor of the formula, with the range or the levels that it had."""

    @classmethod
    def seen_in(cls, factor: Factor, column: Column) -> Self:
        if column.levels:
            return cls(**vars(factor), levels=list(column.levels))
        low, high = float(np.fmin.reduce(column.values)), float(np.fmax.reduce(column.values))
        ends: dict[str, Any] = {"low": low, "high": high} if low <= high else {}
        return cls(**vars(factor), **ends, date=column.kind == "date" or None)

    @property
    def is_blank(self) -> bool:
        """Whether no row had a value, as in one group of `by`. No tree asks about it then."""
        return self.levels is None and self.low is None

    def values_in(self, table: Table) -> Table:
        """A table that has it as a column."""
        return (
            table if self.expression is None else Table({self.name: self.evaluate(table)}, table.n, field=table.field)
        )

    def code(self, table: Table) -> Floats:
        """Its numbers in new rows, or the codes of its levels."""
        checkpoint()
        table = self.values_in(table)
        if self.is_blank:
            return np.full(table.n, np.nan)
        column = self.column_in(table)
        if self.levels is None:
            return table.numbers(self.name)
        codes = level_codes(column, self.levels)
        return np.where(np.isnan(codes) & ~np.isnan(column.values), _UNSEEN, codes)


def observe(factor: Factor, table: Table) -> Column:
    """`Factor.observe`, on rows that may lack a value."""
    if factor.expression is None:
        return factor.observe(table)
    used = Table({name: table.column(name) for name in factor.columns(table)}, table.n, table.source_rows)
    factor.observe(used.take(np.flatnonzero(~used.missing(used.columns))))
    return factor.evaluate(table)


def stacked(columns: Sequence[Floats]) -> Matrix:
    """The columns as the kernels take them."""
    reserve(8 * len(columns) * columns[0].size, "the predictors")
    x = np.empty((len(columns), columns[0].size))
    for line, values in zip(x, columns, strict=True):
        checkpoint()
        np.fmin(values, MISSING, out=line)
    return x
