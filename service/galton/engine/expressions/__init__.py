"""The one expression language: text is parsed to a Syntax, written onto a Tape, and run as a Program."""

from galton.engine.expressions.columns import RowExpression, bind, require_levels
from galton.engine.expressions.derivatives import differentiate
from galton.engine.expressions.program import Program
from galton.engine.expressions.reading import read
from galton.engine.expressions.syntax import Node, Syntax, parse, parse_formula
from galton.engine.expressions.tape import Level, Tape

__all__ = [
    "Level",
    "Node",
    "Program",
    "RowExpression",
    "Syntax",
    "Tape",
    "bind",
    "differentiate",
    "parse",
    "parse_formula",
    "read",
    "require_levels",
]
