"""Smooth Models whose value, on the link's scale, is linear in the columns of a design."""

import math
from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from pydantic import model_validator
from scipy.linalg import lapack

from galton.engine.errors import listed
from galton.engine.regression.design import Design, DesignMatrix
from galton.engine.regression.design.layout import NUMERIC
from galton.engine.regression.fit import linear_equation
from galton.engine.regression.least_squares import Solution
from galton.engine.regression.smooth import SmoothModel
from galton.engine.results import warn
from galton.engine.shapes import Floats, Matrix
from galton.engine.table import Table

_ALIAS_TOLERANCE = 1e-6
_MOST_DIGITS_LOST = 12


class DesignModel(SmoothModel):
    """`estimates` and `covariance_root` are those of the design's centred and scaled columns."""

    design: Design
    """How a table becomes columns."""
    dropped: list[int] | None = None
    """The columns that were collinear with earlier ones."""
    aliases: Matrix | None = None
    """For each of them, a combination of the columns that was zero in every row."""

    @model_validator(mode="after")
    def _check_design(self) -> Self:
        p, dropped = len(self.design.layout.columns), self.dropped or []
        if p != len(self.terms):
            raise ValueError("its design and its terms differ in size")
        shape = (0, p) if self.aliases is None else self.aliases.shape
        if shape != (len(dropped), p) or len(set(dropped).intersection(range(p))) != len(dropped):
            raise ValueError("its aliases do not match its dropped columns")
        return self

    @classmethod
    def of(cls, matrix: DesignMatrix, solution: Solution, **fields: Any) -> Self:
        """The Model of a solution, with a warning if that dropped columns."""
        terms = matrix.design.names()
        if solution.dropped:
            names = listed(terms[place] for place in sorted(solution.dropped))
            message = f"Collinear with earlier terms, and so left out of the fit: {names}."
            warn("collinear", message, "#/formula", ("coefficients", "covariance", "vif"))
        return cls(
            predictors=matrix.predictors,
            terms=terms,
            estimates=solution.estimates,
            design=matrix.design,
            dropped=solution.dropped or None,
            aliases=solution.aliases,
            **fields,
        )

    def linearized(self, table: Table) -> tuple[Floats, Matrix]:
        columns = DesignMatrix.on(self.design, table).block()
        values = self.estimates @ columns
        if self.aliases is not None:
            # Where a row breaks a dependency among the columns, the answer would depend on which was dropped.
            allowed = _ALIAS_TOLERANCE * np.abs(self.aliases) @ np.maximum(np.abs(columns), 1)
            values[(np.abs(self.aliases @ columns) > allowed).any(axis=0)] = np.nan
        return values, columns

    def coefficients_of(self, parameters: Matrix, remainders: Matrix | None = None) -> Matrix:
        """NaN for a dropped column."""
        coefficients = self.design.in_data_units(parameters, remainders)
        if self.aliases is not None:
            if coefficients[self.dropped].any():
                # Undoing the centring has given a share to a dropped column: hand it to those that it equals.
                aliases = self.design.in_data_units(self.aliases.T)
                coefficients -= aliases @ lapack.dgesv(aliases[self.dropped], coefficients[self.dropped])[2]
            coefficients[self.dropped] = np.nan
        return coefficients

    def equation(self, coefficients: Floats, left: str | None = None) -> str:
        """The fit as text, with as many more digits as its terms cancel, as they do for years and timestamps."""
        values, design, largest = coefficients.tolist(), self.design, 0.0
        for value, column in zip(values, design.layout.columns, strict=True):
            for index, level in column:
                factor = design.factors[index]
                value *= abs(factor.centre) + 2.0**factor.exponent if level == NUMERIC else 1
            largest = max(largest, abs(value))  # passes over NaN
        first, *others = map(abs, self.estimates.tolist())
        variation = max(others if design.intercept else [first, *others], default=0)
        lost = math.log10(min(largest / variation, 1e99) + 1) if variation > 1e-16 * first else 0
        if lost > _MOST_DIGITS_LOST and largest > 100 * first:
            message = "The terms cancel so far that the coefficients, though right, cannot reproduce the fit."
            warn("approximate", f"{message} Predict from the Model, or subtract a constant from x.")
        return linear_equation(left or self.response.name, self.terms, values, min(6 + int(lost), 17))

    def drawn_terms(self) -> Sequence[str]:
        return [term for place, term in enumerate(super().drawn_terms()) if place not in (self.dropped or ())]
