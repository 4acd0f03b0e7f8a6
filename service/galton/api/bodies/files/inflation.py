"""How large a packed file will be once it is read, found without unpacking it into memory."""

import re
import struct
import zipfile
from collections.abc import Iterator

import pyarrow as pa

from galton.engine.job import checkpoint, reserve

_BYTES_PER_SHEET_CELL = 96  # the reader's cell, and our text and number of it
_FILLED_CELL = re.compile(rb' r=["\']([A-Z]+)(\d+)["\'][^>/]*>')
_BLOCK = 2**20


def reserve_for_workbook(archive: zipfile.ZipFile) -> None:
    """A sheet is read as a full rectangle, so one stray cell far away can take gigabytes."""
    reserve(2 * sum(member.file_size for member in archive.infolist()), "the workbook once unpacked")
    for member in archive.infolist():
        rows = columns = 0
        with archive.open(member) as sheet:
            tail = b""
            while block := sheet.read(_BLOCK):
                checkpoint()
                if cells := _FILLED_CELL.findall(tail + block):
                    letters, numbers = zip(*cells, strict=True)
                    columns = max(columns, *map(_column_number, set(letters)))
                    rows = max(rows, *map(int, set(numbers)))
                tail = block[-256:]
        reserve(rows * columns * _BYTES_PER_SHEET_CELL, f"a sheet of {rows:,} rows and {columns:,} columns")


def _column_number(letters: bytes) -> int:
    return sum((letter - ord("A") + 1) * 26**place for place, letter in enumerate(reversed(letters[:6])))


def unpacked_arrow_size(source: pa.Buffer, is_stream: bool) -> int:
    """Arrow's reader tells this only by unpacking, so the sizes are taken from the format's own headers."""
    size = 0
    for message in pa.ipc.MessageReader.open_stream(source) if is_stream else _messages_of_file(source):
        checkpoint()
        if message.type in ("record batch", "dictionary"):
            batch = _FlatTable.root(message.metadata).child(2)
            batch = batch.child(1) if message.type == "dictionary" else batch
            if batch.place(3):  # compressed: each buffer starts with its unpacked length
                starts = [start for start, length in batch.structs(2, "<qq") if length]
                size += sum(max(0, *struct.unpack_from("<q", message.body, start)) for start in starts)
    return size


def _messages_of_file(source: pa.Buffer) -> Iterator[pa.ipc.Message]:
    [footer_size] = struct.unpack_from("<i", source, len(source) - 10)
    footer = _FlatTable.root(source[-10 - footer_size : -10])
    for start, _, _ in [*footer.structs(2, "<qi4xq"), *footer.structs(3, "<qi4xq")]:
        yield pa.ipc.read_message(source[start:])


class _FlatTable:
    """A table of FlatBuffers, whose fields are numbered as in Arrow's Message.fbs and File.fbs."""

    def __init__(self, data: pa.Buffer, pointer: int) -> None:
        self.data = data
        self.start = self._follow(pointer)

    @classmethod
    def root(cls, data: pa.Buffer) -> _FlatTable:
        return cls(data, 0)

    def place(self, field: int) -> int:
        """Where a field's value is, or 0 if it has none."""
        index = self.start - self._read("<i", self.start)
        offset = self._read("<H", index + 4 + 2 * field) if 4 + 2 * field < self._read("<H", index) else 0
        return offset and self.start + offset

    def child(self, field: int) -> _FlatTable:
        return _FlatTable(self.data, self.place(field))

    def structs(self, field: int, layout: str) -> list[tuple[int, ...]]:
        if not self.place(field):
            return []
        vector = self._follow(self.place(field))
        end = vector + 4 + self._read("<I", vector) * struct.calcsize(layout)
        return list(struct.iter_unpack(layout, self.data[vector + 4 : end]))

    def _follow(self, pointer: int) -> int:
        return pointer + self._read("<I", pointer)

    def _read(self, layout: str, position: int) -> int:
        return int(struct.unpack_from(layout, self.data, position)[0])
