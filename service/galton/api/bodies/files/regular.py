"""The rows of a CSV file by Arrow's reader: quick, but only for rows of one width, with quotes beside separators."""

import re
from collections.abc import Collection
from dataclasses import dataclass

import pyarrow as pa
import pyarrow.csv

from galton.api.bodies.files.arrays import Cells
from galton.api.bodies.files.cells import MISSING
from galton.api.bodies.files.numbers import Mark
from galton.engine.errors import Refusal, quoted

_SOMETHING = re.compile(r"\S")


@dataclass(frozen=True)
class Rows:
    text: str
    start: int
    """Where in the text they begin."""
    content: memoryview | bytes
    """The same in UTF-8."""
    separator: str
    width: int

    def grid(self, mark: Mark = ".", numeric: Collection[int] = ()) -> list[Cells] | None:
        """The `numeric` columns as doubles and the others as texts, unless the rows do not fit that."""
        text, start = self.text, self.start
        has_quotes = text.find('"', start) >= 0
        if not _SOMETHING.search(text, start) or (has_quotes and text.find(f'{self.separator} "', start) >= 0):
            return None
        types = {str(place): pa.float64() if place in numeric else pa.string() for place in range(self.width)}
        try:
            table = pyarrow.csv.read_csv(
                pa.py_buffer(self.content),
                pyarrow.csv.ReadOptions(column_names=list(types), use_threads=len(self.content) > 2**20),
                pyarrow.csv.ParseOptions(delimiter=self.separator, newlines_in_values=has_quotes),
                pyarrow.csv.ConvertOptions(
                    column_types=types,
                    decimal_point=mark,
                    null_values=MISSING,
                    strings_can_be_null=True,
                    check_utf8=False,
                ),
            )
        except pa.ArrowInvalid:
            return None
        if has_quotes and table.num_rows:
            self._refuse_open_quotation(table.columns[-1][-1].as_py())
        return list(table.columns)

    def _refuse_open_quotation(self, last_cell: object) -> None:
        """It swallows every row after it into the last cell."""
        lines = last_cell.splitlines() if isinstance(last_cell, str) else []
        if len(lines) > 1 and not self.text.rstrip().endswith('"'):
            raise Refusal(f"A quotation is left open at {quoted(lines[0])}.", "invalid_file")
