"""Exact derivatives, written onto the same Tape as the expression so that they share its steps."""

import math

from galton.engine.expressions.reading import read
from galton.engine.expressions.syntax import parse
from galton.engine.expressions.tape import Tape

# The partial derivatives of `y = operation(a, b)`. An operation with none is a step function.
_PARTIALS: dict[str, tuple[str, ...]] = {
    "+": ("1", "1"),
    "-": ("1", "-1"),
    "*": ("b", "a"),
    "/": ("1/b", "-y/b"),
    "%": ("1", "-floor(a/b)"),
    "^": ("b*a^(b - 1)", "if(y == 0, 0, y*log(a))"),
    "abs": ("sign(a)",),
    "acos": ("-1/sqrt((1 - a)*(1 + a))",),
    "asin": ("1/sqrt((1 - a)*(1 + a))",),
    "atan": ("1/(1 + a^2)",),
    "atan2": ("b/(a^2 + b^2)", "-a/(a^2 + b^2)"),
    "chain": ("b", "a"),
    "cos": ("-sin(a)",),
    "cosh": ("sinh(a)",),
    "digamma": ("trigamma",),
    "erf": (f"{2 / math.sqrt(math.pi)!r}*exp(-a^2)",),
    "exp": ("y",),
    "expm1": ("exp(a)",),
    "gamma": ("y*digamma",),
    "if": ("0", "a != 0", "a == 0"),
    "lgamma": ("digamma",),
    "log": ("1/a",),
    "log10": ("1/(a*log(10))",),
    "log1p": ("1/(1 + a)",),
    "log2": ("1/(a*log(2))",),
    "max": ("a >= b", "a < b"),
    "min": ("a <= b", "a > b"),
    "negative": ("-1",),
    "sin": ("cos(a)",),
    "sinh": ("cosh(a)",),
    "sqrt": ("0.5/y",),
    "tan": ("1 + y^2",),
    "tanh": ("1/cosh(a)^2",),
}


def differentiate(tape: Tape, output: int, name: str) -> int:
    """The step that holds the derivative of `output` by the input `name`."""
    zero = tape.number(0)
    slopes = {tape.input(name): tape.number(1)}
    for index in tape.needed_for(output):
        step = tape.steps[index]
        for argument, rule in zip(step.arguments, _PARTIALS.get(step.operation, ()), strict=False):
            if slopes.get(argument, zero) != zero:
                term = tape.apply("chain", _partial(tape, index, rule), slopes[argument])
                slopes[index] = tape.apply("+", slopes.get(index, zero), term)
    return slopes.get(output, zero)


def _partial(tape: Tape, index: int, rule: str) -> int:
    arguments = tape.steps[index].arguments

    def meaning(name: str) -> int:
        if name == "digamma":
            return tape.apply("digamma", arguments[0])
        if name == "trigamma":
            return tape.apply("zeta", tape.number(2), arguments[0])
        return index if name == "y" else arguments["ab".index(name)]

    return read(tape, parse(rule), (), meaning=meaning)
