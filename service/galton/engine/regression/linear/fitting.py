"""The linear fit of a formula."""

import math
from dataclasses import dataclass, replace
from functools import partial
from typing import Literal

import numpy as np
from scipy import special

from galton.engine.errors import Refusal, quoted
from galton.engine.job import reserve
from galton.engine.regression.design import Reference, design_matrix
from galton.engine.regression.design_model import DesignModel
from galton.engine.regression.fit import Fields, Fit, Wanted, report_fit
from galton.engine.regression.norms import row_norms, weighted_norm
from galton.engine.regression.formula import Formula
from galton.engine.regression.linear.absolute import solve_absolute
from galton.engine.regression.least_squares import solve
from galton.engine.regression.linear.diagnostics import Diagnostics, diagnose
from galton.engine.regression.linear.projection import Projection
from galton.engine.regression.linear.sandwich import Sandwich, clustered, hc3
from galton.engine.regression.noise import ErrorSpec, Weighting
from galton.engine.regression.reweighting import reweight
from galton.engine.shapes import Floats, Matrix, Number, Unsent
from galton.engine.table import Table

StdErrors = Literal["classical", "hc3"]


class LinearModel(DesignModel):
    kind: Literal["linear"] = "linear"

    def is_quick(self, rows: int) -> bool:
        texts = [factor.expression for factor in (self.response, *self.design.factors)]
        texts += [self.noise.weights, self.noise.sigma] if self.noise else []
        return rows <= 1000 and len(self.terms) + len(self.predictors) <= 40 and sum(map(len, filter(None, texts))) < 100


@dataclass(frozen=True, kw_only=True)
class LinearFit(Fit):
    f_statistic: Number | None = None
    """The Wald test that every coefficient but the intercept is 0, under the chosen standard errors."""
    f_p_value: Number | None = None
    """Its p-value."""
    clusters: int | None = None
    """With `cluster`, how many there are. Intervals have one degree of freedom less."""
    diagnostics: Diagnostics | None = None
    """With `diagnostics`: leverage, influence, collinearity, tests of the residuals and the ANOVA table."""
    projection: Unsent[Projection]


def fit_linear(
    formula: Formula,
    table: Table,
    errors: ErrorSpec,
    wanted: Wanted,
    reference: Reference | None = None,
    *,
    std_errors: StdErrors = "classical",
    cluster: str | None = None,
    diagnostics: bool = False,
) -> LinearFit:
    weighting = Weighting(errors, table, formula.columns if cluster is None else (*formula.columns, cluster))
    table, least_squares = weighting.table, errors.loss == "squared"
    y, matrix = formula.response.numbers(table), design_matrix(formula, table, reference)
    if errors.loss == "laplace":
        reserve(8 * matrix.n * (3 * matrix.p + 20), "the least absolute fit")
    solver = partial(solve, matrix, y, refine=least_squares)
    fit = reweight(solver, y, weighting, solve_absolute=partial(solve_absolute, matrix, y), centered=formula.intercept)
    solution = replace(fit.solution, residuals=np.zeros(table.n)) if fit.exact else fit.solution
    projection = Projection(matrix, fit.weights, solution if least_squares else solver(fit.weights), solution)

    sandwich, root, df = None, fit.covariance_root(projection.root), fit.df
    if (std_errors == "hc3" or cluster is not None) and not fit.exact:
        sandwich = hc3(projection) if cluster is None else clustered(projection, table, cluster)
        root, df = projection.root @ sandwich.root * projection.residual_sd, sandwich.df
    model = LinearModel.of(matrix, solution, response=formula.response, covariance_root=root, df=df, noise=fit.noise)

    estimates, unit_root, unit_errors = _in_data_units(model, projection)
    fields = fit.fields | _test_all_terms(projection, fit.spread, df, sandwich)
    if sandwich:
        root = unit_root @ sandwich.root * projection.residual_sd
        root[sandwich.unknown_among(unit_root / unit_errors[:, None])] = np.nan
        fields["clusters"] = None if cluster is None else sandwich.df + 1
    else:
        root = fit.covariance_root(unit_root)
    if diagnostics:
        directions = unit_root / unit_errors[:, None]
        fields["diagnostics"] = diagnose(projection, directions, least_squares=least_squares, known_sd=fit.known_sd)
    fields |= {"equation": model.equation(estimates), "projection": projection}
    return report_fit(LinearFit, model, table, y, solution.residuals, wanted, estimates=estimates, root=root, **fields)


def _in_data_units(model: LinearModel, projection: Projection) -> tuple[Floats, Matrix, Floats]:
    """The coefficients, and the root of their covariance and their standard errors at a residual variance of 1."""
    solution = projection.solution
    high, low = np.zeros((2, projection.matrix.p, 1 + projection.rank))
    high[:, 0], low[:, 0], high[:, 1:] = solution.estimates, solution.remainders, projection.root
    converted = model.coefficients_of(high, low)
    estimates, unit_root = converted[:, 0], converted[:, 1:]
    unit_errors, size = row_norms(unit_root), projection.size
    for place, (estimate, unit_error) in enumerate(zip(estimates.tolist(), unit_errors.tolist(), strict=True)):
        if size and place not in solution.dropped and not (1e-305 < unit_error * size and abs(estimate) < math.inf):
            detail = f"The coefficient of {quoted(model.terms[place])} is beyond the range of doubles."
            raise Refusal(f"{detail} Change the units of the data.", "not_finite", "#/data")
        if abs(estimate) <= Projection.ARITHMETIC_NOISE * unit_error * size:
            estimates[place] = 0
    return estimates, unit_root, unit_errors


def _test_all_terms(projection: Projection, spread: float, df: float | None, sandwich: Sandwich | None) -> Fields:
    first = int(projection.matrix.design.intercept)
    if (count := projection.rank - first) == 0:
        return {}
    effects = projection.effects[first:]
    if sandwich:
        wald = sandwich.wald_statistic(effects / projection.residual_sd)
    else:
        size = weighted_norm(effects) / spread if spread else math.nan
        wald = size * size
    statistic = wald / count
    p_value = special.chdtrc(count, wald) if df is None else special.fdtrc(count, df, statistic)
    return {"f_statistic": statistic, "f_p_value": float(p_value)}
