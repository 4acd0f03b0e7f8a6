"""The best set of a category's levels."""

import math

import numpy as np

from galton.engine.kernels import In, Out, helper
from galton.engine.regression.trees.kernels.impurity import class_gain
from galton.engine.regression.trees.kernels.layout import MISSING, NO_GAIN, Criterion, Levels, Rows, Summary, Tally

_REFINEMENTS = 3


@helper
def tally_levels(
    column: In[np.float64], members: In[np.uint32], classes: int, rows: Rows, levels: Levels, slots: int
) -> int:
    """Fill `levels`, with the missing as one more, and count them."""
    last, code = -1, -1.0
    for row in members:
        if column[row] != code:
            last, code = last + 1, column[row]
            levels.order[last], levels.weights[last], levels.sizes[last] = last, 0, 0
            for slot in range(slots):
                levels.sums[last, slot] = 0
        levels.sizes[last] += 1
        levels.weights[last] += rows.weights[row]
        if classes:
            levels.sums[last, int(rows.targets[row])] += rows.weights[row]
        else:
            levels.sums[last, 0] += rows.targets[row]
    return last + 1


@helper
def _sort(levels: Levels, count: int, direction: In[np.float64]) -> None:
    """Shell's sort, by the levels' means or their class shares along `direction`."""
    for level in range(count):
        key = 0.0
        for slot in range(direction.size):
            key += direction[slot] * levels.sums[level, slot]
        levels.keys[level] = key / levels.weights[level]
    gap = count
    while gap > 1:
        gap = max(1, gap * 4 // 11)
        for index in range(gap, count):
            level, place = levels.order[index], index
            while place >= gap and levels.keys[levels.order[place - gap]] > levels.keys[level]:
                levels.order[place] = levels.order[place - gap]
                place -= gap
            levels.order[place] = level


@helper
def _gain(criterion: Criterion, tally: Tally, node: Summary, weight: int) -> float:
    if not criterion.classes:
        return tally.left[0] ** 2 / (weight * (node.weight - weight))
    left_purity = right_purity = 0.0
    for slot in range(node.slots):
        left_purity += criterion.purities[int(tally.left[slot])]
        right_purity += criterion.purities[int(tally.whole[slot] - tally.left[slot])]
    return class_gain(criterion, node, weight, left_purity, right_purity)


@helper
def _walk(
    levels: Levels, count: int, size: int, criterion: Criterion, tally: Tally, node: Summary, min_leaf: int, every: bool
) -> tuple[float, int]:
    """Move levels across one at a time: in sorted order, or through `every` set by Gray's code.

    Returns the best gain and its step, and leaves the `direction` in which the classes of that set stand out.
    """
    for level in range(count):
        levels.moved[level] = False
    for slot in range(node.slots):
        tally.left[slot] = 0
    best, best_step, weight, moved_rows = NO_GAIN, 0, 0, 0
    for step in range(1, 1 << (count - 1) if every else count):
        level = levels.order[math.frexp(float(step & -step))[1] - 1 if every else step - 1]
        sign = -1 if levels.moved[level] else 1
        levels.moved[level] = sign > 0
        weight, moved_rows = weight + sign * levels.weights[level], moved_rows + sign * levels.sizes[level]
        for slot in range(node.slots):
            tally.left[slot] += sign * levels.sums[level, slot]
        gain = _gain(criterion, tally, node, weight)
        if gain > best + node.tie and min_leaf <= moved_rows <= size - min_leaf:
            best, best_step = gain, step
            for slot in range(node.slots):
                tally.direction[slot] = tally.whole[slot] / node.weight - tally.left[slot] / weight
    return best, best_step


@helper
def choose_levels(
    levels: Levels, count: int, size: int, criterion: Criterion, tally: Tally, node: Summary, min_leaf: int, effort: int
) -> float:
    """The gain of the best set, which is left in `chosen`.

    Sorting finds it for a mean or two classes (Fisher, 1958), unless a side would be too small. Otherwise every
    set is tried if they are few. Many are sorted along several directions, each refined by the set that it led
    to (Chou, 1991).
    """
    best, is_sortable, has_small_level = NO_GAIN, node.slots <= 2, False
    for level in range(count):
        has_small_level |= levels.sizes[level] < min_leaf
    every = (has_small_level or not is_sortable) and count < 32 and 1 << (count - 1) <= effort * size
    for turn in range(1 if every or is_sortable else _REFINEMENTS * min(effort, 2 * node.slots)):
        if turn % _REFINEMENTS == 0:
            for slot in range(node.slots):
                tally.direction[slot] = math.sin((1 + turn) * (1 + slot) ** 2) if node.slots > 2 else 1 - slot
        _sort(levels, count, tally.direction[: node.slots])
        gain, step = _walk(levels, count, size, criterion, tally, node, min_leaf, every)
        if gain > best + node.tie:
            best = gain
            for place in range(count):
                levels.chosen[levels.order[place]] = (step ^ step >> 1) >> place & 1 == 1 if every else place < step
    return best


@helper
def send_chosen_left(levels: Levels, count: int, members: In[np.uint32], goes_left: Out[np.uint8]) -> int:
    """Or the others, if they are fewer: levels that the node has not seen go right. Returns how many rows go left."""
    start = chosen = 0
    for level in range(count):
        chosen += levels.chosen[level] * levels.sizes[level]
    for level in range(count):
        for row in members[start : start + levels.sizes[level]]:
            goes_left[row] = levels.chosen[level] == (2 * chosen <= members.size)
        start += levels.sizes[level]
    return min(chosen, members.size - chosen)


@helper
def list_levels(column: In[np.float64], members: In[np.uint32], goes_left: In[np.uint8], out: Out[np.uint32]) -> int:
    """Write the list of the levels that go left, and return the places that it takes."""
    length = 0
    for row in members:
        if goes_left[row] and column[row] != MISSING and (length == 0 or out[length] != column[row]):
            length += 1
            out[length] = int(column[row])
    out[0] = length
    return 1 + length
