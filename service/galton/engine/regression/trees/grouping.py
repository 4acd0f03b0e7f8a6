"""Storing like rows side by side, so that a node of any tree finds its rows in few lines of the cache.

That saves an eighth of a forest's time at 5e4 rows, and a third at 5e5.
"""

import numpy as np

from galton.engine.job import scratch
from galton.engine.regression.trees.grower import Grower
from galton.engine.regression.trees.kernels.layout import Criterion, Settings
from galton.engine.regression.trees.ordering import training_data
from galton.engine.regression.trees.voting import Indices, find_leaves, first_rows, walkers_of
from galton.engine.run import run, run_each, slices
from galton.engine.shapes import Floats, Ints, Matrix

_FEWEST_ROWS = 2**14
_PILOT_ROWS = 2048
_PILOT_DEPTH = 9
_ROWS_AT_ONCE = 2**14


def group_like_rows(x: Matrix, levels: Ints, y: Floats, criterion: Criterion) -> Ints | None:
    """Reorder `x` and `y` in place by the leaves of a small tree, and return where each row came from."""
    p, n = x.shape
    if n < _FEWEST_ROWS:
        return None
    sample = np.arange(_PILOT_ROWS) * n // _PILOT_ROWS
    with scratch():
        data = training_data(x.take(sample, axis=1), levels, y[sample], criterion, may_bin=False)
        settings = Settings(_PILOT_DEPTH, min_leaf=2, min_gain=0.0, max_features=p, effort=1)
        pilot = Grower(data, settings).grow(first_rows(_PILOT_ROWS)).linked

    def leaves_of(part: slice) -> Indices:
        return find_leaves(pilot, walkers_of(x[:, part], levels))

    leaves = np.concatenate(list(run(leaves_of, slices(n, _ROWS_AT_ONCE))))
    sources = leaves.astype(np.uint16).argsort(kind="stable")  # a radix sort
    run_each(lambda line: np.copyto(line, line.take(sources)), [*x, y], n)
    return sources
