"""Expected values are R's printed output, closed forms, or SciPy's densities at the reported fit."""

import json

import numpy as np
import pytest
from scipy import optimize, special, stats

from tests.support import ROOT, by_term, close, interval, pitfall, warned

GLM, PREDICT = "/regression/glm", "/regression/predict"
OUTCOMES = {"x": [1, 2, 3, 4, 5, 6], "y": [0, 1, 0, 0, 1, 1]}
CLAIMS = {"g": [*"aabb"], "years": [10, 30, 5, 15], "claims": [3, 9, 8, 16]}
MEANS = {
    "logit": special.expit,
    "probit": special.ndtr,
    "cloglog": stats.gumbel_l.cdf,
    "log": np.exp,
    "identity": np.positive,
    "inverse": np.reciprocal,
}


def fit(api, data, family="binomial", formula="y ~ x", **options):
    data = {name: np.asarray(values).tolist() for name, values in data.items()}
    return api.post(GLM, data=data, formula=formula, family=family, **options)


def values(result, field="estimate"):
    return np.array(list(by_term(result, field).values()))


def test_gamma_as_r_prints_it(api):  # the clotting times in the help page of R's glm
    data = {"u": [5, 10, 15, 20, 30, 40, 60, 80, 100], "y": [118, 58, 42, 35, 27, 25, 21, 19, 18]}
    result = fit(api, data, "gamma", "y ~ log(u)")
    assert values(result) == close([-0.0165544, 0.0153431], 1e-5)
    assert values(result, "std_error") == close([0.0009275, 0.0004150], 2e-4)
    assert values(result, "p_value") == close([4.28e-7, 2.75e-9], 2e-3)
    found = [result[name] for name in ("dispersion", "null_deviance", "deviance", "aic")]
    assert found == close([0.002446059, 3.51283, 0.01673, 37.99], 5e-5)


def test_poisson_as_r_prints_it(api):  # Dobson's trial, from the same page
    data = {"y": [18, 17, 15, 20, 10, 20, 25, 13, 12], "outcome": [1, 2, 3] * 3, "treatment": [*"aaabbbccc"]}
    result = fit(api, data, "poisson", "y ~ C(outcome) + treatment", return_residuals=True)
    assert [result[name] for name in ("null_deviance", "deviance", "aic")] == close([10.5814, 5.1291, 56.761], 1e-5)
    assert result["fitted"] == close([21, 40 / 3, 47 / 3] * 3)
    assert result["deviance_residuals"][:2] == close([-0.67125, 0.96272], 1e-5)
    assert (result["df_null"], result["df_residual"], result["warnings"]) == (8, 4, [])


def law_of(family, mean, trials, size):
    if family == "binomial":
        return stats.binom(trials, mean)
    if family == "gamma":
        return stats.gamma(size, scale=mean / size)
    return stats.poisson(mean) if family == "poisson" else stats.nbinom(size, size / (size + mean))


@pytest.mark.parametrize(
    ("family", "link"),
    [("binomial", link) for link in ("logit", "probit", "cloglog", "log", "identity")]
    + [(one, link) for one in ("poisson", "gamma", "negative_binomial") for link in ("log", "identity", "inverse")],
)
def test_every_family_and_link_reaches_the_maximum(api, family, link):
    rng = np.random.default_rng(1)
    x, offset, trials = rng.uniform(0, 1, 80), rng.uniform(0, 0.02, 80), rng.integers(1, 9, 80)
    y = law_of(family, 0.25 + 0.4 * x if family == "binomial" else 3 + 6 * x, trials, 3).rvs(random_state=rng)
    named = {"trials": "m"} if family == "binomial" else {}
    result = fit(api, {"x": x, "y": y, "o": offset, "m": trials}, family, link=link, offset="o", **named)
    size = result["size"]["estimate"] if "size" in result else 80 / result["deviance"]

    def height(intercept, slope, size):
        law = law_of(family, MEANS[link](intercept + slope * x + offset), trials, size)
        return (law.logpdf(y) if family == "gamma" else law.logpmf(y)).sum()

    best, errors = np.append(values(result), size), values(result, "std_error")
    assert result["log_likelihood"] == close(height(*best), 1e-11)
    assert result["aic"] == close(2 * (2 + (family in ("gamma", "negative_binomial"))) - 2 * height(*best), 1e-11)
    for step in np.diag([*errors, size * (family == "negative_binomial")]) * 1e-4:
        assert abs(height(*best + step) - height(*best - step)) < 1e-10

    predictor, design = best[0] + best[1] * x + offset, np.array([x**0, x])
    slopes = (MEANS[link](predictor + 1e-6) - MEANS[link](predictor - 1e-6)) / 2e-6 * (trials if named else 1)
    variances = law_of(family, MEANS[link](predictor), trials, 1 / result["dispersion"] if family == "gamma" else size)
    assert result["covariance"] == close(np.linalg.inv(design * slopes**2 / variances.var() @ design.T), 1e-7)


def test_rates_with_an_offset(api):
    result = fit(api, CLAIMS, "poisson", "claims ~ .", offset="log(years)")
    assert by_term(result) == close({"intercept": np.log(0.3), "g[b]": np.log(4)})
    claims = np.array(CLAIMS["claims"])
    assert result["null_deviance"] == close(2 * claims @ np.log(claims / (0.6 * np.array(CLAIMS["years"]))))
    assert result["equation"] == "log(claims) = -1.20397 + 1.38629*g[b] + log(years)"


@pytest.mark.parametrize("stored", [True, False])
def test_predictions_of_a_stored_model(api, stored):
    model = json.loads((ROOT / "tests/stored_models/glm.json").read_text())
    if not stored:
        model = fit(api, CLAIMS, "poisson", "claims ~ g", offset="log(years)")["model"]
    found = api.post(PREDICT, model=model, data={"g": ["b", None], "years": [10, 10]})
    factor = np.exp(stats.norm.isf(0.025) / np.sqrt(24))
    assert [found[name][0] for name in ("estimate", "conf_low", "conf_high")] == close([12, 12 / factor, 12 * factor])
    # A count whose rate is known from 24 events is negative binomial.
    assert [found["pred_low"][0], found["pred_high"][0]] == pytest.approx(stats.nbinom(24, 2 / 3).interval(0.95), abs=1)
    assert found["pred_low"][1] is None
    for damage in ({"link": "logit"}, {"offset": "log("}, {"trials": "years"}, {"estimates": [1.0]}):
        assert api.refused(PREDICT, model=model | damage, data=CLAIMS)["code"] == "invalid_model"


@pytest.mark.parametrize("family", ["poisson", "negative_binomial", "gamma"])
def test_a_new_observation_is_less_certain_than_its_mean_however_far_out(api, family):
    data = {"x": [1, 2, 3, 4, 5, 6], "y": [1, 9, 2, 26, 9, 44]}
    found = fit(api, data, family, link="log", predict={"x": [-40, 3, 8, 20]})["predictions"]
    assert (np.array(found["pred_high"]) > np.array(found["conf_high"]) - 0.5).all()
    assert (np.array(found["pred_low"]) - 0.5 < found["conf_low"]).all()


def test_trials_give_probabilities(api):
    data = {"x": [*"abb"], "y": [5, 30, 0], "m": [20, 40, 0]}
    result = fit(api, data, trials="m", predict={"x": ["b", "b", "b"], "m": [1, 1000, None]})
    found = result["predictions"]
    assert (result["n"], found["estimate"]) == (2, close([0.75] * 3))
    # One trial can go either way, and a thousand add little to the interval of the probability, 0.595 to 0.860.
    assert found["pred_low"] == [0, pytest.approx(0.59, abs=0.01), None]
    assert found["pred_high"] == [1, pytest.approx(0.86, abs=0.01), None]


def test_text_and_boolean_responses(api):
    plain, words = values(fit(api, OUTCOMES)), [("no", "yes")[y] for y in OUTCOMES["y"]]
    assert values(fit(api, OUTCOMES | {"y": [y == 1 for y in OUTCOMES["y"]]})) == close(plain)
    assert values(fit(api, OUTCOMES | {"y": words}, reference={"y": "yes"})) == close(-plain)
    result = fit(api, OUTCOMES | {"y": words}, predict={"x": [1, 6, None]})
    assert (result["success"], result["predictions"]["label"]) == ("yes", ["no", "yes", None])
    assert result["predictions"]["probabilities"]["yes"][0] == close(special.expit(plain.sum()))


@pytest.mark.parametrize(("unit", "origin"), [(1e300, 0), (1e-300, 0), (1, 1.7e9)])
def test_predictors_in_any_units(api, unit, origin):
    plain, moved = fit(api, OUTCOMES), fit(api, OUTCOMES | {"x": np.array(OUTCOMES["x"]) * unit + origin})
    for field in ("estimate", "std_error"):
        assert by_term(moved, field)["x"] * unit == close(by_term(plain, field)["x"], 1e-9)


@pytest.mark.parametrize(("link", "power"), [("identity", 1), ("inverse", -1)])
@pytest.mark.parametrize("unit", [1e300, 1e-300])
def test_a_gamma_response_in_any_units(api, link, power, unit):
    x, y = [1, 2, 3, 4, 5], np.array([1, 3, 2, 5, 6.0])
    plain, scaled = (fit(api, {"x": x, "y": y * one}, "gamma", link=link) for one in (1, unit))
    assert values(scaled, "conf_high") == close(values(plain, "conf_high") * unit**power, 1e-9)
    assert scaled["log_likelihood"] == close(plain["log_likelihood"] - 5 * np.log(unit))


def test_counts_of_very_different_sizes(api):
    result = fit(api, {"x": [*"aabb"], "y": [1, 2, 1e15, 1e15 + 4e7]}, "poisson")
    assert values(result) == close([np.log(1.5), np.log((1e15 + 2e7) / 1.5)])
    assert result["deviance"] == close(2 * np.log(2 / 3) + 4 * np.log(4 / 3) + 0.8, 1e-6)


def test_a_collinear_column_is_left_out(api):
    result = fit(api, OUTCOMES | {"z": [2 * x for x in OUTCOMES["x"]]}, formula="y ~ x + z")
    assert by_term(result) == pytest.approx(by_term(fit(api, OUTCOMES)) | {"z": None})
    assert (result["df_residual"], warned(result)) == (4, {"collinear"})


@pytest.mark.parametrize("degree", [1, 12])
def test_many_rows_solve_the_score_equations(api, degree):
    rng = np.random.default_rng(2)
    x = rng.uniform(-1, 1, 20_000)
    y = rng.binomial(1, special.expit(3 * x))
    result = fit(api, {"x": x, "y": y}, formula=f"y ~ poly(x, {degree})", return_residuals=True)
    assert np.abs(result["residuals"] @ np.polynomial.legendre.legvander(x, degree)).max() < 1e-7


@pytest.mark.parametrize("far", [100, 600, 5000])
def test_a_far_row_that_the_sample_of_many_rows_misses(api, far):
    rng = np.random.default_rng(3)
    x = rng.normal(size=12_000)
    y = rng.poisson(np.exp(1 + x))
    x[-1] = far
    residuals = fit(api, {"x": x, "y": y}, "poisson", return_residuals=True)["residuals"]
    assert np.abs([x**0, x] @ np.array(residuals)).max() < 1e-5


def test_a_level_too_rare_for_the_sample_of_many_rows(api):
    groups, counts = np.repeat([*"abcd"], [19_997, 1, 1, 1]), np.arange(20_000) % 5 + 1
    result = fit(api, {"x": groups, "y": counts}, "poisson")
    common = counts[:-3].mean()
    assert values(result) == close(np.log([common, *counts[-3:] / common]), 1e-8)


@pytest.mark.parametrize(
    ("family", "data", "named"),
    [
        ("binomial", pitfall("logistic-separation")[0]["data"], "'flag'"),
        ("binomial", {"x": [1, 2, 3, 4], "y": [0, 0, 1, 1]}, "'x'"),
        ("binomial", {"x": [1, 2, 3, 3, 4], "y": [0, 0, 0, 1, 1]}, "'x'"),
        ("binomial", {"a": [1, 2, 3, 2, 3, 4], "b": [3, 2, 1, 3, 2, 1], "y": [0, 0, 0, 1, 1, 1]}, "'a', 'b'"),
        (
            "binomial",  # the first three rows lie on one line in decimals, but not in doubles
            {"a": [1e5 + 0.1, 1e5 + 0.2, 1e5 + 0.3, 1e5, 1e5 + 1], "b": [0.3, 0.2, 0.1, 0, 1], "y": [1, 0, 1, 0, 1]},
            "'a', 'b'",
        ),
        ("binomial", {"x": [1, 2, 3], "y": ["no"] * 3}, "same outcome"),
        ("poisson", {"g": [*"aabbcc"], "y": [0, 0, 1, 2, 3, 1]}, "row 1 and 1 more"),
        ("negative_binomial", {"g": [*"aabbcc"], "y": [1, 9, 0, 0, 3, 1]}, "'g[b]'"),
    ],
)
def test_separation_is_refused_by_name(api, family, data, named):
    problem = api.refused(GLM, data=data, formula="y ~ .", family=family)
    assert problem["code"] == "separation"
    assert named in problem["detail"]


def test_a_strong_effect_is_no_separation(api):
    overlap = 1e-9
    result = fit(api, {"x": [-1, 0, overlap, 1], "y": [0, 1, 0, 1]})
    assert by_term(result)["x"] == close(np.log(4 / overlap), 1e-6)  # where 2 exp(-slope) = overlap / 2
    far = fit(api, {"x": [*OUTCOMES["x"], 1e9], "y": [*OUTCOMES["y"], 1]})
    assert values(far) == close(values(fit(api, OUTCOMES)), 1e-6)


def test_a_maximum_on_the_edge_has_no_standard_errors(api):
    result = fit(api, {"x": [0, 1, 2, 3], "y": [0, 0, 3, 9]}, "poisson", link="identity")
    assert values(result) == pytest.approx([0, 2], abs=1e-8)
    assert (by_term(result, "std_error")["x"], "at_boundary" in warned(result)) == (None, True)


def test_the_size_of_a_negative_binomial(api):
    even = fit(api, {"x": [*"aabb"], "y": [4, 5, 9, 10]}, "negative_binomial")
    assert (even["size"]["estimate"], "at_boundary" in warned(even)) == (None, True)
    assert values(even) == close(np.log([4.5, 9.5 / 4.5]))
    # The large counts vary less than Poisson's, which makes an infinite size a local maximum.
    y, means = [0, 0, 30, 1, 0, 22, 0, 3, 1000, 1001], np.array([7] * 8 + [1000.5] * 2)

    def depth(size):
        return -stats.nbinom.logpmf(y, size, size / (size + means)).sum()

    size = fit(api, {"x": [*"aaaaaaaabb"], "y": y}, "negative_binomial")["size"]
    best = optimize.minimize_scalar(depth, bounds=(0.01, 10), options={"xatol": 1e-10}).x
    curvature = (depth(best + 1e-4) - 2 * depth(best) + depth(best - 1e-4)) / 1e-8
    assert [size["estimate"], size["std_error"]] == close([best, curvature**-0.5], 1e-5)
    assert "overdispersed" in warned(fit(api, {"x": [*"aaaaaaaabb"], "y": y}, "poisson"))


def test_profile_intervals(api):
    [intercept, _] = fit(api, {"x": [*"aabb"], "y": [1, 2, 7, 4]}, "poisson", intervals="profile")["coefficients"]
    expected = 2 * np.exp(interval(intercept))
    assert 2 * (3 * np.log(3 / expected) - 3 + expected) == close([stats.chi2.isf(0.05, 1)] * 2, 1e-6)
    assert expected[0] < 3 < expected[1]


def test_an_exact_gamma_fit_has_no_dispersion(api):
    result = fit(api, {"x": [1, 2, 3], "y": [2, 4, 8]}, "gamma", link="log")
    assert by_term(result)["x"] == close(np.log(2))
    assert [result["dispersion"], result["aic"], by_term(result, "p_value")["x"]] == [None] * 3


@pytest.mark.parametrize(
    ("options", "y", "said"),
    [
        ({"family": "binomial"}, [0, 2, 1], "`trials`"),
        ({"family": "binomial"}, [*"abc"], "two levels"),
        ({"family": "binomial", "trials": "x"}, [0, 3, 1], "row 2"),
        ({"family": "binomial", "reference": {"y": "c"}}, [*"aba"], "no level 'c'"),
        ({"family": "poisson"}, [1, 2.5, 3], "`offset`"),
        ({"family": "poisson", "link": "logit"}, [1, 2, 3], "does not suit"),
        ({"family": "poisson", "trials": "x"}, [1, 2, 3], "`binomial` alone"),
        ({"family": "poisson", "offset": "log(x - 1)"}, [1, 2, 3], "row 1"),
        ({"family": "gamma"}, [1, 0, 3], "above 0"),
    ],
)
def test_bad_input_says_what_to_do(api, options, y, said):
    assert said in api.refused(GLM, data={"x": [1, 2, 3], "y": y}, formula="y ~ x", **options)["detail"]


@pytest.mark.parametrize(
    ("family", "link", "y"),
    [
        ("gamma", "inverse", [0.2, 1.9, 0.4, 3.1, 0.6, 2.2, 1.5, 60]),
        ("gamma", "identity", [0.01, 3, 0.8, 9, 2, 14, 3, 8]),
        ("poisson", "identity", [0, 2, 1, 3, 2, 3, 4, 3]),
    ],
)
def test_profile_intervals_follow_a_link_that_can_leave_the_valid_means(api, family, link, y):
    x, y = np.arange(8), np.array(y)
    result = fit(api, {"x": x, "y": y}, family, link=link, intervals="profile")

    def deviance(intercept, slope):
        mean = MEANS[link](intercept + slope * x)
        return 2 * special.kl_div(*((1, y / mean) if family == "gamma" else (y, mean))).sum()

    factor = stats.t.isf(0.025, 6) if family == "gamma" else stats.norm.isf(0.025)
    for slope in interval(result["coefficients"][1]):
        least = max(0, -7 * slope)
        best = optimize.minimize_scalar(deviance, bounds=(least, least + 9), args=(slope,), options={"xatol": 1e-11})
        assert best.fun - result["deviance"] == close(factor**2 * result["dispersion"], 1e-5)


def test_the_equation_brackets_a_response_and_an_offset_that_are_sums(api):
    data = {"x": [1, 2, 3], "alive": [8, 5, 3], "n": [9, 9, 9]}
    equation = fit(api, data, formula="n - alive ~ x", trials="n", offset="-n/9")["equation"]
    assert equation.startswith("logit((n - alive)/n) = ")
    assert equation.endswith("*x + (-n/9)")


def test_profile_intervals_of_nearly_separated_rows(api):
    x, g = np.array([0.6, 1.5, 0.7, 3.1, 1.4, 1.8, 0.7, 0.2]), np.arange(8) % 2
    y = np.array([1, 0, 1, 1, 1, 0, 0, 0])
    result = fit(api, {"x": x, "g": g, "y": y}, formula="y ~ x + g", link="probit", intervals="profile")

    def deviance(others, place, value):
        return -2 * special.log_ndtr((2 * y - 1) * (np.insert(others, place, value) @ [x**0, x, g])).sum()

    for place, coefficient in enumerate(result["coefficients"]):
        rises = [optimize.minimize(deviance, [0, 0], (place, end)).fun for end in interval(coefficient)]
        assert rises == close([result["deviance"] + stats.chi2.isf(0.05, 1)] * 2, 1e-4)
