"""The linear fit of a formula."""

from dataclasses import dataclass
from functools import partial
from typing import Literal

from galton.engine.regression.design import Reference, design_matrix
from galton.engine.regression.design_model import DesignModel
from galton.engine.regression.fit import Fit, Wanted, report_fit
from galton.engine.regression.formula import Formula
from galton.engine.regression.least_squares import solve
from galton.engine.regression.noise import ErrorSpec, Weighting
from galton.engine.regression.reweighting import reweight
from galton.engine.table import Table


class LinearModel(DesignModel):
    kind: Literal["linear"] = "linear"


@dataclass(frozen=True, kw_only=True)
class LinearFit(Fit):
    pass


def fit_linear(
    formula: Formula, table: Table, errors: ErrorSpec, wanted: Wanted, reference: Reference | None = None
) -> LinearFit:
    weighting = Weighting(errors, table, formula.columns)
    table = weighting.table
    y = formula.response.numbers(table)
    matrix = design_matrix(formula, table, reference)
    fit = reweight(partial(solve, matrix, y), y, weighting, centered=formula.intercept)
    solution = fit.solution
    root = solution.root if errors.loss == "squared" else solve(matrix, y, fit.weights, refine=False).root
    model = LinearModel.of(
        matrix,
        solution,
        response=formula.response,
        covariance_root=fit.covariance_root(root),
        df=fit.df,
        noise=fit.noise,
    )
    estimates = model.coefficients_of(solution.estimates[:, None], solution.remainders[:, None].copy())[:, 0]
    return report_fit(LinearFit, model, table, y, solution.residuals, wanted, estimates=estimates, **fit.fields)
