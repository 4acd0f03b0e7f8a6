"""Reading a body from the connection: plain JSON, or a file with its request beside it."""

import weakref
from dataclasses import dataclass

import numpy as np
from python_multipart.exceptions import FormParserError
from python_multipart.multipart import MultipartParser, parse_options_header

from galton.engine.errors import Refusal, quoted

_LONGEST_BOUNDARY = 200
_PARTS = "Send the file in part `data`, and the rest of the request as JSON in part `request`."


@dataclass(frozen=True)
class Body:
    request: memoryview
    """The request as JSON."""
    file: memoryview | None = None
    """The upload that stands for its `data`."""

    @property
    def size(self) -> int:
        return len(self.request) + len(self.file or b"")


def reader_for(content_type: str, expected_size: int, takes_file: bool) -> _Buffer | _Form:
    """Something to `write` the body's chunks to, and then to ask for its `body`."""
    media_type = content_type.partition(";")[0].strip().lower()
    if media_type == "application/json":
        return _Buffer(expected_size)
    if media_type == "multipart/form-data" and takes_file:
        return _Form(expected_size, parse_options_header(content_type)[1].get(b"boundary", b""))
    upload = ", or a file as `multipart/form-data`" if takes_file else ""
    raise Refusal(f"Send the request with `Content-Type: application/json`{upload}.", "unsupported_type")


class _Buffer:
    """Each byte is copied once, into aligned memory that Arrow columns can then use where they lie."""

    def __init__(self, expected_size: int) -> None:
        self._expected_size, self._size = expected_size, 0
        self._memory = memoryview(b"")

    def write(self, data: bytes | memoryview) -> None:
        start, end = self._size, self._size + len(data)
        if len(data) == end == self._expected_size:  # it came whole, as small JSON does
            self._memory = memoryview(data)
        elif data:
            if end > len(self._memory):
                larger = np.empty(self._expected_size if end <= self._expected_size else 2 * end, np.uint8).data
                larger[:start] = self.content
                self._memory = larger
            self._memory[start:end] = data
        self._size = end

    @property
    def content(self) -> memoryview:
        return self._memory[: self._size]

    def body(self) -> Body:
        return Body(self.content)


class _Form:
    def __init__(self, expected_size: int, boundary: bytes) -> None:
        if not 0 < len(boundary) <= _LONGEST_BOUNDARY:
            raise Refusal("The `Content-Type` of a multipart body must name its boundary.", "malformed")
        self._expected_size = expected_size
        self._parts: dict[bytes, _Buffer] = {}
        self._current = _Buffer(0)
        self._headers = bytearray()
        self._complete = False
        # A cycle through the parser would keep the whole file until the garbage collector next ran.
        form = weakref.proxy(self)
        self._parser = MultipartParser(
            boundary,
            {
                "on_header_begin": lambda: form._headers.extend(b"\n"),
                "on_header_field": lambda data, start, end: form._headers.extend(data[start:end].lower()),
                "on_header_value": lambda data, start, end: form._headers.extend(data[start:end]),
                "on_headers_finished": lambda: form._begin_part(),
                "on_part_data": lambda data, start, end: form._current.write(memoryview(data)[start:end]),
                "on_end": lambda: setattr(form, "_complete", True),
            },
        )

    def write(self, chunk: bytes) -> None:
        try:
            self._parser.write(chunk)
        except FormParserError:
            raise Refusal(f"The multipart body is broken. {_PARTS}", "malformed") from None

    def _begin_part(self) -> None:
        disposition = bytes(self._headers).partition(b"\ncontent-disposition")[2].partition(b"\n")[0]
        self._headers.clear()
        name = parse_options_header(disposition)[1].get(b"name", b"")
        if name not in (b"data", b"request") or name in self._parts:
            raise Refusal(f"The part {quoted(name.decode(errors='replace'))} is unknown or repeated. {_PARTS}")
        self._current = self._parts[name] = _Buffer(self._expected_size if name == b"data" else 0)

    def body(self) -> Body:
        if not self._complete:
            raise Refusal("The multipart body ends before its last boundary: the upload was cut short.", "malformed")
        if b"data" not in self._parts:
            raise Refusal(f"The upload has no part `data`. {_PARTS}", pointer="#/data")
        request = self._parts.get(b"request")
        return Body(request.content if request else memoryview(b"{}"), self._parts[b"data"].content)
