"""Crossing between Arrow's arrays and NumPy's or Python's.

Arrow's own converters import pandas when it is installed, which takes longer than most requests.
"""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from galton.engine.shapes import Floats, Mask

type Cells = pa.ChunkedArray | pa.Array


def doubles(cells: Cells) -> Floats:
    """Numbers with NaN for null, left where they lie if they can be."""
    whole = cells if cells.type == pa.float64() else cells.cast(pa.float64(), safe=False)
    parts = [_doubles_of_chunk(chunk) for chunk in getattr(whole, "chunks", [whole]) if len(chunk)]
    return np.require(parts[0], requirements="A") if len(parts) == 1 else np.concatenate([np.empty(0), *parts])


def _doubles_of_chunk(chunk: pa.Array) -> Floats:
    validity, data = chunk.buffers()
    values = np.frombuffer(data, np.float64, len(chunk), 8 * chunk.offset)
    if not chunk.null_count:
        return values
    present = np.unpackbits(np.frombuffer(validity, np.uint8), bitorder="little")[chunk.offset :]
    return np.where(present[: len(chunk)], values, np.nan)


def indices(encoded: Cells) -> NDArray[np.int32]:
    """The codes of a column that `dictionary_encode` made, with none null."""
    parts = [chunk.indices for chunk in getattr(encoded, "chunks", [encoded])]
    return np.concatenate([np.frombuffer(one.buffers()[1], np.int32, len(one), 4 * one.offset) for one in parts])


def mask(cells: Cells) -> Mask:
    """Booleans, with null as false."""
    return doubles(cells) == 1


def only_where(cells: Cells, keep: Cells) -> Cells:
    """Null in place of the other cells."""
    return pc.if_else(keep, cells, pa.nulls(1, cells.type)[0])


def texts(cells: Sequence[str]) -> pa.Array:
    encoded = [cell.encode() for cell in cells]
    return _strings(np.cumsum([0, *map(len, encoded)]), b"".join(encoded))


def booleans(values: Mask) -> pa.Array:
    return pa.Array.from_buffers(pa.bool_(), values.size, [None, pa.py_buffer(np.packbits(values, bitorder="little"))])


def nullable(values: Floats) -> pa.Array:
    """Doubles with null for NaN and the infinities."""
    validity = np.packbits(np.isfinite(values), bitorder="little")
    return pa.Array.from_buffers(pa.float64(), values.size, [pa.py_buffer(validity), pa.py_buffer(values)])


def comma_separated_numbers(text: memoryview) -> Floats:
    """Raises `ValueError` if anything else is among them."""
    cells = pc.split_pattern(_strings(np.array([0, len(text)]), text), ",").values
    return doubles(pc.ascii_trim_whitespace(cells))


def _strings(offsets: Sequence[int] | np.ndarray, content: bytes | memoryview) -> pa.Array:
    return pa.StringArray.from_buffers(
        len(offsets) - 1, pa.py_buffer(np.array(offsets, np.int32)), pa.py_buffer(content)
    )
