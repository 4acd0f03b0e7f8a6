"""CSV and TSV files."""

import csv
import re
from collections.abc import Iterator, Sequence
from itertools import islice

import charset_normalizer
import pyarrow as pa

from galton.api.bodies.files.arrays import Cells, texts
from galton.api.bodies.files.cells import table_of_cells
from galton.api.bodies.files.header import HEAD_ROWS, Header, Row, find_header
from galton.api.bodies.files.numbers import Mark, is_number, mark_needed
from galton.api.bodies.files.regular import Rows
from galton.api.fields import FileOptions
from galton.engine.errors import Refusal, quoted
from galton.engine.job import checkpoint, reserve
from galton.engine.limits import LIMITS, require_at_most
from galton.engine.table import Table

_SEPARATORS = "\t;,|"
_NO_SEPARATOR = "\x1f"
_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")
_FOREIGN_SEPARATOR = re.compile(r"\d[;\t]|[;\t]-?\d")
_PLAIN = re.compile(r"|NA|-?\d+([.,]\d+)?([eE][+-]?\d+)?")
_ROWS_OF_A_GUESS = 8
_ROWS_AT_ONCE = 20_000


def read_delimited(file: memoryview, options: FileOptions, mentioned: str) -> Table:
    reserve(6 * len(file), "the file's text")
    decoded = _decoded(file)
    text = str(decoded)
    try:
        separator = _separator(text)
        lines = _Lines(text, separator)
        head = list(islice(lines, HEAD_ROWS))
        require_at_most(max(map(len, head), default=0), LIMITS.table_columns, "columns")
        header = find_header(head, mentioned)
        start = lines.ends[header.first_data_row]
        if text.startswith('"', start) or separator != ",":  # or else the extra cell may come of a decimal comma
            header = _beside_row_names(header, head)
        mark, numeric = _plain_columns(head[header.first_data_row :], options.decimal)
        rows = Rows(text, start, _as_utf8(decoded, file, start), separator, len(header.names))
        grid = (mark and rows.grid(mark, numeric)) or rows.grid() or _ragged_grid(text, separator, header, head)
    except csv.Error as error:
        raise Refusal(f"The file cannot be read as CSV: {error}. Is a quotation left open?", "invalid_file") from None
    return table_of_cells(header.names, grid, options, point_is_usual=separator != ";", shown=mark)


def _decoded(file: memoryview) -> charset_normalizer.CharsetMatch:
    # With nothing to weigh, the first encoding that fits every byte wins. Weighing garbles a UTF-8 minus sign.
    match = charset_normalizer.from_bytes(
        bytes(file),
        cp_isolation=["utf_8", "utf_16", "cp1252"],
        steps=1,
        chunk_size=1,
        threshold=100,
        preemptive_behaviour=False,
    ).best()
    if match is None or str(match)[:200].count("\0") > 4:
        raise Refusal(
            "The file is not text in UTF-8, UTF-16 or Windows-1252, nor XLSX, Parquet or Arrow.", "invalid_file"
        )
    return match


def _as_utf8(decoded: charset_normalizer.CharsetMatch, file: memoryview, start: int) -> memoryview | bytes:
    """The text from `start` on, which Arrow reads best where it lies."""
    text = str(decoded)
    return file[start:] if text.isascii() and len(text) == len(file) else text[start:].encode()


def _plain_columns(rows: Sequence[Row], stated: Mark | None) -> tuple[Mark | None, set[int]]:
    """The decimal mark, if the first rows leave no doubt of it, and the columns that have only numbers there."""
    rows = [row for row in rows[:_ROWS_OF_A_GUESS] if any(row)]
    numeric = [place for place, cells in enumerate(zip(*rows, strict=False)) if all(map(_PLAIN.fullmatch, cells))]
    shown = (mark_needed(row[place]) for place in numeric for row in rows)
    return stated or next(filter(None, shown), None), set(numeric)


class _Lines:
    """The rows of a text with their cells stripped, and the positions at which those so far have ended."""

    def __init__(self, text: str, separator: str) -> None:
        self.text, self.separator = text, separator
        self.ends = [0]
        self._position = 0

    def __iter__(self) -> Iterator[list[str]]:
        for row in csv.reader(self._physical_lines(), delimiter=self.separator, skipinitialspace=True):
            self.ends.append(self._position)
            is_remark = row and (row[0].startswith(("# ", "```", "sep=")) and not any(row[1:]))
            yield [] if is_remark else [cell.strip() for cell in row]

    def _physical_lines(self) -> Iterator[str]:
        for line in _LINE.finditer(self.text):
            self._position = line.end()
            yield line[0]


def _separator(text: str) -> str:
    """The one that leaves the most numbers whole."""
    heads = {
        mark: [row for row in islice(_Lines(text, mark), 24) if any(row)]
        for mark in _SEPARATORS
        if mark in text[:65_536]
    }

    def merit(separator: str) -> tuple[int, int]:
        rows = [row for row in heads[separator][len(heads[separator]) // 2 :] if len(row) > 1]
        cells = [cell for row in rows for cell in row[:50]]
        return sum(is_number(cell) - bool(_FOREIGN_SEPARATOR.search(cell)) for cell in cells), len(rows)

    usable = [mark for mark, rows in heads.items() if any(len(row) > 1 for row in rows[len(rows) // 2 :])]
    if not usable:
        return "," if "," in heads else _NO_SEPARATOR
    best = max(usable, key=merit) if len(usable) > 1 else usable[0]
    return _NO_SEPARATOR if best == "," and _is_one_column_with_commas(heads[best]) else best


def _is_one_column_with_commas(rows: Sequence[Row]) -> bool:
    """Such as `1,5` and `12` below one name: every row is a number once joined, and some have no comma."""
    if not is_number(",".join(rows[-1])):
        return False
    values = [row for row in rows if is_number(",".join(row))]
    names = rows[: len(rows) - len(values)]
    if values != rows[len(names) :]:
        return False
    return len(names[-1]) == 1 if names else len(set(map(len, values))) > 1


def _beside_row_names(header: Header, head: Sequence[Row]) -> Header:
    """R's `write.table` leaves out the name of its first column, which labels the rows."""
    rows = [row for row in head[header.first_data_row :] if any(row)]
    one_more = rows and all(len(row) == len(header.names) + 1 for row in rows) and any(row[-1] for row in rows)
    if one_more and len({row[0] for row in rows}) == len(rows) and not any("." in row[0] for row in rows):
        return Header(["", *header.names], header.first_data_row)
    return header


def _ragged_grid(text: str, separator: str, header: Header, head: Sequence[Row]) -> list[Cells]:
    """Rows may leave off empty cells at their end, unless a number belongs there: then one may have slipped."""
    width = len(header.names)
    numeric = [place for row in head[header.first_data_row :] for place, cell in enumerate(row) if is_number(cell)]
    shortest = min(width, max(numeric, default=0) + 1)
    lines = _Lines(text, separator)
    rows = (row for row in islice(lines, header.first_data_row, None) if any(row))
    parts: list[list[pa.Array]] = [[] for _ in range(width)]

    def checked(row: list[str]) -> list[str]:
        if len(row) < shortest or any(row[width:]) or (len(row) < width and "\n" in row[-1]):
            raise Refusal(
                f"Line {len(lines.ends) - 1} has {len(row)} cells, but the header has {width}: "
                f"{quoted(separator.join(row))}. A cell that holds the separator needs quotes, and a note "
                "below the data has to go.",
                "invalid_file",
            )
        return (row + [""] * width)[:width]

    while block := list(map(checked, islice(rows, _ROWS_AT_ONCE // width + 1))):
        checkpoint()
        reserve(48 * len(block) * width, "the data")
        for part, cells in zip(parts, zip(*block, strict=True), strict=True):
            part.append(texts(cells))
    return [pa.chunked_array(part, pa.string()) for part in parts]
