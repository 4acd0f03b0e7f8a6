"""Pictures for choosing a model: candidates side by side, and a penalty's path."""

from functools import partial

import numpy as np

from galton.engine.errors import Refusal
from galton.engine.estimate import Estimate
from galton.engine.regression.comparison.results import Comparison
from galton.engine.regression.penalized.fitting import PenalizedFit
from galton.engine.regression.predictors import Predictor
from galton.engine.results import with_warnings
from galton.plots import marks
from galton.plots.catalogue import Choices, picture
from galton.plots.charts import Axis, Chart, Panel
from galton.plots.curves import MOST_LEVELS, Sweep, response_axis
from galton.plots.figures import number
from galton.plots.fits import against_fitted
from galton.plots.rankings import Entry, Ranking

_SCORE_TITLES = {"bic": "BIC", "aicc": "AICc"}


@picture("fits")
def overlaid(result: Comparison, choices: Choices) -> Panel | list[Panel]:
    best = result.candidates[result.best]
    response, subtitle = result.fitted_model.response, f"best by {result.criterion}: {best.label}"
    if best.cv_accuracy is not None:
        return scores(result, choices)
    names = set(result.table.columns) - set(response.columns(result.table))
    if len(names) != 1 or result.table.column(name := names.pop()).kind == "category":
        fitted = with_warnings(lambda: result.fitted_model.predict(result.table, choices.confidence)).estimate
        return scores(result, choices) if fitted is None else against_fitted(response.name, result.y, fitted, subtitle)

    x = result.table.numbers(name)
    sweep = Sweep.over(Predictor.of(result.table, name), x)
    others = [one for one in result.candidates if one is not best and one.fitted_model]
    shown = [best, *(others[place] for place in marks.evenly(len(others), MOST_LEVELS - 1))]
    layers = [marks.points(x, result.y)]
    for one in shown:
        model = one.fitted_model or result.fitted_model
        curve = with_warnings(partial(model.predict, sweep.table, choices.confidence)).estimate
        layers += [] if curve is None else [marks.line(sweep.x, curve, one.label)]
    y = response_axis(response.name, result.y, layers)
    return Chart(f"{response.name} against {name}", sweep.axis, y, layers, subtitle)


@picture("scores")
def scores(result: Comparison, choices: Choices) -> list[Panel]:
    """The error on the rows fitted always falls with complexity; the held-out error shows where to stop."""
    subtitle, entries = f"best by {result.criterion}: {result.candidates[result.best].label}", []
    by_accuracy = any(one.cv_accuracy is not None for one in result.candidates)
    for one in result.candidates:
        own, held_out = (one.accuracy, one.cv_accuracy) if by_accuracy else (np.sqrt(one.rss / result.n), one.cv_rmse)
        scores = {"rows fitted": own, "held out": held_out}
        entries += [Entry(one.label, Estimate(score), name) for name, score in scores.items() if score is not None]
    axis = "Accuracy" if by_accuracy else "Root mean squared error"
    panels: list[Panel] = [Ranking("Fitted and held-out rows", axis, entries, subtitle, from_zero=False)]
    if title := _SCORE_TITLES.get(result.criterion):
        values = [Entry(one.label, Estimate(getattr(one, result.criterion))) for one in result.candidates]
        panels.append(Ranking(f"{title}: lower is better", title, values, from_zero=False))
    return panels


@picture("path")
def path(result: PenalizedFit, choices: Choices) -> list[Chart]:
    if not result.path:
        raise Refusal("There is only a path when cross-validation chooses `alpha`. Leave `alpha` out.")
    alphas, errors, spreads = np.array([(step.alpha, step.cv_rmse, step.cv_std_error) for step in result.path]).T
    x, chosen, subtitle = (
        Axis("alpha", log=True),
        marks.upright(result.alpha),
        f"chosen: alpha = {number(result.alpha)}",
    )
    held_out = [
        marks.band(alphas, errors - spreads, errors + spreads, "one standard error"),
        marks.line(alphas, errors, "held out"),
    ]

    terms = [one.term for one in result.coefficients]
    values = np.array([step.coefficients for step in result.path]).T
    slopes = [(term, row) for term, row in zip(terms[-len(values) :], values, strict=True) if term != "intercept"]
    largest = sorted(slopes, key=lambda slope: -np.abs(slope[1]).max())[:MOST_LEVELS]
    remark = f"the {len(largest)} largest of {len(slopes):,}" if len(largest) < len(slopes) else ""
    lines = [marks.line(alphas, row, term) for term, row in largest]
    return [
        Chart("Cross-validated error", x, Axis("Root mean squared error"), [*held_out, chosen], subtitle),
        Chart("Coefficients along the path", x, Axis("Coefficient"), [*lines, chosen], remark),
    ]
