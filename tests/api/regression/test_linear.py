"""Expected values are textbook matrix formulas and SciPy's distributions."""

import numpy as np
import pytest
from scipy import stats

from tests.support import by_term, close, pitfall, warned

ROUTE = "/regression/linear"
N = 48
GENERATOR = np.random.default_rng(1)
X, Z, SITE = GENERATOR.uniform(1, 9, N), GENERATOR.normal(size=N), np.arange(N) % 24
Y = 3 + 2 * X + Z + GENERATOR.normal(0, 0.3 * X)
DATA = {"x": X.tolist(), "z": Z.tolist(), "site": SITE.tolist(), "y": Y.tolist()}
DESIGN = np.column_stack([np.ones(N), X, Z])
LINE = {"x": [1, 2, 3, 4, 5, 6], "y": [2.1, 3.9, 6.2, 7.8, 10.1, 12.2]}


def values(fit, field="estimate"):
    return list(by_term(fit, field).values())


def least_squares(x, y):
    best = np.linalg.lstsq(x, y)[0]
    return best, y - x @ best, np.linalg.inv(x.T @ x)


def assert_inference(fit, best, covariance, df):
    errors = np.sqrt(covariance.diagonal())
    assert values(fit) == close(best.tolist(), 1e-10)
    np.testing.assert_allclose(fit["covariance"], covariance, 1e-10)
    assert values(fit, "p_value") == close((2 * stats.t.sf(abs(best / errors), df)).tolist(), 1e-9)
    assert values(fit, "conf_high") == close((best + stats.t.isf(0.025, df) * errors).tolist(), 1e-10)
    wald = best[1:] @ np.linalg.solve(covariance[1:, 1:], best[1:]) / 2
    assert [fit["f_statistic"], fit["f_p_value"]] == close([wald, stats.f.sf(wald, 2, df)], 1e-9)


@pytest.mark.parametrize("weights", [None, "1/x^2"])
@pytest.mark.parametrize("errors", [{}, {"std_errors": "hc3"}, {"cluster": "site"}], ids=str)
def test_standard_errors(api, weights, errors):
    roots = 1 / X if weights else np.ones(N)
    x = DESIGN * roots[:, None]
    best, residuals, inverse = least_squares(x, Y * roots)
    covariance, df = inverse * (residuals @ residuals) / (N - 3), N - 3
    if "std_errors" in errors:
        scores = x * (residuals / (1 - (x @ inverse @ x.T).diagonal()))[:, None]
        covariance = inverse @ scores.T @ scores @ inverse
    if "cluster" in errors:
        scores = np.array([residuals[site == SITE] @ x[site == SITE] for site in range(24)])
        covariance, df = inverse @ scores.T @ scores @ inverse * 24 / 23 * (N - 1) / (N - 3), 23
    assert_inference(api.post(ROUTE, data=DATA, formula="y ~ x + z", weights=weights, **errors), best, covariance, df)


def test_measures_of_a_weighted_fit(api):
    fit = api.post(ROUTE, data=DATA, formula="y ~ x + z", weights="1/x^2", return_residuals=True)
    best, scaled, _ = least_squares(DESIGN / X[:, None], Y / X)
    rss, total = scaled @ scaled, (((Y - np.average(Y, weights=X**-2)) / X) ** 2).sum()
    likelihood = stats.norm.logpdf(Y, DESIGN @ best, X * np.sqrt(rss / N)).sum()
    expected = {
        "rss": rss,
        "mse": rss / N,
        "residual_sd": np.sqrt(rss / (N - 3)),
        "r_squared": 1 - rss / total,
        "adjusted_r_squared": 1 - rss / total * (N - 1) / (N - 3),
        "log_likelihood": likelihood,
        "aic": 8 - 2 * likelihood,
        "aicc": 8 - 2 * likelihood + 40 / (N - 5),
        "bic": 4 * np.log(N) - 2 * likelihood,
        "coefficient_norm": np.hypot(*best[1:]),
    }
    assert {name: fit[name] for name in expected} == close(expected, 1e-10)
    assert fit["residuals"] == close((scaled * X).tolist(), 1e-9)


def test_diagnostics(api):
    found = api.post(ROUTE, data=DATA, formula="y ~ x + z", diagnostics=True)["diagnostics"]
    best, residuals, inverse = least_squares(DESIGN, Y)
    leverage, variance = (DESIGN @ inverse @ DESIGN.T).diagonal(), residuals @ residuals / (N - 3)
    without = [least_squares(np.delete(DESIGN, row, 0), np.delete(Y, row)) for row in range(N)]
    cook = [np.square(DESIGN @ (other - best)).sum() / (3 * variance) for other, _, _ in without]
    other_sds = np.sqrt([left @ left / (N - 4) for _, left, _ in without])
    assert found["leverage"] == close(leverage.tolist(), 1e-10)
    assert found["cooks_distance"] == close(cook, 1e-8)
    assert found["studentized_residuals"] == close((residuals / other_sds / np.sqrt(1 - leverage)).tolist(), 1e-9)
    assert found["vif"] == close(dict.fromkeys("xz", 1 / (1 - np.corrcoef(X, Z)[0, 1] ** 2)))
    assert found["normality"]["p_value"] == close(stats.shapiro(residuals).pvalue, 1e-6)

    koenker = N * (1 - least_squares(DESIGN, residuals**2)[1].var() / (residuals**2).var())
    assert found["equal_variance"]["p_value"] == close(stats.chi2.sf(koenker, 2), 1e-9)

    def durbin_watson(errors):
        return np.square(np.diff(errors, axis=0)).sum(axis=0) / np.square(errors).sum(axis=0)

    simulated = durbin_watson(least_squares(DESIGN, np.random.default_rng(2).normal(size=(N, 40_000)))[1])
    below = np.mean(simulated < durbin_watson(residuals))
    assert found["independence"]["p_value"] == pytest.approx(2 * min(below, 1 - below), abs=0.02)

    left = [np.square(least_squares(DESIGN[:, :count], Y)[1]).sum() for count in (1, 2, 3)]
    assert [(row["term"], row["df"]) for row in found["anova"]] == [("x", 1), ("z", 1), ("residuals", N - 3)]
    assert [row["sum_of_squares"] for row in found["anova"]] == close([*-np.diff(left), left[2]], 1e-10)


def test_one_way_anova(api):
    fit = api.post(ROUTE, data=DATA, formula="y ~ C(site % 3)", diagnostics=True)
    expected = stats.f_oneway(*(Y[level == SITE % 3] for level in range(3))).pvalue
    assert [fit["f_p_value"], fit["diagnostics"]["anova"][0]["p_value"]] == close([expected] * 2, 1e-10)


def test_a_long_table_is_tested_by_jarque_and_bera(api):
    y = np.random.default_rng(3).normal(size=6000)
    found = api.post(ROUTE, data={"y": y.tolist()}, formula="y ~ 1", diagnostics=True)["diagnostics"]
    assert found["normality"]["p_value"] == close(stats.jarque_bera(y).pvalue, 1e-9)


def test_errors_that_no_residual_shows_are_null(api):
    alone = api.post(ROUTE, data=DATA | {"odd": [1] + [0] * (N - 1)}, formula="y ~ x + odd", std_errors="hc3")
    rest = api.post(ROUTE, data={name: column[1:] for name, column in DATA.items()}, formula="y ~ x", std_errors="hc3")
    assert values(alone, "std_error")[:2] == close(values(rest, "std_error"), 1e-9)
    assert values(alone, "std_error")[2] is None
    own_means = api.post(ROUTE, data=DATA, formula="y ~ C(site)", cluster="site")
    assert {*values(own_means, "p_value"), own_means["f_statistic"]} == {None}


def test_known_sigma_is_not_rescaled(api):
    given, right = pitfall("weights-convention")
    fit = api.post("/regression/polynomial", data=given["data"], degree=1, sigma="sigma", return_residuals=True)
    assert values(fit, "std_error") == close(right["std_errors_sigma_known"], 1e-10)
    assert fit["rss"] == close(right["chi2"], 1e-10)
    assert fit["aic"] == close(4 - 2 * stats.norm.logpdf(fit["residuals"], 0, given["data"]["sigma"]).sum())


@pytest.mark.parametrize("loss", ["squared", "huber", "laplace", "student_t"])
class TestEveryLoss:
    def test_an_exact_fit_has_no_tests(self, api, loss):
        fit = api.post(ROUTE, data={"x": X.tolist(), "y": (0.1 * X + 0.3).tolist()}, formula="y ~ x", loss=loss)
        assert values(fit) == close([0.3, 0.1])
        assert (fit["rss"], fit["r_squared"], values(fit, "std_error")) == (0, 1, [0, 0])
        assert {*values(fit, "p_value"), fit["f_statistic"], fit["aic"]} == {None}

    def test_a_constant_response(self, api, loss):
        fit = api.post(ROUTE, data=pitfall("regression-undefined-statistics")[0]["data"], formula="y ~ x", loss=loss)
        assert (values(fit), fit["r_squared"], values(fit, "p_value")) == ([0.7, 0], None, [None, None])

    def test_no_residual_degrees_of_freedom(self, api, loss):
        fit = api.post(ROUTE, data={"x": [1, 2], "y": [2, 5]}, formula="y ~ x", loss=loss, predict={"x": [1.5]})
        assert (values(fit), values(fit, "std_error"), fit["residual_sd"]) == ([-1, 3], [None, None], None)
        assert (fit["predictions"]["estimate"], fit["predictions"]["pred_high"]) == ([3.5], [None])

    @pytest.mark.parametrize(("x_unit", "y_unit"), [(1e300, 1), (1e-300, 1e-300), (1, 1e300)])
    def test_units_do_not_matter(self, api, loss, x_unit, y_unit):
        plain = api.post(ROUTE, data=DATA, formula="y ~ x", loss=loss)
        data = {"x": (X * x_unit).tolist(), "y": (Y * y_unit).tolist()}
        fit = api.post(ROUTE, data=data, formula="y ~ x", loss=loss)
        assert values(fit)[1] == close(values(plain)[1] * (y_unit / x_unit), 1e-7)
        assert values(fit, "statistic") == close(values(plain, "statistic"), 1e-6)


def test_rows_with_no_value_or_no_weight_are_left_out(api):
    data = {"x": [*LINE["x"], 7, None], "y": [*LINE["y"], 99, 1], "w": [1] * 6 + [0, 1]}
    fit = api.post(ROUTE, data=data, formula="y ~ x", weights="w", return_residuals=True)
    assert (fit["n"], fit["rows"], warned(fit)) == (6, [0, 1, 2, 3, 4, 5], {"rows_dropped"})
    assert values(fit, "std_error")[1] == close(stats.linregress(LINE["x"], LINE["y"]).stderr, 1e-10)


def test_groups_are_fitted_apart(api):
    data = {"x": [1, 2, 3, 1, 2, 0], "y": [2, 4, 6, 5, 4, 1], "g": [*"aaabbc"]}
    first, second, third = api.post(ROUTE, data=data, formula="y ~ I(x^2/x)", by="g")["groups"]
    assert (values(first["result"]), values(second["result"])) == ([0, 2], [6, -1])
    assert "row 6" in third["error"]["detail"]


def test_the_equation_has_the_digits_that_years_need(api):
    years = np.arange(2000, 2024)
    fit = api.post(
        ROUTE, data={"x": years.tolist(), "y": Y[:24].tolist()}, formula="y ~ poly(x, 3)", return_residuals=True
    )
    parts = fit["equation"].removeprefix("y = ").replace("+ ", "").replace("- ", "-").split()
    printed = [float(part.partition("*")[0]) for part in parts]
    assert np.polyval(printed[::-1], years).tolist() == close(fit["fitted"], 1e-4)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"weights": "1/(x - 3)^2"}, "row 3"),
        ({"weights": "x - 2"}, "row 1"),
        ({"weights": "0*x"}, "every row the weight is 0"),
        ({"weights": "1/fited"}, "'fitted'"),
        ({"weights": "fitted - 5"}, "row 1"),
        ({"sigma": "x - 1"}, "row 1"),
        ({"sigma": 0}, "greater than 0"),
        ({"sigma": 1, "weights": "x"}, "not both"),
        ({"cluster": "nothing"}, "no column"),
        ({"std_errors": "hc3", "loss": "huber"}, "least squares"),
        ({"reference": {"x": 1}}, "C(x)"),
        ({"formula": "y ~ C(x)", "reference": {"x": 9}}, "no level '9'"),
        ({"formula": "C(y) ~ x"}, "must be a number"),
        ({"formula": "y ~ I(0*x) - 1"}, "nothing to fit"),
        ({"formula": "y ~ poly(x*1e200, 2)"}, "units"),
        ({"predict": {"z": [1]}}, "`predict`"),
    ],
)
def test_refusals_name_the_cause(api, options, words):
    assert words in api.refused(ROUTE, **{"data": LINE, "formula": "y ~ x"} | options)["detail"]


def test_clusters_that_show_no_error_at_all(api):
    fit = api.post(ROUTE, data={"g": [*"aabb"], "y": [1, 3, 5, 7]}, formula="y ~ g", cluster="g", predict={"g": ["a"]})
    assert (values(fit), values(fit, "std_error"), fit["clusters"]) == ([2, 4], [None, None], 2)
    assert (fit["predictions"]["estimate"], fit["predictions"]["conf_low"]) == ([2], [None])


@pytest.mark.parametrize(
    ("formula", "by", "words"),
    [("y ~ x + g", "g", "`by` column"), ("y ~ factor(x)", None, "`C(x)`"), ("cbind(y, x) ~ g", None, "`trials`")],
)
def test_habits_from_elsewhere_are_shown_the_way(api, formula, by, words):
    data = {"x": [1, 2, 3, 4], "y": [2, 1, 4, 3], "g": ["a", "a", "b", "b"]}
    assert words in api.refused("/regression/linear", data=data, formula=formula, by=by)["detail"]
