"""Expected columns are those of R's model.matrix."""

import numpy as np
import pytest

from galton.api.bodies.json_tables import table_from_json
from galton.engine.errors import Refusal
from galton.engine.regression.design import DesignMatrix, design_matrix
from galton.engine.regression.formula import read_formula

X, Z = np.array([1.0, 2, 4, 7, 8, 11]), np.array([3.0, 1, 4, 1, 5, 9])
TABLE = table_from_json({"y": [1, 3, 2, 5, 4, 9], "x": X.tolist(), "z": Z.tolist(), "g": [*"abcabc"], "h": [*"uuuvvv"]})


def matrix_of(text, table=TABLE, **options):
    return design_matrix(read_formula(text, table), table, centred=False, **options)


@pytest.mark.parametrize(
    ("terms", "columns"),
    [
        ("1", "intercept"),
        (".", "intercept g[b] g[c] h[v] x z"),
        (". - g - h - 1", "x z"),
        ("-1 + x", "x"),
        ("x + 0", "x"),
        ("X + x", "intercept x"),
        ("x:z + x", "intercept x x:z"),
        ("x*z - z:x", "intercept x z"),
        ("(x + z):h", "intercept x:h[u] x:h[v] z:h[u] z:h[v]"),
        ("poly(x, 3)", "intercept x x^2 x^3"),
        ("I(x^2) + x**2", "intercept x^2"),
        ("log(x) + I(x/z) + x^0.5 + (x>4)", "intercept log(x) I(x/z) x^0.5 (x>4)"),
        ("poly(log(x), 2)", "intercept log(x) log(x)^2"),
        ("g*h", "intercept g[b] g[c] h[v] g[b]:h[v] g[c]:h[v]"),
        ("0 + g + h", "g[a] g[b] g[c] h[v]"),
        ("0 + x + g", "x g[a] g[b] g[c]"),
        ("h + h:g", "intercept h[v] h[u]:g[b] h[v]:g[b] h[u]:g[c] h[v]:g[c]"),
        ("g:x", "intercept g[a]:x g[b]:x g[c]:x"),
        ("x + g:x", "intercept x g[b]:x g[c]:x"),
        ("C(z)", "intercept z[3] z[4] z[5] z[9]"),
    ],
)
def test_columns(terms, columns):
    assert matrix_of(f"y ~ {terms}").design.names() == columns.split()


def test_values_are_the_terms_as_written():
    block = matrix_of("y ~ x^2 + log(z) + h:x").block()
    np.testing.assert_array_equal(block, [np.ones(6), X**2, np.log(Z), X * [1, 1, 1, 0, 0, 0], X * [0, 0, 0, 1, 1, 1]])


def test_reference_may_be_text_or_a_number():
    names = matrix_of("y ~ g + C(z)", reference={"G": "b", "z": 9}).design.names()
    assert names == ["intercept", "g[a]", "g[c]", "z[1]", "z[3]", "z[4]", "z[5]"]


def test_a_design_keeps_its_levels_on_other_rows():
    rows = table_from_json({"g": ["c", "new", None, "b"]})
    block = DesignMatrix.on(matrix_of("y ~ g").design, rows).block()
    np.testing.assert_array_equal(block[1:], [[0, np.nan, np.nan, 1], [1, np.nan, np.nan, 0]])


def test_a_long_sum_needs_no_recursion():
    table = table_from_json({name: [1] for name in ["y", *(f"x{place}" for place in range(1500))]})
    assert len(read_formula("y~" + "+".join(f"x{place}" for place in range(1500)), table).terms) == 1501


@pytest.mark.parametrize(
    ("formula", "words"),
    [
        ("y ~ xx", "Did you mean 'x'"),
        ("y ~ x/z", "I()"),
        ("y ~ 2*x", "I()"),
        ("y ~ x - z", "not there"),
        ("y ~ x*x", "x^2"),
        ("y ~ 0", "nothing to fit"),
        ("y ~ x + y", "both sides"),
        ("3 ~ x", "no column"),
        ("y ~ poly(x)", "degree"),
        ("y ~ poly(x, 1e9)", "degree"),
        ("y ~ g^2", "no powers"),
        ("y ~ log(g)", "must hold numbers"),
        ("y ~ log(x - 1)", "row 1"),
        ("y ~ I(g == 'd')", "no level 'd'"),
        ("y ~ " + "*".join(f"I(x + {shift})" for shift in range(40)), "limit"),
        ("y ~ " + ":".join(f"C(x + {shift})" for shift in range(40)), "limit"),
    ],
)
def test_refusals_name_the_cause(formula, words):
    with pytest.raises(Refusal) as refusal:
        matrix_of(formula)
    assert words in refusal.value.detail
