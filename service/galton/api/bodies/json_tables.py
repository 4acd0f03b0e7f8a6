"""Decoded JSON as a Table."""

from types import NoneType
from typing import Any

import numpy as np

from galton.engine.errors import Refusal, pointer_to, quoted
from galton.engine.table import Column, Table

_NUMERIC = {float, int, NoneType}


def table_from_json(given: object) -> Table:
    if isinstance(given, Table):
        return given
    if isinstance(given, list) and all(type(row) is dict for row in given):
        given = {name: [row.get(name) for row in given] for name in set().union(*given)}
    if not isinstance(given, dict) or not all(type(cells) is list for cells in given.values()):
        raise Refusal("A table is an object of columns, each an array, or an array of row objects.")
    if len(lengths := {len(cells) for cells in given.values()}) > 1:
        raise Refusal(f"The columns differ in length, from {min(lengths)} to {max(lengths)} values.")
    if not any(lengths):
        raise Refusal("The table has no rows.")
    return Table({name: _column(name, given[name]) for name in sorted(given)}, lengths.pop())


def sample_from_json(given: object) -> Table:
    if isinstance(given, list) and given and type(given[0]) is not dict:
        for row, cell in enumerate(given):
            if type(cell) not in _NUMERIC:
                raise Refusal(f"Value {row + 1} of the sample is not a number.", pointer=pointer_to(row))
        given = {"x": given}
    return table_from_json(given)


def _column(name: str, cells: list[Any]) -> Column:
    kinds = set(map(type, cells))
    if kinds <= _NUMERIC:
        return Column(np.array(cells, float))
    if kinds <= {str, bool, NoneType}:
        texts = [str(cell).lower() if type(cell) is bool else cell for cell in cells]
        code_of = {level: code for code, level in enumerate(sorted(set(texts) - {None}))}
        return Column(np.array([code_of.get(text) for text in texts], float), "category", tuple(code_of))
    row = next(row for row, cell in enumerate(cells) if type(cell) not in _NUMERIC)
    detail = f"Column {quoted(name)} holds numbers, but row {row + 1} has {quoted(cells[row])}."
    return Column(np.full(len(cells), np.nan), flaw=Refusal(detail, pointer=pointer_to(name, row)))
