"""Interval arithmetic: bounds on every step of an expression, from bounds on its inputs."""

import math
from collections.abc import Mapping

import numpy as np

from galton.engine.expressions.operations import COMPARISONS, OPERATIONS
from galton.engine.expressions.tape import Step
from galton.engine.job import checkpoint

Interval = tuple[float, float]

ANYTHING = (-math.inf, math.inf)
STEPWISE = {*COMPARISONS, "and", "ceil", "floor", "month", "round", "sign", "weekday", "year"}
JUMPING = {*STEPWISE, "%", "atan2"}
STEEP = {"atan", "cosh", "erf", "exp", "expm1", "sinh", "tanh"}
_MONOTONE_IN_EACH = {"<", "<=", ">", ">=", "+", "-", "*", "/", "^", "and", "max", "min"}
_MONOTONE_BY_SIDE = {  # of zero
    *("abs", "acos", "asin", "ceil", "floor", "log", "log10", "log1p", "log2", "negative", "round", "sign", "sqrt")
}


def bounds_of(steps: Mapping[int, Step], inputs: Mapping[str, Interval]) -> dict[int, Interval]:
    """By the index of each step."""
    known: dict[int, Interval] = {}
    for index, step in steps.items():
        checkpoint()
        arguments = [known[one] for one in step.arguments]
        if not arguments:
            known[index] = inputs.get(str(step.input), ANYTHING) if step.operation == "input" else (step.value,) * 2
        elif step.operation == "*" and len(set(step.arguments)) == 1:
            known[index] = image("*", *2 * [image("abs", arguments[0])])
        else:
            known[index] = image(step.operation, *arguments)
    return known


def image(operation: str, *arguments: Interval) -> Interval:
    (low, high), (least, most) = arguments[0], arguments[-1]
    if operation == "if":
        return min(arguments[1][0], least), max(arguments[1][1], most)
    if operation in ("sin", "cos") and math.isfinite(high - low):
        return -1, 1
    if operation == "%" and least > 0:
        return 0, most
    if (operation == "/" and least <= 0 <= most) or (operation == "^" and low < 0):
        return ANYTHING
    if operation in _MONOTONE_IN_EACH:
        values = OPERATIONS[operation](np.array([low, low, high, high], float), np.array([least, most] * 2, float))
    elif operation in _MONOTONE_BY_SIDE or operation in STEEP:
        values = OPERATIONS[operation](np.array([low, high, min(max(low, 0), high)], float))
    else:
        return (0, 1) if operation in ("==", "!=") else ANYTHING
    extremes = values.tolist()
    return ANYTHING if math.isnan(sum(extremes)) else (min(extremes), max(extremes))
