import numpy as np
import pytest
from scipy import stats

from galton.engine.montecarlo.driver import Goal, Precision, accumulate
from galton.engine.montecarlo.moments import Moments
from galton.engine.streams import Stream
from tests.support import close


@pytest.mark.parametrize(("scale", "offset"), [(1, 0), (1e300, 0), (1e-300, 0), (1, 2.0**32)])
def test_merged_moments_are_those_of_the_whole(scale, offset):
    x = np.round(np.random.default_rng(1).gamma(2, size=5000) * 1024) / 1024
    x[:640] = 0
    first, second, third = (Moments.of(part * scale + offset, True) for part in np.split(x, [640, 1280]))
    merged = first + second + third
    assert [merged.average, merged.sd] == close([x.mean() * scale + offset, x.std(ddof=1) * scale])
    assert merged.shape == close((stats.skew(x), stats.kurtosis(x, fisher=False)), 1e-10)
    means = (first + second).mean(0.95)
    assert means.std_error == close(stats.sem(x[:1280].reshape(-1, 32).mean(0)) * scale, 1e-9)


@pytest.mark.parametrize("flaw", [np.nan, -np.nan, np.inf, -np.inf])
def test_a_flaw_survives_merging(flaw):
    good, bad = Moments.of(np.arange(3.0)), Moments.of(np.array([1, flaw, 2]))
    assert good.finite
    assert not (good + bad).finite
    assert not (bad + good).finite


def test_a_constant_has_its_exact_mean():
    moments = Moments.of(np.full(999, 0.1)) + Moments.of(np.full(7, 0.1))
    assert (moments.average, moments.sd) == (0.1, 0)


def uniform_moments(draws):
    return Moments.of(Stream(1, draws.start).uniforms(len(draws)))


def means(moments):
    return [moments.mean(0.95)]


def test_a_run_in_stages_equals_one_in_one_go():
    goal = Goal(1_400_001, 1)
    pilot = accumulate(uniform_moments, goal, means, until=2**17)
    assert accumulate(uniform_moments, goal, means, after=pilot) == accumulate(uniform_moments, goal, means)
    assert accumulate(uniform_moments, goal, means).summary.n == goal.n


def test_a_run_stops_soon_after_its_precision_is_met():
    outcome = accumulate(uniform_moments, Goal(10**12, 1, precision=Precision(absolute=4e-4)), means)
    assert outcome.stopped == "precision"
    assert 1 <= outcome.n / (1.96**2 / 12 / 4e-4**2) < 1.2
