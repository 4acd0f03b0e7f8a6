"""Text to a flat list of nodes. Nothing here or after recurses, so a 5,000-term sum is no special case."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Literal, NamedTuple, cast

from lark import Lark, Token, Tree
from lark.exceptions import UnexpectedCharacters, UnexpectedToken

from galton.engine.errors import Refusal, quoted
from galton.engine.limits import LIMITS, require_at_most

_GRAMMAR = r"""
    ?formula:     expression TILDE expression -> binary
    ?expression:  conjunction | expression OR conjunction -> binary
    ?conjunction: negation    | conjunction AND negation -> binary
    ?negation:    comparison  | NOT negation -> unary
    ?comparison:  sum         | sum COMPARE sum -> binary
    ?sum:         product     | sum SIGN product -> binary
    ?product:     interaction | product TIMES interaction -> binary
    ?interaction: signed      | interaction COLON signed -> binary
    ?signed:      power       | SIGN signed -> unary
    ?power:       atom        | atom POWER signed -> binary
    ?atom: NUMBER -> number
         | NAME -> name
         | BACKTICKED -> name
         | TEXT -> text
         | DOT -> dot
         | OPEN expression CLOSE -> group
         | NAME OPEN expression ("," expression)* CLOSE -> call

    NUMBER.2: /([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]+)?(?![\w.])/
    NAME: /[\w.\u0300-\u036f]+/
    BACKTICKED: /`[^`]+`/
    TEXT: /'[^']*'|"[^"]*"/
    POWER.2: "^" | "**"
    COMPARE: "<=" | ">=" | "==" | "!=" | "<" | ">"
    SIGN: "+" | "-"
    TIMES: "*" | "/" | "%"
    OR: "or"
    AND: "and"
    NOT: "not"
    DOT: "."
    TILDE: "~"
    COLON: ":"
    OPEN: "("
    CLOSE: ")"
    %ignore /\s+/
"""
_PARSER = Lark(_GRAMMAR, parser="lalr", lexer="basic", start=["expression", "formula"])

_HINTS = {
    "=": "Compare with `==`.",
    "&": "Write `and`.",
    "|": "Write `or`.",
    "!": "Write `not`, or `!=`.",
    "`": "Close the backticks.",
    "'": "Close the quotation.",
    '"': "Close the quotation.",
    ",": "Decimals take a point; commas only part a function's arguments.",
    "~": "Only a formula has a `~`, and only one.",
    "<": "Join two comparisons with `and`.",
    ">": "Join two comparisons with `and`.",
}

Kind = Literal["number", "name", "text", "dot", "group", "call", "unary", "binary"]


class Node(NamedTuple):
    kind: Kind
    token: str
    """The digits, name, text, function or operator. `**` is `^`."""
    children: tuple[int, ...]
    start: int
    end: int
    first: int
    """The index of its first descendant: a node and all below it are `nodes[first : index + 1]`."""


@dataclass(frozen=True)
class Syntax:
    """Children come before their parents, so the last node is the root."""

    text: str
    nodes: tuple[Node, ...]

    @property
    def root(self) -> int:
        return len(self.nodes) - 1

    def source(self, index: int) -> str:
        return self.text[self.nodes[index].start : self.nodes[index].end]

    def names(self, index: int | None = None) -> list[str]:
        """The names in a node or the whole, in order of appearance. `pi` and `e` are among them."""
        last = self.root if index is None else index
        below = self.nodes[self.nodes[last].first : last + 1]
        return list(dict.fromkeys(node.token for node in below if node.kind == "name"))

    def fault(self, index: int, problem: str, advice: str = "") -> Refusal:
        return _fault(self.text, self.nodes[index].start, problem, advice)


@lru_cache(maxsize=256)
def parse(text: str) -> Syntax:
    return _parse(text, "expression")


@lru_cache(maxsize=256)
def parse_formula(text: str) -> Syntax:
    """The root's two children are the response and the right-hand side."""
    if "~" not in text:
        raise Refusal(f"A formula reads `response ~ terms`, but {quoted(text)} has no `~`.", "expression")
    return _parse(text, "formula")


def _fault(text: str, position: int, problem: str, advice: str) -> Refusal:
    return Refusal(f"{problem} at position {position + 1} of {quoted(text)}. {advice}".strip(), "expression")


def _parse(text: str, start: str) -> Syntax:
    require_at_most(len(text), LIMITS.expression_length, "characters in an expression")
    if not text.strip():
        raise Refusal("The expression is empty.", "expression")
    try:
        parser = _PARSER.parse_interactive(text, start)
        depth = 0
        for token in parser.iter_parse():
            depth += (token.type == "OPEN") - (token.type == "CLOSE")
            require_at_most(depth, LIMITS.expression_depth, "nested brackets")
        return Syntax(text, _flatten(parser.feed_token(Token.new_borrow_pos("$END", "", token))))
    except UnexpectedCharacters as error:
        advice = _HINTS.get(error.char, "A name with other signs than letters, digits, _ and . goes in backticks.")
        raise _fault(text, error.pos_in_stream or 0, f"Unexpected {quoted(error.char)}", advice) from None
    except UnexpectedToken as error:
        if error.token.type == "$END":
            advice = "Close the bracket." if depth else "A value is missing."
            raise _fault(text, len(text), "The expression ends early", advice) from None
        advice = _HINTS.get(error.token[0], "")
        if error.token.type in ("NAME", "NUMBER", "OPEN", "BACKTICKED"):
            advice = "Multiply with `*`; a name with spaces goes in backticks."
        raise _fault(text, error.token.start_pos, f"Unexpected {quoted(error.token)}", advice) from None


def _flatten(tree: Tree[Token]) -> tuple[Node, ...]:
    parents_first, waiting = [], [tree]
    while waiting:
        parents_first.append(branch := waiting.pop())
        waiting.extend(child for child in branch.children if isinstance(child, Tree))

    nodes: list[Node] = []
    index_of: dict[int, int] = {}
    for branch in reversed(parents_first):
        tokens = [child for child in branch.children if isinstance(child, Token)]
        children = tuple(index_of[id(child)] for child in branch.children if isinstance(child, Tree))
        spans = [(token.start_pos or 0, token.end_pos or 0) for token in tokens]
        spans += [(nodes[child].start, nodes[child].end) for child in children]
        token = tokens[0][1:-1] if tokens[0].type in ("BACKTICKED", "TEXT") else str(tokens[0]).replace("**", "^")
        first = nodes[children[0]].first if children else len(nodes)
        index_of[id(branch)] = len(nodes)
        nodes.append(Node(cast(Kind, str(branch.data)), token, children, min(spans)[0], max(spans)[1], first))
    return tuple(nodes)
