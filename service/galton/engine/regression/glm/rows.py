"""What a GLM is fitted to: its response, checked against the family, with its trials and its offset."""

from dataclasses import dataclass, field

import numpy as np

from galton.engine.distributions.family import COUNT, POSITIVE
from galton.engine.errors import Refusal, listed, quoted, within
from galton.engine.expressions import RowExpression, parse, require_levels
from galton.engine.regression.design.building import Reference, level_name, with_baseline
from galton.engine.regression.factors import Factor
from galton.engine.regression.fit import Intervals
from galton.engine.regression.formula import Formula, read_formula
from galton.engine.regression.glm.likelihoods import FamilyName, Trials
from galton.engine.regression.glm.links import LinkName
from galton.engine.regression.noise import without_zeros
from galton.engine.regression.predictors import Predictor
from galton.engine.shapes import Floats, Mask
from galton.engine.table import Column, Table

_LEAVE_OUT = "Correct such rows, or leave them out."


@dataclass(frozen=True)
class GlmSpec:
    formula: str
    family: FamilyName
    link: LinkName
    trials: str | None = None
    offset: str | None = None
    reference: Reference = field(default_factory=dict)
    intervals: Intervals = "wald"


@dataclass(frozen=True)
class Rows:
    formula: Formula
    table: Table
    reference: Reference
    """The baselines of the predictors."""
    y: Floats
    classes: list[str] | None
    """For a category: the level that counts as a failure, and the one that counts as a success."""
    trials: Trials
    offsets: Floats | float
    offset_predictors: list[Predictor]
    """The columns that only the offset uses."""


def read_rows(spec: GlmSpec, table: Table) -> Rows:
    with within("offset"):
        offset = None if spec.offset is None else RowExpression(parse(spec.offset), table)
        require_levels(table, offset.inputs if offset else ())
    offset_columns = offset.columns if offset else []
    besides = [*offset_columns, *([] if spec.trials is None else [spec.trials])]
    formula = read_formula(spec.formula, table, besides)
    table = table.complete([*formula.columns, *besides])
    if spec.trials is not None:
        table = _with_trials(table, spec.trials)
    trials = 1.0 if spec.trials is None else table.numbers(spec.trials)

    response, reference, classes = formula.response, dict(spec.reference), None
    if spec.family == "binomial" and spec.trials is None and (column := response.observe(table)).kind == "category":
        chosen = [reference.pop(name) for name in sorted(reference) if (table.find(name) or name) == response.name]
        y, classes = _successes(response, column, level_name(chosen[0]) if chosen else None)
    else:
        y = response.numbers(table)
        _check_response(spec, response.name, y, trials, table)

    if not y.any() or (spec.family == "binomial" and (y == trials).all()):
        cause = "Every row has the same outcome" if spec.family == "binomial" else "Every count is 0"
        raise Refusal(f"{cause}, so there is nothing to estimate. The response must vary.", "separation", "#/data")

    offsets = offset(table) if offset else 0.0
    if isinstance(offsets, np.ndarray):
        _require(np.isfinite(offsets), f"The offset {quoted(spec.offset)} must be finite", offsets, table, _LEAVE_OUT)
    extra = [Predictor.of(table, name) for name in offset_columns if name not in formula.predictors]
    return Rows(formula, table, reference, y, classes, trials, offsets, extra)


def _with_trials(table: Table, name: str) -> Table:
    trials = table.numbers(name)
    _require(COUNT.holds(trials), f"The trials {quoted(name)} must be {COUNT.words}", trials, table, _LEAVE_OUT)
    return without_zeros(table, trials, "the number of trials", "#/trials")


def _successes(response: Factor, column: Column, failure: str | None) -> tuple[Floats, list[str]]:
    levels, name = list(column.levels), quoted(response.name)
    if len(levels) > 2:
        advice = f"Pick one out, as in `{response.name[:60]} == {quoted(levels[0])} ~ ...`, or classify with a forest."
        raise Refusal(
            f"A binomial response has two levels, but {name} has {listed(levels)}. {advice}", pointer="#/formula"
        )
    classes = with_baseline(levels, failure, response.name)
    return (column.values if classes == levels else 1 - column.values), classes


def _check_response(spec: GlmSpec, name: str, y: Floats, trials: Trials, table: Table) -> None:
    if spec.family == "gamma":
        valid, wanted, advice = POSITIVE.holds(y), POSITIVE.words, "Leave such rows out, or use another family."
    elif spec.family != "binomial":
        valid, wanted = COUNT.holds(y), COUNT.words
        advice = "For a rate, give the count, and the exposure as an `offset` such as `log(hours)`."
    elif spec.trials is None:
        valid, wanted = (y == 0) | (y == 1), "0 or 1"
        advice = "For counts of successes, name the column of `trials`; for two other values, write `C(y) ~ ...`."
    else:
        valid, wanted = COUNT.holds(y) & (y <= trials), f"a whole number from 0 to {quoted(spec.trials)}"
        advice = "With `trials` the response counts successes."
    _require(valid, f"For `{spec.family}`, {quoted(name)} must be {wanted}", y, table, advice)


def _require(valid: Mask, rule: str, values: Floats, table: Table, advice: str) -> None:
    if not valid.all():
        row, others = int(valid.argmin()), valid.size - np.count_nonzero(valid) - 1
        more = f" (and {others:,} more rows break the rule)" if others else ""
        raise Refusal(
            f"{rule}, but it is {values[row]:.16g} in {table.row_name(row)}{more}. {advice}", pointer="#/data"
        )
