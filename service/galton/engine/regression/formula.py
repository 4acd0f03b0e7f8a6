"""`response ~ terms`, read against the names of a table's columns."""

from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from galton.engine.errors import Refusal, quoted, within
from galton.engine.expressions import Syntax, parse_formula
from galton.engine.limits import LIMITS, require_at_most
from galton.engine.regression.factors import Factor
from galton.engine.table import Column, Table

Term = tuple[int, ...]
"""A product of factors, by index: `x^2:g` is (0, 0, 1), and the intercept is ()."""


@dataclass(frozen=True)
class Formula:
    response: Factor
    factors: tuple[Factor, ...]
    """The predictors, each once."""
    terms: tuple[Term, ...]
    """The intercept, the main effects and then the interactions, each in the order written."""
    predictors: tuple[str, ...]
    """The columns that the factors are made from."""
    columns: tuple[str, ...]
    """Those, and the response's."""

    @property
    def intercept(self) -> bool:
        return () in self.terms


def read_formula(text: str, table: Table, besides: Collection[str] = ()) -> Formula:
    """`besides` are columns with another job, which `.` does not stand for."""
    return _read_formula(text, tuple(table.columns), tuple(map(table.resolve, besides)))


def polynomial_formula(x: str, y: str, degree: int, table: Table, intercept: bool = True) -> Formula:
    return _polynomial_formula(*x_and_y(x, y, table), degree, intercept)


def x_and_y(x: str, y: str, table: Table) -> tuple[str, str]:
    """The columns that a request names in place of a formula."""
    if (x := table.resolve(x)) == (y := table.resolve(y)):
        raise Refusal(f"`x` and `y` are both column {quoted(x)}. Name two columns.", pointer="#/x")
    return x, y


def names_only(names: Iterable[str]) -> Table:
    """A table with no rows, in which to look up columns."""
    return Table(dict.fromkeys(names, Column(np.empty(0))), 0)


def read_response(syntax: Syntax, table: Table) -> tuple[Factor, list[str]]:
    """The left side of a formula, and its columns."""
    left, _ = syntax.nodes[syntax.root].children
    response = Factor.read(syntax, left, table)
    if not (columns := response.columns(table)):
        raise syntax.fault(left, "The response uses no column")
    return response, columns


def require_one_sided(response: Factor, right_side: Collection[str]) -> None:
    if response.name in right_side:
        raise Refusal(f"{quoted(response.name)} is on both sides of the formula. Take it off the right.", "expression")


@lru_cache(maxsize=64)
def _polynomial_formula(x: str, y: str, degree: int, intercept: bool) -> Formula:
    if not (terms := tuple((0,) * power for power in range(0 if intercept else 1, degree + 1))):
        raise Refusal("Degree 0 with no intercept leaves nothing to fit.", pointer="#/degree")
    used = (x,) if degree else ()
    return Formula(Factor(name=y), tuple(Factor(name=name) for name in used), terms, used, (y, *used))


@lru_cache(maxsize=64)
@within("formula")
def _read_formula(text: str, names: tuple[str, ...], besides: tuple[str, ...]) -> Formula:
    syntax, table = parse_formula(text), names_only(names)
    response, response_columns = read_response(syntax, table)
    _, right = syntax.nodes[syntax.root].children
    reader = _TermReader(syntax, table, {*response_columns, *besides})
    terms = sorted(reader.read(right), key=lambda term: len(set(term)))
    if not terms:
        raise Refusal("The formula has no terms and no intercept, which leaves nothing to fit.", "expression")

    place = {old: new for new, old in enumerate(dict.fromkeys(index for term in terms for index in term))}
    every_factor = list(reader.factors)
    factors = tuple(every_factor[index] for index in place)
    require_one_sided(response, [factor.name for factor in factors])
    predictors = tuple(dict.fromkeys(name for factor in factors for name in factor.columns(table)))
    renumbered = tuple(tuple(place[index] for index in term) for term in terms)
    return Formula(response, factors, renumbered, predictors, (*response_columns, *predictors))


_Sum = dict[Term, Term]
"""Terms as written, each under its sorted form: `a:b` and `b:a` are one term."""


def _sum_of(terms: Iterable[Term]) -> _Sum:
    distinct: _Sum = {}
    for term in terms:
        distinct.setdefault(tuple(sorted(term)), term)
    return distinct


class _TermReader:
    """The algebra of Wilkinson and Rogers (1973), with `^` left to mean a power."""

    def __init__(self, syntax: Syntax, table: Table, taken: set[str]) -> None:
        self.syntax, self.table, self.taken = syntax, table, taken
        self.factors: dict[Factor, int] = {}
        self.intercept, self.has_dot = True, False

    def read(self, root: int) -> list[Term]:
        parents_first, waiting = [], [(root, False)]
        while waiting:
            parents_first.append(entry := waiting.pop())
            index, removed = entry
            if self._joins_terms(index):
                node = self.syntax.nodes[index]
                waiting += [(child, removed) for child in node.children[:-1]]
                waiting.append((node.children[-1], removed != (node.token == "-")))
        sums: dict[int, _Sum] = {}
        for index, removed in reversed(parents_first):
            if self._joins_terms(index):
                sums[index] = self._join(index, [sums.pop(child) for child in self.syntax.nodes[index].children])
            else:
                sums[index] = _sum_of(self._terms_at(index, removed))
        return [()] * self.intercept + list(sums[root].values())

    def _joins_terms(self, index: int) -> bool:
        node = self.syntax.nodes[index]
        return node.kind == "group" or (node.kind in ("unary", "binary") and node.token in ("+", "-", "*", ":"))

    def _join(self, index: int, parts: list[_Sum]) -> _Sum:
        operator = self.syntax.nodes[index].token
        left, right = parts if len(parts) == 2 else ({}, parts[0])
        if operator == "-":
            if not (right.keys() <= left.keys() or self.has_dot):
                raise self.syntax.fault(index, "`-` removes a term that is not there", "Put arithmetic in `I()`.")
            return {key: term for key, term in left.items() if key not in right}
        if operator in ("*", ":"):
            if not (left and right):
                raise self.syntax.fault(index, f"One side of `{operator}` has no term", "Put arithmetic in `I()`.")
            if len(left) == 1 and left == right:
                raise self.syntax.fault(index, "A term interacts with itself", "Write a square as `x^2`.")
            require_at_most(len(left) * len(right), LIMITS.design_columns, "interactions")
            products = [_product(one, other) for one in left.values() for other in right.values()]
            if operator == ":":
                return _sum_of(products)
            right = _sum_of([*right.values(), *products])
        left.update({key: term for key, term in right.items() if key not in left})
        return left

    def _terms_at(self, index: int, removed: bool) -> list[Term]:
        syntax, node = self.syntax, self.syntax.nodes[index]
        if node.kind == "number" and float(node.token) in (0, 1):
            self.intercept = (float(node.token) == 1) != removed
            return []
        if node.kind == "number" or (node.kind == "binary" and node.token in ("/", "%")):
            raise syntax.fault(index, f"{quoted(syntax.source(index))} is no term", "Put arithmetic in `I()`.")
        if node.kind == "dot":
            self.has_dot = True
            others = sorted(name for name in self.table.columns if name.strip() and name not in self.taken)
            return [self._term(Factor(name=name)) for name in others]
        if (node.kind, node.token) == ("call", "poly"):
            if len(node.children) != 2 or not (degree := self._whole_power(node.children[1])):
                advice = f"Write `poly(x, 3)`, with a degree from 1 to {LIMITS.term_degree}."
                raise syntax.fault(index, "`poly` needs a value and a degree", advice)
            return [self._factor_at(node.children[0]) * power for power in range(1, degree + 1)]
        inner = (
            syntax.nodes[node.children[0]] if (node.kind, node.token, len(node.children)) == ("call", "I", 1) else node
        )
        if (inner.kind, inner.token) == ("binary", "^") and (power := self._whole_power(inner.children[1])):
            return [self._factor_at(inner.children[0]) * power]
        return [self._factor_at(index)]

    def _whole_power(self, index: int) -> int | None:
        node = self.syntax.nodes[index]
        power = float(node.token) if node.kind == "number" else 0.0
        return int(power) if power.is_integer() and 1 <= power <= LIMITS.term_degree else None

    def _factor_at(self, index: int) -> Term:
        return self._term(Factor.read(self.syntax, index, self.table))

    def _term(self, factor: Factor) -> Term:
        return (self.factors.setdefault(factor, len(self.factors)),)


def _product(one: Term, other: Term) -> Term:
    """As in R, `a:a` is `a`."""
    powers = Counter(one)
    for factor, power in Counter(other).items():
        if power != powers[factor]:
            powers[factor] += power
    require_at_most(powers.total(), LIMITS.term_degree, "factors in one term")
    return tuple(powers.elements())
