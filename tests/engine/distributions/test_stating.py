import numpy as np
import pytest
from scipy import stats

from galton.engine.distributions.families import FAMILIES
from galton.engine.errors import Refusal
from tests.engine.distributions.stated import empirical, law, member, mixture, stated
from tests.support import close, dist

UNUSUAL = [
    ("normal", 1e-200, 1e-201),
    ("gamma", 0.02, 1e100),
    ("gamma", 1e7, 1),
    ("weibull", 0.1, 1e-100),
    ("weibull", 1e4, 5),
    ("beta", 0.2, 0.3),
    ("beta", 3, 1e7),
    ("beta", 4000, 200),
    ("f", 300, 5),
    ("chi_squared", 0.3),
    ("student_t", 0.5, 1e6, 3),
    ("student_t", 80, 0, 1e-9),
    ("gev", 1, 2, 0),
    ("gev", 1, 2, -0.8),
    ("generalized_pareto", 1, 2, 3),
    ("pert", 1, 1, 2),
    ("triangular", 1e9, 2.5e9, 3e9),
    ("loguniform", 1e-100, 1e100),
]
MEMBERS = [member(name) for name in FAMILIES] + [member(*row) for row in UNUSUAL]


def by_moments(name, mean, sd=None):
    return {"family": name, "moments": {"mean": mean, "sd": sd}}


def by_quantiles(name, *pairs):
    return {"family": name, "quantiles": [{"p": p, "x": x} for p, x in pairs]}


def members_with(field):
    chosen = [one for one in MEMBERS if getattr(one.family, field)]
    return pytest.mark.parametrize("one", chosen, ids=lambda one: f"{one.family.name}{one.parameters}")


@members_with("from_moments")
def test_moments_lead_back_to_the_member(one):
    assert law(by_moments(one.family.name, one.mean, one.sd)).parameters == pytest.approx(one.parameters, rel=1e-9)


@members_with("from_quantiles")
def test_quantiles_lead_back_to_the_member(one):
    p = np.array([0.9, 0.05, 0.5][: len(one.parameters)])
    found = law(by_quantiles(one.family.name, *zip(p.tolist(), one.quantile(p).tolist(), strict=True)))
    others = np.array([0.01, 0.3, 0.99])
    assert found.quantile(others) == close(one.quantile(others), 1e-7)


def test_a_given_shape_is_shifted_and_stretched():
    shape = {"parameters": {"df": 4}}
    assert law(by_moments("student_t", 10, 3) | shape).parameters == close((4, 10, 3 / np.sqrt(2)))
    found = law(by_quantiles("student_t", (0.05, 5), (0.95, 12)) | shape)
    assert found.quantile(np.array([0.05, 0.95])) == close([5, 12])


def test_moments_describe_it_before_truncation():
    spec = law(by_moments("normal", 1, 2) | {"truncate": {"low": 0}}).spec()
    assert (spec.parameters, spec.truncate.ends) == ({"mean": 1, "sd": 2}, (0, np.inf))


def nested(depth):
    return mixture(nested(depth - 1)) if depth else stated("normal")


@pytest.mark.parametrize(
    ("spec", "pointer", "words"),
    [
        (dist("gausian"), "#/family", "no family"),
        (dist("mixtur"), "#/family", "mixture"),
        (dist("normal", mean=0), "#/parameters", "Give 'sd'"),
        (dist("gamma", shape=1, scale=2), "#/parameters/scale", "'rate'"),
        (dist("normal", mean="a + b", sd=1), "#/parameters/mean", "must be a number"),
        (dist("binomial", n=2.5, p=0.5), "#/parameters/n", "whole number"),
        (dist("uniform", low=1, high=1), "#/parameters/high", "above `low`"),
        (dist("uniform", low=-1e308, high=1e308), "#/parameters/high", "1e308"),
        (dist("pert", low=1, mode=5, high=3), "#/parameters/mode", "from `low` to `high`"),
        (dist("hypergeometric", population=5, successes=2, draws=6), "#/parameters/draws", "at most"),
        (stated("normal") | {"values": [1]}, "#/values", "Leave out"),
        (stated("normal") | by_moments("normal", 0, 1), "#/parameters", "one way"),
        (by_moments("normal", 0, 1) | by_quantiles("normal", (0.5, 0)), "#/quantiles", "not both"),
        (by_moments("normal", 0), "#/moments/sd", "needs `sd`"),
        (by_moments("exponential", 2, 3), "#/moments", "One has 2 and 2"),
        (by_moments("exponential", 0), "#/moments", "No exponential"),
        (by_moments("gamma", -1, 1), "#/moments", "No gamma"),
        (by_moments("weibull", -1, 1), "#/moments", "No weibull"),
        (by_moments("beta", 0.5, 0.5), "#/moments", "No beta"),
        (by_moments("binomial", 3, 1), "#/moments", "No binomial"),
        (by_moments("negative_binomial", 4, 1), "#/moments", "No negative_binomial"),
        (by_moments("cauchy", 0, 1), "#/moments", "do not fix"),
        (by_moments("student_t", 0, 1), "#/moments", "With 'df'"),
        (by_quantiles("student_t", (0.05, 10), (0.5, 20), (0.95, 30)), "#/quantiles", "leave `df` open"),
        (by_moments("student_t", 0, 1) | {"parameters": {"df": 2}}, "#/moments", "No student_t"),
        (by_quantiles("normal", (0.5, 0)), "#/quantiles", "exactly 2"),
        (by_quantiles("normal", (0.1, 5), (0.9, 4)), "#/quantiles", "larger"),
        (by_quantiles("lognormal", (0.1, -5), (0.9, 4)), "#/quantiles", "No lognormal"),
        (by_quantiles("gamma", (0.1, 0), (0.9, 4)), "#/quantiles", "No gamma"),
        (by_quantiles("beta", (0.1, 0.5), (0.9, 4)), "#/quantiles", "No beta"),
        (by_quantiles("triangular", (0.1, 1), (0.5, 2), (0.9, 40)), "#/quantiles", "No triangular"),
        (by_quantiles("poisson", (0.5, 3)), "#/quantiles", "do not fix"),
        (empirical([]), "#/values", "one or more"),
        (empirical([1, 2], [1]), "#/weights", "one for each"),
        (empirical([1, 2], [1, -1]), "#/weights", "negative"),
        (mixture(stated("normal"), dist("normal", mean=0, sd=0)), "#/components/1/parameters/sd", "above 0"),
        (nested(5), "#/components", "limit is 4"),
    ],
)
def test_refusals_name_the_cause(spec, pointer, words):
    with pytest.raises(Refusal) as raised:
        law(spec)
    assert raised.value.pointer == pointer
    assert words in raised.value.detail


def test_an_f_is_met_by_two_upper_quantiles():
    quantiles = [{"p": p, "x": stats.f.ppf(p, 6, 18)} for p in (0.9, 0.99)]
    met = law({"family": "f", "quantiles": quantiles})
    assert stats.f.cdf([one["x"] for one in quantiles], *met.parameters) == close([0.9, 0.99], 1e-9)
