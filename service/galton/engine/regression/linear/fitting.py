"""The linear fit of a formula."""

import math
from dataclasses import dataclass, replace
from functools import partial
from typing import Literal

import numpy as np
from scipy import special

from galton.engine.job import reserve
from galton.engine.regression.design import Reference, design_matrix
from galton.engine.regression.design_model import DesignModel
from galton.engine.regression.fit import Fields, Fit, Wanted, report_fit
from galton.engine.regression.formula import Formula
from galton.engine.regression.least_squares import solve
from galton.engine.regression.linear.absolute import solve_absolute
from galton.engine.regression.linear.data_units import in_data_units
from galton.engine.regression.linear.diagnostics import Diagnostics, diagnose
from galton.engine.regression.linear.projection import Projection
from galton.engine.regression.linear.sandwich import Sandwich, clustered, hc3
from galton.engine.regression.noise import ErrorSpec, Weighting
from galton.engine.regression.norms import weighted_norm
from galton.engine.regression.reweighting import reweight
from galton.engine.shapes import Number, Unsent
from galton.engine.table import Table

StdErrors = Literal["classical", "hc3"]


class LinearModel(DesignModel):
    kind: Literal["linear"] = "linear"

    def is_quick(self, rows: int) -> bool:
        texts = [factor.expression for factor in (self.response, *self.design.factors)]
        texts += [self.noise.weights, self.noise.sigma] if self.noise else []
        return (
            rows <= 1000 and len(self.terms) + len(self.predictors) <= 40 and sum(map(len, filter(None, texts))) < 100
        )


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
        root = projection.root @ sandwich.root * sandwich.residual_sd if sandwich.root.size else None
        df = sandwich.df
    model = LinearModel.of(matrix, solution, response=formula.response, covariance_root=root, df=df, noise=fit.noise)

    shown = in_data_units(model, projection)
    fields = fit.fields | _test_all_terms(projection, fit.spread, df, sandwich)
    fields |= {"estimates": shown.estimates, "equation": model.equation(shown.estimates), "projection": projection}
    fields["root"] = sandwich.root_for(shown) if sandwich else fit.covariance_root(shown.unit_root)
    fields["clusters"] = sandwich.clusters if sandwich else None
    if diagnostics:
        fields["diagnostics"] = diagnose(projection, shown.directions, least_squares, fit.known_sd)
    return report_fit(LinearFit, model, table, y, solution.residuals, wanted, **fields)


def _test_all_terms(projection: Projection, spread: float, df: float | None, sandwich: Sandwich | None) -> Fields:
    first = int(projection.matrix.design.intercept)
    if (count := projection.rank - first) == 0:
        return {}
    effects = projection.effects[first:]
    if sandwich:
        wald = sandwich.wald_statistic(effects)
    else:
        size = weighted_norm(effects) / spread if spread else math.nan
        wald = size * size
    statistic = wald / count
    p_value = special.chdtrc(count, wald) if df is None else special.fdtrc(count, df, statistic)
    return {"f_statistic": statistic, "f_p_value": float(p_value)}
