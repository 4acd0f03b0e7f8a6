import csv
import math

import numpy as np
import pytest
from scipy import stats

from tests.support import close, dist, interval, pitfall, server, warned

ROUTE = "/montecarlo/simulate"
NORMAL, UNIFORM = dist("normal", mean=0, sd=1), dist("uniform", low=0, high=1)


def run(api, inputs, expression, **options):
    return api.post(ROUTE, inputs=inputs, outputs={"y": expression}, **{"seed": 1} | options)


def output(api, inputs, expression, **options):
    return run(api, inputs, expression, **options)["outputs"]["y"]


def assert_near(estimate, truth):
    assert abs(estimate["estimate"] - truth) <= 4.5 * estimate["std_error"] < 0.1 * max(abs(truth), 1), estimate


@pytest.mark.parametrize("method", ["random", "lhs", "sobol"])
def test_every_summary_is_that_of_the_draws(api, method):
    p, inputs = [0.05, 0.5, 0.9973], {"a": dist("gamma", shape=2, rate=1), "b": dist("poisson", rate=1), "k": 3}
    result = run(api, inputs, "k*a*b", n=4001, method=method, probabilities=p, drivers=True, return_draws=True)
    y, draws, n = result["outputs"]["y"], result["draws"], result["n"]
    x = np.sort(draws["y"])
    assert n == x.size == (4096 if method == "sobol" else 4001)
    assert draws["y"] == close(np.prod([draws[name] for name in "kab"], axis=0))
    assert [y["mean"]["estimate"], y["min"], y["max"]] == close([x.mean(), 0, x[-1]])
    assert y["sd"]["estimate"] == close(x.std(ddof=1), 1e-12 if method == "random" else 0.5 / n)
    assert [one["estimate"] for one in y["quantiles"]] == close(np.quantile(x, p))
    for one in y["quantiles"]:
        above = np.clip(np.arange(1, n + 1) - n * one["p"], 0, 1)
        assert [one["mean_below"], one["mean_above"]] == close([np.average(x, weights=w) for w in (1 - above, above)])
    assert y["histogram"]["counts"] == np.histogram(x, y["histogram"]["edges"])[0].tolist()
    assert y["shortest_interval"] == {"low": 0, "high": x[round(0.95 * n)]}
    assert y["drivers"] == close({name: stats.spearmanr(draws[name], draws["y"]).statistic for name in "ab"}, 1e-9)


@pytest.mark.parametrize(("method", "gain"), [("random", 1), ("lhs", 1 / 20), ("sobol", 1 / 20)])
@pytest.mark.parametrize("n", [2**16, 2**22])
def test_errors_follow_the_method(api, method, gain, n):
    y = output(api, {"x": NORMAL}, "x", method=method, n=n, probabilities=[0.5])
    for estimate, truth, plain in [(y["mean"], 0, 1), (y["sd"], 1, 0.5**0.5), (y["quantiles"][0], 0, 1.2533)]:
        assert_near(estimate, truth)
        assert estimate["std_error"] * n**0.5 / plain < (1.2 if gain == 1 else 4 * gain)


@pytest.mark.parametrize("method", ["lhs", "sobol"])
@pytest.mark.parametrize(
    ("inputs", "expression", "mean", "variance"),
    [
        ({"u": UNIFORM}, "u", 0.5, 1 / 12),
        ({"coin": dist("bernoulli", p=0.5)}, "2*coin - 1", 0, 1),
        ({"u": UNIFORM, "hit": dist("bernoulli", p=0.0117)}, "u + 1000*hit", 12.2, 1 / 12 + 11700 * 0.9883),
        ({"u": UNIFORM, "x": NORMAL}, "x + 100*(u < 0.25002)", 25.002, 1 + 2500.2 * 0.74998),
    ],
)
def test_stratified_intervals_hold_the_truth(api, method, inputs, expression, mean, variance):
    runs = [output(api, inputs, expression, method=method, n=2**15, seed=seed) for seed in range(20)]
    for field, truth in [("mean", mean), ("sd", math.sqrt(variance))]:
        assert sum(run[field]["conf_low"] <= truth <= run[field]["conf_high"] for run in runs) >= 17


def test_the_error_of_an_sd_allows_for_kurtosis(api):
    sd = output(api, {"x": dist("exponential", rate=1)}, "x", n=10**6)["sd"]
    assert sd["std_error"] == close(math.sqrt((9 - 1) / 4e6), 0.05)


@pytest.mark.parametrize("event", ["u > 2", "if(u > 2, 1, 0)", "hit", "chancy", "hit * (u < 0.5)", "1 - (u < 2)"])
@pytest.mark.parametrize("method", ["random", "lhs"])
def test_no_hits_leave_an_interval(api, event, method):
    inputs = {"u": UNIFORM, "hit": dist("bernoulli", p=1e-12), "chancy": dist("bernoulli", p="u*1e-12")}
    mean = output(api, inputs, event, n=10_000, method=method)["mean"]
    assert interval(mean) == close(pitfall("zero-hits-interval")[1]["clopper_pearson_95"], 1e-9)


def test_a_loss_that_never_showed_claims_no_certainty(api):
    result = run(api, {"u": UNIFORM}, "if(u < 1e-12, 100, 0)")
    assert interval(result["outputs"]["y"]["mean"]) == [None, None]
    assert warned(result) == {"undefined"}
    assert interval(output(api, {"u": 4}, "u/2")["mean"]) == [2, 2]


@pytest.mark.parametrize("expression", ["x + 1e7*events", "x + losses", "x + 1e7*unsure", "x + 1e7*failures"])
def test_no_interval_while_a_rare_input_may_be_missing(api, expression):
    losses = {"count": "events", "each": dist("uniform", low=0, high=2e7)}
    inputs = {"x": NORMAL, "events": dist("poisson", rate=1e-4), "losses": losses, "u": UNIFORM}
    inputs |= {"unsure": dist("bernoulli", p="2e-4*u"), "failures": {"count": 10, "each": dist("bernoulli", p=1e-5)}}
    assert interval(output(api, inputs, expression, n=1000)["mean"]) == [None, None]
    mean = output(api, inputs, expression, n=500_000)["mean"]
    assert abs(mean["estimate"] - 1000) < 4 * mean["std_error"] < 900


@pytest.mark.parametrize(
    "loss",
    ["1e7*fire*no_alarm", "if(fire == 1 and no_alarm, 1e7, 0)", "1e7*(u < 1e-4)", "1e7*fire*(u > 0.99)", "table"],
)
def test_no_interval_while_a_compound_event_may_be_missing(api, loss):
    table = {"family": "empirical", "values": [-1, 1, 1e7], "weights": [4999.5, 4999.5, 1]}
    inputs = {"x": NORMAL, "u": UNIFORM, "table": table} | dict.fromkeys(
        ["fire", "no_alarm"], dist("bernoulli", p=0.01)
    )
    assert interval(output(api, inputs, f"x + {loss}", n=10_000)["mean"]) == [None, None]
    mean = output(api, inputs, f"x + {loss}", n=500_000)["mean"]
    assert abs(mean["estimate"] - 1000) < 4 * mean["std_error"] < 900


@pytest.mark.parametrize("expression", ["100*x + hit*size", "max(size - 5e4, 0)", "1e4*x + losses"])
def test_an_infinite_mean_is_withheld_though_the_draws_hide_it(api, expression):
    size = dist("pareto", shape=0.9, scale=1)
    inputs = {"x": NORMAL, "size": size, "hit": dist("bernoulli", p=1e-3), "events": dist("poisson", rate=0.05)}
    y = output(api, inputs | {"losses": {"count": "events", "each": size}}, expression, probabilities=[0.5])
    assert y["mean"]["estimate"] is y["quantiles"][0]["mean_above"] is None
    assert y["quantiles"][0]["mean_below"] is not None


@pytest.mark.parametrize(
    ("expression", "truth"),
    [("min(x, 1e4)", 1 + math.log(1e4)), ("x - max(x - 100, 0)", 1 + math.log(100)), ("x^0.3", 1 / 0.7)],
)
def test_a_tamed_tail_keeps_its_mean(api, expression, truth):
    low, high = interval(output(api, {"x": dist("pareto", shape=1, scale=1)}, expression, confidence=0.999)["mean"])
    assert 0.8 * truth < low < truth < high < 1.3 * truth


@pytest.mark.parametrize("chance", [0.03, 0.05])
def test_an_occasional_skewed_loss_keeps_its_mean(api, chance):
    inputs = {"x": NORMAL, "hit": dist("bernoulli", p=chance), "loss": dist("lognormal", meanlog=5, sdlog=1.5)}
    means = [output(api, inputs, "5*x + hit*loss", seed=seed)["mean"] for seed in range(20)]
    assert None not in [mean["estimate"] for mean in means]
    assert sum(mean["conf_low"] < chance * math.exp(5 + 1.5**2 / 2) < mean["conf_high"] for mean in means) >= 16


def test_a_heavy_tail_does_not_spread_to_a_correlated_input(api):
    inputs = {"a": NORMAL, "b": dist("cauchy", location=0, scale=1)}
    mean = output(api, inputs, "a", n=200, correlations=[{"pair": ["a", "b"], "spearman": 0.5}])["mean"]
    assert mean["std_error"] == close(200**-0.5, 0.2)


def test_a_tail_mean_whose_sum_overflows_is_withheld(api):
    [quantile] = output(api, {"u": UNIFORM}, "u*1e305", probabilities=[0.9])["quantiles"]
    assert quantile["mean_below"] in (None, close(4.5e304, 0.02))


def test_quantiles_beyond_the_draws_are_withheld(api):
    result = run(api, {"x": NORMAL}, "x", n=1000, probabilities=[0.999, 1 - 1e-9])
    near, far = result["outputs"]["y"]["quantiles"]
    assert near["conf_low"] < 3.09
    assert near["conf_high"] is far["estimate"] is far["mean_above"] is None
    assert warned(result) == {"unbounded"}


@pytest.mark.parametrize("n", [1, 2, 3, 33])
@pytest.mark.parametrize("method", ["random", "lhs"])
def test_a_handful_of_draws(api, n, method):
    y = output(api, {"x": NORMAL}, "x", n=n, method=method)
    assert sum(y["histogram"]["counts"]) == n
    assert y["min"] <= y["mean"]["estimate"] <= y["max"]
    assert y["sd"]["conf_high"] is None if n == 1 else y["sd"]["conf_high"] > y["sd"]["estimate"]


def test_a_heavy_tail_withholds_only_what_it_spoils(api):
    result = run(api, {"x": dist("pareto", shape=1.2, scale=1)}, "x", n=10**6, probabilities=[0.9])
    y = result["outputs"]["y"]
    [quantile] = y["quantiles"]
    assert warned(result) == {"heavy_tail"}
    assert y["mean"]["estimate"] is y["sd"]["estimate"] is quantile["mean_above"] is None
    assert_near(quantile, 10 ** (1 / 1.2))
    assert quantile["mean_below"] == close(6 * (1 - 0.1 ** (1 / 6)) / 0.9, 0.01)


def test_outputs_and_parameters_use_other_names_in_any_order(api):
    inputs = {"a": dist("normal", mean="b", sd="scale/2"), "b": dist("normal", mean="scale", sd=1), "scale": 4}
    outputs = api.post(ROUTE, inputs=inputs, outputs={"first": "second + 1", "second": "a", "b": "b"}, seed=1)[
        "outputs"
    ]
    assert_near(outputs["first"]["mean"], 5)
    assert_near(outputs["first"]["sd"], math.sqrt(5))


def test_numbers_reach_into_a_mixture(api):
    parts = [dist("normal", mean="shift", sd=1), {"family": "gamma", "moments": {"mean": 2, "sd": 1}}]
    inputs = {"shift": 10, "x": {"family": "mixture", "components": parts}, "z": NORMAL}
    assert_near(output(api, inputs, "x", correlations=[{"pair": ["x", "z"], "spearman": 0.5}])["mean"], 6)


@pytest.mark.parametrize("method", ["random", "sobol"])
def test_terms_whose_parameters_vary(api, method):
    inputs = {
        "size": dist("uniform", low=1, high=3),
        "events": dist("poisson", rate=20),
        "loss": {"count": "events", "each": dist("normal", mean="size", sd=1)},
    }
    y = output(api, inputs, "loss", method=method)
    assert_near(y["mean"], 40)
    assert_near(y["sd"], math.sqrt(20 + 420 * 13 / 3 - 1600))


def test_scenarios_share_draws_however_large_the_model(api):
    base = {"x": NORMAL, "k": dist("poisson", rate=2), "sum": {"count": "k", "each": UNIFORM}}
    large = base | {f"other{index}": dist("normal", mean="x", sd=1) for index in range(150)}
    outputs = {"y": "x + sum", "rest": " + ".join(large)}
    alone, among = output(api, base, "x + sum"), api.post(ROUTE, inputs=large, outputs=outputs, seed=1)["outputs"]["y"]
    assert (alone["quantiles"], alone["histogram"]) == (among["quantiles"], among["histogram"])


def test_a_long_grid(api):
    result = run(api, {"x": {"grid": {"low": -1, "high": 3}}}, "x", n=2_000_001, probabilities=[0.1, 0.9])
    y = result["outputs"]["y"]
    assert [y["min"], y["max"], *interval(y["mean"])] == [-1, 3, None, None]
    assert [one["estimate"] for one in y["quantiles"]] == close([-0.6, 2.6], 1e-5)


@pytest.mark.parametrize(
    ("first", "second", "kind", "value"),
    [
        (dist("lognormal", meanlog=0, sdlog=0.7), UNIFORM, "pearson", -0.7),
        (dist("bernoulli", p=0.3), dist("bernoulli", p=0.3), "pearson", 0.95),
        (dist("poisson", rate=1), dist("bernoulli", p=0.4), "spearman", 0.5),
        (dist("cauchy", location=0, scale=1), NORMAL, "spearman", -0.8),
        (UNIFORM, NORMAL, "spearman", 1),
        (NORMAL, dist("normal", mean=1e9, sd=3), "pearson", 0.4),
    ],
)
def test_draws_have_the_correlation_asked_for(api, first, second, kind, value):
    options = {"correlations": [{"pair": ["b", "a"], kind: value}], "method": "sobol", "return_draws": True}
    draws = run(api, {"a": first, "b": second}, "a", n=2**16, **options)["draws"]
    assert getattr(stats, kind + "r")(draws["a"], draws["b"]).statistic == pytest.approx(value, abs=0.005)


@pytest.mark.parametrize("method", ["random", "lhs", "sobol"])
def test_a_precision_holds_for_every_output(api, method):
    outputs = {"a": "10 + x", "b": "exp(x)", "fixed": "2"}
    result = api.post(ROUTE, inputs={"x": NORMAL}, outputs=outputs, precision={"relative": 2e-3}, method=method, seed=1)
    assert result["stopped"] == "precision"
    assert result["n"] < 2 * 1.96**2 * math.expm1(1) / 4e-6
    for one in result["outputs"].values():
        assert np.ptp(interval(one["mean"])) <= 4e-3 * one["mean"]["estimate"]
        assert sum(one["histogram"]["counts"]) == result["n"]


@pytest.mark.parametrize(
    "expression", ["u < 1e-12", "x + if(u < 1e-12, 1e15, 0)", "x + 1e15*hit", "u + 1e15*max(x - 7, 0)", "1/x", "mixed"]
)
def test_a_precision_waits_for_rare_events_and_trusted_means(api, expression):
    mixed = {"family": "mixture", "components": [NORMAL, dist("normal", mean=1e15, sd=1)], "weights": [1, 1e-12]}
    inputs = {"x": NORMAL, "u": UNIFORM, "hit": dist("bernoulli", p=1e-12), "mixed": mixed}
    result = run(api, inputs, expression, precision={"absolute": 1e6}, n=600_000)
    assert (result["stopped"], result["n"]) == ("n", 600_000)


@pytest.mark.parametrize("expression", ["if(x > 0, log(x), 0)", "x + max(x - 200, 0)"])
def test_a_precision_does_not_wait_for_what_cannot_happen(api, expression):
    assert run(api, {"x": dist("normal", mean=100, sd=5)}, expression, precision={"relative": 0.01})["n"] == 2**15


def test_a_precision_that_times_out_says_why():
    with server(time_limit=0.3) as api:
        problem = api.refused(ROUTE, inputs={"x": NORMAL}, outputs={"y": "x"}, precision={"relative": 1e-3}, seed=1)
    assert problem["code"] == "time_limit"
    assert "Give `n` as well" in problem["detail"]


def pairs(*entries):
    return {"correlations": [{"pair": list(pair), "pearson": value} for pair, value in entries]}


@pytest.mark.parametrize(
    ("inputs", "outputs", "options", "pointer", "words"),
    [
        ({}, {"z": "log(a)", "y": "z + 1"}, {}, "outputs/z", "undefined in a draw with a = -"),
        ({}, {"y": "1/(a < 4.5)"}, {"n": 10**7}, "outputs/y", "infinite in a draw with a = "),
        ({}, {"y": "z", "z": "y"}, {}, "outputs/y", "circle"),
        ({"total": 1}, {"y": "totle"}, {}, "outputs/y", "'total'"),
        ({}, {"y": "a == 'b'"}, {}, "outputs/y", "inputs are numbers"),
        ({}, {"a": "2*a", "y": "a"}, {}, "outputs/a", "Rename"),
        ({"d": dist("normal", mean="d", sd=1)}, None, {}, "inputs/d", "uses itself"),
        ({"d": dist("normal", mean=0, sd="a")}, {"y": "d"}, {}, "inputs/d/parameters/sd", "above 0"),
        ({"d": {"count": "a", "each": NORMAL}}, {"y": "d"}, {}, "inputs/d/count", "whole number"),
        ({"d": {"count": 2e6, "each": NORMAL}}, {"y": "d"}, {}, "inputs/d/count", "1,000,000"),
        ({"d": {"count": "a"}}, None, {}, "inputs/d/each", "missing"),
        ({"d": {"grid": {"low": 0}}}, None, {}, "inputs/d/grid", "both"),
        ({"d": {"grid": {"low": 0, "high": 1}}}, None, {"precision": {"absolute": 1}}, "precision", "grid"),
        ({"d": {"model": {"format": 1}}}, None, {}, "inputs/d/model/kind", "no known kind"),
        ({"d": "2*a"}, None, {}, "inputs/d", "belongs in `outputs`"),
        ({}, None, pairs(("ab", 0.8), ("ac", 0.8), ("bc", -0.5)), "correlations", "-0.409"),
        ({}, None, pairs(("ab", 0.1), ("ba", 0.1)), "correlations/1/pair", "only once"),
        ({"d": 3}, None, pairs(("ad", 0.1)), "correlations/0/pair", "fixed parameters"),
        ({"d": dist("bernoulli", p=0.5)}, None, pairs(("ad", 0.9)), "correlations/0/pearson", "to 0.798"),
        ({"d": dist("student_t", df=2)}, None, pairs(("ad", 0.1)), "correlations", "spearman"),
        ({}, None, {"precision": {}}, "precision", "either"),
        ({}, None, {"return_draws": True, "n": 10**9}, "return_draws", "limit"),
    ],
)
def test_refusals_name_the_cause(api, inputs, outputs, options, pointer, words):
    body = {"inputs": dict.fromkeys("abc", NORMAL) | inputs, "outputs": outputs or {"y": "a"}, "seed": 1}
    problem = api.refused(ROUTE, **body | options)
    assert problem["errors"][0]["pointer"] == f"#/{pointer}"
    assert words in problem["detail"]


def test_a_fitted_line_carries_its_uncertainty(api):
    data = {"x": list(range(12)), "y": [0.3, 1.1, 1.8, 3.4, 3.9, 5.2, 5.7, 7.3, 8.1, 8.8, 10.4, 10.9]}
    model = api.post("/regression/linear", data=data, formula="y ~ x")["model"]
    y = output(api, {"line": {"model": model}}, "line.x", probabilities=[0.975])
    line = stats.linregress(data["x"], data["y"])
    assert_near(y["quantiles"][0], line.slope + stats.t.ppf(0.975, 10) * line.stderr)


def test_the_table_is_the_draws_or_else_the_summary(api):
    body = {"inputs": {"x": NORMAL}, "outputs": {"y": "2*x"}, "n": 500, "probabilities": [0.5]}
    summary, draws = (api.http.post(ROUTE + "?format=csv", json=body | {"return_draws": one}) for one in (False, True))
    summary, draws = (list(csv.DictReader(reply.text.splitlines())) for reply in (summary, draws))
    assert [row["statistic"] for row in summary] == ["mean", "sd", "min", "max", "quantile"]
    assert (list(draws[0]), len(draws)) == (["x", "y"], 500)
