"""CSV and TSV files."""

import csv
import re
from collections.abc import Iterator, Sequence
from itertools import islice

import charset_normalizer
import pyarrow as pa
import pyarrow.csv

from galton.api.bodies.files.arrays import Cells, texts
from galton.api.bodies.files.cells import MISSING, table_of_cells
from galton.api.bodies.files.header import HEAD_ROWS, Header, Row, find_header
from galton.api.bodies.files.numbers import is_number
from galton.api.fields import FileOptions
from galton.engine.errors import Refusal, quoted
from galton.engine.job import checkpoint, reserve
from galton.engine.limits import LIMITS, require_at_most
from galton.engine.table import Table

_SEPARATORS = "\t;,|"
_NO_SEPARATOR = "\x1f"
_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")
_FOREIGN_SEPARATOR = re.compile(r"\d[;\t]|[;\t]-?\d")
_ROWS_AT_ONCE = 20_000


def read_delimited(file: memoryview, options: FileOptions, mentioned: str) -> Table:
    reserve(6 * len(file), "the file's text")
    text = _decoded(file)
    try:
        separator = _separator(text)
        lines = _Lines(text, separator)
        head = list(islice(lines, HEAD_ROWS))
        require_at_most(max(map(len, head), default=0), LIMITS.table_columns, "columns")
        header = find_header(head, mentioned)
        body = text[lines.ends[header.first_data_row] :]
        if body.startswith('"') or separator != ",":  # or else the extra cell may come of a decimal comma
            header = _beside_row_names(header, head)
        grid = _regular_grid(body, separator, header) or _ragged_grid(text, separator, header, head)
    except csv.Error as error:
        raise Refusal(f"The file cannot be read as CSV: {error}. Is a quotation left open?", "invalid_file") from None
    return table_of_cells(header.names, grid, options, point_is_usual=separator != ";")


def _decoded(file: memoryview) -> str:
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
    return str(match)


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

    usable = [mark for mark in heads if merit(mark)[1]]
    if not usable:
        return "," if "," in heads else _NO_SEPARATOR
    best = max(usable, key=merit)
    return _NO_SEPARATOR if best == "," and _is_one_column_with_commas(heads[best]) else best


def _is_one_column_with_commas(rows: Sequence[Row]) -> bool:
    """Such as `1,5` and `12` below one name: every row is a number once joined, and some have no comma."""
    values = [row for row in rows if is_number(",".join(row))]
    names = rows[: len(rows) - len(values)]
    if not values or values != rows[len(names) :]:
        return False
    return len(names[-1]) == 1 if names else len(set(map(len, values))) > 1


def _beside_row_names(header: Header, head: Sequence[Row]) -> Header:
    """R's `write.table` leaves out the name of its first column, which labels the rows."""
    rows = [row for row in head[header.first_data_row :] if any(row)]
    one_more = rows and all(len(row) == len(header.names) + 1 for row in rows) and any(row[-1] for row in rows)
    if one_more and len({row[0] for row in rows}) == len(rows) and not any("." in row[0] for row in rows):
        return Header(["", *header.names], header.first_data_row)
    return header


def _regular_grid(body: str, separator: str, header: Header) -> list[Cells] | None:
    """Arrow's reader is quick, but only reads rows of one width, with quotes that touch their separators."""
    if not body.strip() or ('"' in body and f'{separator} "' in body):
        return None
    places = [str(place) for place in range(len(header.names))]
    try:
        table = pyarrow.csv.read_csv(
            pa.py_buffer(content := body.encode()),
            pyarrow.csv.ReadOptions(column_names=places, use_threads=len(content) > 2**20),
            pyarrow.csv.ParseOptions(delimiter=separator, newlines_in_values='"' in body),
            pyarrow.csv.ConvertOptions(
                column_types=dict.fromkeys(places, pa.string()),
                null_values=MISSING,
                strings_can_be_null=True,
                check_utf8=False,
            ),
        )
    except pa.ArrowInvalid:
        return None
    _refuse_open_quotation(body, table)
    return list(table.columns)


def _refuse_open_quotation(body: str, table: pa.Table) -> None:
    """It swallows every row after it into the last cell."""
    last = table.columns[-1][-1].as_py() if table.num_rows else None
    if last and len(last.splitlines()) > 1 and not body.rstrip().endswith('"'):
        raise Refusal(f"A quotation is left open at {quoted(last.splitlines()[0])}.", "invalid_file")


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
