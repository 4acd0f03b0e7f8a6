"""The best threshold of a numeric feature, from a node's sorted rows."""

import math

import numpy as np

from galton.engine.kernels import In, Out, helper
from galton.engine.regression.trees.kernels.impurity import class_gain
from galton.engine.regression.trees.kernels.layout import LARGEST, MISSING, NO_GAIN, Criterion, Rows, Summary, Tally


@helper
def number_gains(members: In[np.uint32], rows: Rows, node: Summary, gains: Out[np.float64]) -> None:
    """Fill in the gain of a cut after each row. The divisions have a loop of their own, which vectorizes."""
    weight, total = 0, 0.0
    for index in range(gains.size):
        weight += int(rows.weights[members[index]])
        total += rows.targets[members[index]]
        rows.weights_so_far[index], gains[index] = weight, total
    for index in range(gains.size):
        left = float(rows.weights_so_far[index])
        gains[index] = gains[index] * gains[index] / (left * (node.weight - left))


@helper
def class_gains(
    members: In[np.uint32], criterion: Criterion, rows: Rows, tally: Tally, node: Summary, gains: Out[np.float64]
) -> None:
    """As `number_gains`. A row changes the count of one class, so the time does not grow with the classes."""
    purities, weight, left_purity, right_purity = criterion.purities, 0, 0.0, 0.0
    for slot in range(node.slots):
        tally.sides[slot, 0], tally.sides[slot, 1] = 0, tally.whole[slot]
        right_purity += purities[int(tally.whole[slot])]
    sides = tally.sides.flat
    for index in range(gains.size):
        row = members[index]
        own, count = np.uint64(2) * np.uint32(rows.targets[row]), np.uint64(rows.weights[row])
        left, right = sides[own], sides[own + np.uint64(1)]
        sides[own], sides[own + np.uint64(1)], weight = left + count, right - count, weight + int(rows.weights[row])
        left_purity += purities[left + count] - purities[left]
        right_purity += purities[right - count] - purities[right]
        rows.weights_so_far[index], gains[index], rows.right_purities[index] = weight, left_purity, right_purity
    for index in range(gains.size):
        gains[index] = class_gain(criterion, node, rows.weights_so_far[index], gains[index], rows.right_purities[index])


@helper
def drop_ties(column: In[np.float64], members: In[np.uint32], gains: Out[np.float64]) -> None:
    for index in range(gains.size):
        gains[index] = gains[index] if column[members[index]] != column[members[index + 1]] else NO_GAIN


@helper
def greatest(gains: In[np.float64]) -> float:
    """Positive doubles are ordered as their bits are, and the greatest of integers vectorizes."""
    most = np.int64(-1)
    for index in range(gains.size):
        most = max(most, np.float64(gains[index]).view(np.int64))
    return np.int64(most).view(np.float64) if most >= 0 else NO_GAIN


@helper
def first_reaching(gains: In[np.float64], bar: float) -> int:
    index = np.uint64(0)
    while gains[index] < bar:
        index += np.uint64(1)
    return int(np.int64(index))


@helper
def put_missing_first(column: In[np.float64], members: In[np.uint32], turned: Out[np.uint32]) -> int:
    """Returns how many they are."""
    missing = 1
    while column[members[-1 - missing]] == MISSING:
        missing += 1
    for index in range(members.size):
        turned[index] = members[index - missing]
    return missing


@helper
def halfway(low: float, high: float, tidy: bool) -> float:
    """`tidy` keeps 15 digits, so that half of 0.1 + 0.2 reads 0.15."""
    if high == MISSING:
        return LARGEST
    middle = low / 2 + high / 2
    if tidy and 1e-8 < abs(middle) < 1e14:
        scale = 10.0 ** (14 - math.floor(math.log10(abs(middle))))
        rounded = round(middle * scale) / scale
        if low <= rounded < high:
            return rounded
    return middle if low <= middle < high else low
