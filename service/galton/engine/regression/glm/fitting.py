"""The fit of a GLM, and what is reported of it."""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

from galton.engine.criteria import likelihood_fields
from galton.engine.estimate import Estimate
from galton.engine.regression.design import design_matrix
from galton.engine.regression.fit import Fields, Fit, Wanted, report_fit
from galton.engine.regression.glm.likelihoods import LIKELIHOODS, FamilyName
from galton.engine.regression.glm.links import LINKS, LinkName
from galton.engine.regression.glm.maximum import find_maximum, first_guess
from galton.engine.regression.glm.model import GlmModel
from galton.engine.regression.glm.newton import Iterate
from galton.engine.regression.glm.problem import Problem
from galton.engine.regression.glm.profile import profile_reaches
from galton.engine.regression.glm.rows import GlmSpec, Rows, read_rows
from galton.engine.regression.glm.size import SizeProfile
from galton.engine.regression.glm.summary import Summary, null_deviance, summarize
from galton.engine.regression.norms import power_of_two
from galton.engine.shapes import Floats, Number
from galton.engine.table import Table


@dataclass(frozen=True, kw_only=True)
class GlmFit(Fit):
    family: FamilyName
    """The distribution of the response."""
    link: LinkName
    """The link used."""
    success: str | None = None
    """For a categorical response, the level whose probability is fitted."""
    deviance: Number
    """Twice the log-likelihood by which the fit falls short of one through every point, at a dispersion of 1."""
    null_deviance: Number
    """The deviance with only the intercept and the offset, where the formula has them."""
    df_null: int
    """The degrees of freedom of `null_deviance`."""
    pearson_chi_squared: Number | None = None
    """The sum of squared Pearson residuals, unless the response is only 0 or 1."""
    dispersion: Number
    """What scales the covariance: Pearson's estimate for `gamma`, and otherwise 1."""
    size: Estimate | None = None
    """For `negative_binomial`: the variance is `mean + mean^2 / size`."""
    iterations: int
    """The Newton steps taken."""
    deviance_residuals: Floats | None = None
    """The signed root of each row's deviance, with `return_residuals`."""


class _Units(NamedTuple):
    """A gamma response has units, which pass to the predictor unless it is logged. The fit is made free of them."""

    response: float = 1.0
    predictor: float = 1.0

    @classmethod
    def of(cls, spec: GlmSpec, y: Floats) -> Self:
        if spec.family != "gamma" or spec.link == "log":
            return cls()
        unit = power_of_two(math.sqrt(y.min()) * math.sqrt(y.max()))
        return cls(unit, unit if spec.link == "identity" else 1 / unit)


def fit_glm(spec: GlmSpec, table: Table, wanted: Wanted) -> GlmFit:
    rows = read_rows(spec, table)
    units = _Units.of(spec, rows.y)
    problem = _problem(spec, rows, units)
    guess = first_guess(problem)
    maximum, size = find_maximum(problem, Iterate(guess.estimates, guess.root)), None
    if spec.family == "negative_binomial":
        problem, maximum, size = SizeProfile(problem, maximum).maximize(wanted.confidence)
    summary = summarize(problem, maximum)
    solution = replace(guess, estimates=maximum.iterate.estimates * units.predictor)
    model = GlmModel.of(problem.matrix, solution, **_model_fields(spec, rows, summary, units, size))

    n, mean, observed = rows.table.n, summary.mean * units.response, rows.y / rows.trials
    estimates = model.coefficients_of(model.estimates[:, None])[:, 0]
    parameters = guess.rank + (spec.family in ("gamma", "negative_binomial"))
    fields: Fields = likelihood_fields(summary.log_likelihood - n * math.log(units.response), parameters, n) | {
        "equation": model.equation(estimates),
        "family": spec.family,
        "link": spec.link,
        "success": rows.classes[1] if rows.classes else None,
        "deviance": summary.deviance,
        "df_residual": summary.df_residual,
        "null_deviance": null_deviance(problem, rows.formula),
        "df_null": n - rows.formula.intercept,
        "pearson_chi_squared": summary.pearson,
        "dispersion": summary.dispersion,
        "size": size,
        "iterations": maximum.iterate.iterations,
    }
    if wanted.residuals:
        fields |= {"fitted": mean, "deviance_residuals": problem.deviance_residuals(summary.predictor)}
    if spec.intervals == "profile" and summary.root is not None:
        rise = model.critical_value(wanted.confidence) * math.sqrt(summary.dispersion)
        best, sensitivities = maximum.iterate._replace(root=summary.root), model.coefficients_of(summary.root)
        fields["intervals"] = tuple(estimates + profile_reaches(problem, best, sensitivities * units.predictor, rise))
    return report_fit(GlmFit, model, rows.table, observed, observed - mean, wanted, estimates=estimates, **fields)


def _problem(spec: GlmSpec, rows: Rows, units: _Units) -> Problem:
    matrix = design_matrix(rows.formula, rows.table, rows.reference)
    matrix.predictors += rows.offset_predictors
    y, offsets = rows.y / units.response, rows.offsets / units.predictor
    return Problem(rows.table, matrix, LIKELIHOODS[spec.family], LINKS[spec.link], y, rows.trials, offsets)


def _model_fields(spec: GlmSpec, rows: Rows, summary: Summary, units: _Units, size: Estimate | None) -> Fields:
    fields: Fields = {
        "response": rows.formula.response,
        "family": spec.family,
        "link": spec.link,
        "offset": spec.offset,
        "trials": None if spec.trials is None else rows.table.resolve(spec.trials),
        "classes": rows.classes,
        "size": size.estimate if size and math.isfinite(size.estimate) else None,
    }
    if summary.root is not None:
        fields["covariance_root"] = summary.root * (units.predictor * math.sqrt(summary.dispersion))
        if spec.family == "gamma":
            fields |= {"dispersion": summary.dispersion, "df": summary.df_residual}
    return fields
