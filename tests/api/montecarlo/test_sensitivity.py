import math

import pytest
from scipy import stats

from tests.support import dist, warned

ROUTE = "/montecarlo/sensitivity"
NORMAL = dist("normal", mean=0, sd=1)


def assert_indices(found, truths):
    assert set(found) == set(truths)
    for name, truth in truths.items():
        assert abs(found[name]["estimate"] - truth) <= 5 * found[name]["std_error"] < 0.06, (name, found[name])


def test_ishigami_and_a_sum_at_once(api):
    inputs = dict.fromkeys("abc", dist("uniform", low=-math.pi, high=math.pi)) | {"k": 7}
    outputs = {"y": "sin(a) + k*sin(b)^2 + 0.1*c^4*sin(a)", "sum": "a + 2*b", "bare": "c"}
    result = api.post(ROUTE, inputs=inputs, outputs=outputs, seed=1)
    y, total, bare = (result["outputs"][name] for name in outputs)
    assert result["n"] == 2**17
    assert_indices(y["first_order"], {"a": 0.31390519, "b": 0.44241114, "c": 0, "k": 0})
    assert_indices(y["total"], {"a": 0.55758886, "b": 0.44241114, "c": 0.24368366, "k": 0})
    assert_indices(total["total"], {"a": 0.2, "b": 0.8, "c": 0, "k": 0})
    assert_indices(bare["first_order"], {"a": 0, "b": 0, "c": 1, "k": 0})


@pytest.mark.parametrize("expression", ["1e12 + a + sum", "1e300*(a + sum)", "1e-300*(a + sum)"])
def test_offsets_and_units_change_nothing(api, expression):
    inputs = {"a": NORMAL, "sum": {"count": 3, "each": NORMAL}}
    y = api.post(ROUTE, inputs=inputs, outputs={"y": expression}, n=2**15, seed=1)["outputs"]["y"]
    assert_indices(y["first_order"], {"a": 0.25, "sum": 0.75})
    assert_indices(y["total"], {"a": 0.25, "sum": 0.75})


@pytest.mark.parametrize(
    ("expression", "code"),
    [
        ("3", "undefined"),
        ("(a + b) - a - b", "undefined"),
        ("(a + 1e6) - 1e6 - a", "undefined"),
        ("a + b > 5", "undefined"),
        ("a + 1e4*rare", "undefined"),
        ("a/b", "heavy_tail"),
    ],
)
def test_no_indices_without_a_variance_to_share(api, expression, code):
    inputs = {"a": NORMAL, "b": NORMAL, "rare": dist("bernoulli", p=1e-6)}
    result = api.post(ROUTE, inputs=inputs, outputs={"y": expression}, n=4096, seed=1)
    assert {one["estimate"] for kind in result["outputs"]["y"].values() for one in kind.values()} == {None}
    assert warned(result) == {code}


@pytest.mark.parametrize(
    ("second", "expression", "words"),
    [
        (dist("normal", mean="a", sd=1), "b", "depends on 'a'"),
        ({"grid": {"low": 0, "high": 1}}, "b", "is a grid"),
        (NORMAL, "sqrt(a + b + 5.8)", "undefined in a draw with a = -"),
    ],
)
def test_refusals(api, second, expression, words):
    assert words in api.refused(ROUTE, inputs={"a": NORMAL, "b": second}, outputs={"y": expression}, seed=1)["detail"]


def test_a_rare_event_has_honest_first_order_intervals(api):
    chance = stats.norm.sf(5 / math.sqrt(2))
    square = stats.norm.expect(lambda a: stats.norm.sf(5 - a) ** 2, lb=-9, ub=12)
    inputs = dict.fromkeys("ab", dist("normal", mean=0, sd=1))
    indices = api.post("/montecarlo/sensitivity", inputs=inputs, outputs={"y": "a + b > 5"}, seed=1)["outputs"]["y"]
    for index in indices["first_order"].values():
        assert index["conf_low"] < (square - chance**2) / (chance - chance**2) < index["conf_high"] < 0.2
