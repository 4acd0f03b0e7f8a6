"""An expression rewritten in logarithms, so that steps such as those of `x^150 * exp(-x)` do not overflow."""

import math
from collections.abc import Mapping
from typing import NamedTuple

from galton.engine.expressions import Tape

MAY_OVERFLOW = {"^", "cosh", "exp", "gamma", "sinh"}
_LOG_OF_NOTHING = -1e300


class _Signed(NamedTuple):
    """Two steps: a value's sign, and the logarithm of its size."""

    sign: int
    log: int


def through_logarithms(tape: Tape, root: int) -> int:
    """A step with the same value as `root`. Parts that cannot overflow stay as they are, and keep their digits."""
    known, at_risk = dict[int, _Signed](), set[int]()
    for index in tape.needed_for(root):
        step = tape.steps[index]
        if step.operation in MAY_OVERFLOW or not at_risk.isdisjoint(step.arguments):
            at_risk.add(index)
        known[index] = _rewritten(tape, index, known) if index in at_risk else _plain(tape, index)
    return tape.apply("*", known[root].sign, tape.apply("exp", known[root].log))


def _rewritten(tape: Tape, index: int, known: Mapping[int, _Signed]) -> _Signed:
    apply, number, step = tape.apply, tape.number, tape.steps[index]
    match step.operation, *step.arguments:
        case "exp", int(a):
            return _Signed(number(1), a)
        case "gamma", int(a):
            return _Signed(apply("sign", index), apply("lgamma", a))
        case "cosh" | "sinh", int(a):
            halves = (_Signed(number(1), apply("-", one, number(math.log(2)))) for one in (a, apply("negative", a)))
            return _sum(tape, "+" if step.operation == "cosh" else "-", *halves)
        case "negative" | "abs", int(a):
            return _Signed(apply(step.operation, known[a].sign), known[a].log)
        case "*" | "/", int(a), int(b):
            log = apply("+" if step.operation == "*" else "-", known[a].log, known[b].log)
            return _Signed(apply("*", known[a].sign, known[b].sign), log)
        case "^", int(a), int(b):
            return _Signed(apply("^", known[a].sign, b), apply("*", known[a].log, b))
        case "sqrt", int(a):
            return _Signed(apply("sqrt", known[a].sign), apply("/", known[a].log, number(2)))
        case "+" | "-", int(a), int(b):
            return _sum(tape, step.operation, known[a], known[b])
        case "if", int(condition), int(a), int(b):
            return _Signed(*(apply("if", condition, *parts) for parts in zip(known[a], known[b], strict=True)))
    return _plain(tape, index)


def _plain(tape: Tape, index: int) -> _Signed:
    return _Signed(tape.apply("sign", index), tape.apply("log", tape.apply("abs", index)))


def _sum(tape: Tape, operation: str, a: _Signed, b: _Signed) -> _Signed:
    """Both terms are taken as shares of the larger."""
    apply = tape.apply
    larger = apply("max", apply("max", a.log, b.log), tape.number(_LOG_OF_NOTHING))
    shares = (apply("*", term.sign, apply("exp", apply("-", term.log, larger))) for term in (a, b))
    total = _plain(tape, apply(operation, *shares))
    return _Signed(total.sign, apply("+", larger, total.log))
