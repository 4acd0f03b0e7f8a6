import itertools

import numpy as np
import pytest
from scipy import optimize, stats

from galton.engine.distributions.families import FAMILIES
from galton.engine.errors import Refusal
from tests.engine.distributions.fitting.support import draws, ends, fitted, truth
from tests.support import close

CONTINUOUS = [name for name, family in FAMILIES.items() if family.kind == "continuous"]
SCALABLE = [name for name in CONTINUOUS if name not in ("beta", "chi_squared", "f")]


def assert_is_the_maximum(result, exact, above=()):
    """No search from nearby finds a higher likelihood, and the one reported is the sum of its terms."""
    family, best = result.law.family, np.array(result.law.parameters)
    free = np.isin(list(family.parameters), [row.term for row in result.coefficients])
    sizes = np.array([row.std_error for row in result.coefficients])

    def loss(steps):
        parameters = best.copy()
        parameters[free] += np.rint(steps) if family.name in ("discrete_uniform", "hypergeometric") else steps * sizes
        if not family.admits(*parameters):
            return np.inf
        return -family.logpdf(exact, *parameters).sum() - family.logsf(np.array(above), *parameters).sum()

    assert result.log_likelihood == close(-loss(0 * sizes), 1e-11)
    simplex = np.vstack([0 * sizes, np.eye(sizes.size)])
    found = optimize.minimize(
        loss, 0 * sizes, method="Nelder-Mead", options={"initial_simplex": simplex, "maxfev": 120}
    )
    assert -found.fun < result.log_likelihood + 1e-6


@pytest.mark.parametrize("name", FAMILIES)
@pytest.mark.parametrize("n", [60, 3000])
def test_every_family_reaches_its_maximum(name, n):
    x = draws(name, n)
    result = fitted(name, x)
    assert_is_the_maximum(result, x)
    assert all(row.conf_low <= row.estimate <= row.conf_high for row in result.coefficients + result.quantiles)
    assert np.sqrt(result.covariance.diagonal()) == close([row.std_error for row in result.coefficients])


@pytest.mark.parametrize("name", [name for name in FAMILIES if name != "bernoulli"])
def test_every_family_reaches_its_maximum_under_censoring(name):
    lives, watched = draws(name, 120), draws(name, 120, seed=2)
    exact, above = lives[lives <= watched], watched[lives > watched]
    assert_is_the_maximum(fitted(name, exact, above), exact, above)


@pytest.mark.parametrize(("name", "held"), [(name, one) for name in CONTINUOUS for one in FAMILIES[name].parameters])
def test_any_parameter_can_be_fixed(name, held):
    x, value = draws(name, 80), dict(zip(FAMILIES[name].parameters, truth(name), strict=True))[held]
    result = fitted(name, x, fixed={held: value}, probabilities=[0.5])
    assert result.distribution.parameters[held] == value
    if result.coefficients:
        assert_is_the_maximum(result, x)
    else:
        assert ends(result.quantiles[0]) == [result.quantiles[0].estimate] * 2


@pytest.mark.parametrize("name", SCALABLE)
@pytest.mark.parametrize("unit", [1e-300, 1e300])
def test_units_change_nothing(name, unit):
    x = draws(name, 60)
    [plain], [scaled] = (fitted(name, values, probabilities=[0.9]).quantiles for values in (x, x * unit))
    assert scaled.estimate / unit == close(plain.estimate, 1e-7)
    assert [end / unit for end in ends(scaled)] == close(ends(plain), 1e-4)


@pytest.mark.parametrize("name", ["normal", "student_t", "laplace", "gumbel", "gev", "uniform", "triangular", "pert"])
def test_an_offset_changes_nothing(name):
    x = draws(name, 60) + 1e9 - 1e9
    [plain], [moved] = (fitted(name, values, probabilities=[0.9]).quantiles for values in (x, x + 1e9))
    assert np.array([moved.estimate, *ends(moved)]) - 1e9 == pytest.approx([plain.estimate, *ends(plain)], abs=1e-3)


@pytest.mark.parametrize(
    ("name", "limit"), [("weibull", stats.gumbel_l), ("gamma", stats.norm), ("pareto", stats.expon)]
)
def test_far_from_zero_a_positive_family_is_its_limit(name, limit):
    x = draws("normal", 40) + 1e9 - 1e9
    [median] = fitted(name, x + 1e9, probabilities=[0.5]).quantiles
    assert median.estimate - 1e9 == pytest.approx(limit.median(*limit.fit(x)), abs=1e-5)
    assert 0.3 < median.conf_high - median.conf_low < 2


@pytest.mark.parametrize("name", ["weibull", "triangular", "laplace", "negative_binomial"])
def test_counts_are_repeated_rows(name):
    x, counts = draws(name, 25), np.random.default_rng(0).integers(1, 3, 25)
    counted, repeated = fitted(name, x, counts=counts * 1.0), fitted(name, np.repeat(x, counts))
    assert counted.law.parameters == close(repeated.law.parameters, 1e-8)
    assert counted.n == counts.sum()
    assert ends(counted.coefficients[0]) == close(ends(repeated.coefficients[0]), 1e-5)


def test_a_gap_in_a_long_sample_does_not_fool_its_compression():
    x = np.concatenate([draws("weibull", 2345) * 1e-9, draws("weibull", 3000, seed=2)])
    logs = np.log(x)
    shape = optimize.brentq(lambda k: np.average(logs, weights=x**k) - 1 / k - logs.mean(), 0.01, 1, xtol=1e-15)
    assert fitted("weibull", x).law.parameters[0] == close(shape, 1e-7)


@pytest.mark.parametrize(("n", "seed"), [(12, 0), (12, 1), (40, 2), (160, 3)])
def test_the_triangle_is_the_best_of_every_mode(n, seed):
    x = np.sort(draws("triangular", n, seed))

    def height(mode):
        def loss(gaps):
            low, high = x[0] - np.exp(gaps[0]), x[-1] + np.exp(gaps[1])
            return -np.log(2 * np.minimum((x - low) / (mode - low), (high - x) / (high - mode)) / (high - low)).sum()

        return -optimize.minimize(loss, [-1, -1], method="L-BFGS-B", bounds=[(-25, 5)] * 2).fun

    assert fitted("triangular", x).log_likelihood == pytest.approx(max(map(height, x)), abs=1e-3)


def test_a_pert_may_peak_at_its_end():
    x = stats.expon.ppf(np.linspace(0.02, 0.98, 25))
    low, mode, _ = fitted("pert", x).law.parameters
    assert low == mode == x[0]


def test_extreme_value_shapes_stop_at_minus_one():
    x = np.sqrt(np.linspace(0.05, 1, 20))
    pareto, gev = fitted("generalized_pareto", x), fitted("gev", -stats.gamma.ppf(np.linspace(0.02, 0.98, 25), 0.5))
    assert pareto.law.parameters == close((0, 1, -1))
    assert gev.law.parameters[2] == -1
    assert all("at_boundary" in {one.code for one in result.warnings} for result in (pareto, gev))


@pytest.mark.parametrize(
    ("name", "x", "way_out"),
    [("negative_binomial", [3, 4, 4, 5, 5, 6], "poisson"), ("student_t", np.linspace(0, 1, 20), "normal")],
)
def test_an_infinite_estimate_is_refused_with_its_limit(name, x, way_out):
    with pytest.raises(Refusal, match=way_out):
        fitted(name, x)


def test_a_spike_on_tied_values_is_no_fit():
    with pytest.raises(Refusal, match="no maximum"):
        fitted("cauchy", [1, 1, 1, 1, 1, 2, 5])


@pytest.mark.parametrize("name", [name for name in CONTINUOUS if name != "cauchy"] + ["negative_binomial"])
def test_moment_estimates_have_the_samples_moments(name):
    x = draws(name, 400, parameters=FAMILIES[name].example)
    result = fitted(name, x, method="moments")
    count = len(result.coefficients)
    assert [result.law.mean, result.law.sd][:count] == pytest.approx([x.mean(), x.std()][:count], rel=1e-7)


@pytest.mark.parametrize(
    ("name", "reference"),
    [
        ("gev", lambda location, scale, shape: stats.genextreme(-shape)),
        ("triangular", lambda low, mode, high: stats.triang((mode - low) / (high - low))),
        ("pert", lambda low, mode, high: stats.beta(*1 + 4 * np.array([mode - low, high - mode]) / (high - low))),
    ],
)
def test_a_third_parameter_matches_the_skewness(name, reference):
    x = draws(name, 400)
    assert reference(*fitted(name, x, method="moments").law.parameters).stats("s") == close(stats.skew(x), 1e-6)


def test_the_error_of_a_moment_estimate_is_its_own():
    x = draws("chi_squared", 200)
    assert fitted("chi_squared", x, method="moments").coefficients[0].std_error == close(x.std() / 200**0.5, 1e-5)


@pytest.mark.parametrize("name", [name for name in FAMILIES if name != "cauchy"])
def test_moments_recover_the_truth_whichever_parameters_are_fixed(name):
    family = FAMILIES[name]
    well_posed = {"student_t": (12, 0, 1), "gev": (30, 5, -0.2)}.get(name, family.example)
    named = dict(zip(family.parameters, well_posed, strict=True))
    x = family.quantile(np.arange(0.5, 20_000) / 20_000, *np.array([*named.values()], float))
    for held in itertools.chain(*(itertools.combinations(named, size) for size in range(1, len(named)))):
        result = fitted(name, x, fixed={one: named[one] for one in held}, method="moments", probabilities=[])
        assert result.distribution.parameters == pytest.approx(named, rel=0.06, abs=0.02)


def test_a_censored_triangle_is_the_best_of_every_mode():
    x = np.random.default_rng(18).triangular(2, 4, 9, 40)
    exact, running = np.sort(x[x <= 5.5]), np.count_nonzero(x > 5.5)

    def height(mode):
        def loss(gaps):
            low, high = exact[0] - np.exp(gaps[0]), 5.5 + np.exp(gaps[1])
            densities = 2 * np.minimum((exact - low) / (mode - low), (high - exact) / (high - mode)) / (high - low)
            return -np.log(densities).sum() - running * np.log((high - 5.5) ** 2 / (high - low) / (high - mode))

        return -optimize.minimize(loss, [-1, 1], method="L-BFGS-B", bounds=[(-25, 5)] * 2).fun

    found = fitted("triangular", exact, np.full(running, 5.5)).log_likelihood
    assert found == pytest.approx(max(map(height, exact)), abs=1e-4)


def test_a_censored_generalized_pareto_may_be_a_uniform_that_ends_beyond_the_data():
    exact, above = np.sqrt(np.linspace(0.01, 1, 10)), np.linspace(0.02, 0.4, 40)
    end = optimize.brentq(lambda end: np.sum(1 / (end - above)) - 50 / end, 1, 5)
    assert fitted("generalized_pareto", exact, above).law.parameters == close((0, end, -1), 1e-6)


@pytest.mark.parametrize("side", ["below", "above"])
def test_a_censored_gev_may_be_a_reversed_exponential(side):
    x, limits = -stats.gamma.ppf(np.linspace(0.02, 0.98, 25), 0.5), np.array([-0.9, -0.6, -0.4])
    end = x.max()
    deeper = {"right" if side == "below" else "left": end - limits}
    _, scale = stats.expon.fit(stats.CensoredData(end - x, **deeper), floc=0)
    assert fitted("gev", x, **{side: limits}).law.parameters == close((end - scale, scale, -1), 1e-3)
