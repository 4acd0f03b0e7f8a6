"""A fit is held to the equations that define it, and likelihoods to SciPy's densities."""

import numpy as np
import pytest
from scipy import optimize, stats

from tests.support import by_term, close, warned

GENERATOR = np.random.default_rng(1)
X = GENERATOR.uniform(1, 9, 60)
Y = 5 + 4 * X + 0.2 * X * GENERATOR.standard_t(2, 60)
DESIGN = np.column_stack([np.ones(60), X])


def fit_line(api, y=Y, **options):
    data = {"x": X.tolist(), "y": y.tolist()}
    fit = api.post("/regression/polynomial", data=data, degree=1, return_residuals=True, **options)
    return fit, np.array(list(by_term(fit).values())), np.array(fit["residuals"])


def test_weights_of_the_fitted_value_are_their_own_fixed_point(api):
    _, estimates, residuals = fit_line(api, weights="1/fitted^2")
    assert estimates.tolist() == close(np.polyfit(X, Y, 1, w=1 / (Y - residuals))[::-1].tolist(), 1e-8)


@pytest.mark.parametrize("outlier", [0, 1e12])
@pytest.mark.parametrize("weights", [None, "1/x^2"])
def test_huber_solves_its_equations(api, weights, outlier):
    fit, _, residuals = fit_line(api, Y + outlier * (X[0] == X), loss="huber", weights=weights)
    roots = 1 / X if weights else np.ones(60)
    scale = np.median(abs(residuals * roots)) / 0.6745
    pulls = np.clip(residuals * roots / scale, -1.345, 1.345)
    assert (pulls * roots) @ DESIGN == pytest.approx([0, 0], abs=1e-5)

    inside = abs(pulls) < 1.345  # the covariance of summary.rlm in R's MASS
    correction = 1 + 2 * inside.var(ddof=1) / (60 * inside.mean() ** 2)
    variance = pulls @ pulls / 58 * (scale * correction / inside.mean()) ** 2
    np.testing.assert_allclose(fit["covariance"], variance * np.linalg.inv(DESIGN.T * roots**2 @ DESIGN), 1e-7)


@pytest.mark.parametrize("sigma", [None, 0.7])
def test_student_t_is_at_its_maximum(api, sigma):
    fit, estimates, _ = fit_line(api, loss="student_t", sigma=sigma)

    def cost(point):
        return -stats.t.logpdf(Y, np.exp(point[2]), DESIGN @ point[:2], sigma or np.exp(point[3])).sum()

    found = [*estimates, np.log(fit["error_df"]), np.log(fit["error_scale"])]
    assert [cost(found), optimize.minimize(cost, [5, 4, 1, 0]).fun] == close([-fit["log_likelihood"]] * 2, 1e-9)
    assert fit["aic"] == close(2 * cost(found) + (6 if sigma else 8))


def test_weighted_laplace_likelihood(api):
    fit, _, residuals = fit_line(api, loss="laplace", weights="1/x^2")
    least = -optimize.linprog(-Y / X, A_eq=DESIGN.T / X, b_eq=[0, 0], bounds=(-1, 1)).fun
    assert fit["error_scale"] == close(least / 60, 1e-10)
    assert fit["log_likelihood"] == close(stats.laplace.logpdf(residuals, 0, X * least / 60).sum(), 1e-10)


@pytest.mark.parametrize("loss", ["huber", "student_t"])
def test_a_scale_that_shrinks_to_nothing_gives_no_errors(api, loss):
    fit, estimates, _ = fit_line(api, 1 + 2 * X + 50 * (np.arange(60) < 3), loss=loss)
    assert estimates.tolist() == close([1, 2], 1e-9)
    assert set(by_term(fit, "std_error").values()) == {None}
    assert warned(fit) == {"undefined"}


@pytest.mark.parametrize("loss", ["huber", "laplace"])
def test_the_size_of_an_outlier_does_not_matter(api, loss):
    mild, fill_value = (fit_line(api, np.r_[size, Y[1:]], loss=loss)[0] for size in (1e3, 9.97e36))
    for field in ("estimate", "std_error"):
        assert by_term(fill_value, field) == close(by_term(mild, field), 1e-7)


@pytest.mark.parametrize("loss", ["huber", "laplace", "student_t"])
def test_a_steep_trend_does_not_hide_the_errors(api, loss):
    assert fit_line(api, Y + 1e9 * X, loss=loss)[2] == pytest.approx(fit_line(api, loss=loss)[2], abs=1e-4)


def test_ties_do_not_shrink_the_errors_of_laplace_to_nothing(api):
    fit, estimates, _ = fit_line(api, 1 + 2 * X + np.r_[np.ones(5), -np.ones(5), np.zeros(50)], loss="laplace")
    assert estimates.tolist() == close([1, 2], 1e-9)
    np.testing.assert_allclose(fit["covariance"], (10 / 60) ** 2 * 60 / 58 * np.linalg.inv(DESIGN.T @ DESIGN), 1e-8)


@pytest.mark.parametrize("seed", [0, 66, 82])
def test_laplace_reproduces_its_weights_between_two_corners(api, seed):
    generator = np.random.default_rng(seed)
    x, z = generator.uniform(1, 10, (2, generator.integers(8, 80)))
    y = (1 + 2 * x + z) * (1 + 0.15 * generator.normal(size=x.size))
    request = {"data": {"x": x.tolist(), "z": z.tolist(), "y": y.tolist()}, "formula": "y ~ x + z", "loss": "laplace"}
    fitted = np.array(api.post("/regression/linear", **request, weights="1/fitted^2", return_residuals=True)["fitted"])
    least = -optimize.linprog(-y / fitted, A_eq=[1 / fitted, x / fitted, z / fitted], b_eq=[0] * 3, bounds=(-1, 1)).fun
    assert abs(y / fitted - 1).sum() == close(least, 1e-8)


def test_huber_settles_on_five_rows(api):
    generator = np.random.default_rng(413)
    x, _ = generator.uniform(0, 10, (2, generator.integers(4, 10)))
    data = {"x": x.tolist(), "y": (1 + 2 * x + generator.standard_t(2, x.size)).tolist()}
    fit = api.post("/regression/linear", data=data, formula="y ~ x", loss="huber", return_residuals=True)
    pulls = np.clip(fit["residuals"] / np.median(np.abs(fit["residuals"])) * 0.6745, -1.345, 1.345)
    assert [pulls.sum(), pulls @ x] == pytest.approx([0, 0], abs=1e-5)
