"""The ways in which work ends without an answer."""

import difflib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Literal

ErrorCode = Literal[
    "busy",
    "cannot_fit",
    "cluster_unavailable",
    "divergent",
    "expression",
    "internal",
    "invalid",
    "invalid_file",
    "invalid_model",
    "limit",
    "malformed",
    "method_not_allowed",
    "not_acceptable",
    "not_converged",
    "not_finite",
    "not_found",
    "not_identifiable",
    "separation",
    "time_limit",
    "too_large",
    "unauthorized",
    "unsupported_type",
]

_LONGEST_QUOTE = 60


class Refusal(Exception):
    """A request that cannot be answered. `detail` names the cause in the user's terms, and the way out."""

    def __init__(self, detail: str, code: ErrorCode = "invalid", pointer: str = "#") -> None:
        super().__init__(detail)
        self.detail = detail
        self.code = code
        self.pointer = pointer


class Cancelled(Exception):
    """Nobody is waiting for the answer any more."""


class Outgrown(Exception):
    """Work that began as quick has taken too long, and is to be done again in a thread."""


def pointer_to(*path: str | int) -> str:
    """The JSON pointer (RFC 6901) of a place in the request."""
    return "#" + "".join("/" + str(part).replace("~", "~0").replace("/", "~1") for part in path)


@contextmanager
def within(*path: str | int) -> Iterator[None]:
    """Place any refusal from inside the block under this part of the request."""
    try:
        yield
    except Refusal as refusal:
        refusal.pointer = pointer_to(*path) + refusal.pointer[1:]
        raise


def quoted(text: object) -> str:
    """The user's own text, short enough for a message."""
    shown = str(text)
    return f"'{shown}'" if len(shown) <= _LONGEST_QUOTE else f"'{shown[:_LONGEST_QUOTE]}…'"


def listed(names: Iterable[object], most: int = 8) -> str:
    every = list(names)
    more = f" and {len(every) - most:,} more" if len(every) > most else ""
    return ", ".join(map(quoted, every[:most])) + more


def suggestion(name: str, known: Iterable[str]) -> str:
    """A sentence that leads from a misspelt name to the right one."""
    by_folded = {other[:_LONGEST_QUOTE].casefold(): other for other in sorted(known)}
    if nearest := difflib.get_close_matches(name[:_LONGEST_QUOTE].casefold(), by_folded, n=1, cutoff=0.5):
        return f"Did you mean {quoted(by_folded[nearest[0]])}?"
    return f"Choose from {listed(by_folded.values())}." if by_folded else "There are none to choose from."
