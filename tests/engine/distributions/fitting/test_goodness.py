import pickle

import numpy as np
import pytest
from scipy import integrate, stats

from galton.engine.distributions.families import FAMILIES
from galton.engine.distributions.fitting.resampling import Refits
from tests.engine.distributions.fitting.support import draws, fitted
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
    tests = fitted(name, draws(name, 60), probabilities=[], resamples=19, seed=1).goodness_of_fit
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
