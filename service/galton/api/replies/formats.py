"""The representations of a result, and the choice among them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache, lru_cache, partial
from typing import Any
from urllib.parse import parse_qsl

from galton import plots
from galton.api.replies import events
from galton.api.replies.encoder import Piece, encode
from galton.api.replies.renderer import RENDERER, Product
from galton.api.replies.sending import Header
from galton.engine.errors import Refusal, listed, quoted, suggestion
from galton.engine.job import on_first_use
from galton.engine.results import Result


@dataclass(frozen=True)
class Options(plots.Choices):
    """What the query chose, and the request's confidence."""

    format: str | None = None
    pictures: str = "false"


@dataclass(frozen=True)
class Format:
    media_type: str
    write: Callable[[Result, Options], list[Piece]]
    """Takes the result and the query's options. It runs inside the request's job."""
    is_quick: bool = False
    """Whether a small result may be written on the event loop."""


def _csv(result: Result, options: Options) -> list[Piece]:
    return on_first_use("galton.api.replies.tables").as_csv(result.main_table())


def _arrow(result: Result, options: Options) -> list[Piece]:
    return on_first_use("galton.api.replies.tables").as_arrow(result.main_table())


def _vega(result: Result, options: Options) -> list[Piece]:
    return encode(plots.draw(result, options))


def _rendered(product: Product, result: Result, options: Options) -> list[Piece]:
    return [RENDERER.make(product, b"".join(_vega(result, options)).decode())]


def _last_events(result: Result, options: Options) -> list[Piece]:
    pictures = plots.draw_all(result, options) if options.pictures == "true" else {}
    earlier = [events.event("picture", encode({"plot": name, "spec": spec})) for name, spec in pictures.items()]
    return [piece for event in [*earlier, events.event("result", encode(result))] for piece in event]


JSON = Format("application/json", lambda result, options: encode(result), is_quick=True)
EVENTS = Format(events.MEDIA_TYPE, _last_events)
FORMATS = {
    "json": JSON,
    "csv": Format("text/csv; charset=utf-8", _csv, is_quick=True),
    "arrow": Format("application/vnd.apache.arrow.stream", _arrow, is_quick=True),
    "svg": Format("image/svg+xml", partial(_rendered, "svg")),
    "png": Format("image/png", partial(_rendered, "png")),
    "vega": Format("application/vnd.vegalite+json", _vega),
    "events": EVENTS,
}


@dataclass(frozen=True)
class Option:
    meaning: str
    choices: Sequence[str] | None = None


@cache
def options_for(result_type: type) -> dict[str, Option]:
    """What the query may hold."""
    pictures = plots.pictures_of(result_type)
    options = {
        "format": Option("The representation. It overrides `Accept`.", list(FORMATS)),
        "plot": Option("Which picture to draw. The first is the default.", list(pictures)),
        "pictures": Option("With `events`: send each picture as an event before the result.", ["true", "false"]),
    }
    if "histogram" in pictures:
        options["scale"] = Option("What the height of a histogram's bars shows.", plots.HISTOGRAM_SCALES)
    if plots.has_outputs(result_type):
        options["output"] = Option("Which output to draw. By default, the first few by name.")
    return options


@dataclass(frozen=True)
class Representation:
    format: Format
    options: Options

    def write(self, result: Result, confidence: float) -> list[Piece]:
        options = self.options if self.format is JSON else replace(self.options, confidence=confidence)
        return self.format.write(result, options)

    def headers(self, result: Result) -> list[Header]:
        """What a table or picture has no place for, and must not be lost."""
        if self.format is JSON:
            return []
        codes = ", ".join(dict.fromkeys(warning.code for warning in result.warnings))
        values = {b"galton-warnings": codes, b"galton-seed": str(getattr(result, "seed", None))}
        return [(name, value.encode()) for name, value in values.items() if value not in ("", "None")]


@lru_cache(maxsize=256)
def negotiate(accept: str, query: str, result_type: type) -> Representation:
    """Settled before any work is done, so that a wrong choice is refused at once."""
    options: dict[str, Any] = dict(parse_qsl(query))
    for name, value in options.items():
        known = options_for(result_type)
        if name not in known:
            advice = f"{suggestion(name, known)} The request's own fields go in the body."
            raise Refusal(f"There is no query option {quoted(name)}. {advice}")
        if (choices := known[name].choices) is not None and value not in choices:
            detail = f"There is no {name} {quoted(value)} here. Choose from {listed(choices)}."
            raise Refusal(detail, "not_acceptable" if name == "format" else "invalid")
    return Representation(FORMATS[options["format"]] if "format" in options else _accepted(accept), Options(**options))


def _accepted(accept: str) -> Format:
    if accept in ("", "*/*", JSON.media_type):
        return JSON
    for wanted in _by_preference(accept):
        for one in FORMATS.values():
            if wanted in ("*/*", one.media_type.partition(";")[0], one.media_type.partition("/")[0] + "/*"):
                return one
    types = ", ".join(one.media_type.partition(";")[0] for one in FORMATS.values())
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
