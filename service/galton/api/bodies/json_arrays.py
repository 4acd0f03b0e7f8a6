"""Parsing JSON within the memory limit, and long arrays in slices: a parser holds the GIL while it works."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import msgspec
import numpy as np

from galton.engine.errors import Refusal
from galton.engine.job import checkpoint, on_first_use, reserve
from galton.engine.run import run, slices
from galton.engine.shapes import Floats

LONG = 2**18
"""The bytes in a slice."""

_ANYTHING = msgspec.json.Decoder()
_COMMA = re.compile(rb",")
_COMMA_BETWEEN_ROWS = re.compile(rb"\}\s*,(?=\s*\{)")
_BYTES_FOR = {b",": 48, b":": 64, b"[": 96, b"{": 192, b'"': 32}  # what each mark adds in Python objects


def parse_json(text: memoryview | msgspec.Raw | bytes, decoder: msgspec.json.Decoder[Any] = _ANYTHING) -> Any:
    if decoder is _ANYTHING and len(text) > 4 * LONG:
        content = np.frombuffer(text, np.uint8)
        parts = [content[part] for part in slices(content.size, LONG)]
        objects = sum(size * np.count_nonzero(part == ord(mark)) for part in parts for mark, size in _BYTES_FOR.items())
        reserve(int(objects) + 2 * len(text), "parsed JSON")
    try:
        return decoder.decode(text)
    except msgspec.ValidationError as error:
        raise Refusal(f"The body holds a value that cannot be used: {error}.") from None
    except RecursionError:
        raise Refusal("The body's arrays or objects are nested too deeply.", "malformed") from None
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        advice = "JSON has no NaN or Infinity; a missing value is null."
        raise Refusal(f"The body is not valid JSON ({error}). {advice}", "malformed") from None


def holds_objects(array: list[Any] | msgspec.Raw) -> bool:
    if isinstance(array, list):
        return not array or type(array[0]) is dict
    return re.match(rb"\[\s*[{\]]", array) is not None


def slices_of(array: list[Any] | msgspec.Raw) -> Iterator[list[Any]]:
    """The items of a well-formed array, some at a time."""
    if isinstance(array, list):
        yield array
        return
    comma = _COMMA_BETWEEN_ROWS if holds_objects(array) else _COMMA
    text, start, size = memoryview(array)[1:-1], 0, LONG
    while start < len(text):
        checkpoint()
        end = _next_cut(text, comma, start + size)
        try:
            items = parse_json(b"".join([b"[", text[start:end], b"]"]))
        except Refusal as refusal:
            if refusal.code != "malformed" or end == len(text):
                raise
            size *= 2  # the comma was inside a string
        else:
            yield items
            start, size = end + 1, LONG


def plain_numbers(array: list[Any] | msgspec.Raw) -> Floats | None:
    """A long array of nothing but numbers, parsed on all cores with no Python object for each."""
    if isinstance(array, list) or re.match(rb"\[\s*[-\d]", array) is None:
        return None
    text, parts = memoryview(array)[1:-1], []
    start = 0
    while start < len(text):
        end = _next_cut(text, _COMMA, start + 2 * LONG)
        parts.append(text[start:end])
        start = end + 1
    reserve(8 * len(text) / max(2, len(parts[0]) / (bytes(parts[0]).count(b",") + 1)) * 2, "the data")
    with suppress(ValueError):
        return np.concatenate(list(run(_parse_numbers, parts)))
    return None


def _next_cut(text: memoryview, comma: re.Pattern[bytes], start: int) -> int:
    return found.end() - 1 if (found := comma.search(text, start)) else len(text)


def _parse_numbers(text: memoryview) -> Floats:
    return on_first_use("galton.api.bodies.files.arrays").comma_separated_numbers(text)
