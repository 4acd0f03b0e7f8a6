"""A node's rows in the order of a feature that is not kept sorted.

Each row sets the bit of its rank, and reading the bits back gives the order in linear time. A second level of bits
marks the words in use, so that a small node does not look at them all.
"""

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from galton.engine.kernels import In, Out, helper
from galton.engine.regression.trees.kernels.layout import Marks


@helper
def sort_rows(members: In[np.uint32], ranks: In[np.uint32], marks: Marks, out: Out[np.uint32]) -> None:
    is_large = members.size > marks.ranks.size  # then nearly every word is in use
    for row in members:
        rank = ranks[row]
        marks.rows[rank] = row
        marks.ranks[rank // 64] |= 1 << rank % 64
        if not is_large:
            marks.words[rank // 64**2] |= 1 << rank // 64 % 64
    count = np.uint64(0)
    for group, words in enumerate(marks.words):
        marks.words[group], words = 0, words | -np.int64(is_large)
        while words:
            word, words = np.uint64(64 * group + trailing_zeros(words)), words & words - 1
            bits, marks.ranks[word] = marks.ranks[word], 0
            while bits:
                out[count] = marks.rows[np.uint64(64) * word + np.uint64(trailing_zeros(bits))]
                bits, count = bits & bits - 1, count + np.uint64(1)
