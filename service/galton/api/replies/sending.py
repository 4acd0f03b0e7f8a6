"""Writing replies to the connection."""

import asyncio
from collections.abc import Iterable, Sequence

from starlette.types import Send

from galton.api import problems
from galton.api.replies.encoder import Piece, encode
from galton.engine.errors import Cancelled, Refusal

Header = tuple[bytes, bytes]

STALL_SECONDS = 10
"""How long a client may neither send nor take a byte while its request holds memory."""

INTERNAL_ERROR = Refusal("This is a bug in Galton. Please report it, with the `X-Request-ID` header.", "internal")

_BLOCK = 2**21


async def start_reply(send: Send, status: int, media_type: str, headers: Iterable[Header]) -> None:
    every = [(b"content-type", media_type.encode()), (b"x-content-type-options", b"nosniff"), *headers]
    await send({"type": "http.response.start", "status": status, "headers": every})


async def send_pieces(send: Send, pieces: Sequence[Piece], more: bool = False) -> None:
    try:
        for piece in pieces:
            for start in range(0, len(piece), _BLOCK):
                async with asyncio.timeout(STALL_SECONDS):
                    block = memoryview(piece)[start : start + _BLOCK]
                    await send({"type": "http.response.body", "body": block, "more_body": True})
                if len(block) > _BLOCK // 16:
                    await asyncio.sleep(0)  # a fast reader must not keep the event loop to itself
    except TimeoutError:
        raise Cancelled from None
    if not more:
        await send({"type": "http.response.body"})


async def send_reply(
    send: Send, status: int, media_type: str, pieces: Sequence[Piece], headers: Iterable[Header] = ()
) -> None:
    size = sum(map(len, pieces))
    await start_reply(send, status, media_type, [(b"content-length", b"%d" % size), *headers])
    if size <= _BLOCK:
        await send({"type": "http.response.body", "body": b"".join(pieces)})
    else:
        await send_pieces(send, pieces)


async def send_problem(send: Send, refusal: Refusal) -> None:
    problem = problems.problem_of(refusal)
    extra = problems.HEADERS_OF_STATUS.get(problem.status, {})
    headers = [(name.encode(), value.encode()) for name, value in extra.items()]
    await send_reply(send, problem.status, problems.MEDIA_TYPE, encode(problem), headers)
