"""Which pictures each result has, and a picture's panels as one specification."""

from annotationlib import Format, get_annotations
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from typing import Any

from galton.engine.errors import Refusal, quoted, suggestion
from galton.engine.groups import Groups
from galton.engine.job import checkpoint
from galton.engine.results import Result
from galton.plots.charts import GREY, Panel, Room, Spec, heading, label

HISTOGRAM_SCALES = ("density", "counts", "proportions")
MOST_PANELS = 12

_SCHEMA = "https://vega.github.io/schema/vega-lite/v6.json"
_STYLE = {
    "aria": False,  # Vega-Lite would build its descriptions as expressions, out of users' names
    "view": {"stroke": None},
    "title": {"anchor": "start", "fontSize": 15, "subtitleFontSize": 12, "subtitleColor": GREY, "offset": 10},
    "axis": {"gridColor": "#eceff1", "labelFontSize": 11, "titleFontSize": 12, "tickCount": 7, "labelLimit": 220},
    "legend": {
        "orient": "bottom",
        "labelFontSize": 12,
        "labelLimit": 220,
        "symbolType": "square",
        "symbolOpacity": 1,
        "symbolSize": 40,
        "symbolStrokeWidth": 6,
    },
}


@dataclass(frozen=True)
class Choices:
    """What a request says about how to draw."""

    plot: str | None = None
    scale: str = HISTOGRAM_SCALES[0]
    output: str | None = None
    confidence: float = 0.95

    def outputs[T](self, every: Mapping[str, T]) -> list[tuple[str, T]]:
        if self.output is None:
            return list(every.items())[:MOST_PANELS]
        if self.output not in every:
            raise Refusal(f"There is no output {quoted(self.output)} to draw. {suggestion(self.output, every)}")
        return [(self.output, every[self.output])]


Picture = Callable[[Any, Choices], Panel | Sequence[Panel]]

_PICTURES: list[tuple[str, Any, Picture]] = []


def picture[P: Picture](name: str) -> Callable[[P], P]:
    """Offer a picture for the type of the function's first parameter. A type's first picture is its default."""

    def register(draw: P) -> P:
        _PICTURES.append((name, next(iter(get_annotations(draw, format=Format.FORWARDREF).values())), draw))
        return draw

    return register


def pictures_of(result_type: type[Result]) -> dict[str, Picture]:
    return {name: draw for name, kind, draw in _PICTURES if issubclass(result_type, kind)}


def has_outputs(result_type: type[Result]) -> bool:
    return any(field.name == "outputs" for field in fields(result_type))


def draw(result: Result, choices: Choices) -> Spec:
    panels = []
    for caption, part in _parts(result)[:MOST_PANELS]:
        checkpoint()
        pictures = pictures_of(type(part))
        drawn = pictures[choices.plot or next(iter(pictures))](part, choices)
        panels += [(caption, panel) for panel in (drawn if isinstance(drawn, Sequence) else [drawn])]
    specs = _specs(panels[:MOST_PANELS])
    scales = {"scale": {"color": "independent"}}
    whole = specs[0] if len(specs) == 1 else {"concat": specs, "columns": 2, "resolve": scales}
    if len(specs) > 1 and (count := max(len(_parts(result)), len(getattr(result, "outputs", ())))) > MOST_PANELS:
        whole["title"] = heading(f"The first {MOST_PANELS} of {count:,}")
    return {"$schema": _SCHEMA, "background": "white", "padding": 12, **whole, "config": _STYLE}


def draw_all(result: Result, choices: Choices) -> dict[str, Spec]:
    """The pictures that this result can have."""
    drawn = {}
    for name in pictures_of(type(parts[0][1])) if (parts := _parts(result)) else ():
        try:
            drawn[name] = draw(result, replace(choices, plot=name))
        except Refusal as refusal:
            if refusal.code != "invalid":
                raise
    return drawn


def _parts(result: Result) -> list[tuple[str, Result]]:
    if not isinstance(result, Groups):
        return [("", result)]
    return [(f"{result.by} = {group.level}", group.result) for group in result.groups if group.result]


def _specs(panels: Sequence[tuple[str, Panel]]) -> list[Spec]:
    if not panels:
        raise Refusal("No group has a result to draw. Ask for JSON to see why.")
    room = Room() if len(panels) == 1 else Room(380, 230, Room.marks // len(panels))
    specs = [panel.spec(room) for _, panel in panels]
    for (caption, _), spec in zip(panels, specs, strict=True):
        if caption:
            spec["title"] = {"text": label(caption), "subtitle": label(spec["title"]["text"], 60)}
    return specs
