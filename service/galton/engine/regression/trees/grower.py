"""Growing one tree at a time: the memory that it takes, and the pauses in which it can be stopped."""

import threading
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from galton.engine.job import checkpoint, reserve
from galton.engine.regression.trees.kernels.growing import ATTEMPTS, fill_numbers, grow_further, plant
from galton.engine.regression.trees.kernels.layout import (
    BINS,
    NO_GAIN,
    Bins,
    Filled,
    Growth,
    Levels,
    Linked,
    Marks,
    Rows,
    Scratch,
    Settings,
    Tally,
    Training,
    Walkers,
)
from galton.engine.regression.trees.storage import Nodes
from galton.engine.regression.trees.voting import Indices, find_leaves
from galton.engine.shapes import Floats, Mask
from galton.engine.streams import Stream

_CELLS_BETWEEN_CHECKPOINTS = 2 * 10**7
_UNIFORMS_AT_ONCE = 2**14
_BYTES_PER_NODE = 100


@dataclass(frozen=True)
class Tree:
    growth: Growth
    nodes: Nodes
    left_out: Mask
    """The rows that it was not grown on."""
    data: Training

    @cached_property
    def linked(self) -> Linked:
        return self.nodes.linked(self.data.levels, self.data.criterion.classes)

    def loss(self, walkers: Walkers, y: Floats) -> float:
        return self.loss_at(find_leaves(self.linked, walkers), y)

    def loss_at(self, nodes: Indices, y: Floats) -> float:
        """The squared errors of rows that stop in these nodes, in the grower's units, or their wrong classes."""
        errors = self.growth.predictions[nodes] - y
        return float(np.count_nonzero(errors) if self.data.criterion.classes else errors @ errors)


class Grower(threading.local):
    """Each thread that uses it has a scratch space of its own, kept from tree to tree."""

    def __init__(self, data: Training, settings: Settings) -> None:
        self.data, self.settings = data, settings
        self.most_levels = 1 + int(data.levels.max())
        self.slots = max(1, data.criterion.classes)

    @cached_property
    def _scratch(self) -> Scratch:
        (p, n), levels, slots = self.data.x.shape, self.most_levels, self.slots
        size = (5 * p + 93) * n + 8 * levels * (slots + 5) + _BYTES_PER_NODE * self._most_nodes(n)
        reserve(size, "growing a tree")
        groups = 1 + n // 64**2
        return Scratch(
            Rows(
                orders=np.empty((p, n + 1), np.uint32),
                codes=np.empty_like(self.data.codes),
                spare=np.empty(n, np.uint32),
                weights=np.empty(n, np.uint8),
                targets=np.empty(n),
                member_weights=np.empty(n, np.uint8),
                member_distances=np.empty(n),
                goes_left=np.empty(n, np.uint8),
                gains=np.empty(n),
                weights_so_far=np.empty(n, np.int32),
                right_purities=np.empty(n),
            ),
            Marks(np.empty(n, np.uint32), np.zeros(64 * groups, np.int64), np.zeros(groups, np.int64)),
            Bins(
                amounts=np.empty(n, np.int64),
                sums=np.zeros(BINS, np.int64),
                below=np.empty(BINS, np.int64),
                near=np.empty(n, np.uint32),
                near_amounts=np.empty(n, np.int64),
                codes=np.empty(n, np.uint8),
            ),
            Tally(
                slot_of_class=np.zeros(slots, np.int64),
                class_in_slot=np.zeros(slots, np.int64),
                whole=np.zeros(slots),
                left=np.zeros(slots),
                direction=np.zeros(slots),
                sides=np.zeros((slots, 2), np.uint64),
            ),
            Levels(
                np.empty((levels, slots)), np.empty(levels), *np.empty((3, levels), int), *np.empty((2, levels), bool)
            ),
            features=np.empty(p, np.int64),
            pending=np.empty((n + 1, 3), np.int64),
        )

    def _most_nodes(self, rows: int) -> int:
        return 2 * min(1 + rows // self.settings.min_leaf, 2 ** min(self.settings.max_depth, 32))

    def grow(self, drawn: Indices, stream: Stream | None = None) -> Tree:
        """A tree on these rows, which may repeat. Without a `stream` every node tries all features, in order."""
        data, scratch, p = self.data, self._scratch, len(self.data.x)
        size = plant(data, drawn, scratch.rows)
        scratch.rows.codes[:] = data.codes
        scratch.features[:], scratch.pending[0] = np.arange(p), (0, size, 0)
        most_nodes, longest_list = self._most_nodes(size), 1 + max(self.most_levels, 2 * self.slots)
        tree = _empty_growth(most_nodes, 3 * size + longest_list, p, keep_root_gains=stream is None)
        cost_of_row = p + 20 * self.slots * int(np.count_nonzero(data.levels))
        filled, uniforms = Filled(1, 0, 0), np.empty(0)
        while filled.pending:
            checkpoint()
            if stream:
                uniforms = stream.uniforms(
                    2 * ATTEMPTS * p + min(_UNIFORMS_AT_ONCE, most_nodes * self.settings.max_features)
                )
            if filled.lists + longest_list > tree.lists.size:
                tree = tree._replace(lists=np.resize(tree.lists, 2 * tree.lists.size))
            budget = 1 + _CELLS_BETWEEN_CHECKPOINTS // cost_of_row
            filled = grow_further(data, self.settings, scratch, tree, filled, uniforms, budget)
        tree, numbers = _trimmed(tree, filled), np.empty(filled.nodes)
        nodes = Nodes(tree.questions, numbers[: fill_numbers(data, tree, stream is None, numbers)], tree.lists, 1)
        return Tree(tree, nodes, scratch.rows.weights == 0, data)


def _empty_growth(nodes: int, lists: int, p: int, keep_root_gains: bool) -> Growth:
    return Growth(
        questions=np.empty(nodes, np.uint32),
        depths=np.empty(nodes, np.int64),
        weights=np.empty(nodes, np.int64),
        impurities=np.empty(nodes),
        predictions=np.empty(nodes),
        beside_cut=np.empty((nodes, 2), np.uint32),
        lists=np.empty(lists, np.uint32),
        root_gains=np.full(p if keep_root_gains else 0, NO_GAIN),
        total_gains=np.zeros(p),
    )


def _trimmed(tree: Growth, filled: Filled) -> Growth:
    each_node = ("questions", "depths", "weights", "impurities", "predictions")
    used: dict[str, Any] = {name: getattr(tree, name)[: filled.nodes] for name in each_node}
    return tree._replace(lists=tree.lists[: filled.lists], **used)
