"""The grower.

Each split deals every feature's sorted rows to the two children and keeps their order (Mehta, Agrawal and Rissanen,
1996). That is left out for binned features, and where nodes sort for the few that they try. The first feature's rows
are always dealt: they say who is in each node.
"""

import numpy as np

from galton.engine.kernels import In, Out, bare_kernel, helper
from galton.engine.regression.trees.kernels.impurity import scatter_targets, summarize_classes, summarize_numbers
from galton.engine.regression.trees.kernels.layout import (
    LEAF,
    MISSING,
    NO_GAIN,
    Filled,
    Growth,
    Rows,
    Scratch,
    Settings,
    Summary,
    Tally,
    Training,
)
from galton.engine.regression.trees.kernels.linking import feature_of
from galton.engine.regression.trees.kernels.questions import NO_SPLIT, Split, best_question
from galton.engine.regression.trees.kernels.sets import list_levels
from galton.engine.regression.trees.kernels.thresholds import halfway

DEEP = 256
"""From this depth on each side takes an eighth of the rows if it can. Peeling them off singly takes quadratic time."""
ATTEMPTS = 11
"""The most searches in a node. If no split leaves an eighth, a 64th is tried, and so on."""


@bare_kernel
def plant(data: Training, drawn: In[np.uint32], rows: Rows) -> int:
    """Make the rows `drawn` those of the root, and count the distinct ones."""
    for row in range(rows.weights.size):
        rows.weights[row] = 0
    for drawn_row in drawn:
        rows.weights[drawn_row] += 1
    for feature in data.dealt:
        kept, line = np.uint64(0), rows.orders[feature]
        for row in data.order[feature]:
            line[kept] = row
            kept += np.uint64(rows.weights[row] > 0)
    return int(kept)


@helper
def _deal(members: Out[np.uint32], rows: Rows) -> None:
    """Move the rows that go right behind the others. Each is written to both sides: a branch would be a coin toss."""
    lefts = np.uint64(0)
    for index in range(members.size):
        row = members[index]
        is_left = rows.goes_left[row]
        members[lefts] = rows.spare[np.uint64(index) - lefts] = row
        lefts += is_left
    rights = members[lefts:]
    for index in range(rights.size):
        rights[index] = rows.spare[index]


@helper
def _send_left(members: In[np.uint32], split: Split, goes_left: Out[np.uint8]) -> None:
    cut = split.left_size - split.missing_first
    for index in range(members.size):
        goes_left[members[index]] = (index < cut) | (index >= members.size - split.missing_first)


@helper
def _list_classes(tally: Tally, slots: int, out: Out[np.uint32]) -> int:
    out[0] = 2 * slots
    for slot in range(slots):
        out[1 + 2 * slot], out[2 + 2 * slot] = tally.class_in_slot[slot], int(tally.whole[slot])
    return 1 + 2 * slots


@helper
def _choose_split(
    data: Training,
    settings: Settings,
    scratch: Scratch,
    node: Summary,
    span: slice,
    depth: int,
    uniforms: In[np.float64],
    gains: Out[np.float64],
) -> tuple[Split, int]:
    """The split, which has `NO_GAIN` for a leaf, and how many `uniforms` it took."""
    split, used, size = NO_SPLIT, 0, span.stop - span.start
    if node.is_pure or size < 2 * settings.min_leaf or (depth == settings.max_depth and not gains.size):
        return split, used
    if not data.criterion.classes and (data.dealt.size > 1 or data.ranks.size or not data.is_binned[0]):
        scatter_targets(scratch.rows.orders[0, span], scratch.rows, node)
    share = size if depth >= DEEP else 0
    while True:
        share //= 8
        split, tried = best_question(
            data, settings, scratch, node, span, max(share, settings.min_leaf), uniforms[used:], gains
        )
        used += tried
        if split.gain + node.tie >= settings.min_gain and depth < settings.max_depth:
            return split, used
        if share <= settings.min_leaf:
            return NO_SPLIT, used


@helper
def _deal_children(data: Training, settings: Settings, rows: Rows, split: Split, span: slice, depth: int) -> None:
    larger_size = max(split.left_size, span.stop - span.start - split.left_size)
    are_leaves = depth + 1 == settings.max_depth or larger_size < 2 * settings.min_leaf
    for feature in data.dealt[: 1 if are_leaves else data.dealt.size]:
        if feature != split.feature or data.is_binned[feature] or data.levels[feature] or split.missing_first:
            _deal(rows.orders[feature, span], rows)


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
    rows, stack, p = scratch.rows, scratch.pending, len(data.x)
    pending, nodes, lists = filled
    last_list = tree.lists.size - 1 - max(scratch.levels.order.size, 2 * data.criterion.classes)
    while pending and budget > 0 and not 0 < uniforms.size <= ATTEMPTS * p and lists <= last_list:
        pending, index, nodes = pending - 1, nodes, nodes + 1
        start, stop, depth = stack[pending, 0], stack[pending, 1], stack[pending, 2]
        span, budget = slice(start, stop), budget - (stop - start)
        if data.criterion.classes:
            node = summarize_classes(data.y, data.criterion, rows, scratch.tally, rows.orders[0, span])
        else:
            node = summarize_numbers(data.y, rows, rows.orders[0, span])
        tree.questions[index], tree.depths[index], tree.weights[index] = LEAF, depth, node.weight
        tree.impurities[index], tree.predictions[index] = node.impurity, node.prediction

        gains = tree.root_gains[: 0 if depth else p]
        split, used = _choose_split(data, settings, scratch, node, span, depth, uniforms, gains)
        feature, middle, uniforms = split.feature, start + split.left_size, uniforms[used:]
        if split.gain == NO_GAIN:
            lists += _list_classes(scratch.tally, node.slots, tree.lists[lists:]) if data.criterion.classes else 0
            continue

        column, members = data.x[feature], rows.orders[feature, span]
        if data.levels[feature]:
            lists += list_levels(column, members, rows.goes_left, tree.lists[lists:])
        elif not data.is_binned[feature]:
            _send_left(members, split, rows.goes_left)
        tree.beside_cut[index, 0], tree.beside_cut[index, 1] = split.beside_cut
        has_missing = data.has_missing[feature] and column[members[-1]] == MISSING
        missing_go_left = rows.goes_left[members[-1]] == 1 if has_missing else middle - start > stop - middle
        tree.questions[index] = 2 * (feature + 1) + missing_go_left
        tree.total_gains[feature] += node.weight * split.gain if split.gain > node.tie else 0

        _deal_children(data, settings, rows, split, span, depth)
        stack[pending, 0], stack[pending, 1], stack[pending, 2] = middle, stop, depth + 1
        stack[pending + 1, 0], stack[pending + 1, 1], stack[pending + 1, 2] = start, middle, depth + 1
        pending += 2
    return Filled(pending, nodes, lists)


@bare_kernel
def fill_numbers(data: Training, tree: Growth, tidy: bool, numbers: Out[np.float64]) -> int:
    """The thresholds and means of a grown tree, and how many they are. Here the reads of `x` can overlap."""
    count = 0
    for node in range(tree.questions.size):
        feature, beside = feature_of(tree.questions[node]), tree.beside_cut[node]
        if tree.questions[node] == LEAF:
            numbers[count] = tree.predictions[node]
            count += data.criterion.classes == 0
        elif not data.levels[feature]:
            numbers[count] = halfway(data.x[feature, beside[0]], data.x[feature, beside[1]], tidy)
            count += 1
    return count
