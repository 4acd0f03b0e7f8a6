"""What a formula is made of: columns, and expressions of columns."""

from collections.abc import Sequence
from typing import Self

import numpy as np

from galton.engine.errors import Refusal, quoted
from galton.engine.expressions import RowExpression, Syntax, parse, require_levels
from galton.engine.shapes import Floats, Record
from galton.engine.table import Column, Table


class Factor(Record):
    """One value for each row: a predictor, or the response."""

    name: str
    """A column, or the formula's own words for an expression."""
    expression: str | None = None
    """How to work it out, unless it is a column."""
    categorical: bool = False
    """Whether it was asked for as a category, by `C()`."""

    @classmethod
    def read(cls, syntax: Syntax, index: int, table: Table) -> Self:
        """The factor at a node of a formula."""
        node = syntax.nodes[index]
        wrapper = node.token if node.kind == "call" and node.token in ("C", "I") else None
        if wrapper and len(node.children) > 1:
            raise syntax.fault(index, f"`{wrapper}` takes one value", "Choose a baseline with `reference`.")
        inner = node.children[0] if wrapper else index
        while syntax.nodes[inner].kind == "group":
            [inner] = syntax.nodes[inner].children
        if syntax.nodes[inner].kind == "name" and (column := table.find(syntax.nodes[inner].token)) is not None:
            return cls(name=column, categorical=wrapper == "C")
        RowExpression(syntax, table, root=inner)  # its faults are placed in the whole formula
        return cls(name=syntax.source(index), expression=syntax.source(inner), categorical=wrapper == "C")

    def columns(self, table: Table) -> list[str]:
        """The columns that it is made from."""
        return [self.name] if self.expression is None else RowExpression(parse(self.expression), table).columns

    def evaluate(self, table: Table) -> Column:
        """Its values on any table, NaN where a row has none."""
        if self.expression is None:
            column = table.column(self.name)
        else:
            column = Column(RowExpression(parse(self.expression), table)(table))
        return column.as_category() if self.categorical else column

    def observe(self, table: Table) -> Column:
        """Its values on the complete rows of a fit, where each must be finite."""
        if self.expression is not None:
            expression = RowExpression(parse(self.expression), table)
            require_levels(table, expression.inputs)
            column = Column(self._finite(expression(table), table))
        else:
            column = table.column(self.name)
        return column.as_category() if self.categorical or column.levels else column

    def numbers(self, table: Table) -> Floats:
        """`observe` for a factor that must be a number. True is 1."""
        if self.categorical:
            raise Refusal(f"{quoted(self.name)} must be a number here: take it out of `C()`.", pointer="#/formula")
        return table.numbers(self.name) if self.expression is None else self.observe(table).values

    def _finite(self, values: Floats, table: Table) -> Floats:
        if (wrong := np.flatnonzero(~np.isfinite(values))).size:
            row = int(wrong[0])
            used = {name: table.column(name) for name in self.columns(table)[:4]}
            cells = ", ".join(f"{name} is {column.label(column.values[row])}" for name, column in used.items())
            others = f" and {wrong.size - 1:,} more" if wrong.size > 1 else ""
            detail = f"{quoted(self.name)} is not finite in {table.row_name(row)} ({cells}){others}."
            raise Refusal(f"{detail} Leave such rows out, or change the formula.", "not_finite", "#/formula")
        return values


def level_codes(column: Column, levels: Sequence[str]) -> Floats:
    """Each row's place among `levels`: NaN if it is missing, or none of them."""
    category = column if column.levels else column.as_category()
    if category.levels == tuple(levels):
        return category.values
    place = {level: code for code, level in enumerate(levels)}
    codes = np.array([*(place.get(level, np.nan) for level in category.levels), np.nan])
    return codes[np.fmin(category.values, len(category.levels)).astype(np.intp)]
