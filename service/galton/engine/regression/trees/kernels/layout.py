"""The arrays that the kernels work on.

A tree is its nodes in preorder, so a left child follows its parent. Each node has a *question*: `LEAF`, or
`2 * (feature + 1)`, plus 1 if missing values go left. It also has either a *number* (a threshold, or a leaf's
mean) or a *list*: its length, then the levels that go left, or a leaf's classes, each followed by its count.
"""

from typing import NamedTuple

import numpy as np

from galton.engine.kernels import In, In2, Out, Out2

LEAF = 0
CHILDREN, FEATURE = range(2)
MISSING = np.inf
"""Stands for a missing predictor, so that it sorts last and ties with itself."""
LARGEST = float(np.finfo(float).max)
"""The threshold that parts the missing from all others."""
BINS = 64
MOST_LEVELS_AS_BITS = 63
"""The last bit is that of a level never seen, whose code is -1."""
NO_GAIN = -np.inf
"""The gain where there is no split. A gain of 0 may still lead somewhere, as with exclusive or."""


class Criterion(NamedTuple):
    classes: int
    """0 when the response is a number."""
    entropy: bool
    purities: In[np.float64]
    """What a class with each count adds to a node's purity: `count^2`, or `count * log2(count)` for entropy."""


class Training(NamedTuple):
    x: In2[np.float64]
    """One row for each feature: numbers, or the codes of levels."""
    order: In2[np.uint32]
    """For each feature, the rows sorted by it. A binned one needs no order."""
    dealt: In[np.int64]
    """The features whose rows are dealt at each split: the first, and all that are neither binned nor ranked."""
    ranks: In2[np.uint32]
    """The inverse of `order` if nodes sort their own rows, and else empty."""
    is_binned: In[np.bool_]
    keys: In2[np.uint32]
    """For each binned feature, integers that are ordered as its values are."""
    codes: In2[np.uint8]
    """The bins of those."""
    levels: In[np.int64]
    """How many levels each feature has: 0 for a number."""
    longest_tie: In[np.int64]
    """The most rows that share a value of each feature. Like `has_missing`, it saves slow looks into `x`."""
    has_missing: In[np.bool_]
    y: In[np.float64]
    """Scaled numbers, or the codes of classes."""
    criterion: Criterion


class Settings(NamedTuple):
    max_depth: int
    min_leaf: int
    min_gain: float
    max_features: int
    effort: int
    """How hard to look for the best set of levels where sorting them does not find it."""


class Rows(NamedTuple):
    """The rows of the tree being grown."""

    orders: Out2[np.uint32]
    """`Training.order` for the rows in use, with each node's rows side by side."""
    codes: Out2[np.uint8]
    """`Training.codes`, made finer wherever a node's rows have crowded together."""
    spare: Out[np.uint32]
    weights: Out[np.uint8]
    """How often each row was drawn."""
    targets: Out[np.float64]
    """In the current node: a row's weight times its distance from the mean, or the slot of its class."""
    member_weights: Out[np.uint8]
    member_distances: Out[np.float64]
    """For a numeric response: the current node's rows side by side, with their y less that of the first."""
    goes_left: Out[np.uint8]
    gains: Out[np.float64]
    """For the feature at hand: the gain of a cut after each of the node's sorted rows."""
    weights_so_far: Out[np.int32]
    right_purities: Out[np.float64]


class Summary(NamedTuple):
    """The current node."""

    weight: int
    slots: int
    impurity: float
    tie: float
    """Gains that are closer than this differ by rounding alone, and the first one found wins."""
    prediction: float
    is_pure: bool
    shift: float
    """The mean of `Rows.member_distances`."""


class Tally(NamedTuple):
    """Sums over the current node, with a slot for each class in it. A numeric response takes one slot."""

    slot_of_class: Out[np.int64]
    class_in_slot: Out[np.int64]
    whole: Out[np.float64]
    left: Out[np.float64]
    direction: Out[np.float64]
    sides: Out2[np.uint64]
    """Each class's count to the left and to the right of a threshold."""


class Levels(NamedTuple):
    """The levels that a category has in the current node."""

    sums: Out2[np.float64]
    keys: Out[np.float64]
    weights: Out[np.int64]
    sizes: Out[np.int64]
    order: Out[np.int64]
    moved: Out[np.bool_]
    chosen: Out[np.bool_]


class Bins(NamedTuple):
    """The current node's histogram by the feature at hand."""

    amounts: Out[np.int64]
    """What each of its rows adds to a bin."""
    sums: Out[np.int64]
    """All 0 between histograms."""
    below: Out[np.int64]
    """The sum of the bins below each."""
    near: Out[np.uint32]
    """The rows near the cut being sharpened."""
    near_amounts: Out[np.int64]
    codes: Out[np.uint8]


class Marks(NamedTuple):
    """For sorting a node's rows."""

    rows: Out[np.uint32]
    """The row of each marked rank: unlike `Training.order`, it stays in the cache."""
    ranks: Out[np.int64]
    """A bit for each rank. All are 0 between sorts."""
    words: Out[np.int64]
    """A bit for each word of those."""


class Scratch(NamedTuple):
    rows: Rows
    marks: Marks
    bins: Bins
    tally: Tally
    levels: Levels
    features: Out[np.int64]
    pending: Out2[np.int64]
    """A stack of the nodes yet to be grown: where their rows start and stop, and their depth."""


class Growth(NamedTuple):
    """A tree so far: its questions and lists, and what is known about each node."""

    questions: Out[np.uint32]
    beside_cut: Out2[np.uint32]
    """For a threshold: the last row on its left, and the first on its right."""
    lists: Out[np.uint32]
    depths: Out[np.int64]
    weights: Out[np.int64]
    impurities: Out[np.float64]
    predictions: Out[np.float64]
    root_gains: Out[np.float64]
    """The best gain of each feature at the root."""
    total_gains: Out[np.float64]
    """The gains of each feature's splits, weighted by their rows."""


class Filled(NamedTuple):
    """How much of `Scratch.pending` and of a `Growth` is in use."""

    pending: int
    nodes: int
    lists: int


class Linked(NamedTuple):
    """Trees that have been checked, and can be walked.

    Each node also has a *seat*, next to its sibling's, so that a step down is an addition.
    """

    questions: In[np.uint32]
    values: Out[np.float64]
    """Each node's number, or where its list starts."""
    seated: Out[np.uint32]
    """The node in each seat."""
    links: Out2[np.uint32]
    """For each seat: the first seat of its `CHILDREN`, and its `FEATURE`. A leaf leads to itself."""
    tests: Out[np.int64]
    """For each seat: the bits of its threshold, or a bit for each level that goes left. A leaf has all bits set."""
    lists: In[np.uint32]
    roots: Out[np.int64]
    """The first seat of each tree, which is also its first node."""
    levels: In[np.int64]
    """How many levels each feature has: 0 for a number."""
    classes: int
    depth: int = 0


class Walkers(NamedTuple):
    """Rows to send down trees."""

    x: In2[np.float64]
    """Unlike `Training.x`, it has each row's values side by side."""
    have_levels: bool
    have_gaps: bool
