"""The best question to ask in a node."""

import numpy as np

from galton.engine.kernels import In, Out, helper
from galton.engine.regression.trees.kernels.layout import MISSING, NO_GAIN, Scratch, Settings, Summary, Training
from galton.engine.regression.trees.kernels.sets import choose_levels, send_chosen_left, tally_levels
from galton.engine.regression.trees.kernels.thresholds import cut_classes, cut_numbers, put_missing_first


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
        column, members = data.x[feature], rows.orders[feature, span]
        if members.size <= data.longest_tie[feature] and column[members[0]] == column[members[-1]]:
            continue
        gain = NO_GAIN if gains.size else best
        if data.levels[feature]:
            count = tally_levels(column, members, data.criterion.classes, rows, levels, node.slots)
            gain = choose_levels(levels, count, members.size, data.criterion, tally, node, min_leaf, settings.effort)
            if gain > best + node.tie:
                winner, best = feature, gain
                send_chosen_left(levels, count, members, rows.goes_left)
        else:
            ties = column[: column.size if data.longest_tie[feature] > 1 else 0]
            for missing_go_left in range(2 if data.has_missing[feature] and column[members[-1]] == MISSING else 1):
                if missing_go_left:
                    put_missing_first(column, members, rows.spare)
                    members = rows.spare[: members.size]
                if data.criterion.classes:
                    gain = cut_classes(ties, members, data.criterion, rows, tally, node, min_leaf, gain)
                else:
                    gain = cut_numbers(ties, members, rows, node, min_leaf, gain)
                if gain > best + node.tie:
                    winner, best = feature, gain
                    for index in range(members.size):
                        rows.goes_left[members[index]] = index < rows.cut[0]
        if gains.size:
            gains[feature] = gain
    return winner, best, tried
