"""Making stored trees ready to walk. Nothing about them is trusted here."""

import numpy as np

from galton.engine.kernels import In, bare_kernel, helper
from galton.engine.regression.trees.kernels.layout import FEATURE, LEAF, LEFT, RIGHT, Linked


@helper
def list_of(trees: Linked, node: int | np.uint32 | np.uint64) -> slice:
    start = int(trees.values[node])
    return slice(start + 1, start + 1 + int(trees.lists[start]))


@helper
def _is_sound_list(items: In[np.uint32], is_leaf: bool, limit: int) -> bool:
    """Classes with counts above 0, or rising levels, all below `limit`."""
    is_sound = not is_leaf or (0 < items.size <= 2 * limit and items.size % 2 == 0)
    for index in range(items.size):
        if is_leaf and index % 2:
            is_sound &= items[index] > 0
        else:
            is_sound &= items[index] < limit and (is_leaf or index == 0 or items[index - 1] < items[index])
    return is_sound


@bare_kernel
def link_nodes(trees: Linked) -> int:
    """Fill in `links` and `roots`, and return the greatest depth, or -1 if the nodes do not make up the trees.

    No index is stored, so there can be no cycle. A node that waits for its right child holds, in its links, its
    depth and the node that waited before it.
    """
    links, none = trees.links, trees.questions.size
    waiting, roots, depth, deepest, follows_leaf = none, 0, 0, 0, True
    for node in range(trees.questions.size):
        if not follows_leaf:
            depth += 1
        elif waiting != none:
            parent, waiting, depth = waiting, int(links[waiting, RIGHT]), 1 + int(links[waiting, LEFT])
            links[parent, LEFT], links[parent, RIGHT] = parent + 1, node
        elif roots < trees.roots.size:
            trees.roots[roots], roots, depth = node, roots + 1, 0
        else:
            return -1
        feature, follows_leaf = int(trees.questions[node]) // 2 - 1, trees.questions[node] == LEAF
        if follows_leaf:
            links[node, LEFT], links[node, RIGHT], links[node, FEATURE] = node, node, 0
        elif 0 <= feature < trees.levels.size:
            links[node, LEFT], links[node, RIGHT], links[node, FEATURE], waiting = depth, waiting, feature, node
        else:
            return -1
        deepest = max(deepest, depth)
    return deepest if waiting == none and roots == trees.roots.size else -1


@bare_kernel
def link_values(trees: Linked, numbers: In[np.float64]) -> bool:
    """Give each linked node its number or its list, and say whether they are sound and come out even."""
    used_numbers = used_lists = 0
    for node in range(trees.questions.size):
        is_leaf = trees.questions[node] == LEAF
        if limit := trees.classes if is_leaf else trees.levels[trees.links[node, FEATURE]]:
            if used_lists == trees.lists.size or used_lists + int(trees.lists[used_lists]) >= trees.lists.size:
                return False
            trees.values[node] = used_lists
            used_lists += 1 + int(trees.lists[used_lists])
            if not _is_sound_list(trees.lists[list_of(trees, node)], is_leaf, limit):
                return False
        elif used_numbers < numbers.size and np.isfinite(numbers[used_numbers]):
            trees.values[node], used_numbers = numbers[used_numbers], used_numbers + 1
        else:
            return False
    return used_numbers == numbers.size and used_lists == trees.lists.size
