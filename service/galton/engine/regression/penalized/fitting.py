"""The penalised fit of a formula, and what is reported of it."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np

from galton.engine.errors import Refusal, listed
from galton.engine.regression.design import DesignMatrix, Reference, design_matrix
from galton.engine.regression.design_model import DesignModel
from galton.engine.regression.fit import Fields, Fit, Wanted, linear_equation, report_fit, squares_fields, weighted_norm
from galton.engine.regression.folds import Folds
from galton.engine.regression.formula import Formula
from galton.engine.regression.least_squares import solve
from galton.engine.regression.penalized.condensed import Condensed
from galton.engine.regression.penalized.objective import Objective, Penalty
from galton.engine.regression.penalized.validation import Rule, Validation
from galton.engine.results import Described, warn
from galton.engine.shapes import Floats, Mask, Matrix, Number
from galton.engine.table import Table

_TOLERANCE = 1e-12


class PenalizedModel(DesignModel):
    kind: Literal["penalized"] = "penalized"


@dataclass(frozen=True)
class PathStep(Described):
    """The fit at one penalty."""

    alpha: float
    """The penalty."""
    cv_rmse: Number
    """The root of the mean squared error on held-out rows."""
    cv_std_error: Number
    """How far above `cv_rmse` one standard error of that mean square reaches."""
    nonzero: int
    """The coefficients that are not 0, without the intercept."""
    coefficients: Floats
    """The fit to all rows, in the order of the result's `coefficients`."""


@dataclass(frozen=True, kw_only=True)
class PenalizedFit(Fit):
    alpha: float
    """The strength of the penalty, as given or as chosen."""
    l1_ratio: float
    """The lasso's share of the penalty."""
    nonzero: int
    """The coefficients that are not 0, without the intercept."""
    cv_rmse: Number | None = None
    """When cross-validated: the root of the mean squared error on held-out rows at `alpha`."""
    path: list[PathStep] | None = None
    """When cross-validated: every penalty tried, from the largest down."""
    folds: int | None = None
    """When cross-validated: the folds used."""
    seed: int | None = None
    """When cross-validated: the seed that dealt the rows into folds."""


@dataclass(frozen=True)
class Search:
    """How to choose the penalty."""

    folds: int
    seed: int
    rule: Rule


def fit_penalized(
    formula: Formula, table: Table, penalty: Penalty, alpha: float | Search, wanted: Wanted, reference: Reference | None
) -> PenalizedFit:
    table = table.complete(formula.columns)
    y = formula.response.numbers(table)
    matrix = design_matrix(formula, table, reference, centred=alpha == 0)
    if matrix.p == formula.intercept:
        raise Refusal("The formula has no term to penalise. Add a predictor.", pointer="#/formula")
    if alpha == 0:
        solution = solve(matrix, y)
        model, residuals = PenalizedModel.of(matrix, solution, response=formula.response), solution.residuals
        estimates = model.coefficients_of(solution.estimates[:, None], solution.remainders[:, None].copy())[:, 0]
        fields: Fields = {"alpha": 0.0}
    else:
        estimates, fields = _minimize(matrix, y, formula.intercept, penalty, alpha)
        terms, residuals = matrix.design.names(), y - matrix.times(estimates)
        model = PenalizedModel(
            response=formula.response,
            predictors=matrix.predictors,
            design=matrix.design,
            terms=terms,
            estimates=estimates,
        )

    message = "A penalised fit is biased on purpose, so it has no standard errors."
    warn("undefined", message, None, ("std_error", "conf_low", "conf_high", "statistic", "p_value"))
    squares = squares_fields(y, weighted_norm(residuals, None), 0, centered=formula.intercept)
    shown = np.where(estimates == 0, np.nan, estimates)
    return report_fit(
        PenalizedFit,
        model,
        table,
        y,
        residuals,
        wanted,
        estimates=estimates,
        equation=linear_equation(
            formula.response.name, model.terms, shown.tolist(), _digits(estimates[0] * formula.intercept, y)
        ),
        l1_ratio=penalty.l1_ratio,
        nonzero=int(np.isfinite(shown[formula.intercept :]).sum()),
        **{name: squares[name] for name in ("rss", "mse", "r_squared", "r_squared_kind")},
        **fields,
    )


def _minimize(
    matrix: DesignMatrix, y: Floats, intercept: bool, penalty: Penalty, alpha: float | Search
) -> tuple[Floats, Fields]:
    folds = Folds.deal(matrix.n, alpha.folds, alpha.seed) if isinstance(alpha, Search) else None
    data = Condensed.of(matrix, y, intercept, folds)
    objective = Objective(data, penalty, intercept)
    if isinstance(alpha, Search) and folds:
        validation = Validation.of(data, objective, penalty, intercept, folds)
        alphas, chosen = validation.alphas, validation.choice(alpha.rule)
    else:
        alphas, chosen = np.array([alpha]), 0
    condensed_path = objective.path(alphas, _TOLERANCE)
    path = data.in_data_units(condensed_path)[:, not intercept :]
    if not np.isfinite(path[chosen]).all():
        raise Refusal("A coefficient is too large to hold. Change the units.", "not_finite")

    terms = matrix.design.names()[intercept:]
    _warn_of(terms, ~objective.counts, "Constant, and so given a coefficient of 0")
    tied = objective.tied(alphas[chosen], condensed_path[chosen])
    _warn_of(terms, tied, "Left at 0, but collinear with terms in use, whose effect they could share")
    fields: Fields = {"alpha": float(alphas[chosen])}
    if isinstance(alpha, Search) and folds:
        steps = _steps(validation, path, intercept, data.units[-1])
        fields |= {"path": steps, "cv_rmse": steps[chosen].cv_rmse, "folds": folds.count, "seed": alpha.seed}
    return path[chosen], fields


def _digits(intercept: float, y: Floats) -> int:
    """An equation needs more of them where its intercept cancels the other terms, as it does for timestamps."""
    return 6 + int(math.log10(1 + min(abs(intercept) / (np.ptp(y) or math.inf), 1e11)))


def _steps(validation: Validation, path: Matrix, intercept: bool, unit: float) -> list[PathStep]:
    roots = unit * np.sqrt(validation.errors)
    reaches = unit * np.sqrt(validation.errors + validation.std_errors) - roots
    counts = np.count_nonzero(path[:, intercept:], axis=1)
    return list(map(PathStep, validation.alphas.tolist(), roots.tolist(), reaches.tolist(), counts.tolist(), path))


def _warn_of(terms: list[str], which: Mask, words: str) -> None:
    if which.any():
        warn("collinear", f"{words}: {listed(terms[place] for place in np.flatnonzero(which))}.", "#/formula")
