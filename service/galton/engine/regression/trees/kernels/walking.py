"""Sending rows down trees."""

import math

import numpy as np
from numba.np.unsafe.ndarray import to_fixed_tuple

from galton.engine.kernels import In, In2, Out, Out2, bare_kernel, helper
from galton.engine.regression.trees.kernels.layout import (
    CHILDREN,
    FEATURE,
    LEAF,
    MISSING,
    MOST_LEVELS_AS_BITS,
    Linked,
    Walkers,
)
from galton.engine.regression.trees.kernels.linking import list_of

Lanes = tuple[np.uint64, ...]

LANES = 8  # rows that step down abreast, so that none waits for memory alone. More would not fit the registers


@helper
def _is_among(levels: In[np.uint32], code: float) -> bool:
    low, count = 0, levels.size
    while count > 1:
        half = count // 2
        low, count = low + half * (levels[low + half] <= code), count - half
    return count > 0 and levels[low] == code


@helper
def _child(trees: Linked, seat: np.uint64, walkers: Walkers, row_start: np.uint64, are_plain: bool) -> np.uint64:
    """Flat places take a fifth less time than rows and columns. A branch on the kind of test would be a coin toss."""
    links = trees.links.flat
    feature, test = links[seat + seat + np.uint64(FEATURE)], trees.tests[seat]
    value = walkers.x.flat[row_start + feature]
    goes_right = bool(value > np.int64(test).view(np.float64))
    if not are_plain and walkers.have_levels:
        levels, bit = trees.levels[feature], int(max(-1.0, min(value, MOST_LEVELS_AS_BITS))) & 63
        goes_right = (goes_right & bool(levels == 0)) | (bool(levels > 0) & bool(test >> bit & 1 == 0))
    if not are_plain and ((value == MISSING) | (trees.levels[feature] > MOST_LEVELS_AS_BITS)):
        question = trees.questions[trees.seated[seat]]
        if question == LEAF or value == MISSING:
            goes_right = (question != LEAF) & (question % 2 == 0)
        else:
            goes_right = not _is_among(trees.lists[list_of(trees, trees.seated[seat])], value)
    return links[seat + seat + np.uint64(CHILDREN)] + np.uint64(goes_right)


@helper
def _step(trees: Linked, seats: Lanes, walkers: Walkers, starts: In[np.uint64], are_plain: bool) -> Lanes:
    """Written out, since a loop would keep the seats in memory and take twice as long."""
    return (
        _child(trees, seats[0], walkers, starts[0], are_plain),
        _child(trees, seats[1], walkers, starts[1], are_plain),
        _child(trees, seats[2], walkers, starts[2], are_plain),
        _child(trees, seats[3], walkers, starts[3], are_plain),
        _child(trees, seats[4], walkers, starts[4], are_plain),
        _child(trees, seats[5], walkers, starts[5], are_plain),
        _child(trees, seats[6], walkers, starts[6], are_plain),
        _child(trees, seats[7], walkers, starts[7], are_plain),
    )


@helper
def _walk(
    trees: Linked, seats: Lanes, walkers: Walkers, starts: In[np.uint64], fewest_steps: int, are_plain: bool
) -> Lanes:
    for _ in range(fewest_steps):
        seats = _step(trees, seats, walkers, starts, are_plain)
    for _ in range(fewest_steps, trees.depth):
        before, seats = seats, _step(trees, seats, walkers, starts, are_plain)
        if seats == before:
            break
    return seats


@bare_kernel
def descend(
    trees: Linked, tree: int, walkers: Walkers, rows: In[np.uint32], leaves: Out[np.uint32], starts: Out[np.uint64]
) -> None:
    """Find the leaf of each of these rows. `starts` is room for a number in each lane."""
    width, root, last = np.uint64(walkers.x.shape[1]), trees.roots[tree], rows.size - 1
    size = (trees.roots[tree + 1] if tree + 1 < trees.roots.size else trees.questions.size) - root
    balanced_depth = min(round(math.log2(size)), trees.depth)
    starts[:] = root
    at_root = to_fixed_tuple(starts, LANES)
    for first in range(0, rows.size, LANES):
        for lane in range(LANES):
            starts[lane] = rows[np.uint64(min(first + lane, last))] * width
        if not (walkers.have_levels or walkers.have_gaps):  # as a constant, this leaves no branch in a step
            seats = _walk(trees, at_root, walkers, starts, balanced_depth, True)
        else:
            seats = _walk(trees, at_root, walkers, starts, balanced_depth, False)
        for lane in range(LANES):
            leaves[np.uint64(min(first + lane, last))] = trees.seated[seats[lane]]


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
    starts: Out[np.uint64],
) -> None:
    """Add up what trees say about the rows. `may_vote` has a line for each tree, from the `first` on."""
    rows, leaves = lines[0], lines[1]
    for tree in range(len(may_vote)):
        count = np.uint64(0)
        for row, is_allowed in enumerate(may_vote[tree]):
            rows[count] = row
            count += np.uint64(is_allowed)
        descend(trees, first + tree, walkers, rows[:count], leaves, starts)
        for index in range(count):
            _vote(trees, leaves[index], votes[rows[index]])
