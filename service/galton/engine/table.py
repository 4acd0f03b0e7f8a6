"""Named columns of numbers, dates or categories, however they arrived."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Literal, Self

import numpy as np

from galton.engine.errors import Refusal, listed, pointer_to, quoted, suggestion
from galton.engine.results import warn
from galton.engine.shapes import Floats, Ints, Mask

BOOLEAN_LEVELS = ("false", "true")

_FIRST_ROWS = 200
_LATEST_DAY = 1e7


@dataclass(frozen=True)
class Column:
    """Numbers, days since 1970-01-01, or indices into sorted `levels`. NaN is missing."""

    values: Floats
    kind: Literal["number", "date", "category"] = "number"
    levels: tuple[str, ...] = ()
    flaw: Refusal | None = None
    """Why the column could not be read. It only stands in the way of a job that uses the column."""

    def as_category(self) -> Column:
        """The column as a category that has only the levels which occur."""
        if self.kind == "category" and self._has_every_level():
            return self
        present = ~np.isnan(self.values)
        values, codes = self.values[present], np.full(self.values.size, np.nan)
        if self.kind == "category":
            indices = values.astype(np.intp)
            occurs = np.bincount(indices, minlength=len(self.levels)) > 0
            distinct = np.flatnonzero(occurs).astype(float)
            codes[present] = (np.cumsum(occurs) - 1)[indices]
        else:
            distinct = np.unique(values)
            codes[present] = np.searchsorted(distinct, values)
        return Column(codes, "category", tuple(map(self.label, distinct.tolist())))

    def _has_every_level(self) -> bool:
        """Whether its first rows show that. They nearly always do."""
        count = len(self.levels)
        return count <= _FIRST_ROWS and set(self.values[:_FIRST_ROWS].tolist()).issuperset(range(count))

    def take(self, rows: Ints | slice) -> Column:
        return Column(self.values[rows], self.kind, self.levels, self.flaw)

    def label(self, value: float) -> str:
        """One of the column's values as users would write it."""
        if self.kind == "category":
            return self.levels[int(value)]
        if self.kind == "date" and abs(value) < _LATEST_DAY:
            return np.datetime_as_string(np.datetime64(round(value * 86_400_000), "ms"), unit="auto").item()
        return repr(float(value) + 0.0).removesuffix(".0")


@dataclass(frozen=True)
class Table:
    columns: Mapping[str, Column]
    n: int
    source_rows: Ints | None = None
    """Where each row stood in the data as sent, counted from 0, once rows have been left out."""
    field: str = "data"
    """The field of the request that it came in."""

    @classmethod
    def of(cls, columns: Mapping[str, Floats]) -> Self:
        """A table of numbers."""
        return cls({name: Column(values) for name, values in columns.items()}, len(next(iter(columns.values()))))

    def find(self, name: str) -> str | None:
        """The column meant by `name`: itself, or the only one that differs just in case and stray spaces."""
        if name in self.columns:
            return name
        folded = name.strip().casefold()
        matches = [other for other in self.columns if other.strip().casefold() == folded]
        return matches[0] if len(matches) == 1 else None

    def resolve(self, name: str) -> str:
        if (found := self.find(name)) is None:
            detail = f"There is no column {quoted(name)} in `{self.field}`. {suggestion(name, self.columns)}"
            raise Refusal(detail, pointer=pointer_to(self.field))
        return found

    def column(self, name: str) -> Column:
        column = self.columns[self.resolve(name)]
        if flaw := column.flaw:
            raise Refusal(flaw.detail, flaw.code, pointer_to(self.field) + flaw.pointer[1:])
        return column

    def numbers(self, name: str) -> Floats:
        """A column as numbers. Dates are days, and true is 1."""
        column = self.column(name)
        if column.kind != "category":
            return column.values
        if set(column.levels) <= set(BOOLEAN_LEVELS):
            return column.values + (column.levels == ("true",))
        detail = f"Column {quoted(name)} must hold numbers, but it holds text: {listed(column.levels[:3])}."
        raise Refusal(detail, pointer=pointer_to(self.field, self.resolve(name)))

    def sample_name(self, name: str | None, besides: Iterable[str | None] = ()) -> str:
        """The column that holds a sample: the one named, or else the only numeric one."""
        if name is not None:
            return self.resolve(name)
        taken = {self.resolve(other) for other in besides if other is not None}
        free = sorted(set(self.columns) - taken)
        numeric = [other for other in free if self.columns[other].kind == "number"]
        if len(candidates := numeric or free) != 1:
            choice = f": one of {listed(candidates)}" if candidates else ""
            raise Refusal(f"Say with `column` which column holds the sample{choice}.", pointer="#/column")
        return candidates[0]

    def missing(self, names: Iterable[str]) -> Mask:
        """Which rows lack a value in any of these columns."""
        lacking = np.zeros(self.n, bool)
        for name in names:
            lacking |= np.isnan(self.column(name).values)
        return lacking

    def complete(self, names: Iterable[str]) -> Table:
        """These columns alone, without the rows that lack a value in any of them."""
        used = {name: self.column(name) for name in sorted(set(map(self.resolve, names)))}
        table = Table(used, self.n, self.source_rows, self.field)
        # The sum of squares is NaN if any value is, and is the quickest way to find out.
        if gaps := [name for name, column in used.items() if math.isnan(column.values.dot(column.values))]:
            table = table.take(np.flatnonzero(~self.missing(gaps)))
            message = f"{self.n - table.n:,} of {self.n:,} rows were left out: they have no value for {listed(gaps)}."
            warn("rows_dropped", message, pointer_to(self.field))
        if table.n == 0:
            raise Refusal(f"No row has a value for {listed(gaps or used)}.", pointer=pointer_to(self.field))
        return table

    def take(self, rows: Ints) -> Table:
        columns = {name: one.take(rows) for name, one in self.columns.items()}
        return Table(columns, rows.size, rows if self.source_rows is None else self.source_rows[rows], self.field)

    def part(self, rows: slice) -> Table:
        """Consecutive rows, without a copy, for work that names no row."""
        columns = {name: one.take(rows) for name, one in self.columns.items()}
        return Table(columns, len(range(self.n)[rows]), field=self.field)

    def row_name(self, row: int) -> str:
        """A row as messages name it: counted from 1 in the data as sent."""
        return f"row {1 + (row if self.source_rows is None else self.source_rows[row])}"
