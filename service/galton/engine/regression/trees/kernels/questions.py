"""The best question to ask in a node."""

from typing import NamedTuple

import numpy as np

from galton.engine.kernels import In, Out, helper
from galton.engine.regression.trees.kernels.bins import Cut, Packing, pack_rows, rough_cut, rows_beside_cut, sharpen
from galton.engine.regression.trees.kernels.layout import MISSING, NO_GAIN, Scratch, Settings, Summary, Training
from galton.engine.regression.trees.kernels.sets import choose_levels, send_chosen_left, tally_levels
from galton.engine.regression.trees.kernels.sorting import sort_rows
from galton.engine.regression.trees.kernels.thresholds import (
    class_gains,
    drop_ties,
    first_reaching,
    greatest,
    number_gains,
    put_missing_first,
)


class Split(NamedTuple):
    gain: float
    feature: int
    left_size: int
    missing_first: int
    """For a number: how many missing values go left. They come last among its sorted rows."""
    beside_cut: tuple[int, int]
    """For a number: the last row on the left, and the first on the right."""


NO_SPLIT = Split(NO_GAIN, 0, 0, 0, (0, 0))


@helper
def _try_thresholds(
    data: Training, scratch: Scratch, node: Summary, feature: int, span: slice, min_leaf: int, best: Split, bar: float
) -> tuple[Split, float]:
    """The better of `best` and the feature's best split, and the gain of that if it is above `bar`."""
    rows, column, members, own_gain = scratch.rows, data.x[feature], scratch.rows.orders[feature, span], NO_GAIN
    gains, missing = rows.gains[: members.size - min_leaf], 0
    for missing_go_left in range(2 if data.has_missing[feature] and column[members[-1]] == MISSING else 1):
        if missing_go_left:
            missing, members = put_missing_first(column, members, rows.spare), rows.spare[: members.size]
        if data.criterion.classes:
            class_gains(members, data.criterion, rows, scratch.tally, node, gains)
        else:
            number_gains(members, rows, node, gains)
        first = max(min_leaf - 1, missing)
        gain = greatest(gains[first:])
        if data.longest_tie[feature] > 1 and gain > bar:
            drop_ties(column, members, gains)
            gain = greatest(gains[first:])
        if gain > best.gain + node.tie:
            last = first + first_reaching(gains[first:], gain - node.tie)
            best = Split(
                gain, feature, last + 1, missing, (int(np.int64(members[last])), int(np.int64(members[last + 1])))
            )
        own_gain = max(own_gain, gain)
    return best, own_gain


@helper
def _try_sets(
    data: Training, scratch: Scratch, node: Summary, feature: int, span: slice, min_leaf: int, best: Split, effort: int
) -> tuple[Split, float]:
    """The better of `best` and the category's best split, and the gain of that."""
    rows, levels, members = scratch.rows, scratch.levels, scratch.rows.orders[feature, span]
    count = tally_levels(data.x[feature], members, data.criterion.classes, rows, levels, node.slots)
    gain = choose_levels(levels, count, members.size, data.criterion, scratch.tally, node, min_leaf, effort)
    if gain > best.gain + node.tie:
        best = Split(gain, feature, send_chosen_left(levels, count, members, rows.goes_left), 0, (0, 0))
    return best, gain


@helper
def _sharpened(
    data: Training, scratch: Scratch, feature: int, everyone: In[np.uint32], cut: Cut, node: Packing
) -> Split:
    """The split of a binned feature, from its cut between bins."""
    rows, keys = scratch.rows, data.keys[feature]
    cut, count = sharpen(cut, keys, rows.codes[feature], everyone, node, rows, scratch.bins)
    return Split(cut.gain, feature, cut.left_size, 0, rows_beside_cut(keys, scratch.bins.near[:count], rows.goes_left))


@helper
def best_question(
    data: Training,
    settings: Settings,
    scratch: Scratch,
    node: Summary,
    span: slice,
    min_leaf: int,
    uniforms: In[np.float64],
    gains: Out[np.float64],
) -> tuple[Split, int]:
    """The best split, and how many features were tried. Unless it is of sorted numbers, `goes_left` holds it.

    They are tried in order, or drawn with `uniforms` until there are enough and one of them splits the node.
    If there is room in `gains`, each one's gain is kept there.
    """
    rows, features = scratch.rows, scratch.features
    best, best_cut, tried, everyone = NO_SPLIT, Cut(NO_GAIN, 0, 0, 0, 0), 0, rows.orders[0, span]
    to_pack = everyone if data.keys.size else everyone[:0]  # none, unless some feature is binned
    packing = pack_rows(to_pack, rows, node, min_leaf, scratch.bins.amounts)
    while tried < features.size and (tried < settings.max_features or best.gain == NO_GAIN):
        if uniforms.size:
            drawn = tried + int(uniforms[tried] * (features.size - tried))
            features[tried], features[drawn] = features[drawn], features[tried]
        feature, tried = features[tried], tried + 1
        if data.is_binned[feature]:
            cut = rough_cut(data.keys[feature], rows.codes[feature], everyone, packing, scratch.bins)
            gain = cut.gain
            if gain == best.gain == NO_GAIN:  # no node is a leaf because its bins were coarse
                gain = _sharpened(data, scratch, feature, everyone, cut, packing).gain
            if gain > best.gain + node.tie:
                best, best_cut = Split(gain, feature, 0, 0, (0, 0)), cut
            continue
        column, members = data.x[feature], rows.orders[feature, span]
        if data.ranks.size and feature:
            sort_rows(everyone, data.ranks[feature], scratch.marks, members)
        if members.size <= data.longest_tie[feature] and column[members[0]] == column[members[-1]]:
            continue
        if data.levels[feature]:
            best, gain = _try_sets(data, scratch, node, feature, span, min_leaf, best, settings.effort)
        else:
            bar = NO_GAIN if gains.size else best.gain
            best, gain = _try_thresholds(data, scratch, node, feature, span, min_leaf, best, bar)
        if gains.size:
            gains[feature] = gain
    if best.gain > NO_GAIN and data.is_binned[best.feature]:
        best = _sharpened(data, scratch, best.feature, everyone, best_cut, packing)
    return best, tried
