"""Making stored trees ready to walk. Nothing about them is trusted here."""

import numpy as np

from galton.engine.kernels import In, bare_kernel, helper
from galton.engine.regression.trees.kernels.layout import CHILDREN, FEATURE, LEAF, Linked


@helper
def list_of(trees: Linked, node: int | np.uint32) -> slice:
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


@helper
def feature_of(question: np.uint32) -> int:
    return int(question) // 2 - 1


@bare_kernel
def link_nodes(trees: Linked) -> int:
    """Seat the nodes, and return the greatest depth, or -1 if they do not make up the trees.

    No index is stored, so there can be no cycle. A seat that waits for a right child holds, in its links, the seat
    that waited before it and its depth.
    """
    links, size = trees.links, trees.questions.size
    seat, free, waiting, roots, depth, deepest, follows_leaf = 0, 0, size, 0, 0, 0, True
    for node in range(size):
        if not follows_leaf:
            seat, depth = int(links[seat, CHILDREN]), depth + 1
        elif waiting != size:
            seat, waiting, depth = waiting, int(links[waiting, 0]), int(links[waiting, 1])
        elif roots < trees.roots.size:
            seat, free, depth = node, node + 1, 0
            trees.roots[roots], roots = seat, roots + 1
        else:
            return -1
        feature, follows_leaf = feature_of(trees.questions[node]), trees.questions[node] == LEAF
        if follows_leaf:
            links[seat, CHILDREN], links[seat, FEATURE] = seat, 0
        elif 0 <= feature < trees.levels.size and free + 2 <= size:
            links[seat, CHILDREN], links[seat, FEATURE] = free, feature
            links[free + 1, 0], links[free + 1, 1] = waiting, depth + 1
            waiting, free = free + 1, free + 2
        else:
            return -1
        trees.seated[seat], deepest = node, max(deepest, depth)
    return deepest if waiting == size and roots == trees.roots.size else -1


@helper
def _test_of(trees: Linked, node: np.uint32, levels: int) -> int:
    test = 0 if levels else np.float64(trees.values[node]).view(np.int64)
    if levels and trees.questions[node] != LEAF:
        for level in trees.lists[list_of(trees, node)]:
            test |= 1 << level % 64
    return int(test | -np.int64(trees.questions[node] == LEAF))


@bare_kernel
def link_values(trees: Linked, numbers: In[np.float64]) -> bool:
    """Give each seated node its number or its list, and say whether they are sound and come out even."""
    used_numbers = used_lists = 0
    for node in range(trees.questions.size):
        is_leaf = trees.questions[node] == LEAF
        if limit := trees.classes if is_leaf else trees.levels[feature_of(trees.questions[node])]:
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
    for seat, seated in enumerate(trees.seated):
        trees.tests[seat] = _test_of(trees, seated, trees.levels[trees.links[seat, FEATURE]])
    return used_numbers == numbers.size and used_lists == trees.lists.size
