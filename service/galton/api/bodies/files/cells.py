"""A grid of texts, from a CSV file or a sheet, as columns of numbers, dates and categories."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from galton.api.bodies.columns import flawed, number_column
from galton.api.bodies.dates import DateOrder
from galton.api.bodies.files.arrays import Cells, mask, only_where, texts
from galton.api.bodies.files.numbers import (
    AMBIGUOUS,
    MARKS,
    NO_NUMBER,
    Mark,
    is_number,
    marks_shown,
    matching,
    plain,
    read_numbers,
)
from galton.api.bodies.files.typed import assemble, category_column, date_column
from galton.api.fields import FileOptions
from galton.engine.errors import Refusal, quoted
from galton.engine.job import reserve
from galton.engine.run import run
from galton.engine.shapes import Floats
from galton.engine.table import Column, Table

MISSING = ["", "NA"]

_TOTAL = r"(?i)^((grand |sub)?totals?|totale?s?|totaal|sum|summe|somme|suma|gesamt|mean|average|mittelwert)\s*:?$"
_FAILED_NUMBER = r"^([<>≤≥]=? ?-?[\d.,]+|#[A-Z/0]+[!?]|-+|\.|\?)$"
_PERCENTAGE = r"^[+-]?[\d.,]+\s?%$"
_ODD_DIGITS = r"[\x{ff10}-\x{ff19}]"
_SAMPLE = 1000
_FEW_CELLS = 50_000


@dataclass(frozen=True)
class _Source:
    name: str
    cells: Cells
    plain: Floats | None
    numeric: bool


def table_of_cells(names: Sequence[str], grid: Sequence[Cells], options: FileOptions, point_is_usual: bool) -> Table:
    """Where `point_is_usual`, 1.200 is a decimal unless another cell shows otherwise."""
    size = len(grid[0]) * len(grid)
    reserve(24 * size + sum(cells.nbytes for cells in grid), "the data")
    each = map if size < _FEW_CELLS else run
    sources = list(each(_survey, list(zip(names, grid, strict=True))))
    if (blank := _blank_rows(sources)) is not None:
        return table_of_cells(names, [cells.filter(pc.invert(blank)) for cells in grid], options, point_is_usual)
    _refuse_totals(sources)

    numeric = [source for source in sources if source.numeric]
    if options.decimal:
        marks = {options.decimal}
    elif point_is_usual and all(source.plain is not None for source in numeric):
        marks = {MARKS[0]}
    else:
        marks = set().union(*(marks_shown(source.cells) for source in numeric))
    convert = partial(_column, marks=marks, point_is_usual=point_is_usual, date_order=options.date_order)
    return assemble(names, list(each(convert, sources)), len(grid[0]))


def _survey(named: tuple[str, Cells]) -> _Source:
    name, cells = named
    if (values := plain(cells)) is None:
        cells = pc.utf8_trim_whitespace(cells)
        cells = only_where(cells, pc.invert(pc.is_in(cells, value_set=texts(MISSING))))
        values = plain(cells)
    return _Source(name, cells, values, values is not None or _mostly_numbers(cells))


def _mostly_numbers(cells: Cells) -> bool:
    present = cells.drop_null()
    sample = pa.chunked_array([*present[:_SAMPLE].chunks, *present[-_SAMPLE:].chunks], present.type)
    telling = sample.filter(pc.invert(pc.or_(matching(sample, NO_NUMBER), matching(sample, _FAILED_NUMBER))))
    numbers = sum(map(is_number, telling.to_pylist())) + mask(matching(telling, f"{_PERCENTAGE}|{_ODD_DIGITS}")).sum()
    return bool(numbers > 0 and 2 * numbers >= len(telling))


def _blank_rows(sources: Sequence[_Source]) -> Cells | None:
    """In a single column, a row that says NA is missing rather than blank."""
    if len(sources) == 1 or any(source.cells.null_count == 0 for source in sources):
        return None
    blank = pc.is_null(sources[0].cells)
    for source in sources[1:]:
        blank = pc.and_(blank, pc.is_null(source.cells))
    return blank if mask(blank).any() else None


def _refuse_totals(sources: Sequence[_Source]) -> None:
    """A label near the end that no earlier row has. Read as data, its row would spoil every result."""
    for source in sources if len(sources) > 1 else ():
        last = source.cells[-3:]
        for label in last.filter(matching(last, _TOTAL)).to_pylist() if source.plain is None else ():
            if mask(pc.is_in(source.cells, value_set=texts([label]))).sum() == 1:
                detail = f"A row at the end is labelled {quoted(label)}: it sums up the others. Delete that row."
                raise Refusal(detail, "invalid_file")


def _column(source: _Source, marks: set[Mark], point_is_usual: bool, date_order: DateOrder | None) -> Column:
    name, cells = source.name, source.cells
    if not source.numeric:
        return _text_column(name, cells, date_order)
    if len(marks) != 1:
        marks = marks_shown(cells)
        doubtful = [] if marks else cells.filter(matching(cells, AMBIGUOUS))[:1].to_pylist()
        if doubtful and not (point_is_usual and source.plain is not None):
            detail = (
                f"In column {quoted(name)} it is ambiguous whether {quoted(doubtful[0])} has decimals or thousands."
            )
            return flawed(len(cells), f'{detail} Set `decimal` to "." or ",".', name)
    mark: Mark = "," if marks == {","} else "."
    values = source.plain if source.plain is not None and mark == "." else read_numbers(cells, mark)
    if np.isnan(values).sum() > cells.null_count:
        unread = np.isnan(values) & mask(pc.invert(matching(cells, NO_NUMBER)))
        if unread.any():
            return _stray(name, cells, int(unread.argmax()))
    return number_column(name, values)


def _stray(name: str, cells: Cells, row: int) -> Column:
    text = cells[row].as_py()
    advice = "Write it as a plain number, or leave it empty if it is missing."
    if is_number(text):
        advice = "The file mixes decimal points and decimal commas."
    return flawed(
        len(cells), f"Column {quoted(name)} holds numbers, but row {row + 1} has {quoted(text)}. {advice}", name, row
    )


def _text_column(name: str, cells: Cells, date_order: DateOrder | None) -> Column:
    with suppress(pa.ArrowInvalid):
        cells[:_SAMPLE].cast(pa.timestamp("us"))
        return date_column(cells.cast(pa.timestamp("us")))
    if all(mask(matching(part.drop_null(), "(?i)^(true|false)$")).all() for part in (cells[:_SAMPLE], cells)):
        cells = pc.ascii_lower(cells)
    return category_column(name, cells, date_order)
