import numpy as np
import pytest
from scipy import integrate

from benchmarks.accuracy.exact_families import mp
from benchmarks.accuracy.families import EXTREME, ORDINARY, worst
from galton.engine.distributions.families import FAMILIES
from tests.engine.distributions.stated import each_family, member
from tests.support import close

TAILS = ("cdf", "sf", "logcdf", "logsf")


@each_family
def test_functions_agree_with_mpmath_in_both_tails(name):
    for table, budget in ((ORDINARY, 2e-12), (EXTREME, 3e-10)):
        error, where = max(worst((name, parameters) for parameters in table[name]).values())
        assert error < budget, where


@each_family
def test_moments_are_those_of_the_density(name):
    one = member(name)
    if name == "cauchy":
        assert one.finite_moments == 0
        return
    if one.discrete:
        x = np.arange(400.0)
        mean, square = x @ one.pdf(x), x**2 @ one.pdf(x)
    else:
        cuts = np.array([one.support[0], *one.quantile(np.array([2 / 7, 0.9])), one.support[1]])
        mean, square = (
            integrate.tanhsinh(lambda x, power=power: x**power * one.pdf(x), cuts[:-1], cuts[1:]).integral.sum()
            for power in (1, 2)
        )
    assert (one.mean, one.sd) == pytest.approx((mean, np.sqrt(square - mean**2)), rel=1e-8, abs=1e-10)


@pytest.mark.parametrize("shape", [1e-12, -1e-6, 0.09, -0.11, 0.4])
def test_moments_of_the_gev_do_not_cancel_near_a_shape_of_zero(shape):
    first, second = mp.gamma(1 - mp.mpf(shape)), mp.gamma(1 - 2 * mp.mpf(shape))
    one = member("gev", 0, 1, shape)
    assert (one.mean, one.sd) == close((float((first - 1) / shape), float(mp.sqrt(second - first**2) / abs(shape))))


def test_narrow_members_keep_their_sd():
    assert member("weibull", 1e12, 1).sd == close(np.pi / np.sqrt(6) * 1e-12, 1e-10)
    assert member("loglogistic", 1e12, 1).sd == close(np.pi / np.sqrt(3) * 1e-12, 1e-10)
    assert member("loguniform", 1, 1 + 2.0**-40).sd == close(2.0**-40 / np.sqrt(12), 1e-10)
    assert member("lognormal", 0, 1e-200).sd == close(1e-200)


@each_family
def test_formulas_broadcast_over_points_and_parameters(name):
    family, one = FAMILIES[name], member(name)
    columns = [np.full((2, 1), value) for value in one.parameters]
    p = np.array([1e-9, 0.4, 0.9])
    for function in ("logpdf", *TAILS, "quantile", "upper_quantile"):
        points = p if "quantile" in function else one.quantile(p)
        expected = [getattr(one, function)(points)] * 2
        np.testing.assert_allclose(getattr(family, function)(points, *columns), expected, rtol=1e-13)


@each_family
def test_nothing_is_undefined_far_outside(name):
    x = np.array([-1.7e308, -1e200, -1, 0, 5e-324, 0.5, 1, 1e200, 1.7e308])
    for parameters in ORDINARY[name] + EXTREME[name]:
        one = member(name, *parameters)
        assert not np.isnan([getattr(one, function)(x) for function in ("logpdf", *TAILS)]).any(), parameters
        np.testing.assert_allclose(one.cdf(x) + one.sf(x), 1, rtol=1e-12, err_msg=str(parameters))


@pytest.mark.parametrize("name", [name for name, family in FAMILIES.items() if family.kind == "discrete"])
def test_a_quantile_exactly_at_a_step_is_that_step(name):
    one = member(name)
    x = np.unique(one.quantile(np.linspace(0.001, 0.999, 50)))
    x = x[x < one.support[1]]
    assert one.quantile(one.cdf(x)).tolist() == one.upper_quantile(one.sf(x)).tolist() == x.tolist()
    assert one.quantile(one.cdf(x) * (1 + 1e-12)).tolist() == (x + 1).tolist()


def test_the_median_of_an_odd_number_of_fair_coins_is_the_lower_middle():
    n = np.array([*range(1, 400, 2), 10**6 + 1, 10**12 + 1], float)
    assert FAMILIES["binomial"].quantile(0.5, n, 0.5).tolist() == (n // 2).tolist()


@pytest.mark.parametrize(
    ("name", "parameters", "value"),
    [
        ("binomial", (0, 0.3), 0),
        ("binomial", (7, 0), 0),
        ("binomial", (7, 1), 7),
        ("bernoulli", (1,), 1),
        ("poisson", (0,), 0),
        ("geometric", (1,), 0),
        ("negative_binomial", (2, 0), 0),
        ("discrete_uniform", (3, 3), 3),
        ("hypergeometric", (0, 0, 0), 0),
        ("hypergeometric", (9, 4, 9), 4),
        ("hypergeometric", (9, 9, 2), 2),
    ],
)
def test_a_member_may_have_one_value(name, parameters, value):
    one, x = member(name, *parameters), value + np.array([-1.0, 0, 1])
    assert (one.mean, one.sd, one.support) == (value, 0, (value, value))
    assert [one.pdf(x).tolist(), one.cdf(x).tolist()] == [[0, close(1), 0], [0, 1, 1]]
    assert one.quantile(np.array([1e-20, 0.999])).tolist() == [value, value]


@pytest.mark.parametrize(
    ("name", "parameters", "x", "density"),
    [
        ("gamma", (1, 3), 0, 3),
        ("gamma", (0.5, 3), 0, np.inf),
        ("weibull", (1, 2), 0, 0.5),
        ("weibull", (2, 2), 0, 0),
        ("loglogistic", (1, 2), 0, 0.5),
        ("lognormal", (0, 1), 0, 0),
        ("f", (2, 5), 0, 1),
        ("beta", (3, 1), 1, 3),
        ("triangular", (0, 0, 1), 0, 2),
        ("pert", (0, 1, 1), 1, 5),
        ("generalized_pareto", (0, 2, -1), 2, 0.5),
        ("gev", (0, 1, 0.5), -2, 0),
    ],
)
def test_density_at_an_end_of_the_support(name, parameters, x, density):
    assert member(name, *parameters).pdf(np.array([float(x)]))[0] == close(density)
