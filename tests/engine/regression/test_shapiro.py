import numpy as np
import pytest
from scipy import stats

from galton.engine.regression.linear.shapiro import shapiro_wilk
from tests.support import close


@pytest.mark.parametrize("n", [3, 4, 5, 6, 11, 12, 100, 5000])
@pytest.mark.parametrize("skew", [0, 0.3])
def test_it_agrees_with_scipy(n, skew):
    values = np.random.default_rng(n).normal(size=n)
    values += skew * values**2
    statistic, p_value = shapiro_wilk(values)
    expected = stats.shapiro(values)  # its normal scores have about 7 digits
    assert (statistic, p_value) == (close(expected.statistic, 1e-8), close(expected.pvalue, 1e-5))
