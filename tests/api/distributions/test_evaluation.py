import math

import numpy as np
import pytest

from galton.engine.distributions.families import FAMILIES
from galton.engine.expressions import RowExpression, parse
from galton.engine.table import Table
from tests.engine.distributions.stated import empirical, mixture, stated
from tests.support import close, dist, pitfall, warned

EVALUATE, SAMPLE = "/distributions/evaluate", "/distributions/sample"


def test_the_catalogue_shows_each_familys_density(api):
    entries = api.result(api.http.get("/distributions"))["families"]
    assert [entry["family"] for entry in entries] == list(FAMILIES)
    for entry in entries:
        example = entry["example"]
        [x] = api.post(EVALUATE, distribution=example, p=[0.8])["quantile"]
        table = Table.of({name: np.array([value]) for name, value in (example["parameters"] | {"x": x}).items()})
        by_formula = RowExpression(parse(entry["formula"]), table)(table)
        assert api.post(EVALUATE, distribution=example, x=[x])["pdf"] == close(by_formula)


def test_everything_at_once(api):
    result = api.post(EVALUATE, distribution=dist("exponential", rate=0.4), x=[-1, 2], p=[0.5], between={"high": 2})
    assert result == {
        "distribution": dist("exponential", rate=0.4),
        "mean": 2.5,
        "sd": 2.5,
        "median": close(2.5 * math.log(2)),
        "support": {"low": 0, "high": None},
        "pdf": close([0, 0.4 * math.exp(-0.8)]),
        "cdf": close([0, -math.expm1(-0.8)]),
        "sf": close([1, math.exp(-0.8)]),
        "quantile": close([2.5 * math.log(2)]),
        "probability": close(-math.expm1(-0.8)),
        "warnings": [],
    }


def test_tails_past_underflow(api):
    given, right = pitfall("log-tail-underflow")
    result = api.post(EVALUATE, distribution=dist("poisson", rate=given["mean"]), x=[given["x"]], functions=["logcdf"])
    assert result["logcdf"] == close([right["value"]])
    given, right = pitfall("upper-quantile-tiny-p")
    p = [given["upper_tail_probability"]]
    result = api.post(EVALUATE, distribution=dist("poisson", rate=given["mean"]), p=p, upper_tail=True)
    assert result["quantile"] == [right["value"]]


def test_probabilities_of_zero_and_one_give_the_ends(api):
    result = api.post(EVALUATE, distribution=stated("pareto", 3, 2), p=[0, 1])
    assert (result["quantile"], warned(result)) == ([2, None], {"undefined"})
    assert api.post(EVALUATE, distribution=stated("binomial"), p=[0, 1], upper_tail=True)["quantile"] == [20, 0]
    assert api.refused(EVALUATE, distribution=stated("normal"), p=[0.5, 95])["errors"][0]["pointer"] == "#/p/1"


def test_a_missing_moment_is_explained(api):
    result = api.post(EVALUATE, distribution=dist("student_t", df=2))
    assert (result["mean"], result["sd"], warned(result)) == (0, None, {"heavy_tail"})


@pytest.mark.parametrize(
    "spec", [stated("poisson"), stated("beta", low=0.1), empirical([1, 2]), mixture(stated("normal"), stated("gamma"))]
)
def test_the_echo_can_be_sent_again_and_lists_may_be_empty(api, spec):
    first = api.post(EVALUATE, distribution=spec, x=[], p=[])
    assert first["cdf"] == first["quantile"] == []
    assert api.post(EVALUATE, distribution=first["distribution"], x=[], p=[]) == first


def test_many_points(api):
    x = np.linspace(0, 1, 20_001)
    assert api.post(EVALUATE, distribution=stated("beta", 2, 1), x=x.tolist(), functions=["cdf"])["cdf"] == close(x**2)


def test_the_histogram_is_the_same_without_the_values(api):
    request = {"distribution": stated("gamma"), "n": 300_000, "seed": 1}
    full, bare = api.post(SAMPLE, **request), api.post(SAMPLE, **request, return_values=False)
    values = full.pop("values")
    assert full == bare
    assert np.histogram(values, full["histogram"]["edges"])[0].tolist() == full["histogram"]["counts"]
    assert full["histogram"]["density"] == pytest.approx(full["ideal_density"], abs=0.005)


@pytest.mark.parametrize(("bins", "ideal"), [(None, [1 / 6] * 6), (5, [1 / 6] * 4 + [1 / 3])])
def test_bins_of_a_die(api, bins, ideal):
    result = api.post(SAMPLE, distribution=stated("discrete_uniform"), n=600, seed=1, bins=bins)
    assert {(type(value), value) for value in result["values"]} == {(int, face) for face in range(1, 7)}
    assert result["ideal_density"] == close(ideal)


def test_one_draw(api):
    result = api.post(SAMPLE, distribution=stated("normal"), n=1)
    assert sum(result["histogram"]["counts"]) == len(result["values"]) == 1


def test_draws_that_cannot_be_given_are_refused(api):
    assert api.refused(SAMPLE, distribution=stated("pareto", 1e-3, 1), n=5000)["code"] == "not_finite"
    assert "return_values" in api.refused(SAMPLE, distribution=stated("normal"), n=10**9)["detail"]


def test_tables(api):
    def header(route, **body):
        return (
            api.http.post(f"{route}?format=csv", json={"distribution": stated("normal"), **body})
            .text.split()[0]
            .replace('"', "")
        )

    assert header(EVALUATE, x=[1]) == "x,pdf,cdf,sf"
    assert header(EVALUATE, p=[0.1]) == "p,quantile"
    assert header(SAMPLE, n=5) == "value"
    assert header(SAMPLE, n=5, return_values=False) == "low,high,count,proportion,density,ideal_density"
