"""A grid of cells, from a CSV file or a sheet, as columns of numbers, dates and categories."""

import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from galton.api.bodies.columns import flawed, number_column, text_column
from galton.api.bodies.dates import DateOrder, looks_like_date
from galton.api.bodies.files.arrays import Cells, booleans, indices, mask, only_where, texts
from galton.api.bodies.files.numbers import (
    AMBIGUOUS,
    NO_NUMBER,
    Mark,
    is_number,
    mark_needed,
    marks_shown,
    matching,
    plain,
    read_numbers,
)
from galton.api.bodies.files.typed import assemble, date_column, labels_of
from galton.api.fields import FileOptions
from galton.engine.errors import Refusal, quoted
from galton.engine.job import reserve
from galton.engine.run import run_each
from galton.engine.shapes import Floats
from galton.engine.table import BOOLEAN_LEVELS, Column, Table

MISSING = ["", "NA"]

_MISSING_TEXTS = texts(MISSING)
_TOTAL = re.compile(
    r"(?i)((grand |sub)?totals?|totale?s?|totaal|sum|summe|somme|suma|gesamt|mean|average|mittelwert)\s*:?"
)
_FAILED_NUMBER = re.compile(r"[<>≤≥]=? ?-?[\d.,]+|#[A-Z/0]+[!?]|-+|\.|\?")
_ODD_NUMBER = re.compile(r"^[+-]?[\d.,]+\s?%$|[\uff10-\uff19]")  # a percentage, or full-width digits
_SAMPLE = 200


@dataclass(frozen=True)
class _Source:
    """A column as it was read. Unless it is all plain numbers, each of its texts is held and worked on once."""

    name: str
    cells: Cells
    codes: NDArray[np.int32] | None
    """Each row's place among the cells, if they are not one for each row."""
    plain: Floats | None
    """The cells as numbers, if all are written as a program would."""

    def by_row(self, by_cell: NDArray[Any]) -> NDArray[Any]:
        return by_cell if self.codes is None else by_cell.take(self.codes)

    def is_numeric(self) -> bool:
        """Whether at least half of the rows hold numbers, of those that hold a number or a text."""
        if self.plain is not None or self.codes is None:
            return True
        present = self.codes[self.by_row(mask(pc.is_valid(self.cells)))] if self.cells.null_count else self.codes
        numbers = others = 0
        for code, count in Counter(present[:: present.size // _SAMPLE + 1].tolist()).items():
            text = self.cells[code].as_py()
            if is_number(text) or _ODD_NUMBER.search(text):
                numbers += count
            elif not (re.match(NO_NUMBER, text) or _FAILED_NUMBER.fullmatch(text)):
                others += count
        return numbers > 0 and numbers >= others


def table_of_cells(
    names: Sequence[str], grid: Sequence[Cells], options: FileOptions, point_is_usual: bool, shown: Mark | None = None
) -> Table:
    """Where `point_is_usual`, 1.200 is a decimal unless another cell shows otherwise, or one has `shown` it already."""
    n = len(grid[0])
    reserve(24 * n * len(grid) + sum(cells.nbytes for cells in grid), "the data")
    sources = run_each(_survey, list(zip(names, grid, strict=True)), n)
    if (filled := _filled_rows(sources)) is not None:
        return table_of_cells(names, [cells.filter(filled) for cells in grid], options, point_is_usual, shown)
    _refuse_totals(sources)

    kinds = [(source, source.is_numeric()) for source in sources]
    written = [source for source, is_numeric in kinds if is_numeric and source.cells.type != pa.float64()]
    if options.decimal:
        marks = {options.decimal}
    elif point_is_usual and shown != "," and all(source.plain is not None for source in written):
        marks = {"."}
    else:
        marks = {mark for source in written for mark in marks_shown(source.cells)} | ({shown} if shown else set())
    read_numeric = partial(_number_column, marks=marks, point_is_usual=point_is_usual)
    read_text = partial(_text_column, date_order=options.date_order)
    columns = run_each(lambda kind: (read_numeric if kind[1] else read_text)(kind[0]), kinds, n)
    return assemble(names, columns, n)


def _survey(named: tuple[str, Cells]) -> _Source:
    name, cells = named
    if (values := plain(cells)) is not None:
        return _Source(name, cells, None, values)
    encoded = pc.dictionary_encode(cells, null_encoding="encode")
    distinct = pc.utf8_trim_whitespace(encoded.chunks[-1].dictionary)
    distinct = only_where(distinct, pc.invert(pc.is_in(distinct, value_set=_MISSING_TEXTS)))
    return _Source(name, distinct, indices(encoded), plain(distinct))


def _filled_rows(sources: Sequence[_Source]) -> Cells | None:
    """Which rows to keep, if some are blank. In a single column, a row that says NA is missing rather than blank."""
    if len(sources) == 1 or any(source.cells.null_count == 0 for source in sources):
        return None
    filled = np.logical_or.reduce([source.by_row(mask(pc.is_valid(source.cells))) for source in sources])
    return None if filled.all() else booleans(filled)


def _refuse_totals(sources: Sequence[_Source]) -> None:
    """A label near the end that no earlier row has. Read as data, its row would spoil every result."""
    for source in sources if len(sources) > 1 else ():
        for code in () if source.codes is None else source.codes[-3:].tolist():
            if _TOTAL.fullmatch(label := source.cells[code].as_py() or ""):
                if source.by_row(mask(pc.is_in(source.cells, value_set=texts([label])))).sum() > 1:
                    continue
                detail = f"A row at the end is labelled {quoted(label)}: it sums up the others. Delete that row."
                raise Refusal(detail, "invalid_file")


def _number_column(source: _Source, marks: set[Mark], point_is_usual: bool) -> Column:
    name, cells = source.name, source.cells
    if cells.type == pa.float64() and source.plain is not None:
        return number_column(name, source.plain)
    if len(marks) != 1:
        marks = marks_shown(cells)
        doubtful = [] if marks else cells.filter(matching(cells, AMBIGUOUS))[:1].to_pylist()
        if doubtful and not (point_is_usual and source.plain is not None):
            detail = (
                f"In column {quoted(name)} it is ambiguous whether {quoted(doubtful[0])} has decimals or thousands."
            )
            rows = len(cells if source.codes is None else source.codes)
            return flawed(rows, f'{detail} Set `decimal` to "." or ",".', name)
    if len(marks) > 1:  # follow the first cell, so that the odd one is blamed
        marks = {first for text in cells[:1].to_pylist() if text and (first := mark_needed(text))}
    mark: Mark = "," if marks == {","} else "."
    values = source.plain if source.plain is not None and mark == "." else read_numbers(cells, mark)
    if np.isnan(values).sum() > cells.null_count:
        unread = np.isnan(values) & mask(pc.invert(matching(cells, NO_NUMBER)))
        if unread.any():
            return _stray(name, cells[int(unread.argmax())].as_py(), source.by_row(unread))
    return number_column(name, source.by_row(values))


def _stray(name: str, text: str, unread: NDArray[np.bool_]) -> Column:
    row, advice = int(unread.argmax()), "Write it as a plain number, or leave it empty if it is missing."
    if is_number(text):
        advice = "The file mixes decimal points and decimal commas."
    detail = f"Column {quoted(name)} holds numbers, but row {row + 1} has {quoted(text)}. {advice}"
    return flawed(unread.size, detail, name, row)


def _text_column(source: _Source, date_order: DateOrder | None) -> Column:
    if any(text and looks_like_date(text) for text in source.cells[:2].to_pylist()):
        with suppress(pa.ArrowInvalid):
            return Column(source.by_row(date_column(source.cells.cast(pa.timestamp("us"))).values), "date")
    labels = labels_of(source.cells)
    if all(label is None or label.lower() in BOOLEAN_LEVELS for label in labels):
        labels = [label and label.lower() for label in labels]
    assert source.codes is not None
    return text_column(source.name, source.codes, labels, date_order)
