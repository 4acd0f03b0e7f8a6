"""The representations of a result, and the choice among them."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from urllib.parse import parse_qsl

from galton.api.replies import events
from galton.api.replies.encoder import Piece, encode
from galton.api.replies.sending import Header
from galton.engine.errors import Refusal, listed, quoted
from galton.engine.results import Result


@dataclass(frozen=True)
class Format:
    media_type: str
    write: Callable[[Result, Mapping[str, str]], list[Piece]]
    """Takes the result and the query's options. It runs inside the request's job."""


def _csv(result: Result, options: Mapping[str, str]) -> list[Piece]:
    from galton.api.replies.tables import as_csv  # Arrow's libraries cost nothing until first used

    return as_csv(result.main_table())


def _arrow(result: Result, options: Mapping[str, str]) -> list[Piece]:
    from galton.api.replies.tables import as_arrow

    return as_arrow(result.main_table())


JSON = Format("application/json", lambda result, options: encode(result))
EVENTS = Format(events.MEDIA_TYPE, JSON.write)

FORMATS = {
    "json": JSON,
    "events": EVENTS,
    "csv": Format("text/csv; charset=utf-8", _csv),
    "arrow": Format("application/vnd.apache.arrow.stream", _arrow),
}


@dataclass(frozen=True)
class Representation:
    format: Format
    options: Mapping[str, str]

    def write(self, result: Result) -> list[Piece]:
        return self.format.write(result, self.options)

    def headers(self, result: Result) -> list[Header]:
        """What a table or picture has no place for, and must not be lost."""
        if self.format is JSON:
            return []
        codes = ", ".join(dict.fromkeys(warning.code for warning in result.warnings))
        values = {b"galton-warnings": codes, b"galton-seed": str(getattr(result, "seed", None))}
        return [(name, value.encode()) for name, value in values.items() if value not in ("", "None")]


def negotiate(accept: str, query: str, result_type: type[Result]) -> Representation:
    """Settled before any work is done, so that a wrong choice is refused at once."""
    options = dict(parse_qsl(query)) if query else {}
    if (name := options.pop("format", None)) is None:
        return Representation(_accepted(accept), options)
    if name not in FORMATS:
        raise Refusal(f"There is no format {quoted(name)}. Choose from {listed(FORMATS)}.", "not_acceptable")
    return Representation(FORMATS[name], options)


def _accepted(accept: str) -> Format:
    if accept in ("", "*/*", JSON.media_type):
        return JSON
    for wanted in _by_preference(accept):
        for one in FORMATS.values():
            if wanted in ("*/*", one.media_type.partition(";")[0], one.media_type.partition("/")[0] + "/*"):
                return one
    types = ", ".join(one.media_type for one in FORMATS.values())
    raise Refusal(f"No type in the `Accept` header can be served. Choose from {types}.", "not_acceptable")


def _by_preference(accept: str) -> list[str]:
    ranked = []
    for position, entry in enumerate(accept.lower().replace(" ", "").split(",")):
        media_type, *parameters = entry.split(";")
        quality = next((one[2:] for one in parameters if one.startswith("q=")), "1")
        weight = float(quality) if quality.replace(".", "", 1).isdecimal() else 0
        if weight > 0:
            ranked.append((-weight, media_type.count("*"), position, media_type))
    return [entry[-1] for entry in sorted(ranked)]
