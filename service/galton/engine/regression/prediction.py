"""What every regression Model can do, and the one shape of its answer."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from galton.engine.errors import Refusal
from galton.engine.expressions import parse
from galton.engine.model import Model
from galton.engine.regression.factors import Factor
from galton.engine.results import Columns, Described, Result
from galton.engine.shapes import Floats, Unsent
from galton.engine.table import Table

_ANTILOGS: dict[str, Callable[[Floats], Floats]] = {
    "ln": np.exp,
    "log": np.exp,
    "log10": partial(np.power, 10.0),
    "log1p": np.expm1,
    "log2": np.exp2,
}
NUMERIC_FIELDS = ("estimate", "std_error", "conf_low", "conf_high", "pred_low", "pred_high")


@dataclass(frozen=True)
class BackTransformed(Described):
    """Predictions of a logged response, in the units that it had before."""

    median: Floats
    """The median of a new observation. Its mean is higher."""
    pred_low: Floats
    """The lower end of the interval for a new observation."""
    pred_high: Floats
    """The upper end of the interval for a new observation."""


@dataclass(frozen=True, kw_only=True)
class Predictions(Result):
    """One entry for each row sent, `null` where it cannot be predicted."""

    response: str
    """What is predicted: the left side of the formula."""
    estimate: Floats | None = None
    """The mean of the response."""
    std_error: Floats | None = None
    """The standard error of that mean."""
    conf_low: Floats | None = None
    """The lower end of the interval for the mean."""
    conf_high: Floats | None = None
    """The upper end of the interval for the mean."""
    pred_low: Floats | None = None
    """The lower end of the interval for a new observation."""
    pred_high: Floats | None = None
    """The upper end of the interval for a new observation."""
    back_transformed: BackTransformed | None = None
    """For a logged response, the same in its own units."""
    label: Sequence[str | None] | None = None
    """For a classifier, the likeliest class."""
    probabilities: dict[str, Floats] | None = None
    """For a classifier, the probability of each class."""
    fitted_model: Unsent["PredictiveModel | None"] = None  # noqa: UP037  # deferred, the union is mangled
    table: Unsent[Table | None] = None

    def main_table(self) -> Columns:
        columns = {name: getattr(self, name) for name in (*NUMERIC_FIELDS, "label")}
        if self.back_transformed:
            columns |= {f"back_transformed.{name}": values for name, values in vars(self.back_transformed).items()}
        columns |= {f"probabilities.{level}": values for level, values in (self.probabilities or {}).items()}
        return {name: values for name, values in columns.items() if values is not None}


class PredictiveModel(Model):
    """A Model that `/predict` accepts."""

    response: Factor
    """The left side of the formula."""

    def predict(self, table: Table, confidence: float) -> Predictions:
        raise NotImplementedError

    def is_quick(self, rows: int) -> bool:
        """Whether predicting so many rows is sure to take under a millisecond or so."""
        return False

    def antilog(self) -> Callable[[Floats], Floats] | None:
        """The way back from a logged response."""
        if self.response.expression is None:
            return None
        outermost = parse(self.response.expression).nodes[-1]
        return _ANTILOGS.get(outermost.token) if outermost.kind == "call" else None

    def back_transformed(self, estimate: Floats, pred_low: Floats, pred_high: Floats) -> BackTransformed | None:
        antilog = self.antilog()
        return BackTransformed(antilog(estimate), antilog(pred_low), antilog(pred_high)) if antilog else None


def predict(model: Model, table: Table, confidence: float) -> Predictions:
    if not isinstance(model, PredictiveModel):
        detail = f"A Model of kind '{model.kind}' predicts nothing. Send the `model` of a regression."
        raise Refusal(detail, "invalid_model", "#/model")
    return model.predict(table, confidence)
