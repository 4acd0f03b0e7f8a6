import numpy as np
import pytest
from scipy import special, stats

from benchmarks.coverage.summarize import coverage
from galton.engine.distributions.summarize import summarize
from galton.engine.table import Table


@pytest.mark.parametrize(("law", "n"), [(stats.norm(), 20), (stats.laplace(), 100)], ids=["normal", "laplace"])
def test_intervals_cover(law, n):
    """The chi-squared interval would hold a Laplace sd 80% of the time."""
    truths, held = [law.std(), *law.ppf([0.25, 0.5])], []
    for x in law.rvs((600, n), random_state=1):
        summary = summarize(Table.of({"x": x}), None, [0.25, 0.5], None, 0.95)
        rows = [summary.sd, *summary.quantiles]
        held.append([row.conf_low <= truth <= row.conf_high for row, truth in zip(rows, truths, strict=True)])
    assert np.mean(held, axis=0) == pytest.approx([0.95] * 3, abs=0.03)


@pytest.mark.parametrize(("n", "p"), [(12, 0.3), (100, 0.05), (100, 0.9), (5000, 0.5)])
def test_the_limits_of_a_quantile_are_at_binomial_ranks(n, p):
    [row] = summarize(Table.of({"x": np.arange(n) * 1.0}), None, [p], None, 0.95).quantiles
    assert [row.conf_low, row.conf_high] == pytest.approx(special.bdtrik([0.025, 0.975], n, p), abs=0.03)


def test_a_long_tail_lengthens_the_interval_of_the_sd():
    """Bonett's alone would hold it 77% of the time."""
    assert coverage(stats.lognorm(1), 100, 600)[1] > 0.86
