import xml.etree.ElementTree as ElementTree

import numpy as np
import pytest

from galton.api.app import OPERATIONS
from galton.engine.distributions.fitting.observed import Observed
from galton.engine.distributions.fitting.sample import Sample
from galton.plots import marks, pictures_of
from galton.plots.survival import empirical_cdf
from tests.support import close, dist, events

EXAMPLES = {operation.path: operation.example() for operation in OPERATIONS}
NEEDS = {"trace": {"solver": "gradient_descent", "max_iterations": 100_000}, "path": {"alpha": None}}
ODD_NAME = "<b>a</b> [x.'y\"] \\ ${1} datum"
X = [1, 2, 3, 4, 5, 6, 7, 8]
Y = [2, 4, 7, 9, 9, 13, 14, 15]


def text_of(reply):
    assert reply.status_code == 200, reply.text[:500]
    return " ".join(ElementTree.fromstring(reply.content).itertext())


def rows_of(spec, series=None):
    layers = [layer for panel in spec.get("concat", [spec]) for layer in panel["layer"]]
    rows = [row for layer in layers for row in layer.get("data", {}).get("values", [])]
    return [row for row in rows if series in (None, row.get("series"))]


def spec_of(api, route, query="", **body):
    return api.result(api.http.post(f"{route}?format=vega&{query}", json=body))


@pytest.mark.parametrize(
    ("path", "plot"), [(one.path, plot) for one in OPERATIONS for plot in pictures_of(one.result_type) or [None]]
)
def test_every_picture_of_every_route_is_drawn(api, path, plot):
    assert text_of(api.http.post(f"{path}?format=svg&plot={plot}", json=EXAMPLES[path] | NEEDS.get(plot, {})))


@pytest.mark.parametrize(
    ("route", "body"),
    [
        ("/distributions/summarize", {"data": {ODD_NAME: Y}}),
        ("/distributions/summarize", {"data": {"y": Y, "g": [ODD_NAME, "__proto__"] * 4}, "by": "g"}),
        ("/regression/linear", {"data": {"x": X, "y": Y, "g": [ODD_NAME, "toString"] * 4}, "formula": "y ~ ."}),
        ("/regression/polynomial", {"data": {ODD_NAME: X, "y\0": Y}, "x": ODD_NAME, "y": "y\0", "degree": 1}),
        ("/regression/forest", {"data": {ODD_NAME: X, "y": Y}, "formula": "y ~ ."}),
        ("/montecarlo/simulate", {"inputs": {"x": dist("normal", mean=0, sd=1)}, "outputs": {ODD_NAME: "x"}}),
    ],
)
def test_a_name_stays_text(api, route, body):
    assert ODD_NAME in text_of(api.http.post(route + "?format=svg", json=body))


@pytest.mark.parametrize(
    ("route", "body"),
    [
        ("/distributions/evaluate", {"distribution": dist("bernoulli", p=1)}),
        ("/distributions/evaluate", {"distribution": dist("cauchy", location=1e300, scale=1e299), "between": {}}),
        ("/distributions/evaluate", {"distribution": dist("beta", alpha=0.01, beta=0.01), "between": {"low": 2}}),
        ("/distributions/evaluate", {"distribution": dist("poisson", rate=1e12)}),
        ("/distributions/evaluate", {"distribution": {"family": "empirical", "values": [0.5, 2.5]}}),
        ("/distributions/sample", {"distribution": dist("normal", mean=0, sd=1e-300), "n": 1, "bins": 10_000}),
        ("/distributions/summarize", {"data": [3, 3]}),
        ("/distributions/fit", {"data": [1, 2], "family": "uniform"}),
        ("/distributions/fit", {"data": [0, 0, 0], "family": "poisson"}),
        (
            "/distributions/fit",
            {"data": {"a": [1, None], "b": [3, 2]}, "censoring": {"low": "a", "high": "b"}, "family": "exponential"},
        ),
        ("/distributions/rank", {"data": Y}),
        ("/montecarlo/simulate", {"inputs": {"x": 3}, "outputs": {"y": "x"}, "n": 1}),
        ("/montecarlo/simulate", {"inputs": {"x": dist("student_t", df=1)}, "outputs": {"y": "x"}, "n": 3e6}),
        ("/montecarlo/integrate", {"integrand": "0", "bounds": {"x": {}}}),
        ("/montecarlo/integrate", {"integrand": "1/sqrt(x)", "bounds": {"x": {"low": 0, "high": 1}}}),
        ("/montecarlo/integrate", {"integrand": "x", "bounds": {"x": {"low": 1, "high": 1}}}),
        ("/regression/linear", {"data": {"x": [1, 2], "y": [3, 3]}, "formula": "y ~ x"}),
        ("/regression/linear", {"data": {"y": Y}, "formula": "y ~ 1"}),
        ("/regression/linear", {"data": {"x": X, "y": Y}, "formula": "log(y) ~ C(x > 4)", "weights": "x"}),
        ("/regression/glm", {"data": {"x": X, "y": Y}, "formula": "y ~ 1", "family": "poisson", "offset": "log(x)"}),
        ("/regression/glm", {"data": {"x": X, "n": Y}, "formula": "x ~ 1", "family": "binomial", "trials": "n"}),
        ("/regression/tree", {"data": {"x": X, "y": [1] * 8}, "formula": "y ~ x"}),
        ("/regression/compare", {"data": {"x": X, "y": [*"aaaabbab"]}, "formula": "y ~ x", "depths": [1], "folds": 2}),
        ("/regression/compare", {"data": {"x": X, "y": Y}, "formula": "y ~ x", "depths": [1, 2], "folds": 2}),
    ],
)  # fmt: skip
def test_an_extreme_result_still_has_its_pictures(api, route, body):
    *earlier, (last, result) = events(api.http.post(route + "?format=events&pictures=true", json=body))
    assert last == "result", result
    assert "picture" in dict(earlier)
    assert text_of(api.http.post(route + "?format=svg", json=body))


def test_the_bands_drawn_are_those_predicted(api):
    body = {"data": {"x": X, "y": Y}, "formula": "y ~ x", "confidence": 0.8}
    band = rows_of(spec_of(api, "/regression/linear", **body), "80% for a new observation")
    predicted = api.post("/regression/linear", **body, predict={"x": [row["x"] for row in band]})["predictions"]
    assert [row["y"] for row in band] == close(predicted["pred_high"])


@pytest.mark.parametrize(("scale", "total"), [("counts", 10**6), ("proportions", 1)])
def test_bars_and_their_ideal_share_a_scale(api, scale, total):
    body = {"distribution": dist("uniform", low=0, high=1), "n": 10**6, "bins": 1000, "return_values": False}
    spec = spec_of(api, "/distributions/sample", f"scale={scale}", **body)
    bars = [row["y"] for row in rows_of(spec, "draws")]
    assert (sum(bars), rows_of(spec, "ideal")[5]["y"]) == close((total, total / len(bars)), 1e-3)


def test_many_points_make_a_small_picture_that_keeps_its_outlier(api):
    x, y = np.random.default_rng(1).normal(size=(2, 100_000))
    y[12_345] = 40
    body = {"data": {"x": x.tolist(), "y": y.tolist(), "g": [*"abcdefghijklmnopqrst"] * 5000}, "formula": "y ~ x"}
    rows = rows_of(spec_of(api, "/regression/linear", **body))
    assert max(row["y"] for row in rows) == 40
    assert max(len(rows), len(rows_of(spec_of(api, "/regression/linear", **body, by="g")))) < 5000


def test_a_wrong_choice_is_refused_by_name(api):
    route = "/montecarlo/simulate?format=svg&"
    for query, words in (("plot=pie", "'tornado'"), ("output=nil", "'nil'"), ("sacle=counts", "'scale'")):
        assert words in api.problem(api.http.post(route + query, json=EXAMPLES["/montecarlo/simulate"]))["detail"]


def test_kaplan_meier():
    steps = empirical_cdf(Sample(Observed(np.array([1.0, 3, 3])), above=Observed(np.array([2.0, 3]))))
    assert steps.shares.tolist() == close([1 / 5, 1 - 4 / 5 * 1 / 3])


def test_quantile_plots_keep_both_tails():
    assert set(marks.ranks_with_tails(10**6)) >= {0, 1, 2, 10**6 - 2, 10**6 - 1}
