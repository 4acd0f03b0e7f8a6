"""A GLM as users store it."""

from dataclasses import replace
from typing import Annotated, Literal, Self

import numpy as np
from pydantic import Field, model_validator
from scipy import special

from galton.engine.distributions.family import COUNT, LARGEST_COUNT
from galton.engine.expressions import RowExpression, parse
from galton.engine.regression.design_model import DesignModel
from galton.engine.regression.glm.likelihoods import LIKELIHOODS, Counts, FamilyName, Gamma, Likelihood
from galton.engine.regression.glm.links import LINKS, LinkName
from galton.engine.regression.prediction import Predictions
from galton.engine.results import warn
from galton.engine.shapes import Floats, Matrix
from galton.engine.table import Table


class GlmModel(DesignModel):
    kind: Literal["glm"] = "glm"
    family: FamilyName
    """The distribution of the response."""
    link: LinkName
    """The function of the mean that is linear in the design."""
    offset: str | None = None
    """The expression that is added to the linear predictor."""
    trials: str | None = None
    """The column of a binomial's trials."""
    classes: Annotated[list[str], Field(min_length=2, max_length=2)] | None = None
    """The failure and the success of a categorical response."""
    dispersion: Annotated[float, Field(gt=0)] | None = None
    """A gamma's variance over its squared mean."""
    size: Annotated[float, Field(gt=0)] | None = None
    """A negative binomial's size. Absent if it is infinite."""

    @model_validator(mode="after")
    def _check_family(self) -> Self:
        if self.link not in LIKELIHOODS[self.family].links:
            raise ValueError("its link does not suit its family")
        if self.family != "binomial" and (self.trials or self.classes):
            raise ValueError("only a binomial has trials or classes")
        if self.family == "gamma" and (self.dispersion is None) != (self.covariance_root is None):
            raise ValueError("it has a dispersion without a covariance, or the reverse")
        if self.offset is not None:
            parse(self.offset)
        return self

    def linearized(self, table: Table) -> tuple[Floats, Matrix]:
        values, columns = super().linearized(table)
        if self.offset:
            values += RowExpression(parse(self.offset), table)(table)
        low, high = self._valid_predictors()
        rounding = 1e-12 * np.abs(self.estimates).sum()
        return np.where((low - rounding <= values) & (values <= high + rounding), values, np.nan), columns

    def inverse_link(self, values: Floats) -> tuple[Floats, Floats]:
        """An interval's end that passes the range of the mean stops there."""
        link, values = LINKS[self.link], np.clip(values, *self._valid_predictors())
        mean = link.mean(values)
        return mean, mean * link.log_mean(values).slope

    def observation_band(self, table: Table, of_mean: Matrix, confidence: float, replicates: int) -> Matrix:
        mean, ends, trials = of_mean[0], of_mean[2:], replicates * self._trials_in(table)
        countable = (mean * trials < LARGEST_COUNT) | (self.family == "gamma")
        known = ~np.isnan(ends).any(axis=0) & (trials > 0) & countable
        # An estimated dispersion widens the band as Student's t widens the normal's.
        tail = float(special.ndtr(-self.critical_value(confidence)))
        band = np.full((2, table.n), np.nan)
        band[:, known] = self._likelihood().band(mean[known], ends[:, known], trials[known], tail)
        return band

    def noise_sd(self, table: Table, mean: Floats, confidence: float) -> Floats:
        trials = self._trials_in(table)
        return np.sqrt((self.dispersion or 1) * self._likelihood().variance(mean) / np.where(trials, trials, np.nan))

    def predict(self, table: Table, confidence: float) -> Predictions:
        predictions = super().predict(table, confidence)
        if self.trials and not (self._trials_in(table) > 0).all():
            message = f"A prediction interval needs the row's number of trials, in column '{self.trials}'."
            warn("undefined", message, None, ("pred_low", "pred_high"))
        if self.classes is None or (chance := predictions.estimate) is None:
            return predictions
        labels = np.array([*self.classes, None])[np.where(np.isnan(chance), 2, chance > 0.5)]
        probabilities = dict(zip(self.classes, (1 - chance, chance), strict=True))
        return replace(predictions, label=labels.tolist(), probabilities=probabilities)

    def equation(self, coefficients: Floats, left: str | None = None) -> str:
        """Such as `logit(P(y = yes)) = -1.2 + 0.3*dose`."""
        mean = f"P({self.response.name} = {self.classes[1]})" if self.classes else self.response.name
        if self.trials:
            mean = f"{_bracketed(mean) if self.response.expression else mean}/{self.trials}"
        linked = {"identity": mean, "inverse": f"1/({mean})"}.get(self.link, f"{self.link}({mean})")
        offset = f" + {_bracketed(self.offset)}" if self.offset else ""
        return super().equation(coefficients, left or linked) + offset

    def _likelihood(self) -> Likelihood:
        if self.family == "gamma":
            return Gamma(self.dispersion or 1)
        return Counts(self.size) if self.family == "negative_binomial" and self.size else LIKELIHOODS[self.family]

    def _valid_predictors(self) -> Floats:
        return LINKS[self.link].span(LIKELIHOODS[self.family].largest_mean)

    def _trials_in(self, table: Table) -> Floats:
        """0 where the table does not say."""
        if self.trials is None or table.find(self.trials) is None:
            return np.full(table.n, float(self.trials is None))
        trials = table.numbers(self.trials)
        return np.where(COUNT.holds(trials), trials, 0)


def _bracketed(expression: str) -> str:
    return f"({expression})" if parse(expression).nodes[-1].kind in ("unary", "binary") else expression
