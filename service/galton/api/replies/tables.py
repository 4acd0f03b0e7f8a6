"""A result's main table as CSV or Arrow. A number that is `null` in JSON is empty or null here."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from galton.api.bodies.files.arrays import nullable, only_where, texts
from galton.api.replies.encoder import Piece
from galton.engine.job import reserve
from galton.engine.results import Columns
from galton.engine.run import run, slices

_CELLS_AT_ONCE = 2**16
_RUN_AS_FORMULA = r"^([=+\-@\t\r])"  # by a spreadsheet, unless a quote mark comes first


def as_arrow(columns: Columns) -> list[Piece]:
    table = _table(columns)
    reserve(table.nbytes * 2, "the reply")
    sink = pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, table.schema) as writer:
        writer.write_table(table)
    return [memoryview(sink.getvalue()).cast("B")]


def as_csv(columns: Columns) -> list[Piece]:
    plain = _table(columns)
    reserve(25 * plain.num_rows * plain.num_columns + plain.nbytes, "the reply")
    names = _defused(texts(plain.column_names)).to_pylist()
    table = pa.Table.from_arrays([_defused(cells) for cells in plain.columns], names=names)

    def write(rows: slice) -> Piece:
        sink = pa.BufferOutputStream()
        pyarrow.csv.write_csv(table[rows], sink, pyarrow.csv.WriteOptions(include_header=rows.start == 0))
        return memoryview(sink.getvalue()).cast("B")

    return list(run(write, slices(max(1, table.num_rows), _CELLS_AT_ONCE // max(1, len(names)) + 1)))


def _defused(cells: pa.Array) -> pa.Array:
    return pc.replace_substring_regex(cells, _RUN_AS_FORMULA, r"'\1") if cells.type == pa.string() else cells


def _table(columns: Columns) -> pa.Table:
    return pa.Table.from_arrays([_array(values) for values in columns.values()], names=list(columns))


def _array(values: Sequence[Any] | np.ndarray) -> pa.Array:
    is_numeric = isinstance(values, np.ndarray) and values.dtype.kind in "fiub"
    kinds = (
        {values.dtype.type} if isinstance(values, np.ndarray) and is_numeric else set(map(type, values)) - {type(None)}
    )
    if not all(issubclass(kind, int | float | np.number | np.bool_) for kind in kinds):
        present = nullable(np.array([np.nan if value is None else 0 for value in values], float))
        return only_where(texts([_text(value) for value in values]), pc.is_valid(present))
    numbers = nullable(np.ascontiguousarray(values, float))
    is_whole = kinds and all(issubclass(kind, int | np.integer | np.bool_) for kind in kinds)
    return numbers.cast(pa.int64(), safe=False) if is_whole else numbers


def _text(value: object) -> str:
    return ", ".join(map(str, value)) if isinstance(value, list | tuple) else str(value)
