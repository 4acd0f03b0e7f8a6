"""The best question to ask in a node."""

import numpy as np

from galton.engine.kernels import In, Out, helper, slicing_helper
from galton.engine.regression.trees.kernels.layout import MISSING, NO_GAIN, Rows, Scratch, Settings, Summary, Training
from galton.engine.regression.trees.kernels.sets import choose_levels, send_chosen_left, tally_levels
from galton.engine.regression.trees.kernels.thresholds import cut_classes, cut_numbers, put_missing_first

_FREE = -1

Span = tuple[int, int, int]
"""Where a node's rows start and stop, and its depth."""


@slicing_helper
def sorted_rows(rows: Rows, feature: int, span: Span) -> Out[np.uint32]:
    """A node's rows, sorted by a feature. At each depth every feature moves up a line, the first into the free one."""
    start, stop, depth = span
    return rows.orders[(feature - depth) % len(rows.orders), start:stop]


@helper
def best_question(
    data: Training,
    settings: Settings,
    scratch: Scratch,
    node: Summary,
    span: Span,
    min_leaf: int,
    uniforms: In[np.float64],
    gains: Out[np.float64],
) -> tuple[int, float, int]:
    """The best feature, its gain, and how many features were tried. `goes_left` then holds the split.

    They are tried in order, or drawn with `uniforms` until there are enough and one of them splits the node.
    If there is room in `gains`, each one's gain is kept there.
    """
    rows, tally, levels, features = scratch.rows, scratch.tally, scratch.levels, scratch.features
    winner, best, tried = 0, NO_GAIN, 0
    while tried < features.size and (tried < settings.max_features or best == NO_GAIN):
        if uniforms.size:
            drawn = tried + int(uniforms[tried] * (features.size - tried))
            features[tried], features[drawn] = features[drawn], features[tried]
        feature, tried = features[tried], tried + 1
        column, members = data.x[feature], sorted_rows(rows, feature, span)
        if column[members[0]] == column[members[-1]]:
            continue
        gain = NO_GAIN if gains.size else best
        if data.levels[feature]:
            count = tally_levels(column, members, data.criterion.classes, rows, levels, node.slots)
            gain = choose_levels(levels, count, members.size, data.criterion, tally, node, min_leaf, settings.effort)
            if gain > best + node.tie:
                winner, best = feature, gain
                send_chosen_left(levels, count, members, rows.goes_left)
        else:
            for missing_go_left in range(2 if column[members[-1]] == MISSING else 1):
                if missing_go_left:
                    put_missing_first(column, members, sorted_rows(rows, _FREE, span))
                    members = sorted_rows(rows, _FREE, span)
                if data.criterion.classes:
                    gain, cut = cut_classes(column, members, data.criterion, rows, tally, node, min_leaf, gain)
                else:
                    gain, cut = cut_numbers(column, members, rows, node, min_leaf, gain)
                if gain > best + node.tie:
                    winner, best = feature, gain
                    for index in range(members.size):
                        rows.goes_left[members[index]] = index < cut
        if gains.size:
            gains[feature] = gain
    return winner, best, tried
