"""Charts of layers on two axes, as Vega-Lite. Users' names appear only as titles and as values of the data."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import cycle
from typing import Any, Protocol

import numpy as np

from galton.engine.shapes import Floats
from galton.plots.marks import Layer, evenly, representatives

Spec = dict[str, Any]
Palette = dict[str, str | None]
"""The colour of each series, or None for the next in turn."""

# Okabe and Ito's colours, which stay apart with any colour blindness. Lines differ in their dashes too.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000")
GREY, PALE = "#59636e", "#d6eaf8"
_DASHES = ([1, 0], [7, 3], [2, 2], [9, 3, 2, 3], [4, 4])
_MILLISECONDS_PER_DAY = 86_400_000
_MOST_POINTS = 1200


@dataclass(frozen=True)
class Room:
    """What one panel of a picture may take."""

    width: int = 560
    height: int = 340
    marks: int = 4800


class Panel(Protocol):
    def spec(self, room: Room) -> Spec: ...


def label(text: object, most: int = 70) -> str:
    """Control characters have no place in SVG."""
    shown = "".join(one if one.isprintable() else " " for one in str(text)[: most + 1])
    return shown if len(shown) <= most else shown[: most - 1] + "…"


def heading(title: str, subtitle: str = "") -> Spec:
    return {"text": label(title, 90), "subtitle": label(subtitle, 110)} if subtitle else {"text": label(title, 90)}


def number_format(values: Floats) -> str:
    """Years have no thousands comma, and nanoamps no row of zeros."""
    largest = np.abs(values).max(initial=0)
    if largest == 0 or 1e-4 <= largest < 1e4:
        return "~f"
    return ",~f" if 1e4 <= largest < 1e8 else "~e"


@dataclass(frozen=True)
class Axis:
    title: str
    log: bool = False
    dates: bool = False
    zero: bool = False
    whole: bool = False
    limits: tuple[float, float] | None = None

    def shows(self, values: Floats) -> Any:
        return np.isfinite(values) & (values > 0) if self.log else np.isfinite(values)

    def placed(self, values: Floats) -> Floats:
        if self.limits:  # far enough outside to be clipped, and near enough to be drawn
            low, high = self.limits
            values = np.clip(values, low / 1e3 if self.log else low - 9 * (high - low), high + 9 * (high - low))
        return values * _MILLISECONDS_PER_DAY if self.dates else values

    def encoding(self, name: str, values: Floats) -> Spec:
        scale: Spec = {"type": "utc" if self.dates else "log" if self.log else "linear"}
        if scale["type"] == "linear":
            scale["zero"] = self.zero
        if self.limits:
            scale |= {"domain": self.placed(np.array(self.limits)).tolist(), "nice": False}
        elif not self.zero:
            scale |= {"nice": False, "padding": 8}
        kind, ticks = "temporal" if self.dates else "quantitative", self._ticks(values) if values.size else {}
        return {"field": name, "type": kind, "title": label(self.title), "scale": scale, "axis": ticks}

    def _ticks(self, values: Floats) -> Spec:
        low, high = values.min(), values.max()
        if self.dates:
            return {"format": "%Y-%m-%d" if high - low > 4 * _MILLISECONDS_PER_DAY else "%m-%d %H:%M", "tickCount": 4}
        if self.log:
            return {"format": ",~r" if low >= 1e-4 and high < 1e8 else "~e"}
        if self.whole and high - low < 10:
            return {"format": "d", "values": np.arange(np.ceil(low), np.ceil(high) + 2).tolist()}
        return {"format": number_format(values)}


@dataclass(frozen=True)
class Chart:
    title: str
    x: Axis
    y: Axis
    layers: Sequence[Layer]
    subtitle: str = ""
    square: bool = False

    def spec(self, room: Room) -> Spec:
        drawable = [self._drawable(layer) for layer in self.layers]
        scattered = sum(layer.size for layer in drawable if layer.mark["type"] == "point")
        kept = min(_MOST_POINTS, room.marks // 2) / max(1, scattered)
        layers = [_thinned(layer, kept, room.marks // (2 * len(drawable))) for layer in drawable if layer.size]
        shown = sum(layer.size for layer in layers if layer.mark["type"] == "point")
        remark = f"{shown:,} of {scattered:,} points shown" if shown < scattered else ""
        encodings = {
            name: axis.encoding(name, np.concatenate([np.empty(0), *(one.columns.get(name, []) for one in layers)]))
            for name, axis in (("x", self.x), ("y", self.y))
        }
        named = {label(layer.series): layer.colour for layer in layers if layer.series}
        lines = list(dict.fromkeys(layer.series for layer in layers if layer.mark["type"] == "line"))
        return {
            "title": heading(self.title, "; ".join(filter(None, [self.subtitle, remark]))),
            "width": room.height if self.square else room.width,
            "height": room.height,
            "layer": [self._layer(layer, encodings, named, lines) for layer in layers] or [_NOTHING],
        }

    def _axis(self, column: str) -> Axis:
        return self.x if column.startswith("x") else self.y

    def _drawable(self, layer: Layer) -> Layer:
        shown = np.logical_and.reduce([self._axis(name).shows(values) for name, values in layer.columns.items()])
        columns = {name: self._axis(name).placed(values[shown]) for name, values in layer.columns.items()}
        return replace(layer, columns=columns)

    def _layer(self, layer: Layer, encodings: Spec, named: Palette, lines: list[str]) -> Spec:
        mark = {**layer.mark, "clip": True}
        encoding = {name: encodings.get(name, {"field": name}) for name in layer.columns}
        if mark["type"] == "line":
            mark["strokeDash"] = _DASHES[lines.index(layer.series) % len(_DASHES)]
        if layer.series:
            encoding["color"] = colours(named)
        else:
            mark["color"] = GREY
        columns = zip(*(values.tolist() for values in layer.columns.values()), strict=True)
        rows = [dict(zip(layer.columns, row, strict=True), series=label(layer.series)) for row in columns]
        return {"data": {"values": rows}, "mark": mark, "encoding": encoding}


_NOTHING = {"data": {"values": [{}]}, "mark": {"type": "text", "text": "No finite values to draw", "color": GREY}}


def colours(palette: Palette) -> Spec:
    free = cycle(colour for colour in COLOURS if colour not in palette.values())
    scale = {"domain": list(palette), "range": [colour or next(free) for colour in palette.values()]}
    return {"field": "series", "type": "nominal", "title": None, "scale": scale, "legend": {"columns": 4}}


def _thinned(layer: Layer, share_of_points: float, most_others: int) -> Layer:
    if layer.mark["type"] == "point":
        rows = representatives(layer.columns["x"], layer.columns["y"], max(10, int(share_of_points * layer.size)))
    else:
        rows = evenly(layer.size, max(2, most_others) if layer.mark["type"] != "rect" else layer.size)
    return replace(layer, columns={name: values[rows] for name, values in layer.columns.items()})
