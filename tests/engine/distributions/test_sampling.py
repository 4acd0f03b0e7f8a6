import pickle

import numpy as np
import pytest
from scipy import stats

from galton.engine.distributions.families import FAMILIES
from galton.engine.distributions.sampling import sampler
from galton.engine.distributions.spec import DistributionSpec
from galton.engine.distributions.varying import draw_varying, expressions_in
from galton.engine.errors import Refusal
from galton.engine.streams import Stream
from tests.engine.distributions.stated import each_family, empirical, law, mixture, stated
from tests.support import dist

MIXTURES = [
    mixture(stated("normal", 0, 1), stated("normal", 10, 1), weights=[0.8, 0.2]),
    mixture(empirical([0]), stated("lognormal"), weights=[0.7, 0.3]),
    mixture(stated("poisson", 3), stated("poisson", 300), empirical([2.5])),
]
HARD = [
    stated("normal", 1e-300, 1e-302),
    stated("normal", 0, 0.02, low=10),
    stated("gamma", 0.01, 1),
    stated("gamma", 1e9, 1),
    stated("gamma", 2, 1, low=1, high=5),
    stated("beta", 0.1, 0.2),
    stated("student_t", 0.3, 0, 1),
    stated("lognormal", 0, 10),
    stated("poisson", 3, low=1000),
    stated("poisson", 1e12),
    stated("binomial", 1e6, 0.3),
    stated("geometric", 1e-6),
    stated("discrete_uniform", -1e9, 1e9),
    stated("hypergeometric", 1e10, 3e9, 2e9),
    empirical([3, 1, 2.5], [1e-9, 1, 2]),
]


def uniforms_into_both_tails():
    plain = Stream(1).uniforms(3000)
    tail = np.ceil(2 ** (53 * plain[:600])) * 2.0**-54
    return np.sort(np.concatenate([plain, tail, 1 - tail, [0.5]]))


@pytest.mark.parametrize("spec", [*map(stated, FAMILIES), *HARD, *MIXTURES], ids=lambda spec: spec["family"])
@pytest.mark.parametrize("n", [10**5, 10**6])
def test_a_table_errs_by_less_than_its_bound(spec, n):
    one, u = law(spec), uniforms_into_both_tails()
    x = pickle.loads(pickle.dumps(sampler(one, n)))(u.copy())
    rounding = 16 * np.spacing(np.abs(x)) + 1e-300
    allowed = np.minimum(1e-10, 1e-8 * np.minimum(u, 1 - u)) + 2e-16
    assert np.all(one.cdf(x - rounding) <= u + allowed)
    assert np.all(one.sf(x + rounding) <= 1 - u + allowed)
    assert one.support[0] <= x.min() <= x.max() <= one.support[1]
    assert np.all(np.diff(x) >= -rounding[1:])


def assert_uniform(below, up_to):
    """Each draw's place in its own distribution, spread over its step, is uniform."""
    places = below + (up_to - below) * Stream(2).uniforms(below.size)
    assert stats.kstest(places, "uniform").pvalue > 1e-4


@pytest.mark.parametrize("spec", MIXTURES)
@pytest.mark.parametrize("n", [900, 100_000])
def test_a_mixture_drawn_by_component(spec, n):
    one = law(spec)
    x = sampler(one, n, rising=False)(Stream(3).uniforms(n))
    assert_uniform(one.cdf(np.nextafter(x, -np.inf)), one.cdf(x))


@each_family
@pytest.mark.parametrize("random", [False, True])
@pytest.mark.parametrize("truncated", [False, True])
def test_each_parameter_may_vary_from_draw_to_draw(name, random, truncated):
    family, n = FAMILIES[name], 2000
    low = law(stated(name)).quantile(np.array([0.4])).item() if truncated else None
    for varying in family.parameters:
        spec = stated(name, low=low)
        values = spec["parameters"][varying] + np.arange(n) % 2 * (1 if family.parameters[varying].whole else 0.25)
        parameters = (spec["parameters"] | {varying: values}).values()
        spec["parameters"][varying] = "a"
        generator = Stream(4, name).generator() if random else None
        x = draw_varying(DistributionSpec.model_validate(spec), {"a": values}, Stream(5, name).uniforms(n), generator)
        cut = family.cdf(np.nextafter(low, -np.inf), *parameters) if truncated else 0
        below, up_to = ((family.cdf(at, *parameters) - cut) / (1 - cut) for at in (np.nextafter(x, -np.inf), x))
        assert_uniform(below, up_to)


@pytest.mark.parametrize("rates", [np.arange(500) / 10, np.append(np.ones(499), 5000), np.full(500, 1e6)])
def test_varying_counts_are_exact_quantiles(rates):
    spec, u = DistributionSpec.model_validate(dist("poisson", rate="r")), Stream(6).uniforms(rates.size)
    assert draw_varying(spec, {"r": rates}, u.copy()).tolist() == stats.poisson.ppf(u, rates).tolist()


def test_components_of_a_mixture_may_vary():
    spec = DistributionSpec.model_validate(mixture(empirical([-1]), dist("uniform", low="a", high="a + 1")))
    assert [text for _, text in expressions_in(spec)] == ["a + 1", "a"]
    a = np.arange(4.0)
    draws = draw_varying(spec, {"a": a, "a + 1": a + 1}, np.array([0.75, 0.2, 0.625, 0.4]))
    assert draws.tolist() == pytest.approx([0.5, -1, 2.25, -1])


def test_a_draw_outside_the_domain_names_the_parameter():
    spec = DistributionSpec.model_validate(dist("normal", mean=0, sd="s"))
    with pytest.raises(Refusal, match=r"`sd` must be above 0, but it is -2\.5 in one draw"):
        draw_varying(spec, {"s": np.array([1, -2.5])}, np.array([0.3, 0.4]))
