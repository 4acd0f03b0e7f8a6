"""Checking trees, and sending rows down them."""

import numpy as np

from galton.engine.kernels import In, In2, Out, Out2, bare_kernel, helper, slicing_helper
from galton.engine.regression.trees.kernels.layout import LEAF, MISSING, Linked, Walk


@slicing_helper
def _list_of(trees: Linked, node: int) -> In[np.uint32]:
    start = int(trees.values[node])
    return trees.lists[start + 1 : start + 1 + int(trees.lists[start])]


@helper
def _is_sound_list(items: In[np.uint32], is_leaf: bool, limit: int) -> bool:
    """Classes with counts above 0, or rising levels, all below `limit`."""
    is_sound = not is_leaf or (items.size > 0 and items.size % 2 == 0)
    for index in range(items.size):
        if is_leaf and index % 2:
            is_sound &= items[index] > 0
        else:
            is_sound &= items[index] < limit and (is_leaf or index == 0 or items[index - 1] < items[index])
    return is_sound


@bare_kernel
def link(trees: Linked, numbers: In[np.float64]) -> bool:
    """Fill in `values`, `rights` and `roots`, and say whether the trees are sound. Nothing is trusted here.

    Since no index is stored, there can be no cycle. The nodes that wait for a right child are chained by `rights`.
    """
    none = trees.questions.size
    waiting, roots, used_numbers, used_lists, follows_leaf = none, 0, 0, 0, True
    for node in range(trees.questions.size):
        question = int(trees.questions[node])
        feature, is_leaf = question // 2 - 1, question == LEAF
        if follows_leaf and waiting == none:
            if roots == trees.roots.size:
                return False
            trees.roots[roots], roots = node, roots + 1
        elif follows_leaf:
            parent, waiting = waiting, int(trees.rights[waiting])
            trees.rights[parent] = node
        if not is_leaf:
            if not 0 <= feature < trees.levels.size:
                return False
            trees.rights[node], waiting = waiting, node
        follows_leaf = is_leaf

        if limit := trees.classes if is_leaf else trees.levels[feature]:
            if used_lists == trees.lists.size or used_lists + int(trees.lists[used_lists]) >= trees.lists.size:
                return False
            trees.values[node] = used_lists
            used_lists += 1 + int(trees.lists[used_lists])
            if not _is_sound_list(_list_of(trees, node), is_leaf, limit):
                return False
        elif used_numbers < numbers.size and np.isfinite(numbers[used_numbers]):
            trees.values[node], used_numbers = numbers[used_numbers], used_numbers + 1
        else:
            return False
    is_whole = follows_leaf and waiting == none and roots == trees.roots.size
    return is_whole and used_numbers == numbers.size and used_lists == trees.lists.size


@helper
def _is_among(levels: In[np.uint32], code: float) -> bool:
    low, count = 0, levels.size
    while count > 1:
        half = count // 2
        low, count = low + half * (levels[low + half] <= code), count - half
    return count > 0 and levels[low] == code


@helper
def _part(trees: Linked, node: int, x: In2[np.float64], members: In[np.uint32], parted: Out[np.uint32]) -> int:
    """Put the rows that go left at the front of `parted`, and count them."""
    feature, missing_go_left = int(trees.questions[node]) // 2 - 1, trees.questions[node] % 2 == 1
    column, threshold = x[feature], trees.values[node]
    left, right = np.uint64(0), np.uint64(members.size - 1)
    for index in range(members.size):
        row = members[index]
        is_left = _is_among(_list_of(trees, node), column[row]) if trees.levels[feature] else column[row] <= threshold
        step = np.uint64(is_left | (missing_go_left & (column[row] == MISSING)))
        parted[left] = parted[right] = row
        left, right = left + step, right + step - np.uint64(1)
    return int(np.int64(left))


@bare_kernel
def descend(trees: Linked, root: int, x: In2[np.float64], walk: Walk) -> None:
    """Send the rows down a tree together, so that each question is read once."""
    lines, stack = walk.lines, walk.pending
    for index, row in enumerate(walk.rows):
        lines[0, index] = row
    node, start, stop, line, pending = root, 0, walk.rows.size, 0, 0
    while True:
        while trees.questions[node] != LEAF:
            middle = start + _part(trees, node, x, lines[line, start:stop], lines[1 - line, start:stop])
            line = 1 - line
            if start < middle < stop:
                stack[pending, 0], stack[pending, 1], stack[pending, 2] = trees.rights[node], stop, line
                pending += 1
            node, stop = (node + 1, middle) if middle > start else (int(trees.rights[node]), stop)
        for row in lines[line, start:stop]:
            walk.leaves[row] = node
        if not pending:
            return
        pending, start = pending - 1, stop
        node, stop, line = stack[pending, 0], stack[pending, 1], stack[pending, 2]


@bare_kernel
def add_votes(
    trees: Linked, rows: In[np.uint32], leaves: In[np.uint32], votes: Out2[np.float64], voters: Out[np.uint32]
) -> None:
    """Add to each row's votes its leaf's mean, or its leaf's shares of the classes."""
    for row in rows:
        voters[row] += 1
        if trees.classes:
            counts, weight = _list_of(trees, leaves[row]), 0.0
            for index in range(0, counts.size, 2):
                weight += counts[index + 1]
            for index in range(0, counts.size, 2):
                votes[row, counts[index]] += counts[index + 1] / weight
        else:
            votes[row, 0] += trees.values[leaves[row]]


@bare_kernel
def poll(
    trees: Linked, roots: In[np.int64], x: In2[np.float64], walk: Walk, votes: Out2[np.float64], voters: Out[np.uint32]
) -> None:
    for root in roots:
        descend(trees, root, x, walk)
        add_votes(trees, walk.rows, walk.leaves, votes, voters)
