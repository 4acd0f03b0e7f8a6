import numpy as np
import pytest

from galton.engine.expressions.operations import OPERATIONS


@pytest.mark.parametrize("name", ["sin", "cos"])
def test_long_arrays_agree_with_the_c_library(name):
    generator = np.random.default_rng(1)
    spread = generator.normal(size=100_000) * 10.0 ** generator.integers(-9, 9, 100_000)
    near_zeros = generator.integers(-600_000, 600_000, 100_000) * (np.pi / 2)
    angles = np.concatenate([spread, near_zeros, [0, 1e-300, 1e300, np.inf, np.nan, 1e6]]).reshape(2, -1).T
    np.testing.assert_allclose(OPERATIONS[name](angles), getattr(np, name)(angles), rtol=5e-16, atol=0)


def test_a_long_choice_broadcasts_and_keeps_nan():
    condition, a = np.tile([0, 2, np.nan], 100), np.array([[1.0], [np.inf]])
    expected = np.tile([[7, 1, np.nan], [7, np.inf, np.nan]], 100)
    np.testing.assert_array_equal(OPERATIONS["if"](condition, a, np.float64(7)), expected)
