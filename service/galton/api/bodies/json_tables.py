"""JSON columns, rows or a bare sample as a Table."""

import struct
from itertools import count, repeat
from types import NoneType
from typing import Any, TypeGuard

import msgspec
import numpy as np

from galton.api.bodies.columns import flawed, number_column, text_column
from galton.api.bodies.json_arrays import LONG, holds_objects, parse_json, plain_numbers, slices_of
from galton.engine.errors import Refusal, quoted
from galton.engine.job import checkpoint, reserve
from galton.engine.limits import LIMITS, require_at_most
from galton.engine.shapes import Floats
from galton.engine.table import Column, Table

Array = list[Any] | msgspec.Raw

_NUMERIC = {float, int, NoneType}
_COLUMNS = msgspec.json.Decoder(dict[str, msgspec.Raw])
_FORMS = "A table is an object of columns, each an array, or an array of row objects."


def table_from_json(given: object) -> Table:
    if isinstance(given, Table):
        return given
    if isinstance(given, msgspec.Raw) and _opens_with(given, "{"):
        given = {
            name: raw if len(raw) >= LONG else parse_json(raw) for name, raw in parse_json(given, _COLUMNS).items()
        }
    if isinstance(given, dict) and all(map(_is_array, given.values())):
        require_at_most(len(given), LIMITS.table_columns, "columns")
        return _table({name: _column(name, cells) for name, cells in given.items()})
    if not _is_array(given):
        raise Refusal(_FORMS)
    return _table(_columns_of_rows(given))


def sample_from_json(given: object) -> Table:
    if not _is_array(given) or holds_objects(given):
        return table_from_json(given)
    column = _column("x", given, only_numbers=True)
    if flaw := column.flaw:
        raise Refusal(flaw.detail, pointer=flaw.pointer.replace("/x", "", 1))
    return _table({"x": column})


def _opens_with(raw: msgspec.Raw, bracket: str) -> bool:
    return memoryview(raw)[0] == ord(bracket)


def _is_array(given: object) -> TypeGuard[Array]:
    return isinstance(given, list) or (isinstance(given, msgspec.Raw) and _opens_with(given, "["))


def _table(columns: dict[str, Column]) -> Table:
    lengths = {column.values.size: name for name, column in sorted(columns.items())}
    if len(lengths) > 1:
        short, long = (f"{quoted(lengths[n])} has {n:,}" for n in (min(lengths), max(lengths)))
        raise Refusal(f"The columns differ in length: {short} values and {long}. Write null for a missing value.")
    if not any(lengths):
        raise Refusal("The table is empty.")
    return Table(dict(sorted(columns.items())), max(lengths))


def _column(name: str, array: Array, only_numbers: bool = False) -> Column:
    if (numbers := plain_numbers(array)) is not None:
        return number_column(name, numbers)
    cells = _Cells(name, only_numbers)
    for part in slices_of(array):
        cells.extend(part)
    return cells.column()


def _columns_of_rows(array: Array) -> dict[str, Column]:
    columns: dict[str, _Cells] = {}
    n = 0
    for rows in slices_of(array):
        if set(map(type, rows)) - {dict}:
            raise Refusal(_FORMS)
        fresh = set().union(*rows) - columns.keys()
        require_at_most(len(columns) + len(fresh), LIMITS.table_columns, "columns")
        for name in fresh:
            columns[name] = _Cells(name)
            columns[name].extend([None] * n)
        for name, cells in columns.items():
            cells.extend(list(map(dict.get, rows, repeat(name))))
        n += len(rows)
    return {name: cells.column() for name, cells in columns.items()}


class _Cells:
    """One column, gathered a slice at a time. Its parts hold numbers, or the codes of its texts."""

    def __init__(self, name: str, only_numbers: bool = False) -> None:
        self.name, self.has_numbers = name, only_numbers
        self.parts: list[Floats] = []
        self.code_of: dict[Any, float] = {None: 0}
        self.first_other: tuple[int, object] | None = None
        self.nested = False

    def extend(self, cells: list[Any]) -> None:
        checkpoint()
        reserve(16 * len(cells), "the data")
        kinds = set(map(type, cells))
        self.has_numbers |= not kinds.isdisjoint((float, int))
        if kinds <= _NUMERIC:
            self.parts.append(_doubles(cells, has_gaps=NoneType in kinds))
            return
        if self.first_other is None:
            row = next(row for row, cell in enumerate(cells) if type(cell) not in _NUMERIC)
            self.first_other = (sum(map(len, self.parts)) + row, cells[row])
        self.nested |= not kinds.isdisjoint((list, dict))
        if self.has_numbers or self.nested:
            self.parts.append(np.zeros(len(cells)))
            return
        fresh = [cell for cell in dict.fromkeys(cells) if cell not in self.code_of]
        reserve(200 * len(fresh), "the data's distinct texts")
        self.code_of.update(zip(fresh, count(len(self.code_of))))
        self.parts.append(np.fromiter(map(self.code_of.__getitem__, cells), float, len(cells)))

    def column(self) -> Column:
        values = self.parts[0] if len(self.parts) == 1 else np.concatenate([np.empty(0), *self.parts])
        if self.first_other is None:
            return Column(values)
        row, cell = self.first_other
        if self.nested:
            detail = f"Column {quoted(self.name)} holds arrays or objects; a cell is a number, a text or null."
            return flawed(values.size, detail, self.name)
        if self.has_numbers:
            detail = f"Column {quoted(self.name)} holds numbers, but row {row + 1} has {quoted(_as_text(cell))}."
            return flawed(values.size, f"{detail} Correct it, or write null for a missing value.", self.name, row)
        labels = [None if cell is None else _as_text(cell) for cell in self.code_of]
        return text_column(self.name, np.fmax(values, 0).astype(np.intp), labels)  # a slice of nulls alone is NaN


def _as_text(cell: object) -> str:
    return str(cell).lower() if isinstance(cell, bool) else str(cell)


def _doubles(cells: list[Any], has_gaps: bool) -> Floats:
    try:
        # Packing is twice as quick, but takes no null.
        return np.array(cells, float) if has_gaps else np.frombuffer(struct.pack(f"{len(cells)}d", *cells)).copy()
    except OverflowError, struct.error:
        raise Refusal("The data holds a number too large for double precision.") from None
