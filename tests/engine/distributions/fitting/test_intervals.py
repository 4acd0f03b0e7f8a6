import json

import numpy as np
import pytest
from scipy import optimize, special, stats

from benchmarks.coverage.fits import Study, coverage
from galton.api.replies.encoder import encode
from galton.engine.distributions.families import FAMILIES
from galton.engine.errors import Refusal
from galton.engine.model import open_model
from tests.engine.distributions.fitting.support import draws, ends, fitted, fitted_to_ranges
from tests.support import ROOT, close

TAILS = np.array([0.025, 0.975])


def test_normal_and_exponential_limits_are_the_exact_ones():
    x = draws("exponential", 9)
    mean, sd = fitted("normal", x).coefficients
    assert ends(mean) == close(stats.t.ppf(TAILS, 8, x.mean(), stats.sem(x)))
    assert ends(sd) == close(np.sqrt(9 * x.var() / stats.chi2.isf(TAILS, 8)))
    assert [mean.std_error, sd.std_error] == close([x.std() / 3, x.std() / 18**0.5], 1e-5)
    rates = stats.chi2.ppf(TAILS, 18) / (2 * x.sum())
    assert ends(fitted("exponential", x, x=np.array([3.0])).sf[0]) == close(np.exp(-3 * rates[::-1]))


@pytest.mark.parametrize("shape", [0.05, 2, 3000])
def test_gamma_estimates_and_their_covariance(shape):
    x = draws("gamma", 50, parameters=(shape, 3))
    result = fitted("gamma", x)
    shape, rate = result.law.parameters
    assert [np.log(shape) - special.digamma(shape), rate] == close(
        [np.log(x.mean() / stats.gmean(x)), shape / x.mean()], 1e-9
    )
    information = 50 * np.array([[special.polygamma(1, shape), -1 / rate], [-1 / rate, shape / rate**2]])
    assert result.covariance == close(np.linalg.inv(information), 1e-6)


@pytest.mark.parametrize(("name", "rest"), [("f", [5]), ("student_t", [0, 2]), ("pert", [40, 50])])
@pytest.mark.parametrize("least", [0.01, 2])
def test_interpolated_quantiles_are_the_exact_ones(name, rest, least):
    family, p, generator = FAMILIES[name], np.array([[0.025], [0.4], [0.9]]), np.random.default_rng(0)
    parameters = [np.geomspace(least, 30, 200), *(value * generator.uniform(0.9, 1.1, 200) for value in rest)]
    assert family.fitting.bulk_quantile(p, *parameters) == close(family.quantile(p, *parameters), 0.01)


def test_a_mode_at_an_end_is_covered():
    assert coverage(Study("triangular", (0, 0, 1)), 20, 200)[0][1] > 0.94


@pytest.mark.parametrize(("n", "failures"), [(40, 40), (40, 20), (200, 5)])
def test_limits_of_a_quantile_lie_on_its_profile(n, failures):
    x = np.sort(draws("weibull", n))
    exact, above = x[:failures], np.full(n - failures, x[failures - 1] * 1.01)
    result = fitted("weibull", exact, above, probabilities=[0.1])

    def profile(decile):
        def loss(shape):
            law = stats.weibull_min(shape, scale=decile / (-np.log(0.9)) ** (1 / shape))
            return -law.logpdf(exact).sum() - law.logsf(above).sum()

        return -optimize.minimize_scalar(loss, bounds=(0.1, 10)).fun

    size = min(n, 2 * failures)
    fall = size / 2 * np.log1p(stats.t.ppf(0.975, size - 1) ** 2 / (size - 1))
    assert [result.log_likelihood - profile(end) for end in ends(result.quantiles[0])] == close([fall] * 2, 5e-3)


def test_the_integrated_likelihood_gives_the_exact_limits():
    x = draws("uniform", 15)
    low, high = fitted("uniform", x).coefficients
    gap = np.ptp(x) * (0.05 ** (-1 / 14) - 1)
    assert [x.min() - low.conf_low, high.conf_high - x.max()] == close([gap, gap], 0.02)
    assert (low.conf_high, high.conf_low) == (x.min(), x.max())
    few = draws("normal", 4)
    noncentral = few.mean() + stats.sem(few) * stats.nct.ppf(TAILS, 3, 2 * stats.norm.ppf(0.9))
    assert ends(fitted("normal", few, probabilities=[0.9]).quantiles[0]) == pytest.approx(
        noncentral, abs=0.1 * few.std()
    )


@pytest.mark.parametrize("study", [Study("gamma"), Study("pareto"), Study("weibull", censored=0.5)], ids=str)
def test_coverage_at_twenty(study):
    shares = np.concatenate(coverage(study, 20, 400)[:3])
    assert np.all(np.abs(shares - 0.95) < 0.033), shares  # three standard errors


def test_no_successes_still_leave_an_interval():
    result = fitted("bernoulli", np.zeros(20))
    assert ends(result.coefficients[0]) == close([0, stats.beta.ppf(0.975, 0.5, 20.5)])
    assert "at_boundary" in {one.code for one in result.warnings}


def test_a_parameter_that_may_be_infinite_has_no_upper_limit():
    result = fitted("negative_binomial", [0, 2, 3, 3, 4, 5, 6, 9])
    assert result.coefficients[0].conf_high == np.inf
    assert "unbounded" in {one.code for one in result.warnings}


@pytest.mark.parametrize("name", ["exponential", "gamma", "uniform", "triangular", "gev", "binomial", "hypergeometric"])
def test_a_models_draws_are_members_and_agree_with_the_intervals(name):
    result = fitted(name, draws(name, 40))
    model = open_model(json.loads(b"".join(encode(result)))["model"])
    drawn = model.draw(np.random.default_rng(0).random((model.draw_dimensions(), 20_000)))
    parameters = [drawn[term] for term in result.law.family.parameters]
    assert result.law.family.admits(*parameters).all()
    assert np.isfinite(result.law.family.logpdf(drawn[""], *parameters)).all()
    for row in result.coefficients:
        assert 0.91 < np.mean((row.conf_low <= drawn[row.term]) & (drawn[row.term] <= row.conf_high)) < 0.995


def stored():
    """An exponential fit to 8 values that sum to 20."""
    return json.loads((ROOT / "tests/stored_models/distribution.json").read_text())


def test_the_stored_model_predicts_as_theory_says():
    drawn = open_model(stored()).draw(np.random.default_rng(0).random((2, 200_000)))
    assert np.mean(drawn[""] > 10) == close((20 / 30) ** 8, 0.04)


@pytest.mark.parametrize(
    "damage",
    [
        lambda model: model.update(family="nonsense"),
        lambda model: model.update(parameters={"rate": -1}),
        lambda model: model.update(estimated=["scale"]),
        lambda model: model["spread"].update(axes=[[1, 2]]),
        lambda model: model["spread"]["scores"].reverse(),
        lambda model: model["spread"]["terms"][0].update(is_share=True),
    ],
)
def test_a_damaged_model_is_refused(damage):
    damage(model := stored())
    with pytest.raises(Refusal, match="damaged"):
        open_model(model)


@pytest.mark.parametrize(("name", "n"), [("triangular", 700), ("pert", 300), ("triangular", 20_000)])
def test_rounded_data_still_have_intervals(name, n):
    for seed in range(10):
        high = fitted(name, np.ceil(draws(name, n, seed)), probabilities=[]).coefficients[2]
        assert high.conf_low < high.estimate < high.conf_high


def test_a_likelihood_that_levels_off_gives_no_intervals():
    """Units inspected once each, of which the older were hardly more often dead: a shape near 0 fits as well."""
    sound, dead = np.array([200.0, 350, 500, 700, 900, 1100, 1500]), np.array([300.0, 600, 800, 1000, 1300, 1700])
    result = fitted("weibull", [], sound, below=dead)
    at_shape_zero = stats.bernoulli.logpmf([0] * 7 + [1] * 6, 6 / 13).sum()
    assert 0 < result.log_likelihood - at_shape_zero < 1
    assert np.isnan([ends(row) for row in result.coefficients]).all()


@pytest.mark.parametrize(("name", "standard"), [("normal", stats.norm), ("laplace", stats.laplace)])
def test_a_few_returns_from_a_large_fleet(name, standard):
    returns, running = np.array([120.0, 340, 560, 700, 810, 900]), 30_000
    result = fitted(name, returns, np.full(running, 1000.0), probabilities=[1e-4, 0.1])

    def profile(x, p):
        scales = np.geomspace(50, 2e4, 5000)
        law = standard(x - scales * standard.ppf(p), scales)
        return (law.logpdf(returns[:, None]).sum(axis=0) + running * law.logsf(1000)).max()

    model = result.model.draw(np.random.default_rng(0).random((3, 4000)))
    for row in result.quantiles:
        falls = [result.log_likelihood - profile(end, row.p) for end in ends(row)]
        assert falls == close([6 * np.log1p(stats.t.ppf(0.975, 11) ** 2 / 11)] * 2, 5e-3)
        drawn = standard.ppf(row.p, *(model[term] for term in result.law.family.parameters))
        assert 0.9 < np.mean((row.conf_low < drawn) & (drawn < row.conf_high)) < 0.98


def test_the_floor_of_a_shape_may_cut_its_profile_off():
    x = np.sort(draws("generalized_pareto", 20))
    exact, stop = x[:12], x[12]
    result = fitted("generalized_pareto", exact, np.full(8, stop), probabilities=[0.9])

    def profile(ninth_decile):
        shapes = np.linspace(-1, 8, 2000)
        law = stats.genpareto(shapes, scale=ninth_decile / stats.genpareto.ppf(0.9, shapes))
        return (law.logpdf(exact[:, None]).sum(axis=0) + 8 * law.logsf(stop)).max()

    assert result.coefficients[1].conf_low == pytest.approx(-1, abs=0.02)
    falls = [result.log_likelihood - profile(end) for end in ends(result.quantiles[0])]
    assert falls == close([10 * np.log1p(stats.t.ppf(0.975, 19) ** 2 / 19)] * 2, 0.02)


@pytest.mark.parametrize("n", [12, 30])
def test_a_normal_model_predicts_as_students_t(n):
    x, levels = draws("normal", n), np.array([0.005, 0.025, 0.975, 0.995])
    drawn = fitted("normal", x).model.draw(stats.qmc.Sobol(3, rng=0).random(2**17).T)
    exact = stats.t(n - 1, x.mean(), x.std(ddof=1) * np.sqrt(1 + 1 / n))
    assert np.quantile(drawn[""], levels) == pytest.approx(exact.ppf(levels), abs=0.03 * x.std())
    assert np.median(drawn["sd"]) == close(np.sqrt(n * x.var() / stats.chi2.median(n - 1)), 0.01)


def test_an_end_that_only_ranges_bound_has_profile_limits():
    edges, counts = np.array([0, 1.06, 1.15, 1.3, 1.5, 1.9, np.inf]), np.array([4, 3, 5, 2, 3, 3])
    result = fitted_to_ranges("pareto", np.repeat(edges[:-1], counts), np.repeat(edges[1:], counts))

    def profile(scale):
        shares = np.diff(stats.pareto.cdf(edges, np.geomspace(0.5, 20, 2000)[:, None], scale=scale))
        return (np.log(shares) @ counts).max()

    falls = [result.log_likelihood - profile(end) for end in ends(result.coefficients[1])]
    assert falls == close([10 * np.log1p(stats.t.ppf(0.975, 19) ** 2 / 19)] * 2, 0.02)


def test_a_mode_that_has_crept_up_to_an_end_still_has_intervals():
    limit = stats.beta.ppf(0.3, 1.1, 4.9)
    for x in stats.beta.rvs(1.1, 4.9, size=(16, 200), random_state=0):
        result = fitted("pert", x[x > limit], below=np.full(np.sum(x <= limit), limit), probabilities=[])
        assert np.isfinite([ends(row) for row in result.coefficients]).all()
