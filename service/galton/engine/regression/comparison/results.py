"""The scores of each candidate, and the choice among them."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal

from galton.engine.errors import Refusal, listed, quoted
from galton.engine.groups import Failure
from galton.engine.regression.fit import BaseFit, Wanted, base_fields
from galton.engine.regression.prediction import PredictiveModel
from galton.engine.results import Columns, Described, columns_of, warn, with_warnings
from galton.engine.shapes import Floats, Number, Unsent
from galton.engine.table import Table

Criterion = Literal["bic", "aicc", "cv"]

SCORES = ("rss", "r_squared", "aicc", "bic", "cv_rmse", "coefficient_norm")
_TIE = 1e-10
_FAR_WORSE = 2


@dataclass(frozen=True, kw_only=True)
class Candidate(Described):
    """One of the models compared."""

    label: str
    """Its degree, curve, formula or depth."""
    parameters: int | None = None
    """The coefficients that it estimates, or the leaves of a tree."""
    rss: Number = math.nan
    """The sum of squared residuals on the rows that it was fitted to."""
    r_squared: Number = math.nan
    """The share of the response's variation about its mean that it explains there."""
    aicc: Number = math.nan
    """Akaike's criterion, corrected for small samples. Lower is better."""
    bic: Number = math.nan
    """Schwarz's Bayesian criterion. Lower is better."""
    cv_rmse: Number = math.nan
    """The root of its mean squared error on held-out rows."""
    coefficient_norm: Number = math.nan
    """The Euclidean norm of its coefficients, without the intercept."""
    accuracy: float | None = None
    """For a category: the share of the rows that it was fitted to which it gets right."""
    cv_accuracy: float | None = None
    """For a category: the same share of held-out rows."""
    error: Failure | None = None
    """Why it could not be fitted, if it could not."""
    fitted_model: Unsent[PredictiveModel | None] = None
    refit: Unsent[Callable[[], PredictiveModel] | None] = None
    """Makes the Model, where scoring did not need one."""
    exact: Unsent[bool] = False
    """Whether it goes through every point with rows to spare, which makes its likelihood infinite."""

    def score(self, criterion: Criterion) -> float:
        """Lower is better, and NaN takes no part."""
        if self.cv_accuracy is not None:
            return -self.cv_accuracy
        return -math.inf if self.exact else getattr(self, "cv_rmse" if criterion == "cv" else criterion)


@dataclass(frozen=True, kw_only=True)
class Comparison(BaseFit):
    candidates: list[Candidate]
    """In the order given."""
    best: int
    """The index of the best candidate, whose `model` is returned. Of those that tie, it is the simplest."""
    criterion: Criterion
    """What decided."""
    folds: int
    """The folds of the cross-validation, which all candidates share."""
    seed: int
    """The seed that dealt the rows into folds."""
    y: Unsent[Floats]

    def main_table(self) -> Columns:
        columns = columns_of(self.candidates)
        hidden = ["error", "fitted_model", "refit", "exact"]
        hidden += ["accuracy", "cv_accuracy"] * (self.candidates[0].accuracy is None)
        shown = {name: values for name, values in columns.items() if name not in hidden}
        return {**shown, "best": [place == self.best for place in range(len(self.candidates))]}


def conclude(
    candidates: list[Candidate], criterion: Criterion, table: Table, y: Floats, wanted: Wanted, *, folds: int, seed: int
) -> Comparison:
    best = _best(candidates, criterion)
    _warn_if_overfit(candidates, candidates[best])
    model = refit() if (refit := candidates[best].refit) else candidates[best].fitted_model
    assert model is not None
    fields = base_fields(model, table, wanted)
    fitted = with_warnings(lambda: model.predict(table, wanted.confidence)).estimate if wanted.residuals else None
    if fitted is not None:
        fields |= {"fitted": fitted, "residuals": y - fitted}
    return Comparison(candidates=candidates, best=best, criterion=criterion, folds=folds, seed=seed, y=y, **fields)


def _best(candidates: Sequence[Candidate], criterion: Criterion) -> int:
    scores = {place: score for place, one in enumerate(candidates) if (score := one.score(criterion)) < math.inf}
    if not scores:
        if all(one.error for one in candidates) and (error := candidates[0].error):
            raise Refusal(f"No candidate could be fitted. {quoted(candidates[0].label)}: {error.detail}", error.code)
        advice = "Add rows or a simpler candidate, or use another criterion."
        raise Refusal(f"No candidate has a value for '{criterion}'. {advice}", "cannot_fit", "#/criterion")
    if unscored := [one.label for place, one in enumerate(candidates) if place not in scores and not one.error]:
        warn("undefined", f"Passed over, for want of a value for '{criterion}': {listed(unscored)}.", "#/criterion")
    least = min(scores.values())
    tied = [place for place, score in scores.items() if math.isclose(score, least, rel_tol=_TIE)]
    return min(tied, key=lambda place: candidates[place].parameters or 0)


def _warn_if_overfit(candidates: Sequence[Candidate], best: Candidate) -> None:
    """BIC is a large-sample rule, and favours a fit that has nearly as many coefficients as rows."""
    rival = min(candidates, key=lambda one: one.cv_rmse if one.cv_rmse >= 0 else math.inf)
    if best.cv_rmse > _FAR_WORSE * rival.cv_rmse and not best.exact:
        message = f"{quoted(best.label)} scores best, but predicts held-out rows far worse than {quoted(rival.label)}."
        warn("overfit", f"{message} The criterion 'cv' chooses by that error.", "#/criterion")
