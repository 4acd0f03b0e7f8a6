"""The meaning of a Syntax: its names, functions and operators as steps on a Tape."""

import math
from collections.abc import Callable, Collection, Mapping
from datetime import date
from functools import partial, reduce

from galton.engine.errors import quoted, suggestion
from galton.engine.expressions.operations import COMPARISONS, FUNCTIONS_OF_ONE
from galton.engine.expressions.syntax import Syntax
from galton.engine.expressions.tape import Level, Tape

_INSTEAD_OF = {
    "i": "Plain brackets will do here.",
    "pow": "Write a power as `a^b`.",
    "power": "Write a power as `a^b`.",
    "mod": "Write a remainder as `a % b`.",
    "ifelse": "Write `if(condition, a, b)`.",
    "cbind": "Make the successes the response, and name the column of totals in `trials`.",
    **dict.fromkeys(["factor", "as.factor"], "In a formula, `C(x)` makes a category."),
}
_ARGUMENT_COUNTS: dict[str, tuple[int, float]] = {
    **dict.fromkeys([*FUNCTIONS_OF_ONE, "ln"], (1, 1)),
    "atan2": (2, 2),
    "clip": (3, 3),
    "if": (3, 3),
    "max": (2, math.inf),
    "min": (2, math.inf),
    "round": (1, 2),
}
FUNCTIONS = _ARGUMENT_COUNTS.keys()


def read(
    tape: Tape,
    syntax: Syntax,
    known: Collection[str],
    *,
    root: int | None = None,
    meaning: Callable[[str], int | None] = lambda name: None,
    given: Mapping[int, int] | None = None,
) -> int:
    """Write an expression, or its part at `root`, onto the tape and return its step.

    A name is the step that `meaning` gives it (another output, a parameter, a column by another spelling),
    or else an input if it is `known`, or else `pi`. `meaning` is not asked about a `pi`, or the `e` of
    `e^x`, that is not `known`. `given` holds the steps of nodes that the caller has read itself.
    """
    return _Reader(tape, syntax, known, meaning, dict(given or {})).read(syntax.root if root is None else root)


class _Reader:
    def __init__(
        self,
        tape: Tape,
        syntax: Syntax,
        known: Collection[str],
        meaning: Callable[[str], int | None],
        steps: dict[int, int],
    ) -> None:
        self.tape, self.syntax, self.known, self.meaning, self.steps = tape, syntax, known, meaning, steps

    def read(self, root: int) -> int:
        branches, index = [], root
        while index >= self.syntax.nodes[root].first:
            node = self.syntax.nodes[index]
            if node.children and index not in self.steps:
                branches.append(index)
            index = node.first - 1 if index in self.steps else index - 1
        for index in reversed(branches):
            self.steps[index] = self._branch(index)
        return self._value(root)

    def _value(self, index: int) -> int:
        """Leaves are read on demand, since what `e` or a quoted text means depends on its parent."""
        if index in self.steps:
            return self.steps[index]
        node = self.syntax.nodes[index]
        if node.kind == "number":
            return self.tape.number(float(node.token))
        if node.kind == "text":
            raise self.syntax.fault(index, "Quoted text", "It can only be compared with a category, by == or !=.")
        if node.kind == "dot":
            raise self.syntax.fault(index, "A lone `.`", "It stands for the other columns as a formula's term.")
        if node.token == "pi" and "pi" not in self.known:
            return self.tape.number(math.pi)
        if (step := self.meaning(node.token)) is not None:
            return step
        if node.token in self.known:
            return self.tape.input(node.token)
        advice = "Multiply with `*`." if node.token[0].isdigit() else suggestion(node.token, self.known)
        raise self.syntax.fault(index, f"Unknown name {quoted(node.token)}", advice)

    def _branch(self, index: int) -> int:
        node, tape = self.syntax.nodes[index], self.tape
        if node.kind == "call":
            return self._call(index)
        left, right = (self.syntax.nodes[child] for child in (node.children[0], node.children[-1]))
        if node.token == "^" and (left.kind, left.token) == ("name", "e") and "e" not in self.known:
            return tape.apply("exp", self._value(node.children[1]))
        if node.token in COMPARISONS and "text" in (left.kind, right.kind):
            return self._text_comparison(index)
        arguments = [self._value(child) for child in node.children]
        match node.kind, node.token:
            case ("group", _) | ("unary", "+"):
                return arguments[0]
            case "unary", "-":
                return tape.apply("negative", *arguments)
            case _, "not":
                return self._not(*arguments)
            case _, "and":
                return tape.apply("and", *map(self._truth, arguments))
            case _, "or":
                return self._not(tape.apply("and", *map(self._not, arguments)))
            case _, ":" | "~":
                raise self.syntax.fault(index, f"`{node.token}` outside a formula's terms")
        return tape.apply(node.token, *arguments)

    def _not(self, step: int) -> int:
        return self.tape.apply("==", step, self.tape.number(0))

    def _truth(self, step: int) -> int:
        return step if self.tape.is_truth(step) else self.tape.apply("!=", step, self.tape.number(0))

    def _call(self, index: int) -> int:
        node, apply = self.syntax.nodes[index], self.tape.apply
        name = node.token
        if name not in _ARGUMENT_COUNTS:
            advice = _INSTEAD_OF.get(name.lower()) or suggestion(name, _ARGUMENT_COUNTS)
            raise self.syntax.fault(index, f"Unknown function {quoted(name)}", advice)
        fewest, most = _ARGUMENT_COUNTS[name]
        if not fewest <= len(node.children) <= most:
            wanted = {fewest: f"{fewest}", math.inf: f"{fewest} or more"}.get(most, f"{fewest} or {most}")
            raise self.syntax.fault(index, f"`{name}` is given {len(node.children)} values", f"It takes {wanted}.")
        arguments = [self._value(child) for child in node.children]
        match name, *arguments:
            case "ln", int(x):
                return apply("log", x)
            case "clip", int(x), int(low), int(high):
                return apply("min", apply("max", x, low), high)
            case "round", int(x), int(digits):
                # Both are whole, and one is 1: a factor such as 0.001 would not be exact.
                ten, zero = self.tape.number(10), self.tape.number(0)
                up, down = (apply("^", ten, apply("max", one, zero)) for one in (digits, apply("negative", digits)))
                return apply("/", apply("*", apply("round", apply("/", apply("*", x, up), down)), down), up)
            case "min" | "max", *_:
                return reduce(partial(apply, name), arguments)
        return apply(name, *arguments)

    def _text_comparison(self, index: int) -> int:
        node, tape = self.syntax.nodes[index], self.tape
        text_first = self.syntax.nodes[node.children[0]].kind == "text"
        text_at, other_at = node.children if text_first else node.children[::-1]
        text, other = self.syntax.nodes[text_at].token, self._value(other_at)
        if node.token not in ("==", "!="):
            try:
                days = tape.number((date.fromisoformat(text) - date(1970, 1, 1)).days)
            except ValueError:
                advice = "Only a date, written like '2026-01-31', can be compared by size."
                raise self.syntax.fault(text_at, "Quoted text", advice) from None
            return tape.apply(node.token, *((days, other) if text_first else (other, days)))
        step = tape.steps[other]
        if step.operation != "input" or isinstance(step.input, Level):
            raise self.syntax.fault(index, "Quoted text is compared with a number", "Compare it with a category.")
        matches = tape.input(Level(step.input, text))
        return matches if node.token == "==" else self._not(matches)
