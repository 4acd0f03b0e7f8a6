import math

import numpy as np
import pytest

from galton.engine.errors import Refusal
from galton.engine.expressions import Program, RowExpression, Tape, differentiate, parse, read, require_levels
from galton.engine.expressions.operations import FUNCTIONS_OF_ONE
from galton.engine.table import Column, Table
from tests.support import close


def value(text, by=(), **inputs):
    tape = Tape()
    step = read(tape, parse(text), inputs)
    for name in by:
        step = differentiate(tape, step, name)
    return Program(tape, [step])({name: np.float64(one) for name, one in inputs.items()})[0]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("-x^2", -9), ("2^x^2", 512), ("2^-x", 0.125), ("x**2*2", 18), ("1 - x - 1", -3), ("12/x/2", 2),
        ("-7 % x", 2), ("e^x", math.exp(3)), ("pi*x", 3 * math.pi), ("x^41", 3.0**41), ("x^-3", 1 / 27),
        ("not x > 5 and x == 3", 1), ("x < 0 or 0", 0), ("2 and x", 1), ("if(x > 0, 1, log(-x))", 1),
        ("x < 0 and log(-x) > 1", 0), ("x > 0 or log(-x) > 1", 1), ("min(4, x, 5)", 3), ("clip(x, 0, 2)", 2),
        ("round(x - 0.5)", 3), ("round(0.5 - x)", -3), ("round(x/7, 2)", 0.43), ("1/(1 + exp(log(x - 3)))", 1),
        ("round(233333*x, -5) == 700000", 1), ("round(1234.5678, x - 5) == 1200", 1),
        ("1e1 + .5 + 2.", 12.5), ("year(x + 20451)", 2026), ("month(x + 56)", 3), ("weekday(x)", 7),
        ("+".join("x" * 4000), 12_000), ("-" * 5000 + "x", 3),
    ],
    ids=lambda one: str(one)[:24],
)  # fmt: skip
def test_value(text, expected):
    assert value(text, x=3) == close(expected)


def test_names():
    names = {"yield": 2, "Air.Flow": 3, "größe": 5, "unit cost": 7, "order": 11, "2nd": 13, "pi": 17, "e": 2}
    assert value("yield*Air.Flow*größe*`unit cost`*order*2nd*pi*e^2", **names) == 510510 * 4


@pytest.mark.parametrize("text", ["sqrt(-x) > 1", "if(log(-x), 1, 2)", "max(1, log(-x))", "not log(-x)"])
def test_no_decision_hides_an_undefined_value(text):
    assert math.isnan(value(text, x=3))


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("prise*2", "'price'"), ("1 + sqr(price)", "position 5"), ("2 price", "Multiply"), ("2price", "Multiply"),
        ("(price", "Close"), ("price = 1", "=="), ("1 < price < 3", "and"), ("max(price)", "2 or more"),
        ("'a' + 1", "category"), ("price:2", "formula"), ("e", "Unknown name"), (" ", "empty"),
        ("(" * 101 + "1" + ")" * 101, "100"), ("1+" * 5001, "10,000"),
    ],
    ids=lambda one: one[:16],
)  # fmt: skip
def test_fault_is_named(text, words):
    with pytest.raises(Refusal) as caught:
        value(text, price=1)
    assert words in caught.value.detail


@pytest.mark.parametrize(
    "text",
    [f"{name}(a*b)" for name in FUNCTIONS_OF_ONE]
    + [
        "a/b - b/a",
        "a^b",
        "b^a",
        "a^-3",
        "atan2(a, b)",
        "b % a",
        "min(a, b)*max(a, b^2)",
        "if(a < b, a^2, b)",
    ],
)
def test_derivatives_match_differences(text):
    for by in ("", "a"):
        slope = (value(text, by, a=0.4 + 1e-6, b=0.9) - value(text, by, a=0.4 - 1e-6, b=0.9)) / 2e-6
        assert value(text, by + "a", a=0.4, b=0.9) == pytest.approx(slope, rel=1e-6, abs=1e-8)


@pytest.mark.parametrize("b", [-2, 2])
def test_derivative_at_a_zero_dose(b):
    assert value("a/(1 + exp(b*log(x)))", "b", a=5, b=b, x=0) == 0
    assert value("a/(1 + (x/a)^b)", "b", a=5, b=b, x=0) == 0


def test_random_expressions_agree_with_numpy_and_leave_their_inputs_alone():
    rng = np.random.default_rng(1)
    inputs = {"a": rng.normal(size=2000), "b": rng.normal(size=(3, 1)), "c": rng.normal(size=2000)}
    for array in inputs.values():
        array.setflags(write=False)
    operators = {"+": np.add, "-": np.subtract, "*": np.multiply}
    for _ in range(100):
        parts = list(inputs.items())
        for _ in range(8):
            (left, x), (right, y) = (parts[index] for index in rng.integers(len(parts), size=2))
            sign = rng.choice(list(operators))
            parts.append((f"tanh({left} {sign} {right})", np.tanh(operators[sign](x, y))))
        tape = Tape()
        results = Program(tape, [read(tape, parse(text), inputs) for text, _ in parts[-2:]])(inputs)
        for result, (_, expected) in zip(results, parts[-2:], strict=True):
            np.testing.assert_array_equal(result, expected)


def test_categories_and_dates_in_a_table():
    group = Column(np.array([0, 1, np.nan]), "category", ("A", "B"))
    table = Table({"Group": group, "day": Column(np.array([0.0, 1, 2]), "date")}, 3)
    expression = RowExpression(parse("(group != 'A') + 2*(day >= '1970-01-02')"), table)
    np.testing.assert_array_equal(expression(table), [0, 3, np.nan])
    with pytest.raises(Refusal, match="no level 'b'"):
        require_levels(table, RowExpression(parse("Group == 'b'"), table).inputs)
