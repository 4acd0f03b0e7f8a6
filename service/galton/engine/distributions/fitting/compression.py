"""A few hundred weighted values that stand in for any number in a smooth sum.

The sorted values are cut into blocks, which shrink towards both ends, where densities change fastest. Each block
becomes the two nodes of its Gaussian quadrature, which have the same first three moments.
"""

import math

import numpy as np

from galton.engine.distributions.fitting.observed import Observed
from galton.engine.kernels import In, Out2, vector_kernel

_GROWTH = 0.07  # a block's length over its distance from the nearer end


def compressed(observed: Observed, fineness: int) -> Observed:
    """The error falls with the fourth power of `fineness`. Few values are returned as they are."""
    size, growth = observed.size, _GROWTH / fineness
    if size < 32 / growth or observed.values.ndim > 1:
        return observed
    from_end = np.exp(np.arange(0, math.log(size / 2), growth)).astype(np.int64)
    cuts = np.unique(np.concatenate([[0, size // 2, size], from_end, size - from_end]))
    nodes, weights = np.zeros((2, cuts.size - 1, 2))
    _quadratures(observed.values, np.empty(0) if observed.weights is None else observed.weights, cuts, nodes, weights)
    return Observed(nodes[weights > 0], weights[weights > 0])


@vector_kernel
def _quadratures(
    values: In[np.float64],
    counts: In[np.float64],
    cuts: In[np.int64],
    nodes: Out2[np.float64],
    weights: Out2[np.float64],
) -> None:
    for block in range(cuts.size - 1):
        members, frequencies = values[cuts[block] : cuts[block + 1]], counts[cuts[block] : cuts[block + 1]]
        low, high, middle = members[0], members[-1], members[members.size // 2]
        width = high - low if high > low else 1.0
        total = first = second = third = 0.0
        for index in range(members.size):
            weight, x = frequencies[index] if counts.size else 1.0, (members[index] - middle) / width
            total, first = total + weight, first + weight * x
            second, third = second + weight * x * x, third + weight * x * x * x
        mean = first / total
        variance = second / total - mean * mean
        if not variance > 0:
            nodes[block, 0], weights[block, 0] = middle, total
            continue
        lean = (third / total - mean * (3 * variance + mean * mean)) / (2 * variance)
        half = math.sqrt(lean * lean + variance)
        nodes[block, 0] = low if members.size == 2 else max(middle + width * (mean + lean - half), low)
        nodes[block, 1] = high if members.size == 2 else min(middle + width * (mean + lean + half), high)
        weights[block, 0], weights[block, 1] = total * (1 + lean / half) / 2, total * (1 - lean / half) / 2
