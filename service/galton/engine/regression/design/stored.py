"""A design as a Model keeps it: enough to build the same columns for any table."""

from itertools import groupby
from typing import Annotated, Self

import numpy as np
from pydantic import Field

from galton.engine.expressions import parse
from galton.engine.limits import LIMITS
from galton.engine.regression.design.arithmetic import shear
from galton.engine.regression.design.layout import NUMERIC, Layout, Product, column_counts, layout_of
from galton.engine.regression.factors import Factor, level_codes
from galton.engine.shapes import Floats, Matrix, Record
from galton.engine.table import Table

LARGEST_EXPONENT = 1022


class CodedFactor(Factor):
    levels: list[str] | None = None
    """A category's levels, with the baseline first."""
    centre: float = 0.0
    """A number enters the columns as (x - centre) / 2^exponent, which keeps its powers apart."""
    exponent: Annotated[int, Field(ge=-LARGEST_EXPONENT, le=LARGEST_EXPONENT)] = 0
    """See `centre`."""

    def values(self, table: Table) -> Floats:
        """Numbers, or places among `levels`."""
        if self.levels is not None:
            return level_codes(self.evaluate(table), self.levels)
        return table.numbers(self.name) if self.expression is None else self.evaluate(table).values


class Design(Record):
    factors: list[CodedFactor]
    """The predictors."""
    terms: list[list[int]]
    """Products of factors, by index: a power repeats its factor, and the intercept is empty."""

    @property
    def layout(self) -> Layout:
        return layout_of(tuple(map(tuple, self.terms)), self._level_counts())

    @property
    def intercept(self) -> bool:
        """Whether there is one. It is then the first column."""
        return not self.terms[0]

    def names(self) -> list[str]:
        """The term of each column, such as `wool[B]:x^2`."""
        return [self.name_of(column) for column in self.layout.columns]

    def name_of(self, column: Product) -> str:
        words = []
        for (index, level), repeats in groupby(column):
            factor, power = self.factors[index], len(list(repeats))
            if factor.levels and level != NUMERIC:
                words.append(f"{factor.name}[{factor.levels[level]}]")
            else:
                words.append(factor.name if power == 1 else f"{_enclosed(factor)}^{power}")
        return ":".join(words) if words else "intercept"

    def in_data_units(self, high: Matrix, low: Matrix | None = None) -> Matrix:
        """Coefficients of the terms as written, from those of the centred and scaled columns: one row for each."""
        layout, high = self.layout, np.array(high, order="C")
        offsets = np.array([-factor.centre * 2.0**-factor.exponent for factor in self.factors])
        shear(layout.shears, offsets, high, np.zeros(high.shape) if low is None else low)
        return np.ldexp(
            high, layout.powers.dot([-factor.exponent for factor in self.factors] or np.zeros(0, int))[:, None]
        )

    def checked(self) -> Self:
        """Raise `ValueError` unless this is a design that a fit could have made."""
        counts = self._level_counts()
        if not 0 < len(self.terms) <= LIMITS.design_columns or len(counts) > LIMITS.design_columns:
            raise ValueError("its design has no terms, or too many")
        for term in self.terms:
            if len(term) > LIMITS.term_degree or not all(0 <= index < len(counts) for index in term):
                raise ValueError("a term of its design has an unknown factor, or too many factors")
            if any(term.count(index) > 1 for index in term if counts[index]):
                raise ValueError("a term of its design has a power of a category")
        if not 0 < sum(column_counts(list(map(tuple, self.terms)), counts)) <= LIMITS.design_columns:
            raise ValueError("its design has no columns, or too many")
        return self

    def _level_counts(self) -> tuple[int, ...]:
        return tuple(len(factor.levels or ()) for factor in self.factors)


def _enclosed(factor: Factor) -> str:
    """A factor's name, fit to be raised to a power."""
    if factor.name == factor.expression and parse(factor.name).nodes[-1].kind in ("unary", "binary"):
        return f"({factor.name})"
    return factor.name
