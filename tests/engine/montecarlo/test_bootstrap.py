import math

import numpy as np
import pytest
from scipy import stats

from galton.engine.errors import Refusal
from galton.engine.montecarlo.bootstrap import bootstrap
from galton.engine.montecarlo.bootstrap.resampling import Resampler
from galton.engine.montecarlo.bootstrap.statistic import Formula, Statistic
from galton.engine.results import with_warnings
from galton.engine.table import Table
from tests.support import close, pitfall

RANDOM = np.random.default_rng(1)
X, Y = RANDOM.lognormal(size=(2, 150))
TABLE = Table.of({"x": X, "y": Y})


def run(text, table=TABLE, **options):
    table = table if isinstance(table, Table) else Table.of({"x": np.array(table, float)})
    return with_warnings(lambda: bootstrap(table, text, seed=1, **options))


def ends(result):
    return [result.statistic.conf_low, result.statistic.conf_high]


def codes(result):
    return {warning.code for warning in result.warnings}


@pytest.mark.parametrize(
    ("text", "direct"),
    [
        ("mean(x) / sum(y)", lambda x, y: x.mean() / y.sum()),
        ("sd(x) + var(log(y))", lambda x, y: x.std(ddof=1) + np.log(y).var(ddof=1)),
        ("median(round(x)) + quantile(y, 0.93)", lambda x, y: np.median(np.round(x)) + np.quantile(y, 0.93)),
        ("max(x) - min(y)", lambda x, y: x.max() - y.min()),
        ("corr(x, x*y, y > 1)", lambda x, y: np.corrcoef(x[y > 1], (x * y)[y > 1])[0, 1]),
        ("mean(x > 2) + sum(1, y < 1)", lambda x, y: np.mean(x > 2) + np.sum(y < 1)),
        ("mean(log(x - 1), x > 1)", lambda x, y: np.log(x[x > 1] - 1).mean()),
        ("max(x, y < 1) + max(mean(x), mean(y))", lambda x, y: x[y < 1].max() + max(x.mean(), y.mean())),
        ("mean(max(x, y))", lambda x, y: np.maximum(x, y).mean()),
        ("mean((x - mean(x))^3)", lambda x, y: stats.moment(x, 3)),
        ("median(abs(x - median(x)))", lambda x, y: stats.median_abs_deviation(x)),
        ("mean(x, x > quantile(x, 0.9))", lambda x, y: x[x > np.quantile(x, 0.9)].mean()),
        ("mean(sqrt(x - min(x)))", lambda x, y: np.sqrt(x - x.min()).mean()),
    ],
)
def test_counts_give_what_repeated_rows_give(text, direct):
    counts = np.random.default_rng(2).poisson(1, (20, X.size)).astype(np.uint8)
    expected = [direct(X.repeat(row), Y.repeat(row)) for row in counts]
    assert Statistic(Formula(text, TABLE), TABLE)(counts) == close(expected, 1e-11)


@pytest.mark.parametrize("method", ["bca", "percentile"])
@pytest.mark.parametrize(("text", "function"), [("mean(x)", np.mean), ("sd(x)", lambda x, axis: x.std(axis, ddof=1))])
def test_agrees_with_scipy(method, text, function):
    theirs = stats.bootstrap([X], function, n_resamples=30_000, method=method, rng=1)
    ours = run(text, resamples=30_000, method=method)
    assert ends(ours) == pytest.approx(theirs.confidence_interval, abs=0.15 * theirs.standard_error)
    assert ours.statistic.std_error == close(theirs.standard_error, 0.02)


@pytest.mark.parametrize(("edges", "tolerance"), [([0, 300], 1e-12), ([0, 40, 300], 1e-12), ([0, 20_000], 1.5e-3)])
def test_the_acceleration_of_a_mean_is_its_skewness(edges, tolerance):
    x = np.sort(np.random.default_rng(3).lognormal(size=edges[-1]))
    table = Table.of({"x": x})
    influences = Resampler(Statistic(Formula("sum(x)", table), table), np.array(edges), 1).influences()
    exact = np.concatenate([(part - part.mean()) * (1 - 1 / part.size) for part in np.split(x, edges[1:-1])])
    ours, expected = (np.sum(one**3) / np.sum(one**2) ** 1.5 / 6 for one in (influences, exact))
    assert ours == pytest.approx(expected, abs=tolerance)


@pytest.mark.parametrize("method", ["bca", "percentile"])
@pytest.mark.parametrize("n", [6, 20])
def test_few_rows_are_told_how_far_short_of_students_interval_they_fall(method, n):
    [warning] = run("mean(x)", range(n), method=method).warnings
    reach = stats.norm.ppf(0.975) * math.sqrt((n - 1) / n)
    assert f"{1 - reach / stats.t.ppf(0.975, n - 1):.0%} too narrow" in warning.message
    assert f"Expect {2 * stats.t.sf(reach, n - 1):.1%}" in warning.message


def test_many_rows_count_as_few_when_a_few_hold_the_variance():
    assert codes(run("mean(x)", range(100))) == set()
    assert codes(run("mean(x)", [*range(98), 3000, 4000])) == {"approximate"}


@pytest.mark.parametrize(
    ("text", "missing", "code"),
    [
        ("quantile(x, 0.99)", [False, True], "unbounded"),  # 0.99^150 is 0.22
        ("quantile(x, 0.05, y > 2)", [True, False], "unbounded"),
        ("max(x)", [False, True], "unbounded"),
        ("1 - quantile(x, 0.99)", [False, False], "approximate"),
    ],
)
def test_a_quantile_may_lie_beyond_the_data(text, missing, code):
    result = run(text)
    assert np.isnan(ends(result)).tolist() == missing
    assert any(one.code == code and "beyond" in one.message for one in result.warnings)
    assert not any("Expect" in one.message for one in result.warnings)


@pytest.mark.parametrize(("scale", "offset"), [(1e300, 0), (1e-300, 0), (1, 1e12)])
@pytest.mark.parametrize("text", ["mean(x)", "sd(x)", "median(x)"])
def test_units_and_offsets_do_not_matter(text, scale, offset):
    plain, moved = run(text, X, resamples=999), run(text, X * scale + offset, resamples=999)
    shift = 0 if text == "sd(x)" else offset
    assert (np.array(ends(moved)) - shift) / scale == close(ends(plain), 3e-3)
    assert moved.statistic.std_error / scale == close(plain.statistic.std_error, 3e-3)


def test_selected_rows_are_binomial():
    result = run("mean(x)", range(10), resamples=50_000)
    law = stats.binom(10, 0.1)
    assert result.selected == pytest.approx([*law.pmf([0, 1, 2]), law.sf(2)], abs=2e-3)
    assert result.unique_fraction != 1 - 0.9**10
    assert result.histogram.counts.sum() == 50_000


def test_strata_keep_their_sizes():
    table = Table.of({"x": X, "group": np.arange(X.size) % 3 * 1.0})
    assert set(run("sum(group == 1) + 0*mean(x)", table, strata="group").replicates) == {50}
    expected = math.sqrt(sum(X[group::3].var() * 50 for group in range(3)))
    assert run("sum(x)", table, strata="group").statistic.std_error == close(expected, 0.03)


def test_ties_fall_back_to_percentiles():
    given, right = pitfall("bca-ties")
    result = run("median(x)", given["data"])
    assert (ends(result), result.method, codes(result)) == (
        right["percentile_interval"],
        "percentile",
        {"method_changed"},
    )


def test_constant_data_claim_no_interval():
    result = run("mean(x)", [0.1] * 7)
    assert (result.statistic.estimate, result.statistic.std_error) == (0.1, 0)
    assert np.isnan(ends(result)).all()


def test_undefined_resamples_are_left_out():
    result = run("corr(x, x^2)", [1, 2, 4])
    assert result.histogram.counts.sum() == pytest.approx(9999 * 8 / 9, rel=0.02)
    assert "undefined" in codes(result)


def test_infinite_resamples_leave_no_standard_error():
    result = run("1/mean(x)", [0, 0, 0, 1, 1, 1, 1, 1, 1, 1, 0, 0, 0, 0, 0, 0], method="percentile")
    assert math.isnan(result.statistic.std_error)
    assert np.isfinite(ends(result)).all()


def test_too_few_resamples_give_no_interval():
    assert np.isnan(ends(run("mean(x)", resamples=38))).all()
    assert np.isfinite(ends(run("mean(x)", resamples=39, method="percentile"))).all()


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("x + mean(y)", "'x' stands outside"),
        ("max(x, 0)", "'x' stands outside"),
        ("mean(1)", "uses no column"),
        ("meen(x)", "Did you mean 'mean'"),
        ("mean(x, y)", "must be true or false"),
        ("mean(x, y < 0)", "No row meets"),
        ("mean(x, y > 1, y > 2)", "given 3 values"),
        ("quantile(x, 95)", "from 0 to 1"),
        ("mean(log(x - 1))", "undefined or infinite in row"),
        ("mean(x) / 0", "undefined or infinite for these data"),
        ("sd(x, x == max(x))", "undefined or infinite for these data"),
    ],
)
def test_bad_statistics_are_refused(text, words):
    with pytest.raises(Refusal, match=words) as caught:
        run(text)
    assert caught.value.pointer == "#/statistic"


def test_a_named_column_does_not_hide_a_real_x():
    assert run("corr(x, y)", column="y", resamples=99).statistic.estimate == close(np.corrcoef(X, Y)[0, 1])
    assert run("mean(x)", column="y", resamples=99).statistic.estimate == close(Y.mean())
