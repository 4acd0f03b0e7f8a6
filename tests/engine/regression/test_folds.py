import numpy as np
import pytest

from galton.engine.regression.folds import Folds


@pytest.mark.parametrize(("n", "count"), [(3, 10), (23, 5), (40, 10), (700, 300)])
def test_every_view_of_the_folds_agrees(n, count):
    folds = Folds.deal(n, count, seed=1)
    members = [folds.held_out(fold).tolist() for fold in range(folds.count)]
    assert folds.count == min(n, count)
    assert sorted(np.concatenate(members)) == list(range(n))
    assert np.ptp(folds.sizes) <= 1
    assert sorted([*folds.training(1), *members[1]]) == list(range(n))
    assert [rows.tolist() for stack in folds.stacks(12) for rows in stack] == members
    places, ends = folds.places(slice(None))
    assert [rows.tolist() for rows in np.split(np.argsort(places), ends[:-1])] == members


def test_the_seed_decides():
    one, again, other = (Folds.deal(50, 5, seed).of_row.tolist() for seed in (1, 1, 2))
    assert one == again != other
