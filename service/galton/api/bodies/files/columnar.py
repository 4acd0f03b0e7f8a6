"""Arrow and Parquet files, whose columns already have types."""

import struct
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import pyarrow as pa

from galton.api.bodies.columns import flawed, number_column
from galton.api.bodies.files.arrays import Cells, doubles
from galton.api.bodies.files.inflation import unpacked_arrow_size
from galton.api.bodies.files.typed import assemble, category_column, date_column
from galton.api.fields import FileOptions
from galton.engine.errors import Refusal, quoted
from galton.engine.job import on_first_use, reserve
from galton.engine.limits import LIMITS, require_at_most
from galton.engine.run import run_each
from galton.engine.table import Column, Table

_FEW_CELLS = 200_000


def read_arrow(file: memoryview, options: FileOptions) -> Table:
    source, is_stream = pa.py_buffer(file), bytes(file[:6]) != b"ARROW1"
    with _reading("Arrow"):
        reserve(unpacked_arrow_size(source, is_stream), "the file once unpacked")
        table = (pa.ipc.open_stream if is_stream else pa.ipc.open_file)(source).read_all()
        table.validate(full=True)
        return _as_table(table, options)


def read_parquet(file: memoryview, options: FileOptions) -> Table:
    parquet = on_first_use("pyarrow.parquet")
    with _reading("Parquet"):
        about = parquet.read_metadata(pa.BufferReader(file))
        parts = [about.row_group(i).column(j) for i in range(about.num_row_groups) for j in range(about.num_columns)]
        reserve(sum(8 * part.num_values + part.total_uncompressed_size for part in parts), "the file once unpacked")
        # As dictionaries, a text that repeats is held once.
        reader = parquet.ParquetFile(pa.BufferReader(file), read_dictionary=[one.path for one in about.schema])
        return _as_table(reader.read(use_threads=about.num_rows * about.num_columns > _FEW_CELLS), options)


@contextmanager
def _reading(kind: str) -> Iterator[None]:
    try:
        yield
    except (pa.ArrowException, OSError, ValueError, EOFError, IndexError, OverflowError, struct.error) as error:
        raise Refusal(f"The {kind} file is damaged or cut short: {quoted(error)}.", "invalid_file") from None


def _as_table(table: pa.Table, options: FileOptions) -> Table:
    require_at_most(table.num_columns, LIMITS.table_columns, "columns")
    named = list(zip(table.column_names, table.columns, strict=True))
    copied = sum(cells.type != pa.float64() or cells.num_chunks > 1 or cells.null_count > 0 for _, cells in named)
    reserve(8 * table.num_rows * (copied + 4 * bool(copied)), "the data")
    columns = run_each(lambda one: _column(*one, options), named, table.num_rows)
    return assemble(table.column_names, columns, table.num_rows)


def _column(name: str, cells: Cells, options: FileOptions) -> Column:
    kind = cells.type.value_type if pa.types.is_dictionary(cells.type) else cells.type
    if kind in (pa.string(), pa.large_string(), pa.string_view(), pa.bool_()):
        return category_column(name, cells, options.date_order)
    if pa.types.is_dictionary(cells.type):  # a factor whose levels are numbers
        return _column(name, cells.cast(kind), options)
    if pa.types.is_date(kind) or pa.types.is_timestamp(kind):
        return date_column(cells)
    if pa.types.is_null(kind):
        return Column(np.full(len(cells), np.nan))
    if pa.types.is_decimal(kind):  # by way of its digits, which gives the nearest double
        return number_column(name, doubles(cells.cast(pa.string())))
    if pa.types.is_integer(kind) or pa.types.is_floating(kind):
        return number_column(name, doubles(cells))
    return flawed(len(cells), f"Column {quoted(name)} is of type {quoted(kind)}, not numbers, dates or text.", name)
