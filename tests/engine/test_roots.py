import numpy as np
import pytest

from galton.engine.roots import find_root
from tests.support import close


@pytest.mark.parametrize("root", [1e-300, 3e-9, 0.3, -7e40, 1e300])
def test_finds_a_root_of_any_size_on_the_whole_line(root):
    assert find_root(lambda x: np.tanh(x / abs(root) - np.sign(root)), -np.inf, np.inf) == close(root, 1e-15)


def test_solves_many_problems_at_once_and_marks_those_without_a_root():
    squares = np.array([[2, 1e-20], [16, -1]])
    roots = find_root(lambda x: x * x - squares, 0, 4)
    np.testing.assert_allclose(roots, np.sqrt(squares), rtol=5e-16)


def test_takes_few_steps_on_a_smooth_function():
    points = []
    assert find_root(lambda x: points.append(x) or np.exp(x) - 20, -10, 30) == close(np.log(20), 1e-15)
    assert len(points) < 16


def test_closes_in_on_a_jump_between_infinite_values():
    assert find_root(lambda x: np.where(x < 0.3, -np.inf, np.inf), 0, 1) == close(0.3, 1e-15)


def test_gives_up_where_the_function_is_undefined():
    assert np.isnan(find_root(lambda x: np.nan if 0.1 < x < 0.9 else x - 0.5, 0, 1))
