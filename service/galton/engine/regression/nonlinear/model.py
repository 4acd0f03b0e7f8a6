"""The stored form of a nonlinear fit."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Literal, Self

import numpy as np
from pydantic import Field, model_validator

from galton.engine.expressions import bind
from galton.engine.expressions.tape import Input
from galton.engine.limits import LIMITS, require_at_most
from galton.engine.regression.nonlinear.equation import Equation, equation_of
from galton.engine.regression.smooth import SmoothModel
from galton.engine.shapes import Floats, Matrix
from galton.engine.table import Table


class NonlinearModel(SmoothModel):
    kind: Literal["nonlinear"] = "nonlinear"
    curve: str
    """The right-hand side of the formula."""
    variables: dict[str, str]
    """The predictor that each of its other names stands for."""
    fixed: dict[str, float] = Field(default_factory=dict)
    """The parameters that were not estimated."""

    @model_validator(mode="after")
    def _check_names(self) -> Self:
        require_at_most(len(self.terms), LIMITS.curve_parameters, "parameters")
        names = [*self.terms, *self.variables, *self.fixed]
        if len(set(names)) < len(names) or not self.terms:
            raise ValueError("its curve has no parameter, or a name with two meanings")
        if set(self.variables.values()) != {predictor.name for predictor in self.predictors}:
            raise ValueError("its variables are not its predictors")
        if not set(self.terms) <= set(self.equation.tape.inputs_of(self.equation.output)) or not self.equation.inputs:
            raise ValueError("its curve does not use its parameters and predictors")
        return self

    @property
    def equation(self) -> Equation:
        return equation_of(self.curve, tuple(self.variables), tuple(self.terms), tuple(self.fixed.items()))

    def linearized(self, table: Table) -> tuple[Floats, Matrix]:
        inputs = columns_for(self.equation, self.variables, table) | dict(zip(self.terms, self.estimates, strict=True))
        outputs = np.empty((len(self.terms) + 1, table.n))
        for row, output in zip(outputs, self.equation.jacobian(inputs), strict=True):
            row[:] = output
        return outputs[-1], outputs[:-1]


def as_variables(variables: Mapping[str, str], table: Table) -> Table:
    """The table with its columns named as the curve names them."""
    return replace(table, columns={name: table.column(column) for name, column in variables.items()})


def columns_for(equation: Equation, variables: Mapping[str, str], table: Table) -> dict[Input, Floats]:
    for name in variables.keys() & equation.inputs:
        table.numbers(variables[name])  # refuses text under the column's own name
    return bind(as_variables(variables, table), equation.inputs)
