"""How mixed the response is in a node."""

import numpy as np

from galton.engine.kernels import In, helper
from galton.engine.regression.trees.kernels.layout import Criterion, Rows, Summary, Tally

_TIE = 1e-12


@helper
def summarize_numbers(y: In[np.float64], rows: Rows, members: In[np.uint32]) -> Summary:
    """Each node is measured afresh from one of its own values, so that no offset takes digits from its gains."""
    origin, weight, total, squares, reach = y[members[0]], 0, 0.0, 0.0, 0.0
    for index in range(members.size):
        count, distance = rows.weights[members[index]], y[members[index]] - origin
        rows.member_weights[index], rows.member_distances[index] = count, distance
        weight, total, reach = weight + int(count), total + count * distance, reach + abs(distance)
        squares += count * distance * distance
    shift = total / weight
    impurity = max(squares / weight - shift * shift, 0.0)
    return Summary(weight, 1, impurity, _TIE * impurity, origin + shift, reach == 0, shift)


@helper
def target_of(index: int, rows: Rows, node: Summary) -> float:
    """The weight of one of the node's rows, times its distance from their mean."""
    return rows.member_weights[index] * (rows.member_distances[index] - node.shift)


@helper
def scatter_targets(members: In[np.uint32], rows: Rows, node: Summary) -> None:
    for index in range(members.size):
        rows.targets[members[index]] = target_of(index, rows, node)


@helper
def summarize_classes(
    y: In[np.float64], criterion: Criterion, rows: Rows, tally: Tally, members: In[np.uint32]
) -> Summary:
    weight = slots = 0
    for row in members:
        code = int(y[row])
        slot = tally.slot_of_class[code]
        if slot >= slots or tally.class_in_slot[slot] != code:
            slot, slots = slots, slots + 1
            tally.slot_of_class[code], tally.class_in_slot[slot], tally.whole[slot] = slot, code, 0
        rows.targets[row] = slot
        tally.whole[slot] += rows.weights[row]
        weight += int(rows.weights[row])
    purity, most, commonest = 0.0, 0.0, 0
    for slot in range(slots):
        code, count = tally.class_in_slot[slot], tally.whole[slot]
        purity += criterion.purities[int(count)]
        if count > most or (count == most and code < commonest):
            most, commonest = count, code
    impurity = (criterion.purities[weight] - purity) / (weight if criterion.entropy else weight * weight)
    return Summary(weight, slots, impurity, _TIE * impurity, float(commonest), slots == 1, 0.0)


@helper
def class_gain(criterion: Criterion, node: Summary, weight: int, left_purity: float, right_purity: float) -> float:
    """The gain from sending rows of this `weight` left."""
    rest, purities = node.weight - weight, criterion.purities
    if criterion.entropy:
        remaining = purities[np.uint64(weight)] + purities[np.uint64(rest)] - left_purity - right_purity
    else:
        left, right = float(weight), node.weight - float(weight)
        remaining = node.weight - (left_purity * right + right_purity * left) / (left * right)
    return max(node.impurity - remaining * (1 / node.weight), 0.0)
