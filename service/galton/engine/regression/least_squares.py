"""Weighted least squares on a design.

The normal equations are factored by Cholesky where that is safe, and the columns by QR where it is not. The
solution is then refined with residuals in double-double (Björck 1987), so it is that of the data as sent.
"""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import reduce
from typing import NamedTuple

import numpy as np
from scipy.linalg import blas, lapack

from galton.engine.errors import Refusal
from galton.engine.job import checkpoint
from galton.engine.regression.design import DesignMatrix
from galton.engine.regression.design.arithmetic import add_to, residual_products
from galton.engine.regression.norms import power_of_two
from galton.engine.shapes import Floats, Matrix

_EPSILON = 2.0**-52
# Cholesky loses a digit of the standard errors for each tenfold inflation of a variance.
_LARGEST_INFLATION = 2e4
# A column is collinear if rounding can explain what earlier ones leave of it: that of data saved with 15
# digits, and that of the factorization.
_DATA_ROUNDING = 4e-15
_FACTOR_ROUNDING = 1e-13
_LARGEST_RESPONSE = 1e304
_MOST_REFINEMENTS = 8
_NO_WEIGHTS = np.empty(0)


class _Factorization(NamedTuple):
    root: Matrix
    kept: list[int]
    aliases: dict[int, Floats]
    effects: Floats
    response_norm: float


@dataclass(frozen=True)
class Solution:
    """Everything is in terms of the design's centred and scaled columns."""

    estimates: Floats
    """0 for a dropped column."""
    remainders: Floats
    """What rounding to doubles took from the estimates."""
    residuals: Floats
    """y - Xb, unweighted."""
    rounding: float
    """How large a residual the rounding of the data alone may leave."""
    response_norm: float
    """The weighted norm of y."""
    root: Matrix
    """`p` by rank, with root @ root.T the inverse of X'WX. A dropped column has a row of zeros."""
    kept: list[int]
    """The columns in the fit, in the order in which their rows of `root` are upper triangular."""
    dropped: list[int]
    """The columns that are collinear with earlier ones."""
    aliases: Matrix | None
    """For each dropped column, a combination of the columns that is zero in every row."""

    @property
    def rank(self) -> int:
        return len(self.kept)


def solve(matrix: DesignMatrix, y: Floats, weights: Floats | None = None, *, refine: bool = True) -> Solution:
    """Minimize sum(weights * (y - Xb)^2). Without `refine`, 9 digits of the residuals will do, as in an iteration."""
    largest = abs(float(y[blas.idamax(y)]))
    if largest > _LARGEST_RESPONSE:
        raise Refusal("The response is too large for its sums to be held. Change its units.", "not_finite", "#/data")
    unit = power_of_two(largest)
    root_unit = 1.0 if weights is None else power_of_two(math.sqrt(weights[blas.idamax(weights)]))
    y, weights = y / unit, None if weights is None else weights / root_unit / root_unit

    def weighted_block(rows: slice) -> Matrix:
        block = matrix.block(rows, spare=1)
        block[-1] = y[rows]
        return block if weights is None else np.multiply(block, np.sqrt(weights[rows]), out=block)

    well_conditioned = _by_cholesky(matrix, weighted_block)
    root, kept, aliases, effects, norm = well_conditioned or _by_qr(matrix, weighted_block)
    estimates = np.zeros((2, matrix.p))
    estimates[0] = root.dot(effects)
    if refine or not well_conditioned or effects.dot(effects) > (1 - 1e-6) * norm * norm:
        residuals = _refine(matrix, y, weights, root, estimates, norm)
    else:
        residuals = y - matrix.times(estimates[0])
    estimates *= unit
    residuals *= unit
    return Solution(
        estimates[0],
        estimates[1],
        residuals,
        rounding_of(matrix, estimates[0]),
        norm * unit * root_unit,
        root if weights is None else root / root_unit,
        kept,
        list(aliases),
        np.array(list(aliases.values())) if aliases else None,
    )


def rounding_of(matrix: DesignMatrix, estimates: Floats) -> float:
    return 2 * _EPSILON * float(np.abs(estimates).dot(matrix.magnitudes))


def _by_cholesky(matrix: DesignMatrix, block_of: Callable[[slice], Matrix]) -> _Factorization | None:
    def gram_of(rows: slice) -> Matrix:
        block = block_of(rows)
        return block.dot(block.T)

    gram, order = reduce(np.add, matrix.each_block(gram_of)), matrix.layout.precedence
    in_order = matrix.layout.is_in_precedence
    upper, failed = lapack.dpotrf(gram[:-1, :-1] if in_order else gram[np.ix_(order, order)])
    if failed:
        return None
    root = lapack.dtrtri(upper)[0]
    root = root if in_order else root[np.argsort(order)]
    inflations = np.vecdot(root, root) * gram.diagonal()[:-1]
    if not all(inflation < _LARGEST_INFLATION for inflation in inflations.tolist()):
        return None
    if np.sqrt(inflations).dot(matrix.magnitudes) * _DATA_ROUNDING > 0.1:
        return None
    return _Factorization(root, order, {}, gram[-1, :-1].dot(root), math.sqrt(gram[-1, -1]))


def _by_qr(matrix: DesignMatrix, block_of: Callable[[slice], Matrix]) -> _Factorization:
    order = matrix.layout.precedence
    triangle = joined(matrix.each_block(lambda rows: triangle_of(block_of(rows)[[*order, -1]].T)))
    norms, back = np.linalg.norm(triangle, axis=0), np.argsort(order)
    noise = norms[:-1] * (_FACTOR_ROUNDING + _DATA_ROUNDING * matrix.magnitudes[order])
    if len(triangle) >= matrix.p:
        root, singular = lapack.dtrtri(triangle[: matrix.p, :-1])
        if not singular and (noise @ np.abs(root) < 1).all():  # the test below, for all columns at once
            return _Factorization(root[back], order, {}, triangle[: matrix.p, -1], float(norms[-1]))

    root, aliases = np.zeros((matrix.p, matrix.p)), {}
    kept: list[int] = []
    for place, column in enumerate(order):
        checkpoint()
        # This column less its fit on the earlier ones, as a combination of columns and as what is left of it.
        combination, rank = np.zeros(matrix.p), len(kept)
        combination[:place], combination[place] = root[:place, :rank] @ -triangle[:rank, place], 1
        left = triangle[rank : place + 1, place:]
        if np.linalg.norm(left[:, 0]) <= np.abs(combination) @ noise:
            aliases[column] = combination[back]
            continue
        if len(left) > 1:
            _reflect(left)
        root[:, rank] = combination / left[0, 0]
        kept.append(column)
    if not kept:
        raise Refusal("Every term is 0 in every row, which leaves nothing to fit.", "cannot_fit", "#/formula")
    return _Factorization(root[back, : len(kept)], kept, aliases, triangle[: len(kept), -1], float(norms[-1]))


def triangle_of(rows: Matrix) -> Matrix:
    return np.asarray(np.linalg.qr(rows, mode="r"))


def joined(triangles: Iterable[Matrix]) -> Matrix:
    """The triangle of all rows, from those of their blocks."""
    return reduce(lambda upper, lower: triangle_of(np.vstack([upper, lower])), triangles)


def _reflect(rows: Matrix) -> None:
    """Householder's reflection, which gathers the first column into the first row."""
    normal = rows[:, 0].copy()
    normal[0] += math.copysign(np.linalg.norm(normal), normal[0])
    rows -= np.outer(normal, normal @ rows * (2 / (normal @ normal)))


def _refine(
    matrix: DesignMatrix, y: Floats, weights: Floats | None, root: Matrix, estimates: Matrix, norm: float
) -> Floats:
    """Correct the double-double `estimates` in place, and return their residuals."""

    def products_of(rows: slice) -> tuple[Matrix, float]:
        products, block_weights = np.empty(estimates.shape), _NO_WEIGHTS if weights is None else weights[rows]
        return products, residual_products(
            *matrix.precise_block(rows), estimates, block_weights, residuals[rows], products
        )

    for _ in range(_MOST_REFINEMENTS):
        residuals = y.copy()
        blocks = matrix.each_block(products_of)
        total, squares = next(blocks)
        for (high, low), more in blocks:
            add_to(total, high)
            add_to(total, low)
            squares += more
        effects = total[0].dot(root)
        add_to(estimates, root.dot(effects))
        if blas.dnrm2(effects) <= 1e-12 * math.sqrt(squares) + 1e-28 * norm:
            break
    return residuals
