"""An uploaded file as a Table. Its kind is told by its first bytes, never by its name."""

import pyarrow as pa

from galton.api.bodies.files.columnar import read_arrow, read_parquet
from galton.api.bodies.files.delimited import read_delimited
from galton.api.bodies.files.workbook import read_workbook
from galton.api.fields import FileOptions
from galton.engine.errors import Refusal
from galton.engine.job import current_job
from galton.engine.table import Table

_NOT_TABLES = {
    b"\xd0\xcf\x11\xe0": "an old or password-protected Excel workbook",
    b"\x1f\x8b": "compressed with gzip",
    b"%PDF": "a PDF document",
    b"\x89PNG": "a picture",
    b"\xff\xd8\xff": "a picture",
}


def read_file(file: memoryview, options: FileOptions, mentioned: str) -> Table:
    """`mentioned` is the request's own text, which tells the header from other rows above the data."""
    if threads := current_job().threads:
        pa.set_cpu_count(threads.count)
    start = bytes(file[:8])
    for signature, kind in _NOT_TABLES.items():
        if start.startswith(signature):
            raise Refusal(f"The file is {kind}. Send CSV, TSV, XLSX, Parquet or Arrow.", "unsupported_type")
    if start.startswith(b"PK\x03\x04"):
        return read_workbook(file, options, mentioned)
    if start.startswith(b"PAR1"):
        return read_parquet(file, options)
    if start.startswith((b"ARROW1", b"\xff\xff\xff\xff")):
        return read_arrow(file, options)
    return read_delimited(file, options, mentioned)
