"""A nonlinear formula, read against the names of a table's columns."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import lru_cache

from galton.engine.errors import Refusal, listed, quoted, suggestion, within
from galton.engine.expressions import Syntax, Tape, parse_formula, read
from galton.engine.limits import LIMITS, require_at_most
from galton.engine.regression.factors import Factor
from galton.engine.regression.formula import names_only, read_response, require_one_sided, x_and_y
from galton.engine.regression.nonlinear.catalogue import CURVES
from galton.engine.table import Table


@dataclass(frozen=True)
class Curve:
    response: Factor
    text: str
    """The right-hand side."""
    variables: Mapping[str, str]
    """The column that each of its other names stands for."""
    parameters: tuple[str, ...]
    """In order of appearance."""
    columns: tuple[str, ...]
    """The variables' columns, and the response's."""
    ascending: tuple[str, ...] = ()
    """Parameters to put in this order, if the curve is the same either way."""


def named_curve(name: str, x: str, y: str, table: Table) -> Curve:
    if name not in CURVES:
        raise Refusal(f"There is no curve {quoted(name)}. {suggestion(name, CURVES)}", pointer="#/curve")
    (x, y), named = x_and_y(x, y, table), CURVES[name]
    ascending = ("bottom", "top") if "bottom" in named.parameters else ()
    text = named.formula.removeprefix("y ~ ")
    return Curve(Factor(name=y), text, {"x": x}, tuple(named.parameters), (y, x), ascending)


def read_curve(formula: str, table: Table, declared: Collection[str] = ()) -> Curve:
    """Names that are not columns are parameters. The `declared` ones are known to be."""
    return _read_curve(formula, tuple(table.columns), frozenset(declared))


@lru_cache(maxsize=64)
@within("formula")
def _read_curve(formula: str, names: tuple[str, ...], declared: frozenset[str]) -> Curve:
    syntax = parse_formula(formula)
    response, response_columns = read_response(syntax, names_only(names))
    _, right = syntax.nodes[syntax.root].children
    used = _names_used(syntax, right, {*names, *declared})
    columns = {name.strip(): name for name in names} | {name: name for name in names}
    variables = {name: columns[name] for name in used if name in columns}
    parameters = tuple(name for name in used if name not in columns)
    require_one_sided(response, variables.values())
    unused = [name for name in names if name not in (*response_columns, *variables.values())]
    _refuse_misspelt(variables, [name for name in parameters if name not in declared], unused)
    if not parameters:
        raise Refusal("The formula has no parameter: every name in it is a column. Write one like `y ~ a*exp(b*x)`.")
    require_at_most(len(parameters), LIMITS.curve_parameters, "parameters")
    text = _with_euler_spelt_out(syntax, right) if "e" in set(parameters) - declared else syntax.source(right)
    return Curve(response, text, variables, parameters, (*response_columns, *variables.values()))


def _with_euler_spelt_out(syntax: Syntax, root: int) -> str:
    """So that `e^x` keeps its meaning beside a parameter `e`."""
    bases = (syntax.nodes[node.children[0]] for node in syntax.nodes if (node.kind, node.token) == ("binary", "^"))
    text, start = syntax.text[: syntax.nodes[root].end], syntax.nodes[root].start
    for base in sorted(bases, key=lambda node: -node.start):
        if (base.kind, base.token) == ("name", "e") and base.start >= start:
            text = f"{text[: base.start]}exp(1){text[base.end :]}"
    return text[start:]


def _names_used(syntax: Syntax, root: int, known: set[str]) -> list[str]:
    """In order of appearance, without a `pi` or an `e` that is the constant."""
    tape = Tape()
    read(tape, syntax, known, root=root, meaning=tape.input)
    met = {step.input for step in tape.steps}
    return [name for name in syntax.names(root) if name in met]


def _refuse_misspelt(variables: Mapping[str, str], parameters: list[str], unused: list[str]) -> None:
    folded = {name.strip().casefold(): name for name in unused}
    for name in parameters:
        if column := folded.get(name.casefold()):
            detail = f"{quoted(name)} differs from column {quoted(column)} only in case."
            raise Refusal(
                f"{detail} Write it as the column is, or give it a `start` if it is a parameter.", "expression"
            )
    if not variables:
        hints = (suggestion(name, unused) for name in sorted(parameters, key=len, reverse=True))
        hint = next((one for one in hints if one.endswith("?")), f"The columns are {listed(unused) or 'all taken'}.")
        raise Refusal(f"The right side of the formula uses no column, so it is no curve. {hint}", "expression")
