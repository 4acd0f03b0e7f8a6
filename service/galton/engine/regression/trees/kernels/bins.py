"""A threshold for a forest's numeric response, from a histogram of the node's rows.

Each row has a code for each feature: its bin, out of 64, so that one word tells which are in use. Rows that crowd into
a few bins get finer codes, which the nodes below inherit. A cut that wins, and is more than noise, is then sharpened
in the same way until it lies between two rows.
"""

import math
from typing import NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import leading_zeros, trailing_zeros

from galton.engine.kernels import In, Out, helper
from galton.engine.regression.trees.kernels.impurity import target_of
from galton.engine.regression.trees.kernels.layout import BINS, NO_GAIN, Bins, Rows, Summary

_CROWDED = BINS // 8
_GAIN_OF_NOISE = 12  # times the impurity over the weight: the square of a z-score


class Packing(NamedTuple):
    """The current node. One integer holds a row's target, its weight and a count of 1, so one addition tallies all."""

    unit: float
    """What 1 stands for in a target."""
    bits: int
    """Of the count, and of the weight."""
    size: int
    weight: int
    min_leaf: int
    noise: float
    """A gain that chance alone could give."""


class Cut(NamedTuple):
    gain: float
    left_size: int
    before: int
    """The last bin in use on its left. With `NO_GAIN`, the bin inside which any cut must lie."""
    after: int
    base: int
    """The sum of the bins below `before`."""


@helper
def pack_rows(members: In[np.uint32], rows: Rows, node: Summary, min_leaf: int, amounts: Out[np.int64]) -> Packing:
    """Fill in what each row adds to its bin.

    What rounding takes from a target is carried to the next, so that huge nodes, with few bits left, have no bias.
    """
    bits, total, rounded = 64 - leading_zeros(node.weight), 0.0, 0
    unit = math.sqrt(node.impurity) * node.weight / (1 << 62 - 2 * bits)  # no sum is above the weight times the sd
    per_unit = 1 / unit if unit else 0.0
    for index in range(members.size):
        total += target_of(index, rows, node) * per_unit
        earlier, rounded = rounded, int(total)
        amounts[index] = (rounded - earlier << bits | rows.member_weights[index]) << bits | 1
    return Packing(unit, bits, members.size, node.weight, min_leaf, _GAIN_OF_NOISE * node.impurity / node.weight)


@helper
def _recode(keys: In[np.uint32], members: In[np.uint32], codes: Out[np.uint8]) -> bool:
    """Spread these rows over all bins, unless their keys are equal."""
    low = high = keys[members[0]]
    for row in members:
        low, high = min(low, keys[row]), max(high, keys[row])
    if low == high:
        return False
    step = np.uint64((BINS << 32) // (1 + np.int64(high - low)))
    for row in members:
        codes[row] = np.uint64(keys[row] - low) * step >> np.uint64(32)
    return True


@helper
def _tally(codes: In[np.uint8], members: In[np.uint32], amounts: In[np.int64], sums: Out[np.int64]) -> int:
    """Returns a bit for each bin in use."""
    used = 0
    for index in range(members.size):
        code = codes[members[index]]
        sums[code] += amounts[index]
        used |= 1 << code % BINS
    return used


@helper
def _best_cut(used: int, base: int, node: Packing, bins: Bins) -> Cut:
    """Of those between the bins in use, which this empties. The rows to the left of all bins add up to `base`."""
    mask, best, total, waiting = (1 << node.bits) - 1, -1, base, used
    while waiting & waiting - 1:
        code, waiting = np.uint64(trailing_zeros(waiting)), waiting & waiting - 1
        bins.below[code] = total
        total, bins.sums[code] = total + bins.sums[code], 0
        size, weight = total & mask, total >> node.bits & mask
        gain = np.float32(total >> 2 * node.bits) ** 2 / np.float32(weight * (node.weight - weight))
        is_barred = (size - node.min_leaf | node.size - size - node.min_leaf) >> 63
        # Positive floats are ordered as their bits are, so one comparison keeps both the gain and its bin.
        best = max(best, np.int64(np.float32(gain).view(np.int32)) * BINS | np.int64(code) | is_barred)
    bins.below[trailing_zeros(waiting)], bins.sums[trailing_zeros(waiting)] = total, 0
    if best >= 0:
        before, most = best % BINS, float(np.int32(best // BINS).view(np.float32))
        after = trailing_zeros(used & -2 << before)
        return Cut(most * node.unit**2, bins.below[after] & mask, before, after, bins.below[before])
    inside = trailing_zeros(used)
    while used and bins.below[trailing_zeros(used)] & mask < node.min_leaf:
        inside, used = trailing_zeros(used), used & used - 1
    return Cut(NO_GAIN, 0, inside, inside, bins.below[inside])


@helper
def rough_cut(keys: In[np.uint32], codes: Out[np.uint8], members: In[np.uint32], node: Packing, bins: Bins) -> Cut:
    """The best cut between a feature's bins."""
    while True:
        used = _tally(codes, members, bins.amounts, bins.sums)
        cut, span = _best_cut(used, 0, node, bins), BINS - leading_zeros(used) - trailing_zeros(used)
        if span > _CROWDED or not _recode(keys, members, codes):
            return cut


@helper
def _part(cut: Cut, codes: In[np.uint8], members: In[np.uint32], amounts: In[np.int64], rows: Rows, bins: Bins) -> int:
    """Send each row to its side. Those in the two bins beside the cut are put in `near`, and counted."""
    count, width = np.uint64(0), np.uint64(cut.after - cut.before)
    for index in range(members.size):
        row, amount = members[index], amounts[index]
        beyond = codes[row] - cut.before
        rows.goes_left[row], bins.near[count], bins.near_amounts[count] = beyond <= 0, row, amount
        count += np.uint64(np.uint64(beyond) <= width)
    return int(np.int64(count))


@helper
def sharpen(
    cut: Cut, keys: In[np.uint32], codes: In[np.uint8], members: In[np.uint32], node: Packing, rows: Rows, bins: Bins
) -> tuple[Cut, int]:
    """The best cut near this one, which is left in `goes_left`, and how many rows are `near` it."""
    count, earlier = _part(cut, codes, members, bins.amounts, rows, bins), node.size + 1
    while cut.gain == NO_GAIN or (cut.gain > node.noise and 2 < count < earlier):
        near = bins.near[:count]
        if not _recode(keys, near, bins.codes):
            break
        cut = _best_cut(_tally(bins.codes, near, bins.near_amounts, bins.sums), cut.base, node, bins)
        count, earlier = _part(cut, bins.codes, near, bins.near_amounts, rows, bins), count
    return cut, count


@helper
def rows_beside_cut(keys: In[np.uint32], near: In[np.uint32], goes_left: In[np.uint8]) -> tuple[int, int]:
    last_left, first_right = 0, 2**63 - 1
    for row in near:
        ranked, on_left = np.int64(keys[row]) << 32 | row, -np.int64(goes_left[row])
        last_left, first_right = max(last_left, ranked & on_left), min(first_right, ranked | on_left & 2**63 - 1)
    return last_left % 2**32, first_right % 2**32
