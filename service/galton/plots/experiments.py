"""Pictures of the classic experiments."""

import textwrap
from dataclasses import dataclass

import numpy as np

from galton.engine.montecarlo.experiments.monopoly import Monopoly, Square
from galton.engine.montecarlo.experiments.monty_hall import MontyHall
from galton.engine.montecarlo.experiments.pi import Pi
from galton.plots import marks
from galton.plots.catalogue import Choices, picture
from galton.plots.charts import Axis, Chart, Room, Spec, heading
from galton.plots.figures import across, with_interval
from galton.plots.rankings import Entry, Ranking

MOST_DARTS = 1200


@picture("darts")
def darts(result: Pi, choices: Choices) -> Chart:
    x, y = result.first_darts(MOST_DARTS)
    hit, angles = x * x + y * y < 1, across(0, np.pi / 2, 90)
    layers = [
        marks.points(x[hit], y[hit], "inside"),
        marks.points(x[~hit], y[~hit], "outside", "cross"),
        marks.line(np.cos(angles), np.sin(angles)),
    ]
    shown = f"the first {x.size:,} of {result.n:,} darts" if x.size < result.n else f"{result.n:,} darts"
    sides = Axis("x", limits=(0, 1)), Axis("y", limits=(0, 1))
    return Chart(f"Pi is about {with_interval(result.pi)}", *sides, layers, shown, square=True)


@picture("wins")
def wins(result: MontyHall, choices: Choices) -> Ranking:
    entries = [Entry(name, getattr(result, name), exact=getattr(result.exact, name)) for name in ("stay", "switch")]
    subtitle = f"{result.n:,} games; lines are the intervals, and diamonds the exact chances"
    return Ranking(f"Monty Hall with {result.doors:,} doors, {result.opened:,} opened", "Share won", entries, subtitle)


@picture("board")
def board(result: Monopoly, choices: Choices) -> _Board:
    return _Board(result)


@dataclass(frozen=True)
class _Board:
    result: Monopoly

    def spec(self, room: Room) -> Spec:
        likeliest = sorted(square.estimate for square in self.result.squares)[-2]  # jail would wash out the rest
        scale = {"scheme": "blues", "domain": [0.55 * likeliest, 1.25 * likeliest], "clamp": True}
        shade = {"field": "share", "type": "quantitative", "scale": scale, "legend": None}
        ink = {"condition": {"test": f"datum.share > {1.1 * likeliest}", "value": "white"}, "value": "black"}

        def text(field: str, size: int, offset: int) -> Spec:
            mark = {"type": "text", "fontSize": size, "dy": offset, "lineBreak": "\n", "lineHeight": size}
            return {"mark": mark, "encoding": {"text": {"field": field}, "color": ink}}

        return {
            "title": heading("Where rolls end in Monopoly", f"{self.result.n:,} rolls; the exact share is in brackets"),
            "width": 660,
            "height": 660,
            "data": {"values": list(map(_square, self.result.squares))},
            "encoding": {name: {"field": name, "type": "ordinal", "axis": None} for name in "xy"},
            "layer": [
                {"mark": {"type": "rect", "stroke": "white"}, "encoding": {"fill": shade}},
                text("name", 8, -21),
                text("simulated", 12, 9),
                text("exact", 9, 22),
            ],
        }


def _square(square: Square) -> Spec:
    """GO is at the bottom right, and play runs clockwise."""
    side, step = divmod(square.index, 10)
    x, y = [(10 - step, 10), (0, 10 - step), (step, 0), (10, step)][side]
    name = "\n".join(textwrap.wrap(square.name, 13))
    shares = {"share": square.estimate, "simulated": f"{square.estimate:.2%}", "exact": f"({square.exact:.2%})"}
    return {"x": x, "y": y, "name": name, **shares}
