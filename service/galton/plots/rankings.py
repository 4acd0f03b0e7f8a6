"""Named values as horizontal bars or dots, with intervals where they have them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from galton.engine.estimate import Estimate
from galton.plots.charts import GREY, Room, Spec, colours, heading, label, number_format

_MOST_NAMES = 25
_ROW_HEIGHT = 22


@dataclass(frozen=True)
class Entry:
    name: str
    value: Estimate
    series: str = ""
    exact: float = math.nan


@dataclass(frozen=True)
class Ranking:
    title: str
    axis: str
    entries: Sequence[Entry]
    """In the order shown. Entries of one name and several series stand side by side."""
    subtitle: str = ""
    from_zero: bool = True
    """Bars are only honest from zero. Otherwise the values are dots."""

    def spec(self, room: Room) -> Spec:
        names = list(dict.fromkeys(entry.name for entry in self.entries))
        shown = _distinct_labels(names[:_MOST_NAMES])
        series = sorted({label(entry.series) for entry in self.entries})
        rows = [_row(entry, shown[entry.name]) for entry in self.entries if entry.name in shown]
        values = np.array([row["estimate"] for row in rows if row["estimate"] is not None], float)
        scale: Spec = {"zero": True} if self.from_zero else {"zero": False, "padding": 12}
        if not self.from_zero and values.size and 0 < 20 * values.min() < values.max():
            scale = {"type": "log", "padding": 12}
        across = {
            "type": "quantitative",
            "title": label(self.axis),
            "axis": {} if "type" in scale else {"format": number_format(values)},
        }
        across["scale"] = scale
        colour = colours(dict.fromkeys(series)) | ({} if len(series) > 1 else {"legend": None})
        main = {"type": "bar", "opacity": 0.7} if self.from_zero else {"type": "point", "filled": True, "size": 70}
        remark = f"the first {len(shown)} of {len(names):,}" if len(shown) < len(names) else ""
        down = {"y": {"field": "name", "type": "nominal", "title": None, "sort": None}}
        beside = {"yOffset": {"field": "series"}} if len(rows) > len(shown) else {}
        return {
            "title": heading(self.title, "; ".join(filter(None, [self.subtitle, remark]))),
            "width": room.width - 80,
            "height": max(120, _ROW_HEIGHT * len(rows)),
            "data": {"values": rows},
            "encoding": down | beside,
            "layer": [
                {"mark": main, "encoding": {"x": {"field": "estimate", **across}, "color": colour}},
                {
                    "mark": {"type": "rule", "color": GREY, "strokeWidth": 2},
                    "encoding": {"x": {"field": "conf_low", **across}, "x2": {"field": "conf_high"}},
                },
                {
                    "mark": {"type": "point", "shape": "diamond", "color": "black", "size": 60},
                    "encoding": {"x": {"field": "exact", **across}},
                },
            ],
        }


def _distinct_labels(names: Sequence[str]) -> dict[str, str]:
    """Two long names must not merge into one bar when they are cut short."""
    short = [label(name, 32) for name in names]
    return {
        name: f"{place + 1}. {one}" if short.count(one) > 1 else one
        for place, (name, one) in enumerate(zip(names, short, strict=True))
    }


def _row(entry: Entry, name: str) -> Spec:
    value = entry.value
    numbers = {"estimate": value.estimate, "conf_low": value.conf_low, "conf_high": value.conf_high}
    finite = {
        key: float(one) if math.isfinite(one) else None for key, one in (numbers | {"exact": entry.exact}).items()
    }
    return {"name": name, "series": label(entry.series), **finite}
