"""Sending rows down trees."""

import math

import numpy as np

from galton.engine.kernels import In, In2, Out, Out2, bare_kernel, helper
from galton.engine.regression.trees.kernels.layout import FEATURE, LEAF, LEFT, MISSING, Linked, Walkers
from galton.engine.regression.trees.kernels.linking import list_of

_STEPS_BETWEEN_COUNTS = 2


@helper
def _is_among(levels: In[np.uint32], code: float) -> bool:
    low, count = 0, levels.size
    while count > 1:
        half = count // 2
        low, count = low + half * (levels[low + half] <= code), count - half
    return count > 0 and levels[low] == code


@helper
def _child(trees: Linked, node: np.uint64, walkers: Walkers, row_start: np.uint64) -> np.uint32:
    """Flat places take a fifth less time than rows and columns."""
    links, first = trees.links.flat, np.uint64(3) * node
    feature = links[first + np.uint64(FEATURE)]
    value = walkers.x.flat[row_start + feature]
    goes_right = value > trees.values[node]
    if not walkers.are_plain:
        if value == MISSING:
            goes_right = trees.questions[node] % 2 == 0
        elif trees.levels[feature] and trees.questions[node] != LEAF:
            goes_right = not _is_among(trees.lists[list_of(trees, node)], value)
    return links[first + np.uint64(goes_right)]


@bare_kernel
def descend(
    trees: Linked, tree: int, walkers: Walkers, rows: In[np.uint32], leaves: Out[np.uint32], abreast: Out2[np.uint64]
) -> None:
    """Find the leaf of each row. Many step down `abreast`, so that none waits for memory alone."""
    moving, starts, nodes, root = abreast[0], abreast[1], abreast[2], trees.roots[tree]
    size = (trees.roots[tree + 1] if tree + 1 < trees.roots.size else trees.questions.size) - root
    balanced_depth = round(math.log2(size))
    for start in range(0, rows.size, moving.size):
        count, steps = min(moving.size, rows.size - start), balanced_depth
        for index in range(count):
            moving[index], nodes[index] = rows[start + index], root
            starts[index] = moving[index] * np.uint64(walkers.x.shape[1])
        while count:
            for _ in range(steps):
                for index in range(count):
                    nodes[index] = _child(trees, nodes[index], walkers, starts[index])
            kept = np.uint64(0)
            for index in range(count):
                row, node = moving[index], nodes[index]
                moving[kept], starts[kept], nodes[kept], leaves[row] = row, starts[index], node, node
                kept += np.uint64(trees.links[node, LEFT] != node)
            count, steps = np.int64(kept), _STEPS_BETWEEN_COUNTS


@helper
def _vote(trees: Linked, leaf: np.uint32, votes: Out[np.float64]) -> None:
    """Add the leaf's mean, or its shares of the classes."""
    if not trees.classes:
        votes[0] += trees.values[leaf]
        return
    counts, weight = trees.lists[list_of(trees, leaf)], 0.0
    for index in range(0, counts.size, 2):
        weight += counts[index + 1]
    for index in range(0, counts.size, 2):
        votes[counts[index]] += counts[index + 1] / weight


@bare_kernel
def poll(
    trees: Linked,
    first: int,
    walkers: Walkers,
    may_vote: In2[np.bool_],
    votes: Out2[np.float64],
    lines: Out2[np.uint32],
    abreast: Out2[np.uint64],
) -> None:
    """Add up what trees say about the rows. `may_vote` has a line for each tree, from the `first` on."""
    rows, leaves = lines[0], lines[1]
    for tree in range(len(may_vote)):
        count = np.uint64(0)
        for row, is_allowed in enumerate(may_vote[tree]):
            rows[count] = row
            count += np.uint64(is_allowed)
        descend(trees, first + tree, walkers, rows[:count], leaves, abreast)
        for row in rows[:count]:
            _vote(trees, leaves[row], votes[row])
