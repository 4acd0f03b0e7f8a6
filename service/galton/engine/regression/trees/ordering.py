"""Putting each predictor in order, once for all trees."""

from functools import cache

import numpy as np
from numpy.typing import NDArray

from galton.engine.job import reserve
from galton.engine.regression.trees.kernels.layout import BINS, MISSING, Criterion, Training
from galton.engine.run import run_each
from galton.engine.shapes import Floats, Ints, Matrix

_KEYS = 2**31
DEALS_FOR_A_SORT = 10  # the cost of sorting a node by one feature
MOST_KEPT_SORTED = 10  # up to so many predictors, exact splits are as quick as bins


def training_data(x: Matrix, levels: Ints, y: Floats, criterion: Criterion, may_bin: bool) -> Training:
    """If it `may_bin`, the numeric features without missing values are binned, when there are many."""
    p, n = x.shape
    reserve((12 * p + 100) * n, "sorting the predictors")
    order, longest_tie = np.empty((p, n), np.uint32), np.ones(p, np.int64)
    has_missing = x.max(axis=1) == MISSING
    is_binned = (levels == 0) & ~has_missing
    is_binned &= may_bin and is_binned.sum() > MOST_KEPT_SORTED
    keyed = p if is_binned.any() else 0
    reserve(9 * keyed * n, "the predictors' bins")
    keys = np.zeros((keyed, n), np.uint32)
    all_keys = cache(lambda: _keys_of_ranks(n))

    def sort(feature: int) -> None:
        order[feature] = rows = x[feature].argsort()
        values, repeats = x[feature].take(rows), None
        if not (changes := values[1:] != values[:-1]).all():
            repeats = np.diff(np.flatnonzero(np.concatenate([[True], changes, [True]])))
            longest_tie[feature] = repeats.max()
        if is_binned[feature]:
            keys[feature].put(rows, all_keys() if repeats is None else _keys_of_ranks(repeats.size).repeat(repeats))

    run_each(sort, range(p), n)
    if is_binned[0]:
        order[0] = np.arange(n)  # so that a node's rows read memory in order
    codes = (keys // (_KEYS // BINS)).astype(np.uint8)
    dealt = np.union1d(0, np.flatnonzero(~is_binned))
    ranks = np.empty((0, 0), np.uint32)
    return Training(x, order, dealt, ranks, is_binned, keys, codes, levels, longest_tie, has_missing, y, criterion)


def for_trying(data: Training, max_features: int) -> Training:
    """Nodes that try few of many features had better sort for those than deal them all. The trees are the same."""
    p, n = data.x.shape
    if data.dealt.size == 1 or p <= DEALS_FOR_A_SORT * max_features:
        return data
    reserve(4 * p * n, "the predictors' ranks")
    ranks, places = np.empty_like(data.order), np.arange(n, dtype=np.uint32)
    run_each(lambda feature: ranks[feature].put(data.order[feature], places), range(p), n)
    return data._replace(dealt=data.dealt[:1], ranks=ranks)


def _keys_of_ranks(count: int) -> NDArray[np.uint32]:
    """The arcsine spreads out both tails, so that a signal in a rare one has bins of its own."""
    return (_KEYS * 2 / np.pi * np.arcsin(np.sqrt((np.arange(count) + 0.5) / count))).astype(np.uint32)
