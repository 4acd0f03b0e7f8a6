"""What each step of an expression computes. NaN passes through all of them, so no decision hides one."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import special

from galton.engine.expressions import vectorized

Value = Any  # a double, or an array of them that broadcasts against the others

_LARGEST_DAY = 1e11  # well inside what datetime64 can hold


def _undefined_where_any_is(result: Value, *arguments: Value) -> Value:
    for argument in arguments:
        if (undefined := np.isnan(argument)).any():
            result = np.where(undefined, np.nan, result)
    return result


def _comparison(compare: np.ufunc) -> Callable[[Value, Value], Value]:
    return lambda a, b: _undefined_where_any_is(compare(a, b).astype(float), a, b)


def _choose(condition: Value, a: Value, b: Value) -> Value:
    if vectorized.is_long(condition):
        return vectorized.select(condition, a, b)
    return _undefined_where_any_is(np.where(condition != 0, a, b), condition)


def _times_or_zero(a: Value, b: Value) -> Value:
    """A product in which zero beats infinity and NaN: the chain rule at a zero dose, and `and`."""
    product = np.multiply(a, b)
    has_nan = math.isnan(np.vdot(product, product))  # the quickest test, for few values above all
    return np.where((a == 0) | (b == 0), 0.0, product) if has_nan else product


def _round(x: Value) -> Value:
    """Halves go away from zero, as in a spreadsheet."""
    whole = np.trunc(x)
    return whole + np.sign(x) * (np.abs(x - whole) >= 0.5)


def _calendar(part: Callable[[Value], Value]) -> Callable[[Value], Value]:
    def of_days(days: Value) -> Value:
        valid = np.abs(days) < _LARGEST_DAY
        return np.where(valid, part(np.where(valid, np.floor(days), 0).astype(np.int64).astype("M8[D]")), np.nan)

    return of_days


FUNCTIONS_OF_ONE: dict[str, Callable[[Value], Value]] = {
    "abs": np.abs,
    "acos": np.arccos,
    "asin": np.arcsin,
    "atan": np.arctan,
    "ceil": np.ceil,
    "cos": vectorized.cos,
    "cosh": np.cosh,
    "erf": special.erf,
    "exp": np.exp,
    "expm1": np.expm1,
    "floor": np.floor,
    "gamma": special.gamma,
    "lgamma": special.gammaln,
    "log": np.log,
    "log10": np.log10,
    "log1p": np.log1p,
    "log2": np.log2,
    "month": _calendar(lambda date: date.astype("M8[M]").astype(np.int64) % 12 + 1),
    "round": _round,
    "sign": np.sign,
    "sin": vectorized.sin,
    "sinh": np.sinh,
    "sqrt": np.sqrt,
    "tan": np.tan,
    "tanh": np.tanh,
    "weekday": _calendar(lambda date: (date.astype(np.int64) + 3) % 7 + 1),  # ISO 8601: Monday is 1
    "year": _calendar(lambda date: date.astype("M8[Y]").astype(np.int64) + 1970),
}

COMPARISONS = {
    "<": _comparison(np.less),
    "<=": _comparison(np.less_equal),
    ">": _comparison(np.greater),
    ">=": _comparison(np.greater_equal),
    "==": _comparison(np.equal),
    "!=": _comparison(np.not_equal),
}

OPERATIONS: dict[str, Callable[..., Value]] = {
    **FUNCTIONS_OF_ONE,
    **COMPARISONS,
    "+": np.add,
    "-": np.subtract,
    "*": np.multiply,
    "/": np.divide,
    "%": np.mod,
    "^": np.power,
    "and": _times_or_zero,
    "atan2": np.arctan2,
    "chain": _times_or_zero,
    "digamma": special.digamma,
    "if": _choose,
    "max": np.maximum,
    "min": np.minimum,
    "negative": np.negative,
    "zeta": special.zeta,
}
