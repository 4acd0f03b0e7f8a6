import numpy as np
import pytest

from benchmarks.accuracy.exact_families import exact, mp
from galton.engine.errors import Refusal
from tests.engine.distributions.stated import each_family, law, member, stated
from tests.support import close, pitfall


def moments_by_mpmath(name, parameters, cuts):
    def moment(power):
        return mp.quad(lambda x: (x - cuts[0]) ** power * density(x), cuts, method="gauss-legendre", maxdegree=3)

    def density(x):
        return exact(name, x, parameters)["pdf"] / scale

    scale = exact(name, cuts[1], parameters)["pdf"]
    mass, first, second = map(moment, range(3))
    return float(cuts[0] + first / mass), float(mp.sqrt(second / mass - (first / mass) ** 2))


@each_family
def test_every_family_in_a_window(name):
    whole = member(name)
    low, high = whole.quantile(np.array([0.35, 0.97])).tolist()
    kept = law(stated(name, low=low, high=high))
    if whole.discrete:
        x = np.arange(low, high + 1)
        masses = whole.pdf(x) / whole.pdf(x).sum()
        assert kept.cdf(x) == close(np.cumsum(masses))
        assert kept.quantile(np.cumsum(masses)[:-1]).tolist() == x[:-1].tolist()
    else:
        nodes, weights = np.polynomial.legendre.leggauss(600)
        x, masses = kept.quantile((nodes + 1) / 2), weights / 2
        assert x == pytest.approx(whole.quantile(0.35 + 0.62 * (nodes + 1) / 2), rel=1e-11, abs=1e-13)
    mean = x @ masses
    assert (kept.mean, kept.sd) == close((mean, np.sqrt((x - mean) ** 2 @ masses)), 1e-9)


@each_family
@pytest.mark.parametrize("upper", [False, True])
def test_round_trips_beyond_a_far_quantile(name, upper):
    whole, p = member(name), np.array([1e-3, 0.3, 0.9])
    end = (whole.upper_quantile if upper else whole.quantile)(np.array([1e-8])).item()
    kept = law(stated(name, **{"low" if upper else "high": end}))
    x = kept.quantile(p)
    if whole.discrete:
        assert np.all((kept.cdf(x - 1) < p) & (p <= kept.cdf(x)))
    else:
        assert kept.cdf(x) == close(p, 1e-4)
        assert kept.upper_quantile(1 - p) == close(x)
    assert kept.finite_moments == 0 or kept.support[0] <= kept.mean <= kept.support[1]


def test_five_hundred_standard_deviations_out():
    given, right = pitfall("truncated-normal-tail")
    kept = law(stated("normal", given["mu"], given["sigma"], low=given["lower"]))
    assert [kept.mean, kept.quantile(np.array([0.5]))[0]] == close([right["mean"], right["median"]], 1e-14)
    assert kept.sd**2 == close(right["variance"], 1e-9)


@pytest.mark.parametrize(
    ("name", "parameters", "cuts"),
    [
        ("normal", (0, 1), [0, 1e-12]),
        ("normal", (0, 1), [-41, -40.3, -40.1, -40]),
        ("gamma", (3, 1), [2000, 2005, 2015]),
        ("cauchy", (0, 1), [-1, 0, 1, 4, 16, 64]),
        ("laplace", (0, 1), [-1e-4, 0, 3e-4]),
        ("triangular", (0, 1, 3), [0.2, 1, 2.5]),
    ],
)
def test_moments_of_far_narrow_and_kinked_windows(name, parameters, cuts):
    kept = law(stated(name, *parameters, low=cuts[0], high=cuts[-1]))
    assert (kept.mean, kept.sd) == close(moments_by_mpmath(name, parameters, cuts), 1e-10)


@pytest.mark.parametrize("shape", [2.001, 2.5, 40])
def test_a_pareto_above_a_point_is_a_pareto_from_that_point(shape):
    kept, moved = law(stated("pareto", shape, 1, low=1e6)), member("pareto", shape, 1e6)
    assert (kept.mean, kept.sd) == close((moved.mean, moved.sd), 1e-9)


@pytest.mark.parametrize(
    ("name", "parameters"),
    [
        ("gamma", (1e-3, 1)),
        ("beta", (0.01, 0.02)),
        ("lognormal", (0, 6)),
        ("normal", (1e300, 1e298)),
        ("exponential", (1e250,)),
        ("poisson", (1e15,)),
        ("poisson", (0,)),
        ("negative_binomial", (0.1, 1e7)),
        ("student_t", (2.1, 1e4, 1)),
    ],
)
def test_a_range_that_cuts_nothing_changes_no_moment(name, parameters):
    whole = member(name, *parameters)
    kept = law(stated(name, *parameters) | {"truncate": {}})
    assert (kept.mean, kept.sd) == close((whole.mean, whole.sd), 1e-8)


def test_a_heavy_tail_has_moments_only_when_cut_off():
    assert law(stated("cauchy", 0, 1, low=0)).mean == np.inf
    assert law(stated("student_t", 1.5, 0, 1, low=0)).finite_moments == 1
    assert law(stated("cauchy", 0, 1, low=-1e9, high=1e9)).sd == close(np.sqrt(1e9 / np.arctan(1e9) - 1), 1e-10)


def test_no_sd_is_given_where_doubles_are_coarser_than_the_spread():
    assert np.isnan(law(stated("normal", 1e200, 2, high=1e200)).sd)


def test_a_tiny_quantile_keeps_its_digits_at_an_end_of_zero():
    assert law(stated("normal", 0, 1, low=0)).quantile(np.array([1e-30])) == close([1e-30 * np.sqrt(np.pi / 2)])


@pytest.mark.parametrize(
    "spec",
    [
        stated("gamma", high=-1),
        stated("normal", low=1, high=1),
        stated("normal", low=1e6),
        stated("poisson", low=1.2, high=1.8),
        stated("binomial", low=21),
    ],
)
def test_an_empty_range_is_refused(spec):
    with pytest.raises(Refusal, match="no probability"):
        law(spec)


@pytest.mark.parametrize(
    ("name", "parameters", "low", "high"),
    [
        ("normal", (0, 1), 30, 31),
        ("normal", (0, 1), 1, 1 + 1e-13),
        ("beta", (1e-6, 1e-6), 1e-10, 0.9),
        ("beta", (1e-6, 1e-6), 0.2, 0.8),
        ("poisson", (1e15,), 1e15, 1e15),
        ("poisson", (1e15,), 1e15 + 1e8, 1e15 + 1e8 + 200),
        ("binomial", (100, 0.5), 98, 99),
    ],
)
def test_probability_of_a_range(name, parameters, low, high):
    whole = member(name, *parameters)
    if whole.discrete:
        right = sum(exact(name, x, parameters)["pdf"] for x in np.arange(low, high + 1))
    else:
        right = exact(name, low, parameters)["sf"] - exact(name, high, parameters)["sf"]
    assert np.exp(whole.log_probability(np.array(low), np.array(high))) == close(float(right), 1e-9)


@pytest.mark.parametrize("index", [1.01, 1.5, 2])
def test_a_tail_without_a_variance_still_has_its_mean(index):
    assert law(stated("pareto", index, 1e5, low=1e6)).mean == close(1e6 * index / (index - 1), 1e-9)
    half_t = 2 * mp.sqrt(index / mp.pi) * mp.gamma((index + 1) / 2) / mp.gamma(index / 2) / (index - 1)
    assert law(stated("student_t", index, 0, 1, high=0)).mean == close(-float(half_t), 1e-9)


def test_an_end_too_far_to_matter_changes_no_moment():
    kept = law(stated("pareto", 6, 1, high=1e200))
    assert (kept.mean, kept.sd) == close((6 / 5, (6 / 4) ** 0.5 / 5), 1e-9)
