"""XLSX workbooks."""

import io
import zipfile
import zlib

import fastexcel
import pyarrow as pa
import pyarrow.compute as pc

from galton.api.bodies.files.arrays import Cells, texts
from galton.api.bodies.files.cells import table_of_cells
from galton.api.bodies.files.header import HEAD_ROWS, find_header
from galton.api.bodies.files.inflation import reserve_for_workbook
from galton.api.bodies.files.numbers import is_number, matching
from galton.api.fields import FileOptions
from galton.engine.errors import Refusal, listed, quoted, suggestion
from galton.engine.job import checkpoint, leave_event_loop
from galton.engine.limits import LIMITS, require_at_most
from galton.engine.table import Table

_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, ValueError, RuntimeError, OSError, fastexcel.FastExcelError)
_ERROR_TEXTS = {"Div0": "#DIV/0!", "NA": "#N/A", "Name": "#NAME?", "Num": "#NUM!", "Ref": "#REF!"}


def read_workbook(file: memoryview, options: FileOptions, mentioned: str) -> Table:
    leave_event_loop()
    content = bytes(file)
    try:
        archive = zipfile.ZipFile(io.BytesIO(content))
        if "xl/workbook.xml" not in archive.namelist():
            raise Refusal(
                "The file is a zip archive, but no XLSX workbook. Save it as XLSX or CSV.", "unsupported_type"
            )
        reserve_for_workbook(archive)
        workbook = fastexcel.read_excel(content)
        name, grid = _chosen_sheet(workbook, options.sheet)
        grid = _with_exact_numbers(workbook, name, grid)
    except _DAMAGE as error:
        raise Refusal(f"The XLSX workbook is damaged or cut short: {quoted(error)}.", "invalid_file") from None
    header = find_header(_head(grid), mentioned)
    body = [pa.chunked_array([cells[header.first_data_row :]]) for cells in grid]
    return table_of_cells(header.names, body, options, point_is_usual=True)


def _chosen_sheet(workbook: fastexcel.ExcelReader, wanted: str | None) -> tuple[str, list[Cells]]:
    if wanted is not None and wanted not in workbook.sheet_names:
        raise Refusal(f"There is no sheet {quoted(wanted)}. {suggestion(wanted, workbook.sheet_names)}")
    names = workbook.sheet_names if wanted is None else [wanted]
    grids = {name: _texts_of(workbook, name) for name in names}
    heads = {name: _head(grid) for name, grid in grids.items()}
    # A sheet of notes has few rows with numbers, and few that are wider than one cell.
    with_data = [
        name
        for name, head in heads.items()
        if sum(any(map(is_number, row)) or sum(map(bool, row)) > 1 for row in head) > 1
    ] or [name for name, head in heads.items() if head]
    if len(with_data) > 1:
        raise Refusal(f"Several sheets hold data: {listed(with_data)}. Choose one with `sheet`.", "invalid_file")
    if not with_data:
        raise Refusal("The workbook is empty." if wanted is None else "The sheet is empty.", "invalid_file")
    return with_data[0], grids[with_data[0]]


def _texts_of(workbook: fastexcel.ExcelReader, name: str) -> list[Cells]:
    checkpoint()
    sheet = workbook.load_sheet(name, header_row=None, dtypes="string")
    require_at_most(sheet.width, LIMITS.table_columns, "columns")
    batch, failures = sheet.to_arrow_with_errors()
    grid = list(batch.columns)
    errors: dict[int, dict[int, str]] = {}
    for failure in failures.errors if failures else ():
        row, place = failure.offset_position
        errors.setdefault(place, {})[row] = _ERROR_TEXTS.get(failure.detail.partition("(")[2][:-2], "#VALUE!")
    for place, by_row in errors.items():  # which the reader would pass off as empty cells
        grid[place] = texts([by_row.get(row, cell or "") for row, cell in enumerate(grid[place].to_pylist())])
    # A time of day is given as a date at the start of Excel's calendar.
    return [pc.replace_substring_regex(cells, "^1899-12-31 ", "") for cells in grid]


def _with_exact_numbers(workbook: fastexcel.ExcelReader, name: str, grid: list[Cells]) -> list[Cells]:
    """Read as text, a number is cut to nine decimals. An exponent marks it as no thousands separator's work."""
    checkpoint()
    numbers = workbook.load_sheet(name, header_row=None, dtypes="float").to_arrow().columns
    exact = []
    for cells, values in zip(grid, numbers, strict=True):
        digits = pc.replace_substring_regex(values.cast(pa.string()), r"^(-?\d{1,3}\.\d{3})$", r"\1e0")
        is_number_cell = pc.and_(matching(cells, r"^-?(0|[1-9]\d*)(\.\d*[1-9])?$"), pc.is_valid(values))
        exact.append(pc.if_else(is_number_cell, digits, cells))
    return exact


def _head(grid: list[Cells]) -> list[list[str]]:
    columns = [cells[:HEAD_ROWS].to_pylist() for cells in grid]
    return [[(cell or "").strip() for cell in row] for row in zip(*columns, strict=True)]
