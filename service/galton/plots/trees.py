"""Pictures of trees and forests."""

from dataclasses import dataclass

import numpy as np

from galton.engine.estimate import Estimate
from galton.engine.regression.trees.forest import ForestFit
from galton.engine.regression.trees.kernels.layout import LARGEST
from galton.engine.regression.trees.reading import TreeNode
from galton.engine.regression.trees.results import TreesFit
from galton.engine.regression.trees.tree import TreeFit
from galton.engine.table import Column
from galton.plots.catalogue import Choices, picture
from galton.plots.charts import GREY, PALE, Room, Spec, heading, label
from galton.plots.figures import number
from galton.plots.rankings import Entry, Ranking

_DEEPEST = 4
_BOX_WIDTH, _BOX_HEIGHT, _COLUMN, _ROW = 104, 40, 112, 84


@picture("tree")
def tree(result: TreeFit, choices: Choices) -> _Diagram:
    return _Diagram(result)


@picture("importances")
def importances(result: TreesFit, choices: Choices) -> Ranking:
    ordered = sorted(result.importances.items(), key=lambda item: -item[1])
    by_permutation = isinstance(result, ForestFit) and result.importance == "permutation"
    axis = "Rise in out-of-bag error when shuffled" if by_permutation else "Share of the fall in impurity"
    entries = [Entry(name, Estimate(value)) for name, value in ordered]
    return Ranking(f"What predicts {result.fitted_model.response.name}", axis, entries, f"n = {result.n:,}")


@dataclass(frozen=True)
class _Diagram:
    result: TreeFit

    def spec(self, room: Room) -> Spec:
        boxes: list[Spec] = []
        edges: list[Spec] = []
        self._place(0, 0, boxes, edges)
        width, height = (max(box[end] for box in boxes) + 4 for end in ("x2", "y2"))
        cut = f"; the first {_DEEPEST} of {self.result.depth} levels" if self.result.depth > _DEEPEST else ""

        def layer(rows: list[Spec], mark: Spec, **fields: str) -> Spec:
            places = {name: {"field": field, "type": "quantitative", "scale": None} for name, field in fields.items()}
            encoding = {name: place if name in "xy" else {"field": place["field"]} for name, place in places.items()}
            if "fill" in fields:
                encoding["fill"] = {"field": "fill", "type": "nominal", "scale": None}
            return {"data": {"values": rows}, "mark": mark, "encoding": encoding}

        corners = {name: name for name in ("x", "x2", "y", "y2")}
        text = {"type": "text", "fontSize": 11, "limit": _BOX_WIDTH - 6}
        return {
            "title": heading(f"Tree for {self.result.fitted_model.response.name}", f"n = {self.result.n:,}{cut}"),
            "width": width,
            "height": height,
            "layer": [
                layer(edges, {"type": "rule", "color": GREY}, **corners),
                layer(edges, {**text, "color": GREY, "dy": -4}, x="answer_x", y="answer_y", text="answer"),
                layer(boxes, {"type": "rect", "cornerRadius": 5, "stroke": GREY}, **corners, fill="fill"),
                layer(boxes, {**text, "fontWeight": "bold", "dy": 13}, x="centre", y="y", text="first"),
                layer(boxes, {**text, "dy": 28}, x="centre", y="y", text="second"),
            ],
        }

    def _place(self, index: int, depth: int, boxes: list[Spec], edges: list[Spec]) -> float:
        """Leaves stand in a row from the left, and a question above the middle of its answers."""
        node, top = self.result.nodes[index], depth * _ROW
        if node.left is None or node.right is None or depth == _DEEPEST:
            centre = _COLUMN * (0.5 + sum(box["is_end"] for box in boxes))
            shown = label(node.prediction) if isinstance(node.prediction, str) else number(node.prediction)
            size = f"n = {node.n:,}" + (", split on" * (node.left is not None))
            box = {"first": shown, "second": size, "is_end": True, "fill": PALE}
        else:
            below = [self._place(child, depth + 1, boxes, edges) for child in (node.left, node.right)]
            centre = sum(below) / 2
            for child, answer, side in zip(below, ("yes", "no"), (-1, 1), strict=True):
                line = {"x": centre, "y": top + _BOX_HEIGHT, "x2": child, "y2": top + _ROW}
                middle = {"answer_x": (centre + child) / 2 + 14 * side, "answer_y": top + (_BOX_HEIGHT + _ROW) / 2}
                edges.append({**line, **middle, "answer": answer})
            box = {"first": label(node.feature), "second": self._question(node), "is_end": False, "fill": "white"}
        sides = {"x": centre - _BOX_WIDTH / 2, "x2": centre + _BOX_WIDTH / 2, "y": top, "y2": top + _BOX_HEIGHT}
        boxes.append({**box, **sides, "centre": centre})
        return centre

    def _question(self, node: TreeNode) -> str:
        if node.levels is not None:
            return label("is " + (" or ".join(node.levels[:8]) or "missing"))
        if node.threshold == LARGEST:
            return "is not missing"
        if any(one.date for one in getattr(self.result.fitted_model, "features", ()) if one.name == node.feature):
            return "≤ " + Column(np.empty(0), "date").label(node.threshold or 0)
        return f"≤ {node.threshold:.10g}"
