"""The integrand as a sum of terms, each with a logarithm that slopes up to its peak even where it underflows."""

from itertools import product
from typing import NamedTuple

from galton.engine.montecarlo.integration.integrand import Integrand

_MOST_IN_A_PRODUCT = 64
_GENTLE = {"+", "-", "*", "cos", "input", "negative", "number", "sin"}


class Term(NamedTuple):
    """Two steps on the integrand's tape."""

    value: int
    height: int
    """The logarithm of its size, less constants, and less the factors that are too gentle to make a peak."""


def terms_of(integrand: Integrand) -> list[Term]:
    """The terms that may have a peak."""
    terms = _Expansion(integrand).terms[integrand.root]
    by_height = {term.height: term for term in terms if integrand.tape.constant(term.height) is None}
    return list(by_height.values())


class _Expansion:
    def __init__(self, integrand: Integrand) -> None:
        self._tape, self._apply, self._zero = integrand.tape, integrand.tape.apply, integrand.tape.number(0)
        self.terms: dict[int, list[Term]] = {}
        self._logs: dict[int, int] = {}
        gentle: set[int] = set()
        for index, step in integrand.steps.items():
            self._logs[index] = self._log(index)
            by_constant = step.operation == "/" and self._tape.constant(step.arguments[1]) is not None
            if (step.operation in _GENTLE or by_constant) and gentle.issuperset(step.arguments):
                gentle.add(index)
            self.terms[index] = [Term(index, self._zero)] if index in gentle else self._expand(index)

    def _expand(self, index: int) -> list[Term]:
        apply, terms = self._apply, self.terms
        match self._tape.steps[index].operation, *self._tape.steps[index].arguments:
            case "+" | "-", int(a), int(b):
                return terms[a] + terms[b]
            case "negative" | "abs", int(a):
                return terms[a]
            case "*" | "and", int(a), int(b) if _can_multiply(terms[a], terms[b]):
                return self._times(terms[a], terms[b])
            case "/", int(a), int(b):
                reciprocal = Term(apply("/", self._tape.number(1), b), apply("negative", self._logs[b]))
                return self._times(terms[a], [reciprocal])
            case "if", int(condition), int(a), int(b):
                where, elsewhere = ([Term(index, log)] for log in (self._logs[condition], self._log_unless(condition)))
                branches = self._times(terms[a], where) + self._times(terms[b], elsewhere)
                return [Term(index, term.height) for term in branches]
            case "max", int(a), int(b):
                size = apply("log", apply("max", apply("abs", index), self._tape.number(1e-300)))
                sides = [pair for pair in ((a, b), (b, a)) if self._tape.constant(pair[0]) != 0]
                return [Term(index, apply("+", size, self._at_least(*pair))) for pair in sides]
            case "^" | "sqrt" | "log" | "log1p" | "tanh" | "atan" | "min", int(a), *_ if len(terms[a]) > 1:
                return [Term(index, self._logs[index]), *terms[a]]
        return [Term(index, self._logs[index])]

    def _times(self, first: list[Term], second: list[Term]) -> list[Term]:
        apply = self._apply
        return [Term(apply("*", a.value, b.value), apply("+", a.height, b.height)) for a, b in product(first, second)]

    def _log(self, index: int) -> int:
        apply, logs = self._apply, self._logs
        match self._tape.steps[index].operation, *self._tape.steps[index].arguments:
            case ("number",):
                return self._zero
            case "exp", int(a):
                return a
            case "cosh", int(a):
                return apply("abs", a)
            case "*" | "and", int(a), int(b):
                return apply("+", logs[a], logs[b])
            case "/", int(a), int(b):
                return apply("-", logs[a], logs[b])
            case "^", int(a), int(b):
                return apply("*", b, logs[a] if self._tape.constant(a) is None else apply("log", a))
            case "<" | "<=", int(a), int(b):
                return self._at_least(b, a)
            case ">" | ">=", int(a), int(b):
                return self._at_least(a, b)
            case "==", int(a), self._zero:
                return self._log_unless(a)
        return apply("log", apply("abs", index))

    def _log_unless(self, condition: int) -> int:
        match self._tape.steps[condition].operation, *self._tape.steps[condition].arguments:
            case "<" | "<=", int(a), int(b):
                return self._at_least(a, b)
            case ">" | ">=", int(a), int(b):
                return self._at_least(b, a)
        return self._zero

    def _at_least(self, a: int, b: int) -> int:
        """0 where a condition holds, and falling from a cliff at its border."""
        shortfall = self._apply("max", self._apply("-", b, a), self._zero)
        return self._apply("negative", self._apply("log1p", self._apply("*", shortfall, self._tape.number(1e100))))


def _can_multiply(first: list[Term], second: list[Term]) -> bool:
    return len(first) * len(second) <= max(_MOST_IN_A_PRODUCT, len(first), len(second))
