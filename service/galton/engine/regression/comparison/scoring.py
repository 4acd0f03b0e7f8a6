"""Each contender fitted and cross-validated on the rows that all of them can use."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from galton.engine.errors import Refusal, quoted
from galton.engine.groups import Failure, attempt
from galton.engine.job import report, scratch
from galton.engine.regression.comparison.contenders import Contender
from galton.engine.regression.comparison.results import SCORES, Candidate, Comparison, Criterion, conclude
from galton.engine.regression.fit import Fit, Wanted, squares_fields
from galton.engine.regression.folds import Folds
from galton.engine.regression.norms import weighted_norm
from galton.engine.results import warn
from galton.engine.shapes import Floats
from galton.engine.table import Table

_ABOUT_THE_FIT = ("collinear", "at_boundary")


def compare(
    contenders: Sequence[Contender], table: Table, criterion: Criterion, wanted: Wanted, *, folds: int, seed: int
) -> Comparison:
    table = table.complete(name for contender in contenders for name in contender.columns)
    y, dealt = _shared_response(contenders, table), Folds.deal(table.n, folds, seed)
    candidates = []
    for contender in contenders:
        with scratch():
            candidates.append(_candidate(contender, table, dealt))
        report(len(candidates), len(contenders))
    return conclude(candidates, criterion, table, y, wanted, folds=dealt.count, seed=seed)


def _shared_response(contenders: Sequence[Contender], table: Table) -> Floats:
    first = contenders[0].response
    y = first.numbers(table)
    for contender in contenders:
        if contender.response != first and not np.array_equal(contender.response.numbers(table), y):
            detail = f"The responses {quoted(first.name)} and {quoted(contender.response.name)} differ"
            raise Refusal(f"{detail}, so their scores cannot be compared. Use one response.", pointer=contender.pointer)
    return y


def _candidate(contender: Contender, table: Table, folds: Folds) -> Candidate:
    label, cv_rmse = contender.label, math.nan

    def fit_and_validate() -> Fit:
        nonlocal cv_rmse
        fit = contender.fit(table)
        cv_rmse = weighted_norm(contender.held_out(fit, folds)) / math.sqrt(table.n)
        return fit

    if isinstance(fit := attempt(fit_and_validate), Refusal):
        warn("undefined", f"{quoted(label)} could not be fitted. {fit.detail}", contender.pointer, SCORES)
        return Candidate(label=label, error=Failure(fit.code, fit.detail))
    for notice in fit.warnings:
        if notice.code in _ABOUT_THE_FIT or (notice.code == "undefined" and set(SCORES).intersection(notice.nulls)):
            warn(notice.code, f"{quoted(label)}: {notice.message}", contender.pointer, notice.nulls)
    if not math.isfinite(cv_rmse):
        warn("undefined", f"{quoted(label)} cannot predict the rows of some fold.", contender.pointer, ("cv_rmse",))
    if fit.r_squared_kind != "centered":  # so that a fit with no intercept does not look the best
        fit = replace(fit, r_squared=squares_fields(fit.y, weighted_norm(fit.raw_residuals), 0)["r_squared"])
    exact = bool(fit.df_residual) and fit.residual_sd == 0
    scores = {name: getattr(fit, name) for name in SCORES if name != "cv_rmse"}
    parameters = table.n - (fit.df_residual or 0)
    return Candidate(
        label=label, parameters=parameters, cv_rmse=cv_rmse, fitted_model=fit.fitted_model, exact=exact, **scores
    )
