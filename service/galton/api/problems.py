"""Every error as a short RFC 9457 problem that never echoes the data."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from galton.engine.errors import ErrorCode, Refusal, pointer_to, quoted, suggestion
from galton.engine.results import Described

MEDIA_TYPE = "application/problem+json"

STATUS_OF: dict[ErrorCode, int] = {
    "malformed": 400,
    "unauthorized": 401,
    "not_found": 404,
    "method_not_allowed": 405,
    "not_acceptable": 406,
    "too_large": 413,
    "unsupported_type": 415,
    "internal": 500,
    "busy": 503,
    "cluster_unavailable": 503,
}
TITLES = {  # as in RFC 9110; Python's names vary with its version
    400: "Bad Request",
    401: "Unauthorized",
    404: "Not Found",
    405: "Method Not Allowed",
    406: "Not Acceptable",
    413: "Content Too Large",
    415: "Unsupported Media Type",
    422: "Unprocessable Content",
    500: "Internal Server Error",
    503: "Service Unavailable",
}
HEADERS_OF_STATUS = {401: {"www-authenticate": "Bearer"}, 503: {"retry-after": "1"}}
_MOST_ERRORS = 10


@dataclass(frozen=True)
class FieldError(Described):
    pointer: str
    """Where in the request, as a JSON pointer such as `#/data/x/3`."""
    detail: str
    """What is wrong there."""


@dataclass(frozen=True)
class Problem(Described):
    """Why a request was not answered (RFC 9457)."""

    type: str
    """Always `about:blank`: `code` tells problems apart."""
    title: str
    """The name of the status."""
    status: int
    """The HTTP status."""
    detail: str
    """The cause, and the way out."""
    code: ErrorCode
    """The kind of problem, for programs to test."""
    errors: list[FieldError] | None = None
    """With status 422: the first ten faults, each with its place."""


class InvalidFields(Refusal):
    """A request that does not fit its schema."""

    def __init__(self, error: ValidationError, body: object, known_fields: Iterable[str]) -> None:
        details = error.errors(include_url=False, include_input=False)[: 4 * _MOST_ERRORS]
        # A misspelt field is the likely cause of a missing one, so it comes first.
        details.sort(key=lambda one: one["type"] != "extra_forbidden")
        self.faults = [_as_refusal(one, body, known_fields) for one in details]
        super().__init__(self.faults[0].detail, self.faults[0].code, self.faults[0].pointer)


def problem_of(refusal: Refusal) -> Problem:
    status = STATUS_OF.get(refusal.code, 422)
    faults = refusal.faults if isinstance(refusal, InvalidFields) else [refusal]
    first_at: dict[str, FieldError] = {}
    for fault in faults:
        first_at.setdefault(fault.pointer, FieldError(_cut(fault.pointer, 160), _cut(fault.detail, 400)))
    errors = list(first_at.values())[:_MOST_ERRORS] if status == 422 else None
    return Problem("about:blank", TITLES[status], status, _cut(refusal.detail, 1500), refusal.code, errors)


def _cut(text: str, most_bytes: int) -> str:
    """Control characters are replaced, since each would take six bytes in JSON."""
    shown = "".join(one if one.isprintable() else " " for one in text[:most_bytes]).replace("\\", "/")
    kept = shown.encode()[: most_bytes - min(shown.count('"'), most_bytes // 2)].decode(errors="ignore")
    return kept if len(kept) == len(text) else kept + "…"


def _as_refusal(error: ErrorDetails, body: object, known_fields: Iterable[str]) -> Refusal:
    path = _path_in(body, error["loc"], last_is_absent=error["type"] == "missing")
    pointer, cause = pointer_to(*path), error.get("ctx", {}).get("error")
    if isinstance(cause, ValueError) and cause.args and isinstance(refusal := cause.args[0], Refusal):
        return Refusal(refusal.detail, refusal.code, pointer + refusal.pointer[1:])
    place = quoted(".".join(map(str, path))) if path else "The request"
    if error["type"] == "extra_forbidden":
        advice = suggestion(str(path[0]), known_fields) if len(path) == 1 else ""
        return Refusal(f"There is no field {place}. {advice}".strip(), pointer=pointer)
    if error["type"] == "missing":
        return Refusal(f"The field {place} is missing.", pointer=pointer)
    message = "must be an object" if error["type"] in ("model_type", "dict_type") else error["msg"]
    message = message.removeprefix("Value error, ").replace("Input should", "must").rstrip(".")
    return Refusal(f"{place}{' ' if message.startswith('must') else ': '}{message}.", pointer=pointer)


def _path_in(body: Any, location: tuple[str | int, ...], last_is_absent: bool) -> list[str | int]:
    """Pydantic's location, without the names that it gives to the branches of a union."""
    path = []
    for part in location[: -1 if last_is_absent else None]:
        if part in (body if type(body) is dict else range(len(body)) if type(body) is list else ()):
            body = body[part]
            path.append(part)
    return [*path, location[-1]] if last_is_absent else path
