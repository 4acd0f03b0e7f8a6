"""What can be compared by its likelihood: polynomials, formulas and named curves."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from galton.engine.errors import Refusal, pointer_to
from galton.engine.regression.factors import Factor
from galton.engine.regression.fit import Fit, Wanted
from galton.engine.regression.folds import Folds
from galton.engine.regression.formula import Formula, polynomial_formula, read_formula
from galton.engine.regression.linear.fitting import fit_linear
from galton.engine.regression.linear.held_out import held_out_residuals
from galton.engine.regression.noise import ErrorSpec
from galton.engine.shapes import Floats
from galton.engine.table import Table


@dataclass(frozen=True)
class Contender:
    label: str
    pointer: str
    """Where the request names it."""
    response: Factor
    columns: tuple[str, ...]
    fit: Callable[[Table], Fit]
    held_out: Callable[[Any, Folds], Floats]
    """From its fit: each row's residual when its fold is left out."""


def of_degrees(degrees: Sequence[int], x: str, y: str, table: Table) -> list[Contender]:
    return [
        _linear(f"degree {degree}", pointer_to("degrees", place), polynomial_formula(x, y, degree, table))
        for place, degree in enumerate(degrees)
    ]


def of_formulas(texts: Sequence[str], table: Table) -> list[Contender]:
    contenders = []
    for place, text in enumerate(texts):
        pointer = pointer_to("formulas", place)
        try:
            contenders.append(_linear(text, pointer, read_formula(text, table)))
        except Refusal as refusal:
            raise Refusal(refusal.detail, refusal.code, pointer) from None
    return contenders


def _linear(label: str, pointer: str, formula: Formula) -> Contender:
    return Contender(
        label,
        pointer,
        formula.response,
        formula.columns,
        lambda table: fit_linear(formula, table, ErrorSpec(), Wanted()),
        lambda fit, folds: held_out_residuals(fit.projection, fit.y, folds),
    )
