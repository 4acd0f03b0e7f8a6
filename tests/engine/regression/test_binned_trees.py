"""The trees of a forest for a number, which split by bins."""

import numpy as np
import pytest

from galton.engine.regression.formula import read_formula
from galton.engine.regression.trees.grower import Grower
from galton.engine.regression.trees.problem import Stopping, pose
from galton.engine.regression.trees.voting import find_leaves, first_rows, walkers_of
from galton.engine.table import Table


@pytest.fixture(autouse=True)
def _bin_even_one_predictor(monkeypatch):
    monkeypatch.setattr("galton.engine.regression.trees.ordering.MOST_KEPT_SORTED", 0)


def grown(x, y, stopping):
    """A tree on every row once, and the leaf that each row reaches by its thresholds."""
    table = Table.of({f"x{place}": column for place, column in enumerate(x)} | {"y": y})
    problem = pose(read_formula("y ~ .", table), table, averaged=True)
    assert problem.data.is_binned.any()
    tree = Grower(problem.data, problem.settings(stopping, len(x), effort=1)).grow(first_rows(y.size))
    return tree, find_leaves(tree.linked, walkers_of(np.array(x), problem.data.levels))


def awkward(rng, n):
    smooth = rng.normal(size=n)
    columns = [
        smooth,
        smooth + 1e-6 * rng.normal(size=n),
        rng.poisson(3, n).astype(float),
        rng.lognormal(0, 3, n) * (rng.random(n) < 0.2),
        np.where(rng.random(n) < 0.02, 1e9, 1.7e9 + np.arange(n)),
        np.ones(n),
    ]
    return np.array([columns[place] for place in rng.permutation(len(columns))[: rng.integers(1, 5)]])


@pytest.mark.parametrize("seed", range(40))
def test_leaves_hold_their_rows_and_cannot_be_split(seed):
    rng = np.random.default_rng(seed)
    n, min_leaf = int(rng.choice([12, 300, 3000])), int(rng.choice([1, 2, 5, 70]))
    x = awkward(rng, n)
    y = rng.normal(size=n) + 5 * (x[0] > np.median(x[0])) * rng.integers(2)
    tree, leaves = grown(x, y, Stopping(min_leaf=min_leaf))
    for leaf in np.unique(leaves):
        values = np.sort(x[:, leaves == leaf])
        size = values.shape[1]
        assert size == tree.growth.weights[leaf] >= min(min_leaf, n)
        assert size < 2 * min_leaf or (values[:, min_leaf - 1] == values[:, size - min_leaf]).all()


@pytest.mark.parametrize("below", [3, 40, 12_345, 99_990])
def test_a_step_is_found_between_its_two_rows(below):
    x = np.random.default_rng(below).lognormal(0, 2, (4, 100_000))
    is_above = x[2] >= np.sort(x[2])[below]
    _, leaves = grown(x, 1.0 * is_above, Stopping(max_depth=1))
    assert ((leaves == 2) == is_above).all()


def test_responses_too_close_to_square_are_still_parted_from_a_huge_one():
    y = np.concatenate([[1e300], 1e-300 * np.arange(1, 40)])
    tree, leaves = grown(np.arange(40.0)[None], y, Stopping())
    assert tree.growth.weights[leaves[0]] == 1
