"""The fit of a GLM, and what is reported of it."""

import math
from dataclasses import dataclass, replace

from galton.engine.estimate import Estimate
from galton.engine.regression.design import design_matrix
from galton.engine.regression.fit import Fit, Wanted, likelihood_fields, report_fit
from galton.engine.regression.glm.likelihoods import LIKELIHOODS, FamilyName
from galton.engine.regression.glm.links import LINKS, LinkName
from galton.engine.regression.glm.maximum import find_maximum, first_guess
from galton.engine.regression.glm.model import GlmModel
from galton.engine.regression.glm.newton import Iterate
from galton.engine.regression.glm.problem import Problem
from galton.engine.regression.glm.profile import profile_reaches
from galton.engine.regression.glm.rows import GlmSpec, read_rows
from galton.engine.regression.glm.size import SizeProfile
from galton.engine.regression.glm.summary import null_deviance, summarize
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


def fit_glm(spec: GlmSpec, table: Table, wanted: Wanted) -> GlmFit:
    rows = read_rows(spec, table)
    matrix = design_matrix(rows.formula, rows.table, rows.reference)
    matrix.predictors += rows.offset_predictors
    link = LINKS[spec.link]
    unit, predictor_unit = _units(spec, rows.y)
    problem = Problem(
        rows.table, matrix, LIKELIHOODS[spec.family], link, rows.y / unit, rows.trials, rows.offsets / predictor_unit
    )
    guess = first_guess(problem)
    maximum, size = find_maximum(problem, Iterate(guess.estimates, guess.root)), None
    if spec.family == "negative_binomial":
        problem, maximum, size = SizeProfile(problem, maximum).maximize(wanted.confidence)
    summary = summarize(problem, maximum)

    scale = predictor_unit * math.sqrt(summary.dispersion)
    model = GlmModel.of(
        matrix,
        replace(guess, estimates=maximum.iterate.estimates * predictor_unit),
        response=rows.formula.response,
        covariance_root=None if summary.root is None else summary.root * scale,
        df=summary.df_residual or None if spec.family == "gamma" else None,
        family=spec.family,
        link=spec.link,
        offset=spec.offset,
        trials=spec.trials and table.resolve(spec.trials),
        classes=rows.classes,
        dispersion=summary.dispersion if spec.family == "gamma" and summary.root is not None else None,
        size=size.estimate if size and math.isfinite(size.estimate) else None,
    )
    estimates, intervals = model.coefficients_of(model.estimates[:, None])[:, 0], None
    if spec.intervals == "profile" and summary.root is not None:
        rise = model.critical_value(wanted.confidence) * math.sqrt(summary.dispersion)
        best, sensitivities = maximum.iterate._replace(root=summary.root), model.coefficients_of(summary.root)
        down, up = profile_reaches(problem, best, sensitivities * predictor_unit, rise)
        intervals = estimates + down, estimates + up

    n, observed, mean = matrix.n, rows.y / rows.trials, summary.mean * unit
    parameters = guess.rank + (spec.family in ("gamma", "negative_binomial"))
    return report_fit(
        GlmFit,
        model,
        rows.table,
        observed,
        observed - mean,
        wanted,
        estimates=estimates,
        intervals=intervals,
        equation=model.equation(estimates),
        df_residual=summary.df_residual,
        **likelihood_fields(summary.log_likelihood - n * math.log(unit), parameters, n),
        family=spec.family,
        link=spec.link,
        success=rows.classes[1] if rows.classes else None,
        deviance=summary.deviance,
        null_deviance=null_deviance(problem, rows.formula),
        df_null=n - rows.formula.intercept,
        pearson_chi_squared=summary.pearson,
        dispersion=summary.dispersion,
        size=size,
        iterations=maximum.iterate.iterations,
        **(
            {"fitted": mean, "deviance_residuals": problem.deviance_residuals(summary.predictor)}
            if wanted.residuals
            else {}
        ),
    )


def _units(spec: GlmSpec, y: Floats) -> tuple[float, float]:
    """A gamma response has units, which pass to the predictor unless it is logged. The fit is made free of them."""
    if spec.family != "gamma" or spec.link == "log":
        return 1.0, 1.0
    unit = math.ldexp(0.5, math.frexp(math.sqrt(y.min()) * math.sqrt(y.max()))[1])
    return unit, unit if spec.link == "identity" else 1 / unit
