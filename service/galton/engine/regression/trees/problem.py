"""A formula and a table, made ready for the grower."""

import math
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from galton.engine.errors import Refusal, listed, quoted
from galton.engine.job import checkpoint
from galton.engine.limits import LIMITS, require_at_most
from galton.engine.regression.formula import Formula
from galton.engine.regression.trees.features import Feature, observe, stacked
from galton.engine.regression.trees.grouping import group_like_rows
from galton.engine.regression.trees.kernels.layout import Criterion, Settings, Training
from galton.engine.regression.trees.model import Outline
from galton.engine.regression.trees.ordering import training_data
from galton.engine.results import warn
from galton.engine.shapes import Floats, Ints, Matrix
from galton.engine.table import Column, Table

CriterionName = Literal["gini", "entropy", "squared_error"]

# With the largest y near 2^400, sums of squares cannot overflow, and those of values 1e270 times smaller do not vanish.
_SCALED_EXPONENT = 400


@dataclass(frozen=True)
class Stopping:
    """When a node is left as a leaf."""

    max_depth: int | None = None
    min_leaf: int | None = None
    min_gain: float = 0


@dataclass(frozen=True)
class Problem:
    table: Table
    """The rows that have a response."""
    y: Floats
    """The response in its own units, or the codes of its classes."""
    outline: Outline
    data: Training
    sources: Ints | None
    """If `data` has the table's rows in another order: where each came from."""

    def settings(self, stopping: Stopping, max_features: int, effort: int) -> Settings:
        min_gain = float(np.ldexp(stopping.min_gain, -2 * self.outline.exponent))
        max_depth = self.table.n if stopping.max_depth is None else stopping.max_depth
        return Settings(max_depth, stopping.min_leaf or 1, min_gain, max_features, effort)

    def unscaled_squares(self, values: Floats | float) -> Floats:
        """Impurities, gains or losses in the response's own units."""
        unscaled = np.ldexp(values, 2 * self.outline.exponent)
        return np.where((unscaled == 0) & (values != 0), np.nan, unscaled)

    def rmse(self, mean_loss: float) -> float:
        return float(np.ldexp(np.sqrt(mean_loss), self.outline.exponent))

    def residual_fields(self, votes: Matrix) -> dict[str, Any]:
        """From the votes on the rows of `data`."""
        if self.sources is not None:
            votes = votes[self.sources.argsort()]
        if self.outline.classes:
            own_class = votes[np.arange(self.table.n), self.y.astype(np.intp)]
            return {"fitted": self.outline.labels(votes), "residuals": 1 - own_class}
        fitted = self.outline.unscaled(votes[:, 0])
        return {"fitted": fitted, "residuals": self.y - fitted}


def pose(formula: Formula, table: Table, criterion: CriterionName | None = None, *, averaged: bool = False) -> Problem:
    """Trees that will be `averaged` may split by bins, and have their rows reordered.

    Their leaves are measured from the y nearest to 0, so that an offset costs no digits.
    """
    table = _with_response(formula, table)
    response = formula.response.observe(table)
    _check_response(formula.response.name, response, criterion)
    features, x = _observed_features(formula, table, len(response.levels))
    y, offset, exponent = response.values, 0.0, 0
    if not response.levels:
        offset = float(np.clip(0, y.min(), y.max())) if averaged else 0.0
        exponent = math.frexp(np.abs(y - offset).max())[1] - _SCALED_EXPONENT
    classes = list(response.levels) or None
    outline = Outline(response=formula.response, features=features, classes=classes, offset=offset, exponent=exponent)
    scoring = _criterion(len(response.levels), criterion == "entropy", table.n)
    scaled = np.ldexp(y - offset, -exponent)
    sources = group_like_rows(x, outline.levels, scaled, scoring) if averaged else None
    data = training_data(x, outline.levels, scaled, scoring, averaged and not classes)
    return Problem(table, y, outline, data, sources)


def _with_response(formula: Formula, table: Table) -> Table:
    needed = formula.response.columns(table)
    used = Table({name: table.column(name) for name in formula.columns}, table.n, table.source_rows)
    return used if used.complete(needed).n == table.n else used.take(np.flatnonzero(~used.missing(needed)))


def _is_identifier(column: Column) -> bool:
    """Nearly every row has a level of its own. It would split the rows perfectly, and say nothing about new ones."""
    return len(column.levels) >= 30 and len(column.levels) > 0.9 * int(np.count_nonzero(~np.isnan(column.values)))


def _check_response(name: str, response: Column, criterion: CriterionName | None) -> None:
    if _is_identifier(response):
        detail = f"The response {quoted(name)} has {len(response.levels):,} classes in {response.values.size:,} rows."
        raise Refusal(f"{detail} It looks like an identifier: choose another response.", "cannot_fit", "#/formula")
    require_at_most(len(response.levels), LIMITS.classes, f"classes of {quoted(name)}", "#/formula")
    if response.levels and criterion == "squared_error":
        raise Refusal(f"{quoted(name)} is a category: its criterion is `gini` or `entropy`.", pointer="#/criterion")
    if not response.levels and criterion in ("gini", "entropy"):
        detail = f"`{criterion}` is for a category, and {quoted(name)} is a number. To classify it, put it in `C()`."
        raise Refusal(detail, pointer="#/criterion")


def _observed_features(formula: Formula, table: Table, classes: int) -> tuple[list[Feature], Matrix]:
    features, columns, identifiers = [], [], []
    as_categories = {factor.name for factor in formula.factors if factor.categorical}
    for factor in formula.factors:
        checkpoint()
        if factor.name in as_categories and not factor.categorical:  # as in `. + C(x)`
            continue
        if _is_identifier(column := observe(factor, table)):
            identifiers.append(factor.name)
            continue
        pairs = f"pairs of a class and a level of {quoted(factor.name)}"
        require_at_most(len(column.levels) * classes, LIMITS.levels_by_classes, pairs, "#/formula")
        features.append(Feature.seen_in(factor, column))
        columns.append(column.values)
    left_out = f"Left out as an identifier, with a level of its own in nearly every row: {listed(identifiers)}. "
    if not features:
        detail = f"{left_out * bool(identifiers)}A tree needs a predictor: name one on the right of the formula."
        raise Refusal(detail, "cannot_fit", "#/formula")
    if identifiers:
        warn("identifier", left_out.strip(), "#/formula")
    return features, stacked(columns)


def _criterion(classes: int, entropy: bool, n: int) -> Criterion:
    counts = np.arange(n + 1.0 if classes else 0.0)
    return Criterion(classes, entropy, counts * (np.log2(np.maximum(counts, 1)) if entropy else counts))
