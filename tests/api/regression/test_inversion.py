import numpy as np
import pytest
from scipy import stats

from tests.support import by_term, close, interval, warned

ROUTE = "/regression/invert"
X = np.linspace(1, 10, 12)
NOISE = np.random.default_rng(3).normal(0, 0.2, X.size)


def model_of(api, route, y, x=X, **options):
    return api.post(f"/regression/{route}", data={"x": x.tolist(), "y": y.tolist()}, **options)["model"]


def exact(curve, low, high):
    """A stored curve times a parameter that is 1."""
    fields = {"format": 1, "kind": "nonlinear", "response": {"name": "y"}, "terms": ["a"], "estimates": [1]}
    fields |= {"covariance_root": [[0.001]], "noise": {"scale": 0.001}, "variables": {"x": "x"}}
    return fields | {"curve": f"a*({curve})", "predictors": [{"name": "x", "low": low, "high": high}]}


def roots(api, model, y, **options):
    results = api.post(ROUTE, model=model, y=y, **options)["results"]
    return [[root["estimate"] for root in one["roots"]] for one in results]


@pytest.mark.parametrize(
    ("reading", "target", "share"), [(9, "observation", 1), ([8, 10], "observation", 0.5), (9, "mean", 0)]
)
@pytest.mark.parametrize("origin", [0, 1.7e9])
def test_a_line_has_fiellers_interval(api, reading, target, share, origin):
    y = 1 + 2 * X + NOISE
    (slope, intercept), [rss], *_ = np.polyfit(X - X.mean(), y, 1, full=True)
    variance, squares, rise = rss / 10, X.var() * 12, 9 - intercept
    reach = stats.t.ppf(0.975, 10) ** 2 * variance
    ends = np.sort(np.roots([slope**2 - reach / squares, -2 * slope * rise, rise**2 - reach * (share + 1 / 12)]))
    model = model_of(api, "polynomial", y, X + origin, degree=1)
    [[root]] = (one["roots"] for one in api.post(ROUTE, model=model, y=[reading], target=target)["results"])
    found = np.array([root["estimate"], *interval(root)]) - origin - X.mean()
    assert found == pytest.approx([rise / slope, *ends], abs=1e-10 + 1e-15 * origin)
    assert root["std_error"] == close(
        np.sqrt(variance * (share + 1 / 12 + (rise / slope) ** 2 / squares)) / slope, 1e-5
    )


@pytest.mark.parametrize(
    ("curve", "ends", "y", "expected"),
    [
        ("(x - 1.234)^2", (0, 3), 0, [1.234]),
        ("5 + (x - 1.234)^2", (0, 3), 5, [1.234]),
        ("(x - 1.234)^2", (0, 3), 1e-12, [1.233999, 1.234001]),
        ("(x - 1.234)^2", (0, 3), -1e-9, []),
        ("abs(x - 1.234)", (0, 3), 0, [1.234]),
        ("(x - 1)*(x - 1.0001)*(x - 1.0002)", (0, 3), 0, [1, 1.0001, 1.0002]),
        ("5 + 2*x", (-1, 3), 5, [0]),
        ("5*exp(-x)", (0, 3), 5, [0]),
        ("5 + sqrt(x)", (1, 3), 5, [0]),
        ("x^2", (1, 3), 9, [3]),
        ("x^2", (1, 3), 0.25, [0.5]),
        ("sin(x)", (1, 5000), 0, np.pi * np.arange(1, 1592)),
        ("1/(x - 1.234)", (0, 3), 0, []),
        ("1/(x - 1.234)", (0, 3), 1e5, [1.23401]),
        ("if(x < 1.234, x, x + 1)", (0, 3), 2, []),
        ("sqrt(x - 0.123)", (1, 3), 1e-3, [0.123001]),
        ("log(x)", (1, 3), -100, [np.exp(-100)]),
        ("log(x)", (1, 3), 100, [np.exp(100)]),
        ("exp(-x)", (1, 3), 0, []),
        ("x/(1 + abs(x))", (1, 3), 1, []),
        ("x/(1e-9 + x)", (0, 1), 0.5, [1e-9]),
    ],
)
def test_every_root_and_no_false_one(api, curve, ends, y, expected):
    assert roots(api, exact(curve, *ends), [y]) == [close(list(expected), 2e-8)]


def test_statuses_and_the_search_range(api):
    square = exact("x^2", 1, 3)
    result = api.post(ROUTE, model=square, y=[4, 16, -1])
    assert [one["status"] for one in result["results"]] == ["ok", "extrapolated", "no_root"]
    assert warned(result) == {"extrapolation"}
    assert roots(api, square, [4, 100], search={"low": -5, "high": 5}) == [close([-2, 2]), []]
    assert roots(api, square, [4], search={"high": 0}) == [close([-2])]


def test_a_saturation_curve_is_not_followed_through_its_pole(api):
    assert roots(api, exact("x/(2 + x)", 1, 10), [1.2, 0.9, -0.1]) == [[], close([18]), close([-2 / 11])]


def test_an_interval_stops_at_the_domains_edge_or_not_at_all(api):
    low, high = api.post(ROUTE, model=exact("1/(1 + (2/x)^1.5)", 0, 10), y=[0.001, 0.999])["results"]
    assert (low["roots"][0]["conf_low"], high["roots"][0]["conf_high"]) == (0, None)


def test_many_unknowns_end_where_their_prediction_bands_do(api):
    model = model_of(api, "nonlinear", 30 * X / (3 + X) + NOISE, curve="michaelis_menten", weights="1/fitted")
    readings = np.linspace(8, 22, 500).tolist()
    found = [one["roots"][0] for one in api.post(ROUTE, model=model, y=readings)["results"]]
    for end, band in [("estimate", "estimate"), ("conf_low", "pred_high"), ("conf_high", "pred_low")]:
        predicted = api.post("/regression/predict", model=model, data={"x": [root[end] for root in found]})
        assert predicted[band] == close(readings, 1e-10)


def test_the_median_dose_of_a_logistic_regression(api):
    data = {"x": [1, 2, 3, 4, 5], "dead": [1, 4, 9, 13, 18], "n": [20] * 5}
    fit = api.post("/regression/glm", data=data, formula="dead ~ x", family="binomial", trials="n")
    intercept, slope = by_term(fit).values()
    gradient = np.array([-1 / slope, intercept / slope**2])
    [root] = api.post(ROUTE, model=fit["model"], y=[0.5])["results"][0]["roots"]
    assert root["estimate"] == close(-intercept / slope, 1e-10)
    assert root["std_error"] == close(np.sqrt(gradient @ fit["covariance"] @ gradient), 1e-6)


@pytest.mark.parametrize("confidence", [0.5, 0.95])
def test_an_observed_share_adds_its_binomial_variance(api, confidence):
    data = {"x": [1, 2, 3, 4, 5], "dead": [1, 4, 9, 13, 18], "n": [20] * 5}
    fit = api.post("/regression/glm", data=data, formula="dead ~ x", family="binomial", trials="n")
    result = api.post(ROUTE, model=fit["model"], y=[0.3, 6], at={"n": 10}, confidence=confidence)
    [root], of_a_count = (one["roots"] for one in result["results"])
    row = np.array([1, root["estimate"]])
    variance_of_logit = row @ fit["covariance"] @ row + 1 / (10 * 0.3 * 0.7)
    assert root["std_error"] == close(np.sqrt(variance_of_logit) / by_term(fit)["x"], 1e-6)
    assert of_a_count == []
    assert "Divide a count" in result["warnings"][0]["message"]


@pytest.mark.parametrize(
    ("curve", "y", "slope"),
    [
        ("5 + 2*x", 5, 2),
        ("5 + 2*x", 5 + 2e-15, 2),
        ("5 + 2*x", 5 + 1e-9, 2),
        ("x^3", 1e-21, 3e-14),
        ("log(x)", -100, np.exp(100)),
        ("log(x)", 100, np.exp(-100)),
    ],
)
def test_standard_errors_hold_near_0_and_far_out(api, curve, y, slope):
    [root] = api.post(ROUTE, model=exact(curve, -1, 3), y=[y], target="mean")["results"][0]["roots"]
    assert root["std_error"] == close(0.001 * abs(y) / slope, 1e-5)


def test_a_level_stretch_is_pointed_out(api):
    hinge = exact("max(x - 1, 0)", 0, 3)
    assert [warned(api.post(ROUTE, model=hinge, y=[y])) for y in (0, 1)] == [{"undefined"}, set()]


def test_other_predictors_are_held(api):
    data = {
        "x": X.tolist(),
        "z": NOISE.tolist(),
        "g": list("ab" * 6),
        "y": (2 * X + NOISE + np.arange(12) % 2).tolist(),
    }
    model = api.post("/regression/linear", data=data, formula="y ~ x + z + g")["model"]
    assert roots(api, model, [9], at={"z": 0, "g": "b"}) == [close([4], 1e-9)]
    for options, words in [
        ({}, "`variable`"),
        ({"variable": "x"}, "'z', 'g'"),
        ({"variable": "g"}, "not a numeric"),
        ({"at": {"z": 0, "g": "c"}}, "'a', 'b'"),
        ({"at": {"z": "high", "g": "a"}}, "numbers"),
    ]:
        assert words in api.refused(ROUTE, model=model, y=[9], **options)["detail"]


def test_a_penalized_fit_has_roots_without_intervals(api):
    model = model_of(api, "penalized", 2 * X, formula="y ~ x", l1_ratio=0, alpha=1)
    [root] = api.post(ROUTE, model=model, y=[11])["results"][0]["roots"]
    assert (root["estimate"], interval(root)) == (close(5.5), [None, None])


def test_what_has_no_curve_is_refused(api):
    assert "no smooth curve" in api.refused(ROUTE, model=model_of(api, "tree", X, formula="y ~ x"), y=[1])["detail"]
    by_level = model_of(api, "linear", X, X // 4, formula="y ~ C(x)")
    api.refused(ROUTE, model=by_level, y=[1])
    api.refused(ROUTE, model=exact("x", 0, 1), y=[[]])
    assert api.refused(ROUTE, model=exact("sin(x)", 0, 1e9), y=[0])["code"] == "limit"


def test_rounding_near_0_does_not_repeat_a_root(api):
    x = np.arange(11.0)
    model = model_of(api, "polynomial", 1 + x / 1000 + x**4, x, degree=4)
    at_0 = api.post("/regression/predict", model=model, data={"x": [0]})["estimate"]
    assert roots(api, model, at_0) == [[0]]


@pytest.mark.parametrize("seed", range(60))
def test_a_multiple_root_is_given_once_even_at_an_end_of_the_data(api, seed):
    rng = np.random.default_rng(seed)
    x, origin, level = np.arange(rng.integers(8, 25)) * 1.0, rng.choice([0, 2000, 1e6]), float(rng.integers(-5, 6))
    zeros = rng.choice([x[0], x[-1], x[3]], rng.integers(2, 5))
    model = model_of(api, "polynomial", level + np.prod(x[:, None] - zeros, axis=1), x + origin, degree=zeros.size)
    [found] = roots(api, model, [level])
    assert np.array(found) - origin == pytest.approx(np.unique(zeros), abs=0.01)


@pytest.mark.parametrize("degree", [2, 3, 5])
@pytest.mark.parametrize("target", ["mean", "observation"])
def test_a_band_that_never_leaves_the_reading_has_no_end(api, degree, target):
    """The top power is not significant, so far out the band holds every value, until the powers overflow."""
    y = 0.1 * X + 3 * NOISE
    result = api.post(ROUTE, model=model_of(api, "polynomial", y, degree=degree), y=[0.55], target=target)
    top, covariance = np.polyfit(X, y, degree, cov=True)
    assert abs(top[0]) < stats.t.isf(0.025, X.size - degree - 1) * covariance[0, 0] ** 0.5
    ends = [end for root in result["results"][0]["roots"] for end in interval(root)]
    assert None in ends
    assert all(end is None or abs(end) < 100 for end in ends)
    assert "unbounded" in warned(result)


def test_the_variable_may_be_named_in_another_case(api):
    assert roots(api, exact("2*x", 0, 9), [4], variable="X") == [[close(2)]]
