"""Reading a body from the connection, within the size limit."""

from collections.abc import AsyncIterator
from dataclasses import dataclass

from galton.engine.errors import Refusal

Bytes = bytes | bytearray | memoryview


@dataclass(frozen=True)
class Body:
    request: Bytes
    """The request as JSON."""
    file: Bytes | None = None
    """The upload that stands for its `data`."""


async def receive_body(content_type: str, chunks: AsyncIterator[bytes]) -> Body:
    """`chunks` enforces the limits on size, memory and time."""
    if content_type.partition(";")[0].strip().lower() != "application/json":
        raise Refusal("Send the request with `Content-Type: application/json`.", "unsupported_type")
    buffer = bytearray()
    async for chunk in chunks:
        buffer += chunk
    return Body(buffer)
