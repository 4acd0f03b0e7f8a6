"""What can be compared by its likelihood: polynomials, formulas and named curves."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from functools import partial
from typing import Any

from galton.engine.errors import Refusal, listed, pointer_to, quoted
from galton.engine.regression.factors import Factor
from galton.engine.regression.fit import Fit, Wanted
from galton.engine.regression.folds import Folds
from galton.engine.regression.formula import Formula, polynomial_formula, read_formula
from galton.engine.regression.linear.fitting import fit_linear
from galton.engine.regression.linear.held_out import held_out_residuals
from galton.engine.regression.noise import ErrorSpec
from galton.engine.regression.nonlinear.curve import Curve, named_curve, read_curve
from galton.engine.regression.nonlinear.fitting import fit_curve
from galton.engine.regression.nonlinear.held_out import refitted_residuals
from galton.engine.results import warn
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


def of_curves(names: Sequence[str], x: str, y: str, table: Table) -> list[Contender]:
    def read(name: str, pointer: str) -> Contender:
        return _nonlinear(name, pointer, read_curve(name, table) if "~" in name else named_curve(name, x, y, table))

    return _read_each("curves", names, read)


def of_formulas(texts: Sequence[str], table: Table) -> list[Contender]:
    def read(text: str, pointer: str) -> Contender:
        try:
            return _linear(text, pointer, read_formula(text, table))
        except Refusal:
            if (curve := _meant_as_curve(text, table)) is None:
                raise
        warn(
            "method_changed", f"{quoted(text)} is read as a curve, with parameters {listed(curve.parameters)}.", pointer
        )
        return _nonlinear(text, pointer, curve)

    return _read_each("formulas", texts, read)


def _meant_as_curve(text: str, table: Table) -> Curve | None:
    """Names that are not columns are parameters, unless they are words like columns, or are only added."""
    try:
        curve = read_curve(text, table)
    except Refusal:
        return None
    unused = [name for name in table.columns if name not in curve.columns]
    misspelt = any(get_close_matches(name, unused, cutoff=0.65) for name in curve.parameters if len(name) > 1)
    return None if misspelt or set("*/^").isdisjoint(text.partition("~")[2]) else curve


def _read_each(field: str, texts: Sequence[str], read: Callable[[str, str], Contender]) -> list[Contender]:
    contenders = []
    for place, text in enumerate(texts):
        try:
            contenders.append(read(text, pointer_to(field, place)))
        except Refusal as refusal:
            raise Refusal(refusal.detail, refusal.code, pointer_to(field, place)) from None
    return contenders


def _linear(label: str, pointer: str, formula: Formula) -> Contender:
    fit = partial(fit_linear, formula, errors=ErrorSpec(), wanted=Wanted())
    return Contender(label, pointer, formula.response, formula.columns, fit, held_out_residuals)


def _nonlinear(label: str, pointer: str, curve: Curve) -> Contender:
    fit = partial(fit_curve, curve, errors=ErrorSpec(), wanted=Wanted())
    return Contender(label, pointer, curve.response, curve.columns, fit, refitted_residuals)
