"""Writing replies to the connection."""

from collections.abc import Iterable, Sequence

from starlette.types import Send

from galton.api import problems
from galton.api.replies.encoder import Piece, encode
from galton.engine.errors import Refusal

Header = tuple[bytes, bytes]

_HEADERS_OF_STATUS = {401: [(b"www-authenticate", b"Bearer")], 503: [(b"retry-after", b"1")]}


async def start_reply(send: Send, status: int, media_type: str, headers: Iterable[Header]) -> None:
    every = [(b"content-type", media_type.encode()), (b"x-content-type-options", b"nosniff"), *headers]
    await send({"type": "http.response.start", "status": status, "headers": every})


async def send_pieces(send: Send, pieces: Sequence[Piece], more: bool = False) -> None:
    for count, piece in enumerate(pieces, 1):
        await send({"type": "http.response.body", "body": bytes(piece), "more_body": more or count < len(pieces)})


async def send_reply(
    send: Send, status: int, media_type: str, pieces: Sequence[Piece], headers: Iterable[Header] = ()
) -> None:
    await start_reply(send, status, media_type, [(b"content-length", b"%d" % sum(map(len, pieces))), *headers])
    await send_pieces(send, pieces)


async def send_problem(send: Send, refusal: Refusal, headers: Iterable[Header] = ()) -> None:
    problem = problems.problem_of(refusal)
    every = [*_HEADERS_OF_STATUS.get(problem.status, []), *headers]
    await send_reply(send, problem.status, problems.MEDIA_TYPE, encode(problem), every)
