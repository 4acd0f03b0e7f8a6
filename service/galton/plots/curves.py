"""A fitted Model along one predictor: its curve, its bands, and the data around it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from galton.engine.regression.predictors import Predictor
from galton.engine.regression.smooth import SmoothModel
from galton.engine.shapes import Floats, Matrix
from galton.engine.table import Column, Table
from galton.plots import marks
from galton.plots.charts import COLOURS, PALE, Axis
from galton.plots.figures import across, wants_log
from galton.plots.marks import Layer

MOST_LEVELS = 6
_POINTS_ON_A_CURVE = 300


@dataclass(frozen=True)
class Sweep:
    """One predictor over a range, with any others held at a value."""

    predictor: Predictor
    low: float
    high: float
    log: bool = False
    held: Mapping[str, float | str] = field(default_factory=dict)

    @classmethod
    def over(cls, predictor: Predictor, *values: Floats) -> Sweep:
        """The fitted range, and further if `values` reach further. The first of them choose the scale."""
        every = np.concatenate([predictor.ends, *values])
        low, high = every[np.isfinite(every)].min(initial=np.inf), every[np.isfinite(every)].max(initial=-np.inf)
        log = low > 0 and not predictor.date and bool(values) and wants_log(values[0])
        return cls(predictor, low, high, log)

    @property
    def axis(self) -> Axis:
        return Axis(self.predictor.name, log=self.log, dates=bool(self.predictor.date))

    @property
    def x(self) -> Floats:
        return across(self.low, self.high, _POINTS_ON_A_CURVE, self.log)

    @property
    def table(self) -> Table:
        columns = {name: _constant(value, _POINTS_ON_A_CURVE) for name, value in self.held.items()}
        return Table({**columns, self.predictor.name: Column(self.x)}, _POINTS_ON_A_CURVE)

    def layers(self, model: SmoothModel, confidence: float) -> list[Layer]:
        return band_layers(self.x, model.bands(self.table, confidence), confidence)


def band_layers(x: Floats, bands: Matrix, confidence: float) -> list[Layer]:
    mean, _, conf_low, conf_high, pred_low, pred_high = bands
    level = f"{100 * confidence:.10g}%"
    layers = [
        marks.band(x, pred_low, pred_high, f"{level} for a new observation", 0.8).coloured(PALE),
        marks.band(x, conf_low, conf_high, f"{level} for the mean", 0.8).coloured("#8fc4e8"),
        marks.line(x, mean, "fit").coloured(COLOURS[0]),
    ]
    is_yes_or_no = np.isin([pred_low, pred_high], [0, 1]).all()
    return layers[1:] if is_yes_or_no else layers


def _constant(value: float | str, n: int) -> Column:
    return Column(np.zeros(n), "category", (value,)) if isinstance(value, str) else Column(np.full(n, value, float))


def numeric_and_categorical(predictors: Sequence[Predictor]) -> tuple[list[Predictor], list[Predictor]]:
    return [one for one in predictors if one.levels is None], [one for one in predictors if one.levels is not None]


def response_axis(name: str, y: Floats, layers: Sequence[Layer]) -> Axis:
    """Wide enough for the bands, unless they or a wild curve would flatten the data."""
    low, high = float(y.min()), float(y.max())
    drawn = np.concatenate([layer.columns[key] for layer in layers for key in ("y", "y2") if key in layer.columns])
    drawn, span = drawn[np.isfinite(drawn)], high - low
    if span == 0 or not drawn.size or (low - span <= drawn.min() and drawn.max() <= high + span):
        return Axis(name)
    return Axis(name, limits=(max(drawn.min(), low - span / 2), min(drawn.max(), high + span / 2)))
