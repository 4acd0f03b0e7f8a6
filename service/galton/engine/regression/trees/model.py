"""The Models of a tree and of a forest."""

import math
from functools import cached_property
from typing import Literal, Self

import numpy as np
from pydantic import Field, model_validator

from galton.engine.job import checkpoint, reserve
from galton.engine.limits import LIMITS, require_at_most
from galton.engine.regression.prediction import Predictions, PredictiveModel
from galton.engine.regression.trees.features import Feature, stacked
from galton.engine.regression.trees.kernels.layout import Linked
from galton.engine.regression.trees.storage import StoredTrees
from galton.engine.regression.trees.voting import mean_votes
from galton.engine.results import warn
from galton.engine.shapes import Floats, Ints, Matrix, Record
from galton.engine.table import Table

_OF_THE_MEAN = ("std_error", "conf_low", "conf_high")
_OF_AN_OBSERVATION = ("pred_low", "pred_high")


class Errors(Record):
    """How far new observations fall from a forest: a local spread, times a multiple that holds its coverage."""

    spread: StoredTrees
    """Trees that predict the size of an error."""
    floor: float = Field(gt=0)
    """Added to that size."""
    coverages: Floats
    """Rising probabilities."""
    multiples: Floats
    """For each, how many spreads reach that share of new observations."""

    @model_validator(mode="after")
    def _check_order(self) -> Self:
        rising = (np.diff(self.coverages) > 0).all() and (np.diff(self.multiples, prepend=0) >= 0).all()
        if not rising or self.coverages.size != self.multiples.size:
            raise ValueError("its coverages and multiples must rise together")
        return self

    def multiple(self, confidence: float) -> float:
        if (place := np.searchsorted(self.coverages, confidence * (1 - 1e-15))) < self.multiples.size:
            return float(self.multiples[place])
        needed = f"{math.ceil(confidence / (1 - confidence) - 1e-9):,} rows with an out-of-bag error"
        warn("undefined", f"A prediction interval at this confidence needs {needed}.", None, _OF_AN_OBSERVATION)
        return math.nan


class Outline(PredictiveModel):
    """All of a Model but its trees: enough to read rows for them, and to turn their votes into predictions."""

    kind: str = Field(default_factory=str)  # with no default, it is no kind that can be posted
    features: list[Feature] = Field(min_length=1)
    classes: list[str] | None = Field(None, min_length=1, max_length=LIMITS.classes)
    offset: float = 0
    exponent: int = Field(0, ge=-2000, le=2000)
    """A leaf's number stands for `offset + number * 2^exponent`."""
    errors: Errors | None = None

    @cached_property
    def levels(self) -> Ints:
        return np.array([len(feature.levels or ()) for feature in self.features], np.int64)

    @cached_property
    def spread(self) -> Linked | None:
        return self.errors.spread.linked(self.levels, 0) if self.errors else None

    def unscaled(self, numbers: Floats) -> Floats:
        return self.offset + np.ldexp(numbers, self.exponent)

    def labels(self, votes: Matrix) -> list[str]:
        return np.array(self.classes, object)[votes.argmax(axis=1)].tolist()

    def read(self, table: Table) -> Matrix:
        cells = table.n * (1 + len(self.classes) if self.classes else 6)
        require_at_most(cells, LIMITS.reply_cells, "cells of predictions", f"#/{table.field}")
        reserve(8 * table.n * (len(self.features) + 8), "the predictions")
        return stacked([feature.code(table) for feature in self.features])

    def predictions(self, table: Table, x: Matrix, votes: Matrix, confidence: float) -> Predictions:
        name = self.response.name
        for feature in self.features:
            checkpoint()
            if not feature.is_blank:
                feature.warn_of_novelty(feature.values_in(table))
        if self.classes:
            shares = dict(zip(self.classes, votes.T, strict=True))
            return Predictions(
                response=name, label=self.labels(votes), probabilities=shares, fitted_model=self, table=table
            )
        message = "Trees have a bias of unknown size, so their mean has no standard error or interval."
        warn("undefined", message, None, _OF_THE_MEAN)
        estimate, reach, unknown = self.unscaled(votes[:, 0]), self._reach(x, confidence), np.full(table.n, np.nan)
        return Predictions(
            response=name,
            estimate=estimate,
            std_error=unknown,
            conf_low=unknown,
            conf_high=unknown,
            pred_low=estimate - reach,
            pred_high=estimate + reach,
            back_transformed=self.back_transformed(estimate, estimate - reach, estimate + reach),
            fitted_model=self,
            table=table,
        )

    def _reach(self, x: Matrix, confidence: float) -> Floats | float:
        if self.errors is None or self.spread is None:
            message = "Prediction intervals come from a forest's out-of-bag errors, and this fit has none."
            warn("undefined", message, None, _OF_AN_OBSERVATION)
            return math.nan
        spread = np.abs(mean_votes(self.spread, x)[:, 0]) + self.errors.floor
        return np.ldexp(self.errors.multiple(confidence) * spread, self.exponent)


class TreeModel(Outline):
    kind: Literal["tree"] = "tree"
    trees: StoredTrees

    @classmethod
    def of(cls, outline: Outline, trees: StoredTrees) -> Self:
        """Just grown, and so sound."""
        parts = {name: value for name, value in outline if name != "kind"}
        return cls.model_construct(**parts, trees=trees)

    @cached_property
    def linked(self) -> Linked:
        return self.trees.linked(self.levels, len(self.classes or ()))

    @model_validator(mode="after")
    def _check_trees(self) -> Self:
        names = [self.classes, *(feature.levels for feature in self.features)]
        if any(some is not None and not 0 < len(some) == len(set(some)) for some in names):
            raise ValueError("its levels and classes must be distinct")
        _ = self.linked, self.spread
        return self

    def predict(self, table: Table, confidence: float) -> Predictions:
        x = self.read(table)
        return self.predictions(table, x, mean_votes(self.linked, x), confidence)


class ForestModel(TreeModel):
    kind: Literal["forest"] = "forest"  # type: ignore[assignment]
