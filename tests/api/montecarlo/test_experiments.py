"""The routes for integrals, the bootstrap, the classic experiments and convergence."""

import math

import pytest

from tests.support import close, dist, pitfall, server, warned

UNIT = {"low": 0, "high": 1}
SQUARE = {"integrand": "x^2", "bounds": {"x": UNIT}}
ORDERS = {"variant": ["A", "B"] * 20, "spent": [*range(39), None], "new": [True, True, False, False] * 10}


def bounded(name):
    given, right = pitfall(name)
    bounds = {variable: {"low": low, "high": high} for variable, (low, high) in given["bounds"].items()}
    return {"integrand": given["integrand"], "bounds": bounds, "seed": 1}, right


def test_a_narrow_peak_is_found(api):
    body, right = bounded("integral-narrow-peak")
    result = api.post("/montecarlo/integrate", **body)
    assert (result["integral"]["estimate"], result["method"], result["n"]) == (
        close(right["value"], 1e-4),
        "adaptive",
        2**17,
    )


def test_a_divergent_integral_is_refused(api):
    assert api.refused("/montecarlo/integrate", **bounded("integral-divergent")[0])["code"] == "divergent"


def test_rows_are_picked_by_category_and_by_boolean(api):
    statistic = "mean(spent, variant == 'B') - max(spent, new)"
    result = api.post("/montecarlo/bootstrap", data=ORDERS, statistic=statistic, strata="variant", seed=1)
    assert (result["statistic"]["estimate"], result["n"]) == (19 - 37, 39)
    assert "rows_dropped" in warned(result)


@pytest.mark.parametrize("options", [{"statistic": "mean(x)"}, {"statistic": "mean", "column": "spent"}])
def test_x_is_the_sample(api, options):
    assert api.post("/montecarlo/bootstrap", data=ORDERS, **options)["statistic"]["estimate"] == 19


def test_monopoly_gives_the_known_top_squares(api):  # Project Euler, problem 84
    assert api.post("/montecarlo/monopoly", n=20_000_000, dice_sides=4, seed=1)["top"] == "101524"


@pytest.mark.parametrize(
    ("experiment", "sd"),
    [
        ({"pi": {}}, math.sqrt(math.pi * (4 - math.pi))),
        ({"integrate": SQUARE | {"method": "mean"}, "exact": 1 / 3}, math.sqrt(4 / 45)),
        ({"simulate": {"inputs": {"x": dist("normal", mean=1, sd=2)}, "outputs": {"y": "x"}}, "exact": 1}, 2),
    ],
)
def test_errors_shrink_with_the_root_of_n(api, experiment, sd):
    sizes = api.post("/montecarlo/convergence", **experiment, sizes=[100, 2500], trials=400, seed=1)["sizes"]
    assert [size["sd"] for size in sizes] == close([sd / 10, sd / 50], 0.15)
    assert [size["coverage"] for size in sizes] == pytest.approx([0.95, 0.95], abs=0.04)


def test_coverage_needs_the_truth(api):
    result = api.post("/montecarlo/convergence", integrate=SQUARE, sizes=[1000], trials=3)
    assert (result["sizes"][0]["n"], result["sizes"][0]["coverage"]) == (1024, None)
    assert [warning["pointer"] for warning in result["warnings"]] == ["#/exact"]


@pytest.mark.parametrize(
    ("route", "body"),
    [
        ("pi", {}),
        ("monty-hall", {"doors": 10**9}),
        ("monopoly", {}),
        *(
            ("integrate", SQUARE | {"method": method})
            for method in ("auto", "mean", "hit_or_miss", "adaptive", "riemann")
        ),
    ],
)
@pytest.mark.parametrize("n", [1, 2, 33])
def test_the_smallest_runs_are_answered(api, route, body, n):
    assert api.post(f"/montecarlo/{route}", **body, n=n, seed=1)["n"] >= n


@pytest.mark.parametrize(
    ("route", "body", "pointer"),
    [
        ("integrate", SQUARE | {"integrand": "y"}, "#/integrand"),
        ("integrate", SQUARE | {"integrand": "x == 'a'"}, "#/integrand"),
        ("integrate", SQUARE | {"bounds": {}}, "#/bounds"),
        ("integrate", {"integrand": "a*b*c", "bounds": dict.fromkeys("abc", UNIT), "method": "riemann", "n": 7}, "#/n"),
        ("bootstrap", {"data": [1], "statistic": "mean(x)"}, "#/data"),
        ("bootstrap", {"data": ORDERS, "statistic": "mean(spent, variant == 'C')"}, "#/statistic"),
        ("bootstrap", {"data": ORDERS, "statistic": "mean(variant)"}, "#/data/variant"),
        ("bootstrap", {"data": ORDERS, "statistic": "mean(spent)", "strata": "spent"}, "#/data"),
        ("monty-hall", {"doors": 5, "opened": 4}, "#/opened"),
        ("monopoly", {"dice_sides": 101}, "#/dice_sides"),
        ("convergence", {"sizes": [10]}, "#"),
        ("convergence", {"pi": {}, "integrate": SQUARE, "sizes": [10]}, "#"),
        ("convergence", {"pi": {}, "sizes": [10**12]}, "#/sizes"),
        ("convergence", {"integrate": SQUARE | {"integrand": "1/x"}, "sizes": [10]}, "#/integrate/integrand"),
    ],
)
def test_bad_requests_are_refused_by_place(api, route, body, pointer):
    assert api.refused(f"/montecarlo/{route}", **body)["errors"][0]["pointer"] == pointer


def test_threads_do_not_change_a_byte(api):
    requests = {
        "integrate": {"integrand": "exp(-1e3*(x^2 + y^2))/(x + y)", "bounds": dict.fromkeys("xy", UNIT), "n": 300_000},
        "bootstrap": {"data": list(range(2000)), "statistic": "sd(x)"},
        "monopoly": {"n": 500_000},
        "convergence": {"pi": {}, "sizes": [100_000], "trials": 9},
    }
    with server(threads=1) as alone:
        for route, body in requests.items():
            assert alone.post(f"/montecarlo/{route}", **body, seed=1) == api.post(
                f"/montecarlo/{route}", **body, seed=1
            )
