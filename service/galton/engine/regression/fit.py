"""The result that every fit shares, and the one place that fills it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from galton.engine.errors import Refusal, listed
from galton.engine.estimate import Coefficient, coefficients
from galton.engine.model import StoredModel
from galton.engine.regression.norms import LEAST_TO_SQUARE, row_norms, square, weighted_norm
from galton.engine.regression.prediction import Predictions, PredictiveModel
from galton.engine.regression.smooth import SmoothModel
from galton.engine.results import Columns, Result, columns_of, warn, with_warnings
from galton.engine.shapes import Floats, Ints, Matrix, Number, Unsent
from galton.engine.table import Table

Intervals = Literal["wald", "profile"]

# Fields that go missing together, for the warnings that explain them.
OF_UNCERTAINTY = ("std_error", "conf_low", "conf_high", "statistic", "p_value")
OF_LIKELIHOOD = ("log_likelihood", "aic", "aicc", "bic")
_OF_VARIATION = ("r_squared", "adjusted_r_squared")


@dataclass(frozen=True)
class Wanted:
    """What a request asks of any fit."""

    confidence: float = 0.95
    predict: Table | None = None
    residuals: bool = False
    model: bool = True


@dataclass(frozen=True, kw_only=True)
class BaseFit(Result):
    """What trees share with the other fits."""

    n: int
    """The rows used."""
    fitted: Floats | None = None
    """The fitted value of each row used, with `return_residuals`."""
    residuals: Floats | None = None
    """The response less the fitted value, unweighted, with `return_residuals`."""
    rows: Ints | None = None
    """If some rows were not used: where each of `fitted` stands in the data, counted from 0."""
    predictions: Predictions | None = None
    """The answer to `predict`."""
    model: StoredModel | None = None
    """The fit as one object, to store and post back."""
    fitted_model: Unsent[PredictiveModel]
    table: Unsent[Table]
    """The rows used."""


@dataclass(frozen=True, kw_only=True)
class Fit(BaseFit):
    coefficients: list[Coefficient]
    """One for each term."""
    equation: str
    """The fit as text."""
    covariance: Matrix | None = None
    """The covariance of the coefficients, in their order."""
    df_residual: int | None = None
    """The rows less the coefficients estimated."""
    rss: Number | None = None
    """The sum of squared residuals, weighted if the fit is. With `sigma` it is chi-squared."""
    mse: Number | None = None
    """`rss` over `n`."""
    residual_sd: Number | None = None
    """The square root of `rss` over `df_residual`."""
    r_squared: Number | None = None
    """The share of the response's variation that the fit explains."""
    adjusted_r_squared: Number | None = None
    """The same, allowing for the number of coefficients."""
    r_squared_kind: Literal["centered", "uncentered"] | None = None
    """Whether that variation is about the mean or, for a linear fit with no intercept, about 0."""
    log_likelihood: Number | None = None
    """The logarithm of the likelihood at the fit."""
    aic: Number | None = None
    """Akaike's criterion. An estimated variance counts as a parameter."""
    aicc: Number | None = None
    """Akaike's criterion, corrected for small samples."""
    bic: Number | None = None
    """Schwarz's Bayesian criterion."""
    coefficient_norm: Number
    """The Euclidean norm of the coefficients, without the intercept."""
    error_scale: Number | None = None
    """For a loss other than `squared`: the scale of the errors at weight 1."""
    error_df: Number | None = None
    """For `student_t`: the degrees of freedom of the errors."""
    y: Unsent[Floats]
    raw_residuals: Unsent[Floats]

    def main_table(self) -> Columns:
        return columns_of(self.coefficients, "term")


Fields = dict[str, Any]


def base_fields(model: PredictiveModel, table: Table, wanted: Wanted) -> Fields:
    """The fields of a BaseFit, but for `fitted` and `residuals`."""
    new = wanted.predict
    return {
        "n": table.n,
        "rows": table.source_rows if wanted.residuals else None,
        "predictions": None if new is None else with_warnings(lambda: model.predict(new, wanted.confidence)),
        "model": model if wanted.model else None,
        "fitted_model": model,
        "table": table,
    }


def report_fit[F: Fit](
    kind: type[F],
    model: SmoothModel,
    table: Table,
    y: Floats,
    residuals: Floats,
    wanted: Wanted,
    *,
    estimates: Floats | None = None,
    root: Matrix | None = None,
    intervals: tuple[Floats, Floats] | None = None,
    **fields: Any,
) -> F:
    """A Fit, with all that follows from its Model. `estimates`, `root` and `intervals` replace the Model's own.

    `fields` are the rest: the kind's own, `squares_fields` and `likelihood_fields`. `equation` is linear unless given.
    """
    if estimates is None:
        estimates = model.coefficients_of(model.estimates[:, None])[:, 0]
    if root is None and model.covariance_root is not None:
        root = model.coefficients_of(model.covariance_root)
    terms, values = model.terms, estimates.tolist()
    if beyond := [term for term, value in zip(terms, values, strict=True) if math.isinf(value)]:
        raise Refusal(f"The coefficient of {listed(beyond)} is too large to hold. Change the units.", "not_finite")
    if root is None:
        std_errors = np.full(len(terms), np.nan)
    else:
        std_errors, fields["covariance"] = row_norms(root), root.dot(root.T)
        if tiny := [place for place, error in enumerate(std_errors.tolist()) if 0 < error < LEAST_TO_SQUARE]:
            fields["covariance"][tiny] = fields["covariance"][:, tiny] = np.nan
    if "equation" not in fields:
        fields["equation"] = linear_equation(model.response.name, terms, values)
    if wanted.residuals:
        fields = {"fitted": y - residuals, "residuals": residuals} | fields
    slopes = [value for term, value in zip(terms, values, strict=True) if term != "intercept" and value == value]
    return kind(
        coefficients=coefficients(terms, estimates, std_errors, wanted.confidence, model.df or math.inf, intervals),
        coefficient_norm=math.hypot(*slopes),
        y=y,
        raw_residuals=residuals,
        **base_fields(model, table, wanted),
        **fields,
    )


def linear_equation(left: str, terms: Sequence[str], estimates: Sequence[float], digits: int = 6) -> str:
    """Such as `dist = -17.5791 + 3.93241*speed`."""
    parts = [
        f"{'-' if value < 0 else '+'} {abs(value):.{digits}g}" + ("" if term == "intercept" else f"*{term}")
        for term, value in zip(terms, estimates, strict=True)
        if not math.isnan(value)
    ]
    right = " ".join(parts) or "+ 0"
    return f"{left} = {'-' * (right[0] == '-')}{right[2:]}"


def squares_fields(
    y: Floats, residual_norm: float, rank: int, weights: Floats | None = None, *, centered: bool = True, unit: float = 1
) -> Fields:
    """`rss` and what follows from it. `unit` is the known sd at weight 1."""
    n, df, norm = y.size, y.size - rank, residual_norm / unit
    if centered:
        # Measured from one of its own values, a constant response leaves exactly nothing.
        y = y - y[0]
        y -= y.sum() / n if weights is None else y @ (weights / weights.sum())
    if total_norm := weighted_norm(y, weights):
        unexplained = (residual_norm / total_norm) * (residual_norm / total_norm)
        unexplained = 1.0 if abs(1 - unexplained) < 2e-15 else unexplained
    else:
        unexplained = math.nan
        warn("undefined", "The response is constant, so there is no variation to explain.", None, _OF_VARIATION)
    rss = square(norm)
    return {
        "df_residual": df,
        "rss": rss,
        "mse": rss / n,
        "residual_sd": norm / math.sqrt(df) if df > 0 else math.nan,
        "r_squared": 1 - unexplained,
        "adjusted_r_squared": 1 - unexplained * (n - centered) / df if df > 0 else math.nan,
        "r_squared_kind": "centered" if centered else "uncentered",
    }
