"""The rows of each fold, condensed to a few that have the same sums of products. Nothing else reads the data."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import reduce
from itertools import pairwise
from typing import Self

import numpy as np
from scipy.linalg import lapack

from galton.engine.errors import Refusal
from galton.engine.job import checkpoint, reserve
from galton.engine.kernels import In, In2, Out2, kernel
from galton.engine.regression.design import DesignMatrix
from galton.engine.regression.design.matrix import block_rows
from galton.engine.regression.folds import Folds
from galton.engine.regression.least_squares import triangle_of
from galton.engine.regression.norms import LARGEST_TO_SQUARE
from galton.engine.run import run, slices
from galton.engine.shapes import Floats, Ints, Matrix

_SAMPLED_ROWS = 32
_WORTH_CONDENSING = 8  # rows for each variable
_MOST_CELLS = 2**23
_LARGEST_UNIT = 2.0**1010
_LEAST_PIVOT = 1e-3
_PRODUCTS_PER_STEP = 8e9


@dataclass(frozen=True)
class Condensed:
    """Variables run down, as in a design's blocks: first the constant 1, then the predictors, and last the response.

    Each is held as (value - shift) / unit, so that neither an offset nor extreme units cost digits.
    """

    values: Matrix
    fold_of: Ints
    shifts: Floats
    units: Floats
    intercept: bool
    """Whether the constant is a term of the fit. If not, it only serves to find the means."""

    @classmethod
    def of(cls, matrix: DesignMatrix, y: Floats, folds: Folds | None = None) -> Self:
        def raw(rows: slice) -> Matrix:
            block = matrix.block(rows, spare=1)
            block[-1] = y[rows]
            return block if intercept else np.vstack([np.ones(block.shape[1]), block])

        def of_stretch(rows: slice) -> list[Matrix]:
            places, ends = folds.places(rows) if folds else (np.arange(y[rows].size), [y[rows].size])
            dealt = np.empty((len(shifts), places.size))
            for part in slices(places.size, block_rows(p)):
                block = raw(slice(rows.start + part.start, rows.start + part.stop))
                _deal(block, shifts, 1 / units, places[part], dealt)
            return [condense(dealt[:, start:end], least_gain=3) for start, end in pairwise([0, *ends])]

        n, p, count, intercept = matrix.n, matrix.p + 2, folds.count if folds else 1, matrix.design.intercept
        size = max(block_rows(p), min(_WORTH_CONDENSING * (p + 10) * count, _MOST_CELLS // p))
        reserve(8 * p * (min(3 * n, 12 * size) + 3 * n * min(3 * p * count / size, 1) + 12 * p), "the fit")
        shifts, units = _shifts_and_units(matrix, raw)
        each = run if n > size else map
        by_fold = list(zip(*each(of_stretch, slices(n, size)), strict=True))
        parts = list(each(lambda stretches: condense(np.hstack(stretches)), by_fold))
        if not np.abs(values := np.hstack(parts)).max() < LARGEST_TO_SQUARE or units.max() > _LARGEST_UNIT:
            raise Refusal("The values of some term are too large to hold. Change the units.", "not_finite", "#/formula")
        return cls(values, np.repeat(np.arange(count), [part.shape[1] for part in parts]), shifts, units, intercept)

    def held_out(self, fold: int) -> Matrix:
        return self.values[:, self.fold_of == fold]

    def training(self, fold: int | None) -> Matrix:
        return condense(self.values.compress(self.fold_of != fold, axis=1))

    def in_data_units(self, path: Matrix) -> Matrix:
        """Rows of coefficients for the variables as held, turned into those for the data."""
        exponents = np.frexp(self.units)[1]
        path = np.ldexp(path, exponents[-1] - exponents[:-1])
        path[:, 0] += self.shifts[-1] - path @ self.shifts[:-1]
        return path if self.intercept else path[:, 1:]


def _shifts_and_units(matrix: DesignMatrix, raw: Callable[[slice], Matrix]) -> tuple[Floats, Floats]:
    """Medians, which leave a sparse variable at exactly 0 on most rows, and powers of two."""

    def reach_of(block: Matrix) -> Floats:
        return np.abs(block - shifts[:, None]).max(axis=1)

    sample = raw(slice(None, None, 1 + matrix.n // _SAMPLED_ROWS))
    shifts = np.sort(sample)[:, sample.shape[1] // 2].copy()
    shifts[0] = 0
    reach: Floats = reach_of(sample)
    if not reach.all():
        reach = reduce(np.maximum, matrix.each_block(lambda rows: reach_of(raw(rows))))
    return shifts, np.ldexp(0.5, np.frexp(reach)[1].clip(min=-1000))


@kernel
def _deal(
    block: In2[np.float64], shifts: In[np.float64], scales: In[np.float64], places: In[np.int64], out: Out2[np.float64]
) -> None:
    for variable in range(len(block)):
        source, target, shift, scale = block[variable], out[variable], shifts[variable], scales[variable]
        for row in range(places.size):
            target[np.uint64(places[row])] = (source[row] - shift) * scale


def gram_of(block: Matrix) -> Matrix:
    """`block @ block.T`, in steps short enough to stop between."""
    step = int(_PRODUCTS_PER_STEP / len(block) ** 2)
    gram = block[:, :step] @ block[:, :step].T
    for part in slices(block.shape[1], step)[1:]:
        checkpoint()
        gram += block[:, part] @ block[:, part].T
    return gram


def condense(block: Matrix, least_gain: int = 1) -> Matrix:
    """A square matrix with the same `block @ block.T`, if that is so many times narrower. By Cholesky where safe."""
    if block.shape[1] <= least_gain * len(block):
        return block
    gram = gram_of(block)
    lengths = np.sqrt(gram.diagonal())
    divisors = np.where(lengths > 0, lengths, 1)
    cosines = gram / divisors / divisors[:, None]
    np.fill_diagonal(cosines, 1)
    lower, failed = lapack.dpotrf(cosines, lower=True)
    if failed or not lower.diagonal().min() > _LEAST_PIVOT:
        return triangle_of(block.T).T
    return lower * lengths[:, None]
