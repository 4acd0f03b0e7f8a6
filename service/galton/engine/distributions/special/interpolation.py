"""A slow, smooth function of one or two shapes at thousands of points, from its values at a few."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.polynomial import chebyshev

from galton.engine.distributions.tails import Formula, patched
from galton.engine.shapes import Floats, Matrix

_LARGEST_LAST_TERM = 0.01  # as a share of the function's sd, or of 0.3 where a long tail makes that more


def interpolated(formula: Formula, p: Matrix, shapes: Sequence[Any], size: int) -> Matrix:
    """`formula(p, *shapes)` for a column of `p`, by a Chebyshev series of `size` terms in each shape.

    It should be on the scale of a log. The rows for which that series has not settled are computed in full.
    """
    if not any(map(np.ndim, shapes)):
        return formula(p, *shapes)
    nodes = chebyshev.chebpts1(size)
    to_series = np.linalg.inv(chebyshev.chebvander(nodes, size - 1))
    places, terms = zip(*(_spanned(shape, nodes) for shape in np.broadcast_arrays(*shapes)), strict=True)
    values = formula(p, *(grid.ravel() for grid in np.meshgrid(*places, indexing="ij")))
    if len(shapes) == 1:
        series = values @ to_series.T
        found, last = series @ terms[0].T, np.abs(series[:, -2:]).sum(axis=1)
    else:
        series = to_series @ values.reshape(-1, size, size) @ to_series.T
        found = np.einsum("rik,ki->rk", series @ terms[1].T, terms[0])
        last = np.abs(series[:, -1]).sum(axis=1) + np.abs(series[:, :, -1]).sum(axis=1)
    unsettled = ~(last <= _LARGEST_LAST_TERM * np.minimum(found.std(axis=1), 0.3))
    return patched(found, unsettled[:, None], formula, p, *shapes)


def _spanned(shape: Floats, nodes: Floats) -> tuple[Floats, Matrix]:
    """The nodes stretched over the range of a shape, and the Chebyshev polynomials at each of its values."""
    low, half = shape.min(), np.ptp(shape) / 2
    return low + half * (nodes + 1), np.asarray(chebyshev.chebvander((shape - low) / (half or 1) - 1, nodes.size - 1))
