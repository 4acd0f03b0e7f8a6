import json

import numpy as np
import pytest
from scipy import optimize, stats

from tests.support import ROOT, by_term, close, interval, pitfall, warned

ROUTE = "/regression/nonlinear"
X = np.linspace(0.5, 10, 20)
Y = 1 + 6 * np.exp(-0.4 * X) + np.random.default_rng(5).normal(0, 0.1, X.size)
DECAY = {"data": {"x": X.tolist(), "y": Y.tolist()}, "formula": "y ~ c + a*exp(-k*x)"}


def decay(x, c, a, k):
    return c + a * np.exp(-k * x)


def with_y(y):
    return DECAY | {"data": {"x": X.tolist(), "y": list(map(float, y))}}


def values(fit, field="estimate"):
    return list(by_term(fit, field).values())


def by_scipy(y=Y, **options):
    return optimize.curve_fit(decay, X, y, [1, 6, 0.4], xtol=1e-14, ftol=1e-14, **options)


@pytest.mark.parametrize(
    "name",
    ["calendar-x", "exp-overflow", "tiny-units", "start-on-bound", "sine-local-minimum", "stderr-at-zero"],
)
def test_curves_that_trip_other_tools(api, name):
    given, right = pitfall(f"nls-{name}")
    bounds = {name: {"low": low, "high": high} for name, (low, high) in given.get("bounds", {}).items()}
    fit = api.post(ROUTE, data=given["data"], formula=f"y ~ {given['model']}", start=given.get("start"), bounds=bounds)
    assert by_term(fit) == pytest.approx(right["parameters"], rel=1e-6, abs=1e-12 * (name == "stderr-at-zero"))
    assert by_term(fit, "std_error") == close(right["std_errors"], 1e-3)
    assert fit["warnings"] == []


@pytest.mark.parametrize(
    ("options", "reference"),
    [
        ({}, {}),
        ({"weights": "1/x"}, {"sigma": np.sqrt(X)}),
        ({"sigma": "0.1*x"}, {"sigma": 0.1 * X, "absolute_sigma": True}),
    ],
)
def test_estimates_and_covariance(api, options, reference):
    fit, (estimates, covariance) = api.post(ROUTE, **DECAY, **options), by_scipy(**reference)
    assert values(fit) == close(estimates, 1e-6)
    assert np.array(fit["covariance"]) == close(covariance, 1e-4)


def test_weights_that_follow_the_fit_are_their_own_fixed_point(api):
    found = values(api.post(ROUTE, **DECAY, weights="1/fitted^2"))
    assert found == close(by_scipy(sigma=decay(X, *found))[0], 1e-6)


@pytest.mark.parametrize("loss", ["huber", "laplace", "student_t"])
@pytest.mark.parametrize("wild", [30, 1e9])
def test_a_wild_value_does_not_mislead_a_robust_fit(api, loss, wild):
    fit = api.post(ROUTE, **with_y(Y + wild * (np.arange(20) == 12)), loss=loss)
    assert values(fit) == close([1, 6, 0.4], 0.12)


def test_laplace_minimizes_absolute_residuals(api):
    def total(point):
        return np.abs(Y - decay(X, *point)).sum()

    found = values(api.post(ROUTE, **DECAY, loss="laplace"))
    assert total(found) <= optimize.minimize(total, found, method="Nelder-Mead", tol=1e-12).fun * (1 + 1e-9)


def test_profile_ends_raise_the_squares_by_students_factor(api):
    fit = api.post(ROUTE, **DECAY, intervals="profile")
    for k in interval(fit["coefficients"][2]):
        [rss] = np.linalg.lstsq(np.column_stack([np.ones(20), np.exp(-k * X)]), Y)[1]
        assert rss == close(fit["rss"] * (1 + stats.t.ppf(0.975, 17) ** 2 / 17), 1e-7)


def test_a_profile_may_have_no_end(api):
    data = {"x": [1, 2, 3, 4, 5, 6], "y": [1.1, 1.8, 3.2, 3.7, 4.9, 5.4]}
    fit = api.post(ROUTE, data=data, curve="michaelis_menten", intervals="profile")
    assert values(fit, "conf_high") == [None, None]
    assert min(values(fit, "conf_low")) > 0
    assert warned(fit) == {"unbounded"}


def test_an_estimate_on_a_bound_has_no_standard_error_but_a_profile(api):
    fit = api.post(ROUTE, **DECAY, bounds={"c": {"low": 1.2}}, intervals="profile")
    held = api.post(ROUTE, **DECAY, fixed={"c": 1.2})
    assert values(fit) == close([1.2, *values(held)], 1e-8)
    assert values(held) == close(optimize.curve_fit(lambda x, a, k: decay(x, 1.2, a, k), X, Y, [6, 0.4])[0], 1e-5)
    c = fit["coefficients"][0]
    assert (c["std_error"], c["conf_low"], warned(fit)) == (None, 1.2, {"at_boundary"})
    assert c["conf_high"] > 1.2
    assert (held["fixed"], held["df_residual"]) == ({"c": 1.2}, 18)


def test_a_threshold_lies_midway_and_has_no_standard_error(api):
    fit = api.post(ROUTE, data={"x": [1, 2, 3, 6, 7, 8], "y": [1, 2, 0, 9, 8, 10]}, formula="y ~ if(x < at, a, b)")
    assert by_term(fit) == close({"at": 4.5, "a": 1, "b": 9}, 1e-9)
    assert by_term(fit, "std_error")["at"] is None


def test_a_start_in_the_wrong_valley_is_overruled_with_a_warning(api):
    y = np.exp(-((X - 2) ** 2)) + 3 * np.exp(-((X - 8) ** 2))
    body = {"data": with_y(y)["data"], "curve": "gaussian_peak", "start": {"height": 1, "center": 2, "sd": 0.7}}
    fit, kept = (
        api.post(ROUTE, **body),
        api.post(ROUTE, **body, bounds={"center": {"high": 3}, "sd": {"low": 0, "high": 2}}),
    )
    assert [by_term(fit)["center"], by_term(kept)["center"]] == close([8, 2], 1e-3)
    assert (warned(fit), warned(kept)) == ({"method_changed"}, set())


def test_a_falling_dose_response_keeps_its_top_on_top(api):
    dose = np.array([0, 0.01, 0.1, 0.3, 1, 3, 10, 100])
    data = {"hill": dose.tolist(), "the response": (10 + 80 / (1 + (dose / 2) ** 1.5)).tolist()}
    fit = api.post(ROUTE, data=data, curve="logistic_4", x="hill", y="the response", predict={"hill": [0, 2]})
    assert by_term(fit) == close({"bottom": 10, "top": 90, "ec50": 2, "hill": -1.5}, 1e-9)
    assert fit["predictions"]["estimate"] == close([90, 50], 1e-9)
    assert fit["equation"] == "the response = 10 + (90 - 10)/(1 + (2/hill)^(-1.5))"


def test_the_equation_reads_as_written_with_e_in_both_meanings(api):
    fit = api.post(ROUTE, **with_y(-2 * np.exp(X / 4) - 3) | {"formula": "y ~ a*e^(-k*x) + e"})
    assert fit["equation"] == "y = -2*exp(1)^(0.25*x) - 3"


def test_a_category_may_change_a_parameter(api):
    data = {"x": [1, 2, 4, 8] * 2, "g": list("aaaabbbb"), "y": [v * x / (2 + x) for v in (5, 7) for x in (1, 2, 4, 8)]}
    fit = api.post(ROUTE, data=data, formula="y ~ (v + d*(g == 'b'))*x/(k + x)", predict={"x": [2], "g": ["b"]})
    assert by_term(fit) == close({"v": 5, "d": 2, "k": 2}, 1e-9)
    assert fit["predictions"]["estimate"] == close([3.5], 1e-9)


def test_a_constant_response_and_as_many_rows_as_parameters(api):
    flat = api.post(ROUTE, data={"x": [1, 2, 3], "y": [2, 2, 2]}, formula="y ~ a*exp(b*x)")
    assert values(flat) == pytest.approx([2, 0], abs=1e-12)
    exact = api.post(ROUTE, data={"x": [1, 2], "y": [2, 4]}, formula="y ~ a*exp(b*x)")
    assert (values(exact), values(exact, "std_error")) == (close([1, np.log(2)], 1e-9), [None, None])


def test_gradient_descent_takes_the_textbook_step(api):
    line = {"data": DECAY["data"], "formula": "y ~ b + m*x", "solver": "gradient_descent"}
    fit = api.post(ROUTE, **line, learning_rate=0.02)
    assert values(fit) == close(np.polyfit(X, Y, 1)[::-1], 1e-6)
    b = m = 0
    for _ in range(fit["trace"][1]["iteration"]):
        b, m = b + 0.04 * np.mean(Y - b - m * X), m + 0.04 * np.mean((Y - b - m * X) * X)
    assert fit["trace"][1]["parameters"] == close({"b": b, "m": m}, 1e-9)
    assert [fit["trace"][0]["loss"], fit["trace"][-1]["loss"]] == close([np.mean(Y**2), fit["mse"]], 1e-9)
    assert len(fit["trace"]) <= 200
    assert "diverged" in api.refused(ROUTE, **line, learning_rate=1)["detail"]


def test_gradient_descent_chooses_its_own_steps(api):
    fit = api.post(ROUTE, **DECAY, solver="gradient_descent", start={"k": 1})
    assert values(fit) == close(by_scipy()[0], 1e-5)


@pytest.mark.parametrize(
    ("changes", "code", "words"),
    [
        ({"formula": "y ~ d + a*exp(b*x + c)"}, "not_identifiable", "tell 'a', 'c' apart"),
        (with_y(X**2) | {"formula": "y ~ a*x/(k^2 + x)"}, "not_identifiable", "'k'"),
        (with_y(3 + 2 * X), "not_identifiable", "'a'"),
        (with_y(0 * X + 3), "not_identifiable", "'k'"),
        (with_y(0 * X), "not_identifiable", "'k'"),
        ({"data": {"x": [2, 2, 2, 2], "y": [1, 2, 3, 4]}}, "not_identifiable", "'k'"),
        ({"data": {"x": [1, 2], "y": [1, 2]}}, "not_identifiable", "2 rows"),
        ({"start": {"c": 9, "a": 1, "k": 3}, "max_iterations": 2}, "not_converged", "max_iterations"),
        ({"solver": "gradient_descent", "max_iterations": 2}, "not_converged", "max_iterations"),
        ({"data": {"x": (X + 2000).tolist(), "y": Y.tolist()}}, "not_finite", "(x - 2000.5)"),
        ({"formula": "y ~ a*log(-x)"}, "not_finite", "where 'x' is 0.5"),
        ({"formula": "y ~ a*(x - 2)^b"}, "not_finite", "where 'x' is 0.5"),
        ({"formula": "y ~ a*exp(k*X)"}, "expression", "only in case"),
        ({"formula": "y ~ a*exp(k*xx)"}, "expression", "'x'"),
        ({"formula": "y ~ a*y + x"}, "expression", "both sides"),
        ({"formula": "y ~ 2*x"}, "invalid", "no parameter"),
        ({"formula": "y ~ " + "+".join(f"b{i}*x" for i in range(101))}, "limit", "parameters"),
        ({"start": {"kk": 1}}, "invalid", "'k'"),
        ({"start": {"k": -1}, "bounds": {"k": {"low": 0}}}, "invalid", "outside its bounds"),
        ({"fixed": {"a": 1, "c": 1, "k": 1}}, "invalid", "nothing to fit"),
        ({"formula": None, "curve": "gompers"}, "invalid", "gompertz"),
        ({"curve": "sine"}, "invalid", "either"),
    ],
)
def test_refusals(api, changes, code, words):
    problem = api.refused(ROUTE, **DECAY | changes)
    assert (problem["code"], words in problem["detail"]) == (code, True), problem["detail"]


def test_the_catalogues_formulas_can_be_posted(api):
    curves = {one["curve"]: one for one in api.http.get("/regression/curves").json()["curves"]}
    fit = api.post(ROUTE, data=DECAY["data"], formula=curves["exponential_plateau"]["formula"])
    assert list(by_term(fit)) == curves["exponential_plateau"]["parameters"]
    assert by_term(fit)["rate"] == close(by_scipy()[0][2], 1e-6)


STORED = json.loads((ROOT / "tests/stored_models/nonlinear.json").read_text())


def test_the_stored_model_still_predicts(api):
    predicted = api.post("/regression/predict", model=STORED, data={"conc": [2]})
    assert predicted["estimate"] == close([0.5 + 10 * 2 / (2 + 2)])
    assert predicted["std_error"] == close([np.hypot(0.5 * 0.2 - 1.25 * 0.04, 1.25 * 0.1)])


@pytest.mark.parametrize(
    "damage", [{"curve": "Vmax*"}, {"curve": "other"}, {"curve": "Km"}, {"variables": {}}, {"fixed": {"Km": 1}}]
)
def test_a_damaged_model_is_refused(api, damage):
    assert api.refused("/regression/predict", model=STORED | damage, data={"conc": [2]})["code"] == "invalid_model"


def test_laplace_follows_the_curved_valley_of_calendar_years(api):
    y = 90 / (1 + np.exp(1.3 * (5 - X))) + np.random.default_rng(0).laplace(0, 1, X.size)
    request = {"formula": "y ~ top/(1 + a*exp(-k*x))", "loss": "laplace"}
    near, far = (api.post(ROUTE, data={"x": x.tolist(), "y": y.tolist()}, **request) for x in (X, 4 * X + 1980))
    assert far["error_scale"] == close(near["error_scale"], 1e-7)


def test_gradient_descent_crosses_a_narrow_valley(api):
    x = np.arange(2001.0, 2021)
    y = x - 2000 + np.random.default_rng(1).normal(size=20)
    fit = api.post(ROUTE, data={"x": x.tolist(), "y": y.tolist()}, formula="y ~ b*x + a", solver="gradient_descent")
    assert values(fit) == close(np.polyfit(x, y, 1).tolist(), 1e-5)


def test_no_warning_speaks_of_a_start_that_was_not_sent(api):
    x = np.arange(1.0, 13)
    y = (10 * np.exp(-x / 2) + 3 * np.exp(-x / 9)) * np.random.default_rng(8).lognormal(0, 0.3, x.size)
    fit = api.post(ROUTE, data={"x": x.tolist(), "y": y.tolist()}, curve="sine", weights="1/fitted^2")
    assert "start" not in json.dumps(fit["warnings"])


def unfinished_dose_response(seed):
    """A power law that bends upwards, which a logistic reaches only as its top and its ec50 go to infinity."""
    x = 3.0 ** np.arange(-7, 1)
    y = 5 + 60 * x**0.8 + 20 * x**3 + np.random.default_rng(seed).normal(0, 0.5, x.size)
    return {"data": {"x": x.tolist(), "y": y.tolist()}, "curve": "logistic_4"}


@pytest.mark.parametrize("seed", range(3))
def test_a_laplace_fit_that_runs_off_is_refused(api, seed):
    refusal = api.refused(ROUTE, **unfinished_dose_response(seed), loss="laplace")
    assert refusal["code"] in {"not_identifiable", "not_converged"}


@pytest.mark.parametrize("seed", range(3))
def test_a_refusal_does_not_blame_the_plateau_that_was_measured(api, seed):
    assert "'bottom'" not in api.refused(ROUTE, **unfinished_dose_response(seed))["detail"]


@pytest.mark.parametrize("loss", ["huber", "laplace", "student_t"])
def test_a_blank_group_does_not_fail_the_others(api, loss):
    x = np.arange(7.0)
    y = 5 * x / (2 + x) + np.random.default_rng(1).normal(0, 0.05, x.size)
    data = {"x": [*x, *x], "y": [*y, *0 * y], "well": ["a"] * 7 + ["blank"] * 7}
    sample, blank = api.post(ROUTE, data=data, curve="michaelis_menten", loss=loss, by="well")["groups"]
    assert (values(sample["result"]), blank["result"]) == (close([5, 2], 0.15), None)


def test_a_profile_that_levels_off_has_no_end(api):
    """A fast phase that is over by the second row can be ever larger and faster, at no further cost."""
    x = np.array([0.25, 0.5, 1, 1.5, 2, 3, 4, 6, 8, 12, 24])
    y = np.array([26.9, 19.5, 13.2, 7.8, 8.1, 12.0, 2.5, 4.9, 2.9, 0.8, 1.2])
    fit = api.post(ROUTE, data={"x": x.tolist(), "y": y.tolist()}, curve="biexponential", intervals="profile")
    limit = optimize.least_squares(lambda slow: slow[0] * np.exp(-slow[1] * x[1:]) - y[1:], [12, 0.2])
    assert 2 * limit.cost < fit["rss"] * (1 + stats.t.ppf(0.975, 7) ** 2 / 7)
    assert values(fit, "conf_high")[2:] == [None, None]


def test_a_steep_curve_has_its_midpoint_between_two_doses(api):
    data = {"x": [1, 2, 4, 8, 16, 32, 64], "y": [0.3, -0.2, 0.5, 9.4, 10.3, 9.6, 10.2]}
    _, ec50, hill = api.post(ROUTE, data=data, curve="hill", intervals="profile")["coefficients"]
    assert (interval(ec50), hill["conf_high"]) == (close([4, 8], 1e-3), None)
