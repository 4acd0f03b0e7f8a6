"""A fitted curve as text."""

import math
from collections.abc import Mapping

from galton.engine.expressions import parse
from galton.engine.regression.nonlinear.curve import Curve
from galton.engine.regression.nonlinear.descent import Position


def written_out(curve: Curve, position: Position, fixed: Mapping[str, float]) -> str:
    """Such as `rate = 212.684*conc/(0.0641213 + conc)`."""
    values = dict(zip(position.problem.equation.parameters, position.point.tolist(), strict=True))
    digits, text, end = _digits_needed(position), "", 0
    for node in parse(curve.text).nodes:
        if node.kind == "name":
            text, end, rest = text + curve.text[end : node.start], node.end, curve.text[node.end :].lstrip()
            if node.token in values or node.token in fixed:
                number = f"{values[node.token]:.{digits}g}" if node.token in values else f"{fixed[node.token]:.15g}"
                text = _with_number(text, number, binds_tightly=rest.startswith(("^", "**")) or "%" in rest)
            else:
                name = curve.variables.get(node.token, node.token)
                text += name if name.replace(".", "_").isidentifier() else f"`{name}`"
    return f"{curve.response.name} = {text}{curve.text[end:]}"


def _with_number(text: str, number: str, *, binds_tightly: bool) -> str:
    """A negative number joins the sign before it, or goes in brackets."""
    before = text.rstrip()
    if not number.startswith("-") or (not binds_tightly and before[-1:] in ("", "(", ",")):
        return text + number
    if binds_tightly or not before.endswith(("+", "-")):
        return f"{text}({number})"
    is_leading = before[:-1].rstrip()[-1:] in ("", "(", ",")
    return before[:-1] + ("-" if before.endswith("+") else "" if is_leading else "+") + text[len(before) :] + number[1:]


def _digits_needed(position: Position) -> int:
    """Six, and as many more as the terms outweigh the response's variation, as they do for years and timestamps."""
    problem = position.problem
    y = problem.y[:: 1 + problem.n // 1000]
    low, high = y.min(), y.max()
    variation = problem.size * (high - low) / max(-low, high) if high > low else problem.size
    return min(6 + int(math.log10(1 + position.rounding / (variation or 1) / 1e-14)), 17)
