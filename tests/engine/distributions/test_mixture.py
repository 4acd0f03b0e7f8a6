import numpy as np
import pytest
from scipy import special

from tests.engine.distributions.stated import empirical, law, mixture, stated
from tests.support import close


def quantiles(spec, *p):
    return law(spec).quantile(np.array(p)).tolist()


def test_far_tails_come_from_the_heavier_component():
    both = law(mixture(stated("normal", 0, 1), stated("normal", 0, 3), weights=[9, 1]))
    assert both.logsf(np.array([300.0, -40])) == close(
        [np.log(0.1) + special.log_ndtr(-100), -special.ndtr(-40 / 3) / 10]
    )
    assert both.upper_quantile(np.array([1e-200])) == close([-3 * special.ndtri(1e-199)])
    assert (both.mean, both.sd) == (0, close(np.sqrt(1.8)))


def test_the_median_between_distant_twins_is_midway():
    assert quantiles(mixture(stated("normal", 0, 1), stated("normal", 200, 1)), 0.5) == close([100])


def test_a_quantile_in_a_gap_is_its_lower_end():
    assert quantiles(mixture(stated("uniform", 0, 1), stated("uniform", 2, 3)), 0.5, 0.75) == close([1, 2.5])


def test_values_with_mass_are_hit_exactly():
    losses = mixture(empirical([0, 0.1]), stated("exponential", 1), weights=[0.6, 0.4])
    assert quantiles(losses, 0.2, 0.3, 0.5, 0.9) == [0, 0, 0.1, close(np.log(4))]
    assert law(losses).pdf(np.array([0.1, 1])).tolist() == [np.inf, close(0.4 / np.e)]
    dice = mixture(stated("discrete_uniform", 1, 4), stated("discrete_uniform", 3, 12))
    assert quantiles(dice, 0.125, 0.25, 0.26, 0.6, 0.95, 0.951) == [1, 2, 3, 4, 11, 12]


def test_truncation_reweighs_the_components():
    inner = mixture(stated("uniform", 0, 2), stated("uniform", 5, 6))
    kept = law(mixture(inner, stated("uniform", 0, 8, high=4)) | {"truncate": {"low": 1, "high": 3}})
    assert kept.support == (1, 3)
    assert kept.pdf(np.array([0.5, 1.5, 2.5])) == close([0, 2 / 3, 1 / 3])
    assert kept.mean == close(11 / 6)
    assert law(kept.spec().model_dump()).mean == kept.mean


def test_an_empirical_distribution_merges_ties_and_drops_weightless_values():
    listed = law(empirical([5, 1, 2, 1, 9], [2e307, 1e307, 3e307, 4e307, 0]))
    assert listed.support == (1, 5)
    assert listed.pdf(np.array([1, 1.5, 5, 9])) == close([0.5, 0, 0.2, 0])
    assert listed.quantile(np.array([0.5, 0.8, 0.81])).tolist() == [1, 2, 5]
    assert listed.upper_quantile(np.array([0.5, 0.2, 0.19])).tolist() == [1, 2, 5]
    assert np.exp(listed.log_probability(np.array(2), np.array(5))) == close(0.5)


@pytest.mark.parametrize(("offset", "unit"), [(1e15, 1), (0, 1e-300), (0, 1e300)])
def test_empirical_moments_on_any_scale(offset, unit):
    listed = law(empirical([offset + unit, offset + 3 * unit]))
    assert (listed.mean, listed.sd) == close((offset + 2 * unit, unit))
