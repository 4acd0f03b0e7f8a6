"""The design of a formula, worked out from the rows that it is fitted to."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from galton.engine.errors import Refusal, pointer_to, quoted, suggestion
from galton.engine.job import current_job, reserve
from galton.engine.limits import LIMITS, require_at_most
from galton.engine.regression.design.arithmetic import survey
from galton.engine.regression.design.layout import column_counts, layout_of
from galton.engine.regression.design.matrix import DesignMatrix, block_rows
from galton.engine.regression.design.stored import LARGEST_EXPONENT, CodedFactor, Design
from galton.engine.regression.factors import Factor, level_codes
from galton.engine.regression.formula import Formula
from galton.engine.regression.predictors import Predictor
from galton.engine.results import warn
from galton.engine.run import run
from galton.engine.shapes import Floats
from galton.engine.table import Column, Table

Reference = Mapping[str, str | float | bool]
"""The baseline level of some categories, by column."""

_ROWS_WORTH_THREADS = 100_000
_LARGEST_EXACT_WHOLE = 2**53


class _Observed(NamedTuple):
    values: Floats
    predictor: Predictor | None
    """What a Model keeps of it, if it is a column as it stands."""
    levels: list[str] | None = None
    low: float = 0.0
    high: float = 0.0
    mean: float = 0.0
    exact: bool = True
    """Whether the values are whole numbers, which hold no rounding."""


def design_matrix(
    formula: Formula, table: Table, reference: Reference | None = None, *, centred: bool = True
) -> DesignMatrix:
    """`table` has complete rows. Unless `centred`, the columns are the terms in the data's own units."""
    require_at_most(len(formula.terms), LIMITS.design_columns, "design columns", "#/formula")
    baselines = _baselines(formula, table, reference) if reference else {}

    def observe(factor: Factor) -> _Observed:
        return _observe(factor, table, baselines.get(factor.name))

    threaded = table.n > _ROWS_WORTH_THREADS
    observed = list(run(observe, formula.factors) if threaded else map(observe, formula.factors))
    level_counts = tuple([len(one.levels or ()) for one in observed])
    if any(level_counts):
        _check_categories(formula, level_counts)
    layout = layout_of(formula.terms, level_counts)
    p = len(layout.columns)
    reserve(_working_bytes(table.n, p, len(observed)), "the fit")

    factors = [
        _coded(factor, one, centred and can_centre, centred)
        for factor, one, can_centre in zip(formula.factors, observed, layout.can_centre, strict=True)
    ]
    design = Design(factors=factors, terms=list(map(list, formula.terms)))
    matrix = DesignMatrix(design, [one.values for one in observed], table.n)
    seen = {one.predictor.name: one.predictor for one in observed if one.predictor}
    matrix.predictors = [seen.get(name) or Predictor.of(table, name) for name in formula.predictors]
    offsets = [
        0.0 if one.exact else abs(factor.centre) * 2.0**-factor.exponent
        for factor, one in zip(factors, observed, strict=True)
    ]
    matrix.magnitudes = layout.powers.dot(offsets) + 1.0
    return matrix


def _working_bytes(n: int, p: int, factors: int) -> int:
    """Some columns of n, a few copies of each block in flight, and a few p by p matrices."""
    threads = current_job().threads
    rows_in_flight = min(n, 2 * block_rows(p) * (threads.count if threads else 1))
    return 8 * (10 * n + rows_in_flight * (3 * p + factors) + 12 * p * p)


def _coded(factor: Factor, one: _Observed, centre_it: bool, scale_it: bool) -> CodedFactor:
    centre = one.mean if centre_it else 0.0
    exponent = _exponent_of(max(one.high - centre, centre - one.low) or abs(centre)) if scale_it else 0
    return CodedFactor(**vars(factor), levels=one.levels, centre=centre, exponent=exponent)


def _exponent_of(size: float) -> int:
    return min(max(math.frexp(size)[1], -LARGEST_EXPONENT), LARGEST_EXPONENT) if size < math.inf else LARGEST_EXPONENT


def _observe(factor: Factor, table: Table, baseline: str | None) -> _Observed:
    column, is_column = factor.observe(table), factor.expression is None
    if column.kind == "category":
        levels = with_baseline(column.levels, baseline, factor.name)
        predictor = Predictor(name=factor.name, levels=list(column.levels)) if is_column else None
        return _Observed(level_codes(column, levels), predictor, levels)
    values = np.ascontiguousarray(column.values)
    low, high, mean, whole = survey(values)
    predictor = Predictor.spanning(factor.name, column, low, high) if is_column else None
    return _Observed(values, predictor, None, low, high, mean, whole and max(-low, high) < _LARGEST_EXACT_WHOLE)


def with_baseline(levels: Sequence[str], baseline: str | None, name: str) -> list[str]:
    """The levels of a category, with the chosen one first."""
    if baseline is not None and baseline not in levels:
        detail = f"{quoted(name)} has no level {quoted(baseline)}. {suggestion(baseline, levels)}"
        raise Refusal(detail, pointer=pointer_to("reference", name))
    return sorted(levels, key=lambda level: level != baseline)


def _baselines(formula: Formula, table: Table, reference: Reference) -> dict[str, str]:
    categories = [
        factor.name
        for factor in formula.factors
        if factor.categorical or (factor.expression is None and table.column(factor.name).kind == "category")
    ]
    baselines = {}
    for given, level in sorted(reference.items()):
        if (name := table.find(given) or given) not in categories:
            detail = f"{quoted(given)} is no category of the formula. {suggestion(given, categories)}"
            raise Refusal(f"{detail} `C(x)` makes a number a category.", pointer=pointer_to("reference", given))
        baselines[name] = level_name(level)
    return baselines


def level_name(level: str | float | bool) -> str:
    """A level as a request gives it, spelt as a category holds it."""
    if isinstance(level, bool):
        return str(level).lower()
    return level if isinstance(level, str) else Column(np.empty(0)).label(level)


def _check_categories(formula: Formula, level_counts: Sequence[int]) -> None:
    for index, (factor, count) in enumerate(zip(formula.factors, level_counts, strict=True)):
        if count and any(term.count(index) > 1 for term in formula.terms):
            raise Refusal(f"{quoted(factor.name)} is a category, which has no powers.", pointer="#/formula")
        if count == 1:
            warn("collinear", f"{quoted(factor.name)} has only one level, so it explains nothing.", "#/formula")
    counts = column_counts(formula.terms, level_counts)
    widest = ":".join(formula.factors[index].name for index in formula.terms[counts.index(max(counts))])
    total = min(sum(counts), 10**18)
    require_at_most(total, LIMITS.design_columns, f"design columns, most of them for {quoted(widest)}", "#/formula")
