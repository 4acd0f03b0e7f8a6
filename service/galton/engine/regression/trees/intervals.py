"""Prediction intervals from a forest's out-of-bag errors.

A small second forest predicts the size of the error, so that intervals widen where the noise does. The errors over
their own out-of-bag sizes then give the multiple that holds each coverage: conformal prediction with normalized
scores (Johansson, Boström, Löfström and Linusson, 2014).
"""

import math

import numpy as np

from galton.engine.regression.trees.bagging import Bagging
from galton.engine.regression.trees.grower import Grower
from galton.engine.regression.trees.kernels.layout import Settings, Training
from galton.engine.regression.trees.model import Errors
from galton.engine.regression.trees.storage import Nodes, StoredTrees
from galton.engine.regression.trees.voting import Ballot
from galton.engine.shapes import Floats

_TREES = 24
_MOST_DRAWS = 5000
_MULTIPLES_KEPT = 1000
_FLOOR = 1e-3  # of the mean error


def learn_errors(data: Training, out_of_bag: Floats, seed: int) -> Errors | None:
    sizes = np.abs(data.y - out_of_bag)
    if not (rows := np.flatnonzero(~np.isnan(sizes)).astype(np.uint32)).size:
        return None
    draws, p = min(math.ceil(0.7 * rows.size), _MOST_DRAWS), len(data.x)
    settings = Settings(max_depth=6, min_leaf=5 + math.isqrt(draws) // 2, min_gain=0.0, max_features=p, effort=1)
    ballot, parts = Ballot(data.x, 0), []
    for grove in Bagging(Grower(data._replace(y=sizes), settings), _TREES, rows, draws, seed, "spread"):
        ballot.add(grove.nodes.linked(data.levels, 0), grove.left_out)
        parts.append(grove.nodes)

    floor = _FLOOR * float(sizes[rows].mean()) or 1.0
    scores = sizes / (ballot.means()[:, 0] + floor)
    scores = np.sort(scores[~np.isnan(scores)])
    # Ranks thin out away from the top. Rounding a confidence up to the next one adds at most 2% of its tail.
    from_top = np.unique(np.geomspace(1, scores.size + 1, _MULTIPLES_KEPT, endpoint=False).astype(int))[::-1]
    ranks = scores.size + 1 - from_top[from_top <= scores.size]
    spread = StoredTrees.of(Nodes.joined(parts))
    return Errors(spread=spread, floor=floor, coverages=ranks / (scores.size + 1), multiples=scores[ranks - 1])
