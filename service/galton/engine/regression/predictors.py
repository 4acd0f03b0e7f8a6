"""What a Model remembers of the columns that it was fitted to."""

from typing import Self

import numpy as np

from galton.engine.errors import Refusal, listed, pointer_to, quoted
from galton.engine.regression.factors import level_codes
from galton.engine.results import warn
from galton.engine.shapes import Mask, Record
from galton.engine.table import Column, Table


class Predictor(Record):
    """A category has `levels`; a number or a date has `low` and `high`."""

    name: str
    """The column."""
    low: float | None = None
    """Its least value."""
    high: float | None = None
    """Its greatest value."""
    date: bool | None = None
    """Whether the values are days since 1970-01-01."""
    levels: list[str] | None = None
    """The levels that occurred."""

    @classmethod
    def of(cls, table: Table, name: str) -> Self:
        """A column with no missing values."""
        column = table.column(name)
        if column.kind == "category":
            return cls(name=name, levels=list(column.as_category().levels))
        return cls.spanning(name, column, float(column.values.min()), float(column.values.max()))

    @classmethod
    def spanning(cls, name: str, column: Column, low: float, high: float) -> Self:
        return cls(name=name, low=low, high=high, date=column.kind == "date" or None)

    @property
    def ends(self) -> tuple[float, float]:
        return (-np.inf if self.low is None else self.low, np.inf if self.high is None else self.high)

    def column_in(self, table: Table) -> Column:
        column = table.column(self.name)
        if column.kind == "date" and not self.date and self.levels is None:
            detail = f"Column {quoted(self.name)} holds dates, but the Model was fitted to numbers."
            raise Refusal(detail, pointer=self._pointer(table))
        return column

    def warn_of_novelty(self, table: Table) -> Mask | None:
        """Warn of values unlike the fitted ones, and return the rows with an unseen level if there are any."""
        if self.levels is None:
            self._warn_of_extrapolation(table)
            return None
        column = table.column(self.name)
        if not (unseen := np.isnan(level_codes(column, self.levels)) & ~np.isnan(column.values)).any():
            return None
        levels = listed(map(column.label, np.unique(column.values[unseen])[:100]))
        warn("unseen_level", f"The fit saw no {levels} in {quoted(self.name)}.", self._pointer(table))
        return unseen

    def _warn_of_extrapolation(self, table: Table) -> None:
        (low, high), values = self.ends, table.numbers(self.name)
        if outside := np.count_nonzero(values < low) + np.count_nonzero(values > high):
            label = Column(values, "date" if self.date else "number").label
            span = f"the fitted range of {quoted(self.name)}, {label(low)} to {label(high)}"
            warn("extrapolation", f"{outside:,} of {table.n:,} rows lie outside {span}.", self._pointer(table))

    def _pointer(self, table: Table) -> str:
        return pointer_to(table.field, table.resolve(self.name))
