"""Interval arithmetic, to prove cheaply that an integrand has no pole or narrow peak to look for."""

import math

import numpy as np

from galton.engine.expressions.operations import OPERATIONS
from galton.engine.montecarlo.integration.integrand import Integrand

Interval = tuple[float, float]

_ANYTHING = (-math.inf, math.inf)
# An exponential or a step whose argument spans more, or a divisor that varies more, can hide a peak.
_WIDEST_ARGUMENT, _WIDEST_RATIO, _HIGHEST_POWER = 50, 1e4, 16
_STEEP = {"atan", "cosh", "erf", "exp", "expm1", "sinh", "tanh"}
_MONOTONE_IN_EACH = {"<", "<=", ">", ">=", "+", "-", "*", "/", "^", "and", "max", "min"}
_MONOTONE_BY_SIDE = {  # of zero
    *("abs", "acos", "asin", "ceil", "floor", "log", "log10", "log1p", "log2", "negative", "round", "sign", "sqrt")
}


def enclose(integrand: Integrand, gentle: bool) -> Interval:
    """Bounds on the integrand's values. If it must be `gentle`, they are infinite when any step may be steep."""
    bounds = dict(zip(integrand.names, zip(integrand.low.tolist(), integrand.high.tolist(), strict=True), strict=True))
    known: dict[int, Interval] = {}
    for index, step in integrand.steps.items():
        arguments = [known[one] for one in step.arguments]
        if not arguments:
            known[index] = bounds[str(step.input)] if step.operation == "input" else (step.value, step.value)
        elif gentle and _is_steep(step.operation, *arguments):
            return _ANYTHING
        elif step.operation == "*" and len(set(step.arguments)) == 1:
            known[index] = _image("*", *2 * [_image("abs", arguments[0])])
        else:
            known[index] = _image(step.operation, *arguments)
    return known[integrand.root]


def surely_converges(integrand: Integrand) -> bool:
    return integrand.is_bounded and all(map(math.isfinite, enclose(integrand, gentle=False)))


def _is_steep(operation: str, first: Interval, second: Interval = (0, 0), *_: Interval) -> bool:
    if operation == "/" or (operation == "^" and not 0 <= second[0] <= second[1] <= _HIGHEST_POWER):
        least, most = _image("abs", second if operation == "/" else first)
        power = 1 if operation == "/" else _image("abs", second)[1]
        return not (least > 0 and power * math.log(most / least) <= math.log(_WIDEST_RATIO))
    return operation in _STEEP and not first[1] - first[0] <= _WIDEST_ARGUMENT


def _image(operation: str, *arguments: Interval) -> Interval:
    (low, high), (least, most) = arguments[0], arguments[-1]
    if operation == "if":
        return min(arguments[1][0], least), max(arguments[1][1], most)
    if operation in ("sin", "cos") and math.isfinite(high - low):
        return -1, 1
    if operation == "%" and least > 0:
        return 0, most
    if (operation == "/" and least <= 0 <= most) or (operation == "^" and low < 0):
        return _ANYTHING
    if operation in _MONOTONE_IN_EACH:
        values = OPERATIONS[operation](np.array([low, low, high, high], float), np.array([least, most] * 2, float))
    elif operation in _MONOTONE_BY_SIDE or operation in _STEEP:
        values = OPERATIONS[operation](np.array([low, high, min(max(low, 0), high)], float))
    else:
        return (0, 1) if operation in ("==", "!=") else _ANYTHING
    extremes = values.tolist()
    return _ANYTHING if math.isnan(sum(extremes)) else (min(extremes), max(extremes))
