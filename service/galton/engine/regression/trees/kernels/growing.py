"""The grower.

Nothing is sorted while a tree grows: each split deals every feature's sorted rows to the two children and keeps
their order (Mehta, Agrawal and Rissanen, 1996). So every split is exact, in a forest too.
"""

import numpy as np

from galton.engine.kernels import In, In2, Out, bare_kernel, helper
from galton.engine.regression.trees.kernels.impurity import summarize_classes, summarize_numbers
from galton.engine.regression.trees.kernels.layout import (
    LEAF,
    MISSING,
    NO_GAIN,
    Filled,
    Growth,
    Rows,
    Scratch,
    Settings,
    Tally,
    Training,
)
from galton.engine.regression.trees.kernels.questions import best_question
from galton.engine.regression.trees.kernels.sets import list_levels
from galton.engine.regression.trees.kernels.thresholds import threshold_of

DEEP = 256
"""From this depth on each side takes an eighth of the rows if it can. Peeling them off singly takes quadratic time."""


@bare_kernel
def plant(order: In2[np.uint32], drawn: In[np.uint32], rows: Rows) -> int:
    """Make the rows `drawn` those of the root, and count the distinct ones."""
    for row in range(rows.weights.size):
        rows.weights[row] = 0
    for drawn_row in drawn:
        rows.weights[drawn_row] += 1
    for feature in range(len(order)):
        kept, line = np.uint64(0), rows.orders[feature]
        for row in order[feature]:
            line[kept] = row
            kept += np.uint64(rows.weights[row] > 0)
    return int(kept)


@helper
def _deal(members: Out[np.uint32], rows: Rows) -> None:
    """Move the rows that go right behind the others. Each is written to both sides: a branch would be a coin toss."""
    lefts = np.uint64(0)
    for index in range(members.size):
        row = members[index]
        members[lefts] = rows.spare[np.uint64(index) - lefts] = row
        lefts += rows.goes_left[row]
    rights = members[lefts:]
    for index in range(rights.size):
        rights[index] = rows.spare[index]


@helper
def _settle_sides(
    column: In[np.float64], members: In[np.uint32], is_category: bool, rows: Rows, weight: int
) -> tuple[int, bool]:
    """How many rows go left, and whether missing values do. Whatever the node has not seen goes with the majority."""
    left_size = left_weight = 0
    for row in members:
        left_size += int(rows.goes_left[row])
        left_weight += int(np.int64(rows.goes_left[row]) * rows.weights[row])
    if 2 * left_weight > weight if is_category else not rows.goes_left[members[0]]:
        for row in members:
            rows.goes_left[row] ^= 1
        left_size, left_weight = members.size - left_size, weight - left_weight
    has_missing = column[members[-1]] == MISSING
    return left_size, rows.goes_left[members[-1]] == 1 if has_missing else 2 * left_weight > weight


@helper
def _list_classes(tally: Tally, slots: int, out: Out[np.uint32]) -> int:
    out[0] = 2 * slots
    for slot in range(slots):
        out[1 + 2 * slot], out[2 + 2 * slot] = tally.class_in_slot[slot], int(tally.whole[slot])
    return 1 + 2 * slots


@bare_kernel
def grow_further(
    data: Training,
    settings: Settings,
    scratch: Scratch,
    tree: Growth,
    filled: Filled,
    uniforms: In[np.float64],
    budget: int,
) -> Filled:
    """Add nodes until the tree is done, or the `budget` of rows, the `uniforms` or the room for lists runs out."""
    rows, stack, features = scratch.rows, scratch.pending, len(data.x)
    pending, nodes, numbers, lists = filled
    longest_list = 1 + max(scratch.levels.order.size, 2 * data.criterion.classes)
    while pending and budget > 0 and not 0 < uniforms.size <= 2 * features and lists + longest_list <= tree.lists.size:
        pending -= 1
        start, stop, depth = stack[pending, 0], stack[pending, 1], stack[pending, 2]
        span, size = slice(start, stop), stop - start
        members = rows.orders[0, span]
        if data.criterion.classes:
            node = summarize_classes(data.y, data.criterion, rows, scratch.tally, members)
        else:
            node = summarize_numbers(data.y, rows, members)
        tree.questions[nodes], tree.depths[nodes], tree.weights[nodes] = LEAF, depth, node.weight
        tree.impurities[nodes], tree.predictions[nodes] = node.impurity, node.prediction
        nodes, budget = nodes + 1, budget - size

        feature, gain = 0, NO_GAIN
        if not node.is_pure and size >= 2 * settings.min_leaf and (depth < settings.max_depth or depth == 0):
            gains = tree.root_gains[: 0 if depth else features]
            for attempt in range(0 if depth >= DEEP else 1, 2):
                min_leaf = settings.min_leaf if attempt else max(settings.min_leaf, size // 8)
                feature, gain, tried = best_question(data, settings, scratch, node, span, min_leaf, uniforms, gains)
                uniforms = uniforms[tried:]
                if gain >= settings.min_gain:
                    break
        if gain == NO_GAIN or max(gain, 0) + node.tie < settings.min_gain or depth == settings.max_depth:
            if data.criterion.classes:
                lists += _list_classes(scratch.tally, node.slots, tree.lists[lists:])
            else:
                tree.numbers[numbers], numbers = node.prediction, numbers + 1
            continue

        column, members = data.x[feature], rows.orders[feature, span]
        left_size, missing_go_left = _settle_sides(column, members, data.levels[feature] > 0, rows, node.weight)
        tree.questions[nodes - 1] = 2 * (feature + 1) + missing_go_left
        tree.total_gains[feature] += node.weight * gain if gain > node.tie else 0
        if data.levels[feature]:
            lists += list_levels(column, members, rows.goes_left, tree.lists[lists:])
        else:
            tree.numbers[numbers], numbers = threshold_of(column, members, rows.goes_left), numbers + 1

        are_leaves = depth + 1 == settings.max_depth or max(left_size, size - left_size) < 2 * settings.min_leaf
        for other in range(1 if are_leaves else features):
            _deal(rows.orders[other, span], rows)
        stack[pending, 0], stack[pending, 1], stack[pending, 2] = start + left_size, stop, depth + 1
        stack[pending + 1, 0], stack[pending + 1, 1], stack[pending + 1, 2] = start, start + left_size, depth + 1
        pending += 2
    return Filled(pending, nodes, numbers, lists)
