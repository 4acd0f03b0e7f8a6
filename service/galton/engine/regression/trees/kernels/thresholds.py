"""The best threshold of a numeric feature, in one pass over a node's sorted rows."""

import math

import numpy as np

from galton.engine.kernels import In, Out, helper
from galton.engine.regression.trees.kernels.impurity import class_gain
from galton.engine.regression.trees.kernels.layout import LARGEST, MISSING, Criterion, Rows, Summary, Tally


@helper
def _can_part(column: In[np.float64], row: int, next_row: int) -> bool:
    """`column` is empty if it has no ties."""
    return column.size == 0 or column[row] != column[next_row]


@helper
def cut_numbers(
    column: In[np.float64], members: In[np.uint32], rows: Rows, node: Summary, min_leaf: int, best: float
) -> float:
    """The best gain, whose place is left in `rows.cut`, or `best` if no cut gains more."""
    weight, total, bar = 0.0, 0.0, best + node.tie
    for index in range(members.size - min_leaf):
        row = members[index]
        weight += rows.weights[row]
        total += rows.targets[row]
        balance = weight * (node.weight - weight)
        if total * total > bar * balance and index + 1 >= min_leaf and _can_part(column, row, members[index + 1]):
            best, rows.cut[0] = total * total / balance, index + 1
            bar = best + node.tie
    return best


@helper
def cut_classes(
    column: In[np.float64],
    members: In[np.uint32],
    criterion: Criterion,
    rows: Rows,
    tally: Tally,
    node: Summary,
    min_leaf: int,
    best: float,
) -> float:
    """As `cut_numbers`. A row changes the count of one class, so the time does not grow with the classes."""
    purities, weight, left_purity, right_purity = criterion.purities, 0, 0.0, 0.0
    for slot in range(node.slots):
        tally.left[slot] = 0
        right_purity += purities[int(tally.whole[slot])]
    for index in range(members.size - min_leaf):
        row = members[index]
        own, count = np.uint32(rows.targets[row]), rows.weights[row]
        left, right = np.uint32(tally.left[own]), np.uint32(tally.whole[own] - tally.left[own])
        tally.left[own] += count
        weight += int(count)
        left_purity += purities[left + count] - purities[left]
        right_purity += purities[right - count] - purities[right]
        gain = class_gain(criterion, node, weight, left_purity, right_purity)
        if gain > best + node.tie and index + 1 >= min_leaf and _can_part(column, row, members[index + 1]):
            best, rows.cut[0] = gain, index + 1
    return best


@helper
def put_missing_first(column: In[np.float64], members: In[np.uint32], turned: Out[np.uint32]) -> None:
    missing = 1
    while column[members[-1 - missing]] == MISSING:
        missing += 1
    for index in range(members.size):
        turned[index] = members[index - missing]


@helper
def threshold_of(column: In[np.float64], members: In[np.uint32], goes_left: In[np.uint8]) -> float:
    """Halfway between the last value on the left and the first on the right."""
    cut = 1
    while goes_left[members[cut]]:
        cut += 1
    low, high = column[members[cut - 1]], column[members[cut]]
    if high == MISSING:
        return LARGEST
    middle = low / 2 + high / 2
    if 1e-8 < abs(middle) < 1e14:  # 15 digits, so that half of 0.1 + 0.2 reads 0.15
        scale = 10.0 ** (14 - math.floor(math.log10(abs(middle))))
        rounded = round(middle * scale) / scale
        if low <= rounded < high:
            return rounded
    return middle if low <= middle < high else low
