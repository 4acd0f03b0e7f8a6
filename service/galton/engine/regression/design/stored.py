"""A design as a Model keeps it: enough to build the same columns for any table."""

from itertools import groupby
from typing import Annotated

import numpy as np
from pydantic import Field

from galton.engine.expressions import parse
from galton.engine.regression.design.arithmetic import to_data_units
from galton.engine.regression.design.layout import NUMERIC, Layout, Product, layout_of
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
        """Raises `ValueError` unless this is a design that a fit could have made."""
        return layout_of(tuple(map(tuple, self.terms)), tuple([len(one.levels or ()) for one in self.factors]))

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
                words.append(_power_name(factor, power))
        return ":".join(words) if words else "intercept"

    def in_data_units(self, high: Matrix, low: Matrix | None = None) -> Matrix:
        """Coefficients of the terms as written, from those of the centred and scaled columns: one row for each."""
        layout, high = self.layout, high.copy()
        to_data_units(layout.shears, layout.powers, self.scalings(), high, np.zeros(high.shape) if low is None else low)
        return high

    def scalings(self) -> Matrix:
        """For each factor, the multiplier and the offset with which it enters the columns."""
        pairs = [(2.0**-one.exponent, -one.centre * 2.0**-one.exponent) for one in self.factors]
        return np.array(pairs) if pairs else np.empty((0, 2))


def _power_name(factor: Factor, power: int) -> str:
    name = "`intercept`" if factor.name == "intercept" else factor.name
    if name == factor.expression:
        outermost = parse(name).nodes[-1]
        if outermost.kind in ("unary", "binary") and (power > 1 or outermost.token != "^"):
            name = f"({name})"
    return name if power == 1 else f"{name}^{power}"
