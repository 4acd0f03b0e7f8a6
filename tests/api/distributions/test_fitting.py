import numpy as np
import pytest
from scipy import optimize, stats

from tests.support import by_term, close, interval, pitfall, warned

FIT, RANK, SUMMARIZE = (f"/distributions/{route}" for route in ("fit", "rank", "summarize"))
WAITS = [0.5, 1.0, 2.0, 3.5, 5.5]


@pytest.mark.parametrize("method", ["mle", "moments"])
def test_a_mean_wait_gives_the_rate(api, method):
    fit = api.post(FIT, data=WAITS, family="exponential", method=method, x=[2])
    assert by_term(fit) == close({"rate": 0.4})
    assert fit["sf"][0]["estimate"] == close(np.exp(-0.8))
    assert [fit["aic"], fit["bic"]] == close([2 + 10 - 10 * np.log(0.4), np.log(5) + 10 - 10 * np.log(0.4)])
    assert fit["warnings"] == []
    assert "seed" not in fit


@pytest.mark.parametrize("name", ["fit-free-location", "fit-depends-on-units"])
def test_pitfalls_of_general_optimizers(api, name):
    given, right = pitfall(name)
    fit = api.post(FIT, **given)
    assert [fit["log_likelihood"], by_term(fit)["scale"]] == close([right["loglik"], right["scale"]], 1e-6)


def test_p_values_allow_for_the_fit(api):
    given, right = pitfall("ks-after-fitting")
    fit = api.post(FIT, **given, resamples=9999)
    assert fit["goodness_of_fit"]["ks"]["statistic"] == close(right["D"])
    assert fit == api.post(FIT, **given, resamples=9999, seed=fit["seed"])
    assert api.post(FIT, **given, resamples=9999, seed=1)["goodness_of_fit"]["ks"]["p_value"] == close(
        right["p_value"], 0.4
    )


def test_every_kind_of_censoring_at_once(api):
    low, high = [3, 4.5, 2, 6, None, None, 7, 5, None], [3, 4.5, 4, 9, 2, 3, None, None, None]
    fit = api.post(FIT, data={"a": low, "b": high}, censoring={"low": "a", "high": "b"}, family="normal")
    reference = stats.CensoredData([3, 4.5], left=[2, 3], right=[7, 5], interval=[[2, 4], [6, 9]])
    assert list(by_term(fit).values()) == close(stats.norm.fit(reference), 1e-4)
    assert (fit["n"], fit["n_censored"]) == (8, 6)
    assert warned(fit) == {"rows_dropped", "undefined"}


def test_a_support_may_end_at_the_edge_of_a_bin(api):
    data = {"from": [0, 1, 2], "to": [1, 2, 3], "units": [5, 5, 9]}
    fit = api.post(FIT, data=data, censoring={"low": "from", "high": "to"}, counts="units", family="uniform")
    # The first bin gets its share of 5/19 when (1 - low) / (3 - low) is that.
    assert by_term(fit) == close({"low": 2 / 7, "high": 3}, 1e-6)


def test_a_corner_of_the_likelihood_is_not_taken_for_precision(api):
    data = {"from": [0, 1e4, 2.5e4, 5e4, 1e5, 2.5e5], "to": [1e4, 2.5e4, 5e4, 1e5, 2.5e5, None]}
    data["claims"] = [120, 340, 410, 230, 70, 12]
    fit = api.post(FIT, data=data, censoring={"low": "from", "high": "to"}, counts="claims", family="uniform")
    for row in fit["coefficients"]:
        assert 3 < (row["conf_high"] - row["conf_low"]) / row["std_error"] < 5


def test_a_range_of_counts_includes_its_ends(api):
    data = {"from": [0, 1], "to": [0, None], "plates": [30, 70]}
    fit = api.post(FIT, data=data, censoring={"low": "from", "high": "to"}, counts="plates", family="poisson")
    assert by_term(fit) == close({"rate": -np.log(0.3)}, 1e-9)


def test_events_may_be_booleans_and_fits_may_be_grouped(api):
    data = {"hours": [2, 3, 5, 4, 4], "failed": [True, True, False, False, False], "lot": list("aaabb")}
    good, bad = api.post(FIT, data=data, censoring={"event": "failed"}, family="exponential", by="lot")["groups"]
    assert by_term(good["result"]) == close({"rate": 0.2}, 1e-9)
    assert "censored" in bad["error"]["detail"]


@pytest.mark.parametrize(
    ("body", "words"),
    [
        (pitfall("fit-zeros-in-positive-data")[0], "above 0, and 3 observations"),
        ({"data": [0.1] * 5, "family": "gamma"}, "all the values are equal"),
        ({"data": [0, 0, 0], "family": "exponential"}, "all the values are 0"),
        ({"data": [1, 2, 3, 4, 5], "family": "student_t"}, "no heavier than a normal's"),
        ({"data": WAITS, "family": "empirical"}, "no parameters to fit"),
        ({"data": {"x": [1, 2], "e": ["yes", "no"]}, "family": "normal", "censoring": {"event": "e"}}, "1 or true"),
        ({"data": [1, 2], "family": "gev"}, "at least 3"),
        ({"data": [1, 2.5], "family": "poisson"}, "whole numbers"),
        ({"data": [1, 2], "family": "binomial"}, "'n' in `fixed`"),
        ({"data": [1, 7], "family": "binomial", "fixed": {"n": 5}}, "at most 5, and 1 observation"),
        ({"data": WAITS, "family": "uniform", "fixed": {"low": 1}}, "at least 1, and 1 observation"),
        ({"data": WAITS, "family": "triangular", "fixed": {"low": 0.5}}, "above 0.5, and 1 observation"),
        ({"data": WAITS, "family": "uniform", "fixed": {"low": 9, "high": 0}}, "`high` must be above `low`"),
        ({"data": WAITS, "family": "pert", "fixed": {"mode": 7, "high": 6}}, "`mode` must be from `low` to `high`"),
        ({"data": [3], "family": "hypergeometric", "fixed": {"population": 9, "draws": 20}}, "`draws` must be at most"),
        ({"data": [3, 4, 4, 5], "family": "negative_binomial", "method": "moments"}, "fit the poisson family"),
        ({"data": WAITS, "family": "weibul"}, "Did you mean 'weibull'"),
        ({"data": WAITS, "family": "normal", "fixed": {"men": 1}}, "Did you mean 'mean'"),
        ({"data": WAITS, "family": "normal", "fixed": {"sd": 0}}, "above 0"),
        ({"data": WAITS, "family": "cauchy", "method": "moments"}, "no moments"),
        ({"data": WAITS, "family": "normal", "censoring": {"low": "x"}}, "either `event`"),
        ({"data": {"x": [1, 2], "e": [1, 2]}, "family": "normal", "censoring": {"event": "e"}}, "row 2"),
        ({"data": {"a": [1, 5], "b": [2, 3]}, "family": "normal", "censoring": {"low": "a", "high": "b"}}, "row 2"),
        ({"data": {"x": [1, 2], "c": [1, -2]}, "family": "normal", "counts": "c"}, "row 2"),
        ({"data": {"x": [1, 2], "c": [1e9, 1e9]}, "family": "normal", "counts": "c", "resamples": 9}, "limit"),
    ],
)
def test_refusals_name_the_cause(api, body, words):
    assert words in api.refused(FIT, **body)["detail"]


def test_ranking_orders_weighs_and_skips(api):
    x = stats.lognorm.ppf(np.linspace(0.01, 0.99, 80), 0.8)
    ranking = api.post(RANK, data=x.tolist())
    scores = np.array([fit["aicc"] for fit in ranking["fits"]])
    assert ranking["fits"][0]["distribution"]["family"] == "lognormal"
    assert np.all(np.diff(scores) >= 0)
    assert [fit["weight"] for fit in ranking["fits"]] == close(np.exp(-scores / 2) / np.exp(-scores / 2).sum(), 1e-9)
    assert [row["family"] for row in ranking["skipped"]] == ["beta"]


def test_counts_are_ranked_among_discrete_families(api):
    ranking = api.post(RANK, data=[0, 0, 0, 1, 1, 2, 3, 5, 9, 22, 0, 1, 40])
    assert ranking["fits"][0]["distribution"]["family"] == "negative_binomial"
    assert {row["family"] for row in ranking["skipped"]} == {"bernoulli", "binomial", "hypergeometric"}
    assert "cannot be compared" in api.refused(RANK, data=WAITS, families=["poisson", "normal"])["detail"]
    assert api.refused(RANK, data=WAITS, resamples=100_000)["code"] == "limit"


def test_an_outlier_makes_no_more_bins_than_values(api):
    assert len(api.post(SUMMARIZE, data=[4.1, 4.3, 4.4, 4.6, 4.7, 4.9, 5, 60])["histogram"]["counts"]) == 8


def test_summary(api):
    x = np.random.default_rng(0).gamma(2, size=500)
    summary = api.post(SUMMARIZE, data=x.tolist(), bins=7)
    assert interval(summary["mean"]) == close(stats.t.interval(0.95, 499, x.mean(), stats.sem(x)))
    moments = [summary["sd"]["estimate"], summary["skewness"], summary["kurtosis"]]
    assert moments == close([x.std(ddof=1), stats.skew(x), stats.kurtosis(x)])
    assert summary["histogram"]["counts"] == np.histogram(x, 7)[0].tolist()
    for row in summary["quantiles"]:
        assert row["estimate"] == close(np.quantile(x, row["p"]))
        outer = stats.quantile_test(x, p=row["p"]).confidence_interval()
        assert outer.low <= row["conf_low"] < row["estimate"] < row["conf_high"] <= outer.high
    assert summary["warnings"] == []


@pytest.mark.parametrize(("unit", "offset"), [(1e-300, 0), (4e307, 0), (1, 1e15)])
def test_summary_in_any_units(api, unit, offset):
    summary = api.post(SUMMARIZE, data=[offset + unit * value for value in (-3, -1, 0, 4)], probabilities=[0.5])
    assert summary["sd"]["estimate"] == close(unit * (26 / 3) ** 0.5)
    assert summary["quantiles"][0]["estimate"] == close(offset - unit / 2)


@pytest.mark.parametrize("data", [[7], [0.1] * 30])
def test_summary_without_spread(api, data):
    summary = api.post(SUMMARIZE, data=data)
    assert (summary["mean"]["estimate"], summary["skewness"], summary["sd"]["conf_high"]) == (data[0], None, None)
    assert sum(summary["histogram"]["counts"]) == len(data)


def test_a_table_of_counts_with_an_open_class_is_ranked_and_tested_as_counts(api):
    data = {"from": [0, 1, 2, 3], "to": [0, 1, 2, None], "policies": [700, 200, 60, 40]}
    ranking = api.post(
        RANK, data=data, censoring={"low": "from", "high": "to"}, counts="policies", resamples=19, seed=1
    )
    fit = next(one for one in ranking["fits"] if one["distribution"]["family"] == "poisson")

    def shares(rate):
        return np.diff([0, *stats.poisson.cdf([0, 1, 2], rate), 1])

    rate = optimize.minimize_scalar(lambda rate: -np.log(shares(rate)) @ data["policies"], (0.3, 0.5)).x
    assert by_term(fit) == close({"rate": rate}, 1e-6)
    pearson = stats.chisquare(data["policies"], 1000 * shares(rate)).statistic
    assert fit["goodness_of_fit"]["chi_squared"] == close({"statistic": pearson, "p_value": 1 / 20}, 1e-5)
