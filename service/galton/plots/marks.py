"""The layers that charts are built from. Each holds plain columns under fixed names."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from galton.engine.shapes import Floats, Ints

SHAPES = ("circle", "square", "triangle-up", "diamond", "cross", "triangle-down")

_GRID = 64


@dataclass(frozen=True)
class Layer:
    mark: Mapping[str, Any]
    series: str
    """Its name in the legend. Layers of one series share a colour; one with no name is grey."""
    columns: dict[str, Floats] = field(default_factory=dict)
    """Among `x`, `x2`, `y` and `y2`."""
    colour: str | None = None
    """In place of the next colour in turn."""

    def coloured(self, colour: str) -> Self:
        return replace(self, colour=colour)

    @property
    def size(self) -> int:
        return max(values.size for values in self.columns.values())


def _layer(mark: Mapping[str, Any], series: str, **columns: ArrayLike) -> Layer:
    arrays = np.broadcast_arrays(*(np.atleast_1d(np.asarray(values, float)) for values in columns.values()))
    return Layer(mark, series, dict(zip(columns, arrays, strict=True)))


def line(x: ArrayLike, y: ArrayLike, series: str = "") -> Layer:
    return _layer({"type": "line", "strokeWidth": 2}, series, x=x, y=y)


def steps(x: ArrayLike, y: ArrayLike, series: str = "") -> Layer:
    return _layer({"type": "line", "strokeWidth": 2, "interpolate": "step-after"}, series, x=x, y=y)


def band(x: ArrayLike, low: ArrayLike, high: ArrayLike, series: str = "", opacity: float = 0.25) -> Layer:
    return _layer({"type": "area", "opacity": opacity}, series, x=x, y=high, y2=low)


def bars(left: ArrayLike, right: ArrayLike, height: ArrayLike, series: str = "") -> Layer:
    outline = {"stroke": "white", "strokeWidth": 0.5} if np.size(height) <= 80 else {}
    return _layer({"type": "rect", "opacity": 0.55, **outline}, series, x=left, x2=right, y=height, y2=0)


def points(x: ArrayLike, y: ArrayLike, series: str = "", shape: str = "circle") -> Layer:
    many = np.size(x) > 200
    look = {"size": 12 if many else 40, "opacity": 0.55 if many else 0.85}
    return _layer({"type": "point", "filled": True, "shape": shape, **look}, series, x=x, y=y)


def upright(x: ArrayLike, series: str = "", solid: bool = False) -> Layer:
    return _layer({"type": "rule", "strokeWidth": 1.5, "strokeDash": [1, 0] if solid else [5, 3]}, series, x=x)


def level(y: ArrayLike, series: str = "") -> Layer:
    return _layer({"type": "rule", "strokeWidth": 1.5, "strokeDash": [5, 3]}, series, y=y)


def whiskers(x: ArrayLike, low: ArrayLike, high: ArrayLike, series: str = "") -> Layer:
    return _layer({"type": "rule", "strokeWidth": 1.5}, series, x=x, y=low, y2=high)


def spans(low: ArrayLike, high: ArrayLike, y: ArrayLike, series: str = "") -> Layer:
    return _layer({"type": "rule", "strokeWidth": 2.5}, series, x=low, x2=high, y=y)


def evenly(n: int, most: int) -> Ints:
    """At most `most` indices spread over `range(n)`, both ends among them."""
    return np.linspace(0, n - 1, min(n, most)).round().astype(np.int64)


def ranks_with_tails(n: int, most: int = 600) -> Ints:
    """Ranks spread evenly, and ever closer towards both ends, where a quantile plot tells most."""
    tail = np.geomspace(1, n, min(n, most // 4)).round().astype(np.int64) - 1
    return np.unique(np.concatenate([evenly(n, most // 2), tail, n - 1 - tail]))


def representatives(x: Floats, y: Floats, most: int) -> Ints:
    """Which points to show: an even sample for the density, and one from each empty part for the outliers."""
    if x.size <= most:
        return np.arange(x.size)
    cells = _cell_along(x) * _GRID + _cell_along(y)
    sample = np.random.default_rng(0).choice(x.size, 2 * most // 3, replace=False)
    one_in = np.full(_GRID**2, -1)
    one_in[cells] = np.arange(x.size)
    one_in[cells[sample]] = -1
    left_out = one_in[one_in >= 0]
    return np.sort(np.concatenate([sample, left_out[evenly(left_out.size, most // 3)]]))


def _cell_along(values: Floats) -> Ints:
    low, span = values.min() / 2, values.max() / 2 - values.min() / 2
    return ((values / 2 - low) / (span or 1) * (_GRID - 1)).astype(np.int64)
