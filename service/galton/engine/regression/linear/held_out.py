"""The residuals of a least-squares fit on held-out rows, from the one fit to all of them.

With Q the orthonormal basis on a fold's rows and e their residuals, leaving the fold out makes them (1 - Q'Q)^-1 e.
"""

import numpy as np

from galton.engine.job import reserve
from galton.engine.regression.design.matrix import block_rows
from galton.engine.regression.folds import Folds
from galton.engine.regression.least_squares import solve
from galton.engine.regression.linear.fitting import LinearFit
from galton.engine.regression.linear.projection import Projection
from galton.engine.results import warn
from galton.engine.run import run
from galton.engine.shapes import Floats, Ints, Mask

# A fold that holds nearly all there is to know of some coefficient is refitted: the formula would lose digits.
_LEAST_SHARE_LEFT = 1e-4
_CELLS_WORTH_THREADS = 50_000


def held_out_residuals(fit: LinearFit, folds: Folds) -> Floats:
    projection, y = fit.projection, fit.y
    matrix, residuals = projection.matrix, np.empty(y.size)
    reserve(8 * y.size * (3 + 3 * matrix.p * min(4 / folds.count, 1)), "the cross-validation")
    stacks = folds.stacks(block_rows(matrix.p))
    each = run if y.size * matrix.p > _CELLS_WORTH_THREADS else map
    for stack, (found, fragile) in zip(stacks, each(lambda rows: _downdated(projection, rows), stacks), strict=True):
        residuals[stack] = found
        for rows in stack[fragile]:
            weights = np.ones(y.size)
            weights[rows] = 0
            refit = solve(matrix, y, weights)
            residuals[rows] = refit.residuals[rows]
            if refit.rank < projection.rank:
                warn("collinear", "Without the rows of some fold a term cannot be estimated, and is left out there.")
    return residuals


def _downdated(projection: Projection, stack: Ints) -> tuple[Floats, Mask]:
    """`stack` has the rows of one fold in each of its rows."""
    basis = projection.basis(stack.ravel()).reshape(projection.rank, *stack.shape).transpose(1, 0, 2)
    residuals, few_rows = projection.solution.residuals[stack][:, :, None], stack.shape[1] <= projection.rank
    shares, directions = np.linalg.eigh(basis.mT @ basis if few_rows else basis @ basis.mT)
    left = 1 - shares[:, :, None]
    if few_rows:
        held_out = directions @ (directions.mT @ residuals / left)
    else:
        held_out = residuals + basis.mT @ (directions @ (directions.mT @ (basis @ residuals) / left))
    return held_out[:, :, 0], (left < _LEAST_SHARE_LEFT).any(axis=(1, 2))
