"""Models that are smooth in their parameters. A kind supplies its value and gradient; the bands follow."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Annotated, Any, Self

import numpy as np
from pydantic import Field, model_validator

from galton.engine.distributions.sampling import draw_member
from galton.engine.errors import Refusal, pointer_to
from galton.engine.estimate import critical_value
from galton.engine.expressions import parse
from galton.engine.job import reserve
from galton.engine.limits import LIMITS, require_at_most
from galton.engine.regression.design.matrix import block_rows
from galton.engine.regression.noise import Noise
from galton.engine.regression.norms import hypot, row_norms
from galton.engine.regression.prediction import NUMERIC_FIELDS, Predictions, PredictiveModel
from galton.engine.regression.predictors import Predictor
from galton.engine.results import warn
from galton.engine.run import run, slices
from galton.engine.shapes import Floats, Matrix
from galton.engine.table import Column, Table

_EVERY_FIELD = (*NUMERIC_FIELDS, "back_transformed")


class SmoothModel(PredictiveModel):
    predictors: list[Predictor]
    """The columns that a prediction needs."""
    terms: list[str]
    """The name of each coefficient."""
    estimates: Floats
    """The kind's own parameters, one for each term."""
    covariance_root: Matrix | None = None
    """A row for each parameter: this times its transpose is their covariance. Absent if that is unknown."""
    df: Annotated[float, Field(gt=0)] | None = None
    """The degrees of freedom of intervals. Absent for the normal."""
    noise: Noise | None = None
    """The scatter of a new observation. Absent if that is unknown, or the kind has its own."""

    @model_validator(mode="after")
    def _check_sizes(self) -> Self:
        p, root = len(self.terms), self.covariance_root
        if self.estimates.size != p or (root is not None and (len(root) != p or root.shape[1] > p)):
            raise ValueError("its terms, estimates and covariance differ in size")
        return self

    # What a kind supplies.

    def linearized(self, table: Table) -> tuple[Floats, Matrix]:
        """The value on the link's scale, and its gradient: a row for each parameter. NaN where there is none."""
        raise NotImplementedError

    def inverse_link(self, values: Floats) -> tuple[Floats, Floats | float]:
        """The mean, and its derivative by the value on the link's scale."""
        return values, 1.0

    def observation_band(self, table: Table, of_mean: Matrix, confidence: float, replicates: int) -> Matrix:
        """The ends for the mean of `replicates` new observations. `of_mean` has the first four `NUMERIC_FIELDS`."""
        mean, std_error = of_mean[:2]
        sd = self.noise_sd(table, mean, confidence)
        reach = self.critical_value(confidence) * hypot(std_error, sd / math.sqrt(replicates))
        return np.array([mean - reach, mean + reach])

    def noise_sd(self, table: Table, mean: Floats, confidence: float) -> Floats | float:
        """The sd of a new observation around `mean`, which stands for the response in the weights."""
        if self.noise is None:
            return math.nan
        if self.noise.weights or self.noise.sigma:
            table = self._with_response(table, mean)
        return self.noise.equivalent_sd(table, mean, confidence)

    def coefficients_of(self, parameters: Matrix) -> Matrix:
        """The coefficients that users see, for each column of the kind's own parameters. It is linear."""
        return parameters

    # What follows from it.

    def critical_value(self, confidence: float) -> float:
        return critical_value(confidence, self.df or math.inf)

    def blocks(self, n: int) -> list[slice]:
        """So many rows, in parts whose gradients fit the cache."""
        return slices(n, min(block_rows(len(self.terms)), 2**14))

    def inputs(self, table: Table) -> Table:
        """The predictors alone, under the names that they had in the fit."""
        return replace(table, columns={one.name: one.column_in(table) for one in self.predictors})

    def bands(self, table: Table, confidence: float, replicates: int = 1) -> Matrix:
        """The rows of `NUMERIC_FIELDS`, with no warnings."""
        values, gradient = self.linearized(self.inputs(table))
        root = self.covariance_root
        errors = np.full(table.n, np.nan) if root is None else row_norms((root.T @ gradient).T)
        reach = self.critical_value(confidence) * errors
        mean, slope = self.inverse_link(values)
        one_end, other_end = self.inverse_link(values - reach)[0], self.inverse_link(values + reach)[0]
        of_mean = np.array(
            [mean, np.abs(slope) * errors, np.minimum(one_end, other_end), np.maximum(one_end, other_end)]
        )
        bands = np.concatenate([of_mean, self.observation_band(table, of_mean, confidence, replicates)])
        bands[:, ~np.isfinite(mean)] = np.nan
        return bands

    def predict(self, table: Table, confidence: float) -> Predictions:
        require_at_most(len(NUMERIC_FIELDS) * table.n, LIMITS.reply_cells, "cells of predictions")
        reserve(100 * table.n, "the predictions")
        bands = np.empty((len(NUMERIC_FIELDS), table.n))

        def fill(rows: slice) -> None:
            bands[:, rows] = self.bands(table.part(rows), confidence)

        list(run(fill, self.blocks(table.n)))
        for predictor in self.predictors:
            if (unseen := predictor.warn_of_novelty(table)) is not None:
                bands[:, unseen] = np.nan
        self._explain_nulls(table, bands)
        columns: dict[str, Any] = dict(zip(NUMERIC_FIELDS, bands, strict=True))
        return Predictions(
            response=self.response.name,
            **columns,
            back_transformed=self.back_transformed(bands[0], *bands[-2:]),
            fitted_model=self,
            table=table,
        )

    def drawn_terms(self) -> Sequence[str]:
        if self.covariance_root is None:
            raise Refusal("This Model has no standard errors, so there is no uncertainty to draw.", "invalid_model")
        return self.terms

    def draw_dimensions(self) -> int:
        return 1 + (0 if self.covariance_root is None else self.covariance_root.shape[1])

    def draw(self, uniforms: Matrix) -> Mapping[str, Floats]:
        """Multivariate t, or normal where there is no `df`."""
        assert self.covariance_root is not None  # `drawn_terms` refuses the others
        deviations = self.covariance_root @ draw_member(uniforms[1:], "normal", 0.0, 1.0)
        if self.df is not None:
            deviations *= np.sqrt(self.df / draw_member(uniforms[0], "chi_squared", float(self.df)))
        return dict(zip(self.terms, self.coefficients_of(self.estimates[:, None] + deviations), strict=True))

    def _with_response(self, table: Table, mean: Floats) -> Table:
        """The response's column as the fit has it: missing if that cannot be worked out, and never as it was sent."""
        if self.response.expression is None:
            name, values = self.response.name, mean
        else:
            syntax, antilog = parse(self.response.expression), self.antilog()
            if len(names := syntax.names()) != 1:  # as in `dead/exposed`, where a weight may well need `exposed`
                return table
            [name] = names
            values = antilog(mean) if antilog and len(syntax.nodes) == 2 else np.full(table.n, np.nan)
        return replace(table, columns={**table.columns, table.find(name) or name: Column(values)})

    def _explain_nulls(self, table: Table, bands: Matrix) -> None:
        no_mean, no_error, *_, no_interval = map(np.count_nonzero, np.isnan(bands))
        pointer = pointer_to(table.field)
        if no_mean:
            causes = "a predictor is missing, or the fit does not determine the response there"
            warn("undefined", f"{no_mean:,} of {table.n:,} rows have no prediction: {causes}.", pointer, _EVERY_FIELD)
        if self.covariance_root is None:
            warn("undefined", "The fit has no standard errors, so there are no intervals.", None, _EVERY_FIELD[1:])
        elif no_interval > no_error and self.noise and (text := self.noise.weights or self.noise.sigma):
            message = f"{no_interval - no_error:,} rows have no prediction interval: '{text}' has no value there."
            warn("undefined", message, pointer, ("pred_low", "pred_high"))
