import pickle

import numpy as np
import pytest
from scipy import integrate, stats

from galton.engine.distributions.families import FAMILIES
from galton.engine.distributions.fitting.resampling import Refits
from tests.engine.distributions.fitting.support import draws, fitted, fitted_to_ranges
from tests.support import close


@pytest.mark.parametrize("x", [draws("gamma", 50), draws("gamma", 40_000), np.ceil(draws("gamma", 500))], ids=len)
def test_statistics_are_scipys(x):
    tests, law = fitted("normal", x).goodness_of_fit, stats.norm(x.mean(), x.std())
    ordered = np.sort(x)
    ad = -x.size - np.arange(1, 2 * x.size, 2) @ (law.logcdf(ordered) + law.logsf(ordered[::-1])) / x.size
    expected = [stats.ks_1samp(x, law.cdf, method="asymp").statistic, stats.cramervonmises(x, law.cdf).statistic, ad]
    assert [tests.ks.statistic, tests.cvm.statistic, tests.ad.statistic] == close(expected, 1e-9)


def test_chi_squared_pools_the_thin_cells():
    counts = np.array([109.0, 65, 22, 3, 1])  # deaths by horse kick (Bortkiewicz 1898)
    expected = 200 * np.diff([0, *stats.poisson.cdf([0, 1], 0.61), 1])
    statistic = fitted("poisson", range(5), counts=counts).goodness_of_fit.chi_squared.statistic
    assert statistic == close(stats.chisquare([109, 65, 26], expected).statistic, 1e-9)


@pytest.mark.parametrize(("name", "method"), [("weibull", "mle"), ("gamma", "moments"), ("poisson", "mle")])
def test_p_values_are_uniform_when_the_family_is_right(name, method):
    results = [fitted(name, draws(name, 40, seed), method=method, resamples=79, seed=seed) for seed in range(60)]
    p_values = [(one.goodness_of_fit.ad or one.goodness_of_fit.chi_squared).p_value for one in results]
    assert stats.kstest(p_values, "uniform").pvalue > 0.005


@pytest.mark.parametrize("name", [name for name in FAMILIES if name != "bernoulli"])
def test_every_family_can_be_refitted(name):
    x = draws(name, 300 if FAMILIES[name].fitting.limits else 60)  # enough to rule out an infinite estimate
    tests = fitted(name, x, probabilities=[], resamples=19, seed=1).goodness_of_fit
    p_value = (tests.ks or tests.chi_squared).p_value
    assert p_value * 20 == pytest.approx(round(p_value * 20))  # so no refit was left out


def test_censored_statistics_are_distances_from_kaplan_meier():
    lives, watched = np.ceil(draws("gamma", 40)), np.ceil(draws("gamma", 40, seed=2)).clip(max=6)
    exact, above = lives[lives <= watched], watched[lives > watched]
    result = fitted("exponential", exact, above)
    law, steps = stats.expon(scale=result.law.mean), stats.ecdf(stats.CensoredData(exact, right=above)).cdf

    def distance(weight):
        def integrand(x):
            return (steps.evaluate(x) - law.cdf(x)) ** 2 * weight(law.cdf(x)) * law.pdf(x)

        return 40 * integrate.quad(integrand, 0, 6, points=range(1, 6))[0]

    corners = np.add.outer(np.arange(1, 7), [-1e-12, 0])
    ks = np.abs(steps.evaluate(corners) - law.cdf(corners)).max()
    expected, tests = [ks, distance(lambda u: 1), distance(lambda u: 1 / u / (1 - u))], result.goodness_of_fit
    assert [tests.ks.statistic, tests.cvm.statistic, tests.ad.statistic] == close(expected, 1e-8)


def test_censored_p_values_are_uniform_when_the_family_is_right_and_small_when_not():
    def p_value(truth, seed):
        lives, watched = draws(truth, 60, seed), 2 * draws(truth, 60, seed + 100)
        result = fitted("exponential", lives[lives <= watched], watched[lives > watched], resamples=39, seed=seed)
        return result.goodness_of_fit.ad.p_value

    assert stats.kstest([p_value("exponential", seed) for seed in range(50)], "uniform").pvalue > 0.005
    assert p_value("lognormal", 1) == 1 / 40


def test_a_fit_whose_draws_overflow_has_no_p_values():
    result = fitted("pareto", [2, 3, 5], fixed={"shape": 1e-6, "scale": 1}, resamples=9, seed=1)
    assert np.isnan(result.goodness_of_fit.ks.p_value)
    assert any("double precision" in one.message for one in result.warnings)


def test_refits_travel_to_a_cluster():
    refits = Refits(fitted("weibull", draws("weibull", 30)).law, {}, None, None, 30, 10, 1)
    assert np.array_equal(pickle.loads(pickle.dumps(refits))(slice(0, 10)), refits(slice(0, 10)))


def test_a_refit_that_would_be_refused_is_left_out():
    """No t has a kurtosis under 3, and over half of the samples from a nearly normal one do."""
    x = stats.t.ppf(np.linspace(0.005, 0.995, 25), 30)
    law = fitted("student_t", x, method="moments").law
    refits = Refits(law, {}, (1, 2, 4), None, 25, 160, 1)(slice(0, 160))
    samples = stats.t.rvs(law.parameters[0], size=(4000, 25), random_state=0)
    assert np.isnan(refits[:, 0]).mean() == pytest.approx(np.mean(stats.kurtosis(samples, axis=1) < 0), abs=0.12)


EDGES = np.array([-np.inf, 0.6, 0.85, 1.1, 1.5, 2, np.inf])


def binned(x, generator):
    place = EDGES.searchsorted(x)
    return EDGES[place - 1], EDGES[place]


def inspected_until_withdrawn(x, generator):
    (low, high), last = binned(x, generator), generator.choice(EDGES[2:-1], x.size)
    return np.where(x > last, last, low), np.where(x > last, np.inf, high)


def with_two_detection_limits(x, generator):
    limit = generator.choice([0.6, 0.9], x.size)
    return np.where(x < limit, -np.inf, x), np.maximum(x, limit)


def within_the_range_of_an_instrument(x, generator):
    return np.where(x < 0.7, -np.inf, x.clip(max=1.8)), np.where(x > 1.8, np.inf, x.clip(min=0.7))


def test_binned_statistics_are_those_of_choulakian_lockhart_and_stephens():
    x = draws("lognormal", 200)
    result = fitted_to_ranges("normal", *binned(x, None))
    cdf = stats.norm.cdf(EDGES, *result.law.parameters)
    gaps, inner, weights = (stats.ecdf(x).cdf.evaluate(EDGES) - cdf)[1:-1], cdf[1:-1], (cdf[2:] - cdf[:-2]) / 2
    expected = [np.abs(gaps).max(), 200 * gaps**2 @ weights, 200 * gaps**2 @ (weights / inner / (1 - inner))]
    tests = result.goodness_of_fit
    assert [tests.ks.statistic, tests.cvm.statistic, tests.ad.statistic] == close(expected, 1e-9)


def test_detection_limits_are_withdrawals_in_a_mirror():
    low, high = with_two_detection_limits(draws("lognormal", 50), np.random.default_rng(0))
    result = fitted_to_ranges("normal", low, high)
    steps = stats.ecdf(stats.CensoredData.right_censored(-high, np.isinf(low))).sf
    corners = np.add.outer(high[low == high], [-1e-12, 1e-12])
    gaps = steps.evaluate(-np.append(corners, 0.6)) - stats.norm.cdf(np.append(corners, 0.6), *result.law.parameters)
    assert result.goodness_of_fit.ks.statistic == close(np.abs(gaps).max(), 1e-9)


@pytest.mark.parametrize(
    "record", [binned, inspected_until_withdrawn, with_two_detection_limits, within_the_range_of_an_instrument]
)
def test_p_values_of_ranges_are_uniform_when_the_family_is_right_and_small_when_not(record):
    def p_value(name, n, seed):
        ranges = record(draws("lognormal", n, seed), np.random.default_rng(seed + 100))
        return fitted_to_ranges(name, *ranges, resamples=19, seed=seed).goodness_of_fit.ad.p_value

    assert stats.kstest([p_value("lognormal", 60, seed) for seed in range(40)], "uniform").pvalue > 0.005
    assert p_value("normal", 2000, 1) == 1 / 20


@pytest.mark.parametrize(
    ("low", "high", "words"), [([1, 2, 3, 5, 6], [4, 3, 6, 7, 9], "overlap"), ([0, 1, 1, 2], [1, 2, 2, 3], "too few")]
)
def test_ranges_that_cannot_be_tested_say_why(low, high, words):
    result = fitted_to_ranges("normal", np.array(low, float), np.array(high, float))
    assert np.isnan(result.goodness_of_fit.ks.statistic)
    assert any(words in one.message for one in result.warnings)
