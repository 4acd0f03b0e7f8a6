"""The penalized fit of a formula, and what is reported of it."""

import math
from dataclasses import dataclass
from itertools import compress
from typing import Literal

import numpy as np

from galton.engine.errors import Refusal, listed
from galton.engine.regression.design import DesignMatrix, Reference, design_matrix
from galton.engine.regression.design_model import DesignModel
from galton.engine.regression.fit import (
    OF_UNCERTAINTY,
    Fields,
    Fit,
    Wanted,
    linear_equation,
    report_fit,
    squares_fields,
)
from galton.engine.regression.folds import Folds
from galton.engine.regression.formula import Formula
from galton.engine.regression.least_squares import solve
from galton.engine.regression.norms import weighted_norm
from galton.engine.regression.penalized.condensed import Condensed
from galton.engine.regression.penalized.objective import Objective, Penalty
from galton.engine.regression.penalized.validation import Rule, Validation
from galton.engine.results import Described, warn
from galton.engine.shapes import Floats, Matrix, Number
from galton.engine.table import Table

_TOLERANCE = 1e-12
_CONSTANT = "Constant, and so given a coefficient of 0"
_TIED = "Left at 0, but collinear with terms in use, whose effect they could share"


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
    y, matrix = formula.response.numbers(table), design_matrix(formula, table, reference, centred=alpha == 0)
    if matrix.p == formula.intercept:
        raise Refusal("The formula has no term to penalize. Add a predictor.", pointer="#/formula")
    fields: Fields = {"alpha": alpha, "l1_ratio": penalty.l1_ratio}
    if alpha == 0:
        solution = solve(matrix, y)
        model, residuals = PenalizedModel.of(matrix, solution, response=formula.response), solution.residuals
        estimates = model.coefficients_of(solution.estimates[:, None], solution.remainders[:, None].copy())[:, 0]
    else:
        if isinstance(alpha, Search):
            estimates, found = _cross_validated(matrix, y, penalty, alpha)
            fields |= found
        else:
            [estimates] = _path(matrix, Objective(Condensed.of(matrix, y), penalty), np.array([alpha]), chosen=0)
        design, residuals = matrix.design, y - matrix.times(estimates)
        model = PenalizedModel(
            response=formula.response,
            predictors=matrix.predictors,
            design=design,
            terms=design.names(),
            estimates=estimates,
        )

    warn("undefined", "A penalized fit is biased on purpose, so it has no standard errors.", None, OF_UNCERTAINTY)
    squares = squares_fields(y, weighted_norm(residuals), 0, centered=formula.intercept)
    fields |= {name: squares[name] for name in ("rss", "mse", "r_squared", "r_squared_kind")}
    fields["nonzero"] = int(np.count_nonzero(np.abs(estimates[formula.intercept :]) > 0))
    fields["equation"] = _equation(model, estimates, y)
    return report_fit(PenalizedFit, model, table, y, residuals, wanted, estimates=estimates, **fields)


def _cross_validated(matrix: DesignMatrix, y: Floats, penalty: Penalty, search: Search) -> tuple[Floats, Fields]:
    folds = Folds.deal(matrix.n, search.folds, search.seed)
    objective = Objective(Condensed.of(matrix, y, folds), penalty)
    validation = Validation.of(objective, folds)
    chosen, alphas, unit = validation.choice(search.rule), validation.alphas, objective.data.units[-1]
    path = _path(matrix, objective, alphas, chosen)
    roots = unit * np.sqrt(validation.errors)
    reaches = unit * np.sqrt(validation.errors + validation.std_errors) - roots
    counts = np.count_nonzero(path[:, matrix.design.intercept :], axis=1)
    steps = list(map(PathStep, alphas.tolist(), roots.tolist(), reaches.tolist(), counts.tolist(), path, strict=True))
    best = steps[chosen]
    return path[chosen], {
        "alpha": best.alpha,
        "cv_rmse": best.cv_rmse,
        "path": steps,
        "folds": folds.count,
        "seed": search.seed,
    }


def _path(matrix: DesignMatrix, objective: Objective, alphas: Floats, chosen: int) -> Matrix:
    """The coefficients in the data's units, with warnings about those of the chosen penalty."""
    condensed = objective.path(alphas, _TOLERANCE)
    path = objective.data.in_data_units(condensed)
    if not np.isfinite(path[chosen]).all():
        raise Refusal("A coefficient is too large to hold. Change the units.", "not_finite")
    tied = objective.tied(alphas[chosen], condensed[chosen])
    for which, words in ((~objective.usable, _CONSTANT), (tied, _TIED)):
        if which.any():
            terms = compress(matrix.design.names()[matrix.design.intercept :], which)
            warn("collinear", f"{words}: {listed(terms)}.", "#/formula")
    return path


def _equation(model: PenalizedModel, estimates: Floats, y: Floats) -> str:
    """Without the terms at 0, and with more digits where the intercept cancels the rest, as it does for timestamps."""
    cancelled = min(abs(estimates[0]) * model.design.intercept / (np.ptp(y) or math.inf), 1e11)
    shown = [value or math.nan for value in estimates.tolist()]
    return linear_equation(model.response.name, model.terms, shown, 6 + int(math.log10(1 + cancelled)))
