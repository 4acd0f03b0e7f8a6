"""Smooth Models whose value, on the link's scale, is linear in the columns of a design."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from pydantic import model_validator

from galton.engine.errors import listed
from galton.engine.regression.design import Design, DesignMatrix
from galton.engine.regression.least_squares import Solution
from galton.engine.regression.smooth import SmoothModel
from galton.engine.results import warn
from galton.engine.shapes import Floats, Matrix
from galton.engine.table import Table

_ALIAS_TOLERANCE = 1e-6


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
        p, dropped = len(self.design.checked().layout.columns), self.dropped or []
        if p != len(self.terms):
            raise ValueError("its design and its terms differ in size")
        if ((0, p) if self.aliases is None else self.aliases.shape) != (len(set(dropped) & set(range(p))), p):
            raise ValueError("its aliases do not match its dropped columns")
        if len(dropped) != (0 if self.aliases is None else len(self.aliases)):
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
                aliases /= aliases[self.dropped].diagonal()
                coefficients -= aliases @ np.linalg.lstsq(aliases[self.dropped], coefficients[self.dropped], 0)[0]
            coefficients[self.dropped] = np.nan
        return coefficients

    def drawn_terms(self) -> Sequence[str]:
        return [term for place, term in enumerate(super().drawn_terms()) if place not in (self.dropped or ())]
