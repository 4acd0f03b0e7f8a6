"""Pictures of regressions and their predictions."""

from dataclasses import replace

import numpy as np
from scipy import special

from galton.engine.errors import Refusal
from galton.engine.regression.factors import level_codes
from galton.engine.regression.fit import Fit
from galton.engine.regression.prediction import Predictions
from galton.engine.regression.predictors import Predictor
from galton.engine.regression.smooth import SmoothModel
from galton.engine.shapes import Floats
from galton.plots import marks
from galton.plots.catalogue import Choices, picture
from galton.plots.charts import Axis, Chart
from galton.plots.curves import MOST_LEVELS, Sweep, numeric_and_categorical, response_axis
from galton.plots.figures import number
from galton.plots.marks import Layer

_MOST_WHISKERS = 100


@picture("fit")
def fit(result: Fit, choices: Choices) -> Chart:
    model, y = result.fitted_model, result.y
    assert isinstance(model, SmoothModel)
    numeric, categories = numeric_and_categorical(model.predictors)
    if len(numeric) != 1 or len(categories) > 1 or any(len(one.levels or ()) > MOST_LEVELS for one in categories):
        return against_fitted(model.response.name, y, y - result.raw_residuals, _summary(result))
    x = result.table.numbers(numeric[0].name)
    sweep = Sweep.over(numeric[0], x)
    if categories:
        layers = _by_level(result, model, sweep, categories[0], choices.confidence)
    else:
        layers = [*sweep.layers(model, choices.confidence), marks.points(x, y)]
    title = f"{model.response.name} against {numeric[0].name}"
    return Chart(title, sweep.axis, response_axis(model.response.name, y, layers), layers, _summary(result))


def _by_level(result: Fit, model: SmoothModel, sweep: Sweep, category: Predictor, confidence: float) -> list[Layer]:
    levels, x, layers = category.levels or [], result.table.numbers(sweep.predictor.name), []
    codes = level_codes(result.table.column(category.name), levels)
    for code, level in enumerate(levels):
        mean, _, low, high, new_low, new_high = model.bands(
            replace(sweep, held={category.name: level}).table, confidence
        )
        layers += [
            marks.band(sweep.x, new_low, new_high, level, 0.07),
            marks.band(sweep.x, low, high, level, 0.2),
            marks.line(sweep.x, mean, level),
            marks.points(x[codes == code], result.y[codes == code], level, marks.SHAPES[code]),
        ]
    return layers


def _summary(result: Fit) -> str:
    figures = f"n = {result.n:,}" + ("" if result.r_squared is None else f", R² = {number(result.r_squared)}")
    return f"{result.equation}; {figures}" if len(result.equation) < 70 else figures


def against_fitted(response: str, y: Floats, fitted: Floats, subtitle: str) -> Chart:
    ends = [fitted.min(), fitted.max()]
    layers = [marks.points(fitted, y, "rows"), marks.line(ends, ends, "perfect fit")]
    return Chart(f"{response}: observed against fitted", Axis(f"Fitted {response}"), Axis(response), layers, subtitle)


def _residuals(result: Fit) -> tuple[str, Floats]:
    """Those that should look like even noise if the model is right."""
    model, raw = result.fitted_model, result.raw_residuals
    assert isinstance(model, SmoothModel)
    scales = model.noise_sd(result.table, result.y - raw, 0.95)
    return ("Residual over its sd", raw / scales) if np.ndim(scales) and np.ptp(scales) > 0 else ("Residual", raw)


@picture("residuals")
def residuals(result: Fit, choices: Choices) -> Chart:
    response, (kind, values) = result.fitted_model.response.name, _residuals(result)
    layers = [marks.points(result.y - result.raw_residuals, values, "rows"), marks.level(0)]
    return Chart(f"Residuals of {response}", Axis(f"Fitted {response}"), Axis(kind), layers, _summary(result))


@picture("qq")
def normal_qq(result: Fit, choices: Choices) -> Chart:
    kind, values = _residuals(result)
    ordered, ranks = np.sort(values), marks.ranks_with_tails(values.size)
    normal = special.ndtri((ranks + 0.5) / ordered.size)
    lower, upper = np.interp([0.25, 0.75], (ranks + 0.5) / ordered.size, ordered[ranks])
    through_quartiles = (lower + upper) / 2 + (upper - lower) / (2 * special.ndtri(0.75)) * normal[[0, -1]]
    layers = [
        marks.points(normal, ordered[ranks], "residuals"),
        marks.line(normal[[0, -1]], through_quartiles, "normal"),
    ]
    title = f"Residuals of {result.fitted_model.response.name} against the normal"
    return Chart(title, Axis("Normal quantile"), Axis(kind), layers, _summary(result))


@picture("fit")
def predictions(result: Predictions, choices: Choices) -> Chart:
    model, title = result.fitted_model, f"Predictions of {result.response}"
    if result.estimate is None:
        return _probabilities(result, title)
    x, axis, layers = np.arange(1.0, result.estimate.size + 1), Axis("Row", whole=True), []
    if isinstance(model, SmoothModel) and result.table and [one.levels for one in model.predictors] == [None]:
        x = result.table.numbers(model.predictors[0].name)
        sweep = Sweep.over(model.predictors[0], x)
        axis, layers = sweep.axis, sweep.layers(model, choices.confidence)
    elif result.pred_low is not None and result.pred_high is not None:
        some = marks.evenly(x.size, _MOST_WHISKERS)
        layers = [marks.whiskers(x[some], result.pred_low[some], result.pred_high[some], "for a new observation")]
    return Chart(title, axis, Axis(result.response), [*layers, marks.points(x, result.estimate, "predicted")])


def _probabilities(result: Predictions, title: str) -> Chart:
    if not (classes := list((result.probabilities or {}).items())):
        raise Refusal("These predictions have no numbers to draw.")
    classes = sorted(classes, key=lambda one: -np.nansum(one[1]))[:MOST_LEVELS]
    layers = [
        marks.points(np.arange(1.0, chances.size + 1), chances, name, shape)
        for (name, chances), shape in zip(classes, marks.SHAPES, strict=False)
    ]
    return Chart(title, Axis("Row", whole=True), Axis("Probability", limits=(-0.03, 1.03)), layers)
