"""Arrow arrays of a known kind as Columns, and those as a Table."""

import re
import unicodedata
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from galton.api.bodies.columns import flawed, text_column
from galton.api.bodies.dates import DateOrder
from galton.api.bodies.files.arrays import Cells, doubles
from galton.engine.errors import Refusal, quoted
from galton.engine.job import reserve
from galton.engine.table import Column, Table

_ROW_LABELS = re.compile(r"|Unnamed: \d+|__index_level_\d+__")  # as R and pandas leave them
_INVISIBLE = "\0\u200b\ufeff"
_STRAIGHT_QUOTES = str.maketrans("\u2018\u2019\u201c\u201d", "''\"\"")
_TICKS_PER_DAY = {"s": 86_400, "ms": 86_400e3, "us": 86_400e6, "ns": 86_400e9}


def category_column(name: str, cells: Cells, date_order: DateOrder | None) -> Column:
    encoded = cells if pa.types.is_dictionary(cells.type) else pc.dictionary_encode(cells)
    parts = [np.empty(0, np.intp)]
    labels: list[str | None] = [None]
    previous = None
    for chunk in getattr(encoded, "chunks", [encoded]):
        if previous is None or not chunk.dictionary.equals(previous):
            previous, offset = chunk.dictionary, len(labels)
            labels += labels_of(previous)
        parts.append(np.fmax(doubles(chunk.indices) + offset, 0).astype(np.intp))
    return text_column(name, np.concatenate(parts), labels, date_order)


def labels_of(distinct: pa.Array) -> list[str | None]:
    reserve(200 * len(distinct) + 2 * distinct.nbytes, "the data's distinct texts")
    labels = (distinct if distinct.type == pa.string() else distinct.cast(pa.large_string())).to_pylist()
    labels = [label and (composed(label).strip(_INVISIBLE) or None) for label in labels]
    # Where a word processor has curled the quotes of a label in some rows only, it is still one label.
    if straight := {label for label in labels if label and ("'" in label or '"' in label)}:
        straightened = [label and label.translate(_STRAIGHT_QUOTES) for label in labels]
        return [new if new in straight else old for old, new in zip(labels, straightened, strict=True)]
    return labels


def date_column(cells: Cells) -> Column:
    times = cells if pa.types.is_timestamp(cells.type) else cells.cast(pa.timestamp("ms"))
    return Column(doubles(times.cast(pa.int64())) / _TICKS_PER_DAY[times.type.unit], "date")


def composed(text: str) -> str:
    """An accent that macOS stored apart from its letter must equal the one that is typed."""
    return unicodedata.normalize("NFC", text)


def assemble(names: Sequence[str], columns: Sequence[Column], n: int) -> Table:
    named: dict[str, Column] = {}
    for name, column in zip(map(composed, names), columns, strict=True):
        if name in named:
            named[name] = flawed(n, f"Two columns are named {quoted(name)}. Rename one.", name)
        elif not _ROW_LABELS.fullmatch(name):
            named[name] = column
    if not n or not named:
        raise Refusal("The file has no rows of data.", "invalid_file")
    return Table(dict(sorted(named.items())), n)
