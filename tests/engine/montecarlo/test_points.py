import numpy as np
import pytest
from scipy import stats

from galton.engine.montecarlo.points import source
from galton.engine.montecarlo.sobol import MOST_DIMENSIONS, REPLICATES, Sobol, directions


@pytest.mark.parametrize("dimension", [0, 1, 2, 7, 40, 1999, MOST_DIMENSIONS - 1])
def test_unscrambled_points_are_scipys(dimension):
    """Their numbers are read from a private file of SciPy's, so this fails if that moves or changes."""
    expected = stats.qmc.Sobol(dimension + 1, scramble=False, bits=52).random(512)[:, dimension]
    for index, point in enumerate(expected):
        gray = index ^ (index >> 1)
        digits = np.bitwise_xor.reduce(directions(dimension)[[bit for bit in range(9) if gray >> bit & 1]])
        assert int(f"{digits:064b}"[::-1], 2) / 2**64 == point


@pytest.mark.parametrize("start", [0, 2**36])
def test_every_replicate_is_a_net(start):
    x, y = (Sobol(1, dimension, start).uniforms(256 * REPLICATES).reshape(256, -1) for dimension in (0, 1))
    for across in (1, 4, 16, 256):
        cells = np.floor(x * across) * (256 // across) + np.floor(y * (256 // across))
        assert (np.sort(cells, axis=0) == np.arange(256)[:, None]).all()


def test_seeking_equals_stepping():
    assert np.array_equal(Sobol(3, 5).uniforms(9000)[32 * 77 :], Sobol(3, 5, 32 * 77).uniforms(9000 - 32 * 77))


def test_errors_have_owens_variance_and_light_tails():
    means = np.concatenate([Sobol(seed, 3).uniforms(64 * REPLICATES).reshape(64, -1).mean(0) for seed in range(200)])
    assert means.std() == pytest.approx((12 * 64**3) ** -0.5, rel=0.05)
    assert stats.kurtosis(means) < 4


def test_every_replicate_of_a_hypercube_fills_its_strata():
    values = source("lhs", 1, "x", 0, 0).uniforms(1000)
    for replicate in range(REPLICATES):
        own = values[replicate::REPLICATES]
        assert sorted(np.floor(own * own.size)) == list(range(own.size))
    assert abs(np.corrcoef(values, source("lhs", 1, "y", 1, 0).uniforms(1000))[0, 1]) < 0.1
