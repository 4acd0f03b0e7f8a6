"""Expressions whose names are the columns of a Table."""

from collections.abc import Collection, Iterable, Mapping

import numpy as np

from galton.engine.errors import Refusal, quoted, suggestion
from galton.engine.expressions.operations import Value
from galton.engine.expressions.program import Program
from galton.engine.expressions.reading import read
from galton.engine.expressions.syntax import Syntax
from galton.engine.expressions.tape import Input, Level, Tape
from galton.engine.shapes import Floats
from galton.engine.table import Table


def bind(table: Table, inputs: Iterable[Input]) -> dict[Input, Floats]:
    """The table's values for a Program's inputs."""
    return {one: _indicator(table, one) if isinstance(one, Level) else table.numbers(one) for one in inputs}


def _indicator(table: Table, level: Level) -> Floats:
    column = table.column(level.name).as_category()
    code = column.levels.index(level.text) if level.text in column.levels else -1
    return np.where(np.isnan(column.values), np.nan, column.values == code)


def require_levels(table: Table, inputs: Iterable[Input]) -> None:
    """Refuse a comparison with a level that the data never had: it is a misspelling, and always false."""
    for one in inputs:
        if isinstance(one, Level):
            column = table.column(one.name)
            levels = column.levels or column.as_category().levels
            if one.text not in levels:
                detail = f"Column {quoted(one.name)} has no level {quoted(one.text)}."
                raise Refusal(f"{detail} {suggestion(one.text, levels)}", "expression")


class RowExpression:
    """One value for each row of a table. `extra` names, such as `fitted`, are supplied when it is evaluated."""

    def __init__(self, syntax: Syntax, table: Table, *, root: int | None = None, extra: Collection[str] = ()) -> None:
        tape = Tape()

        def column(name: str) -> int | None:
            found = None if name in extra else table.find(name)
            return None if found is None else tape.input(found)

        step = read(tape, syntax, {*table.columns, *extra}, root=root, meaning=column)
        self._program = Program(tape, [step])
        self.inputs = [one for one in self._program.inputs if one not in extra]
        self.columns = sorted({one.name if isinstance(one, Level) else one for one in self.inputs})
        self.extras = [name for name in extra if name in self._program.inputs]

    def __call__(self, table: Table, extra: Mapping[str, Value] | None = None) -> Floats:
        [values] = self._program({**bind(table, self.inputs), **(extra or {})})
        return values if np.ndim(values) else np.full(table.n, values)
