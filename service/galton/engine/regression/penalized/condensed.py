"""The rows of each fold, condensed to a few that have the same sums of products. Nothing else reads the data."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.linalg import lapack

from galton.engine.errors import Refusal
from galton.engine.job import reserve
from galton.engine.regression.design import DesignMatrix
from galton.engine.regression.folds import Folds
from galton.engine.run import run, slices
from galton.engine.shapes import Floats, Ints, Matrix

_SAMPLED_ROWS = 32
_CHUNK_CELLS = 2**18
_LEAST_PIVOT = 1e-3


@dataclass(frozen=True)
class Condensed:
    """Variables run down, as in a design's blocks: first the constant 1, then the predictors, and last the response.

    Each is held as (value - shift) / unit, so that neither an offset nor extreme units cost digits.
    """

    values: Matrix
    fold_of: Ints
    shifts: Floats
    units: Floats

    @classmethod
    def of(cls, matrix: DesignMatrix, y: Floats, intercept: bool, folds: Folds | None) -> Self:
        def raw(rows: slice | Ints) -> Matrix:
            block = matrix.block(rows, spare=1)
            block[-1] = y[rows]
            return block if intercept else np.vstack([np.ones(block.shape[1]), block])

        def condensed(chunk: tuple[int, slice | Ints]) -> Matrix:
            block = raw(chunk[1])
            block -= shifts[:, None]
            block *= 1 / units[:, None]
            return condense(block)

        p, size = matrix.p + 2, max(_CHUNK_CELLS // matrix.p, 4 * matrix.p)
        reserve(8 * p * (min(matrix.n, 8 * size) + 6 * min(matrix.n, p) + 3 * matrix.n * min(p / size, 1)), "the fit")
        sample = raw(slice(None, None, 1 + matrix.n // _SAMPLED_ROWS))
        shifts = np.sort(sample)[:, sample.shape[1] // 2] * (np.arange(len(sample)) > 0)
        reach = np.abs(sample - shifts[:, None]).max(axis=1)
        if not reach.all():  # a sparse column, which the sample missed
            reach = np.max(
                list(matrix.each_block(lambda rows: np.abs(raw(rows) - shifts[:, None]).max(axis=1))), axis=0
            )
        units = np.ldexp(0.5, np.frexp(reach)[1].clip(min=-1000))

        chunks = _chunks(matrix.n, size, folds)
        by_fold: dict[int, list[Matrix]] = {}
        for (fold, _), part in zip(chunks, (run if matrix.n > size else map)(condensed, chunks), strict=True):
            by_fold.setdefault(fold, []).append(part)
        parts = [condense(np.hstack(by_fold[fold])) for fold in sorted(by_fold)]
        values = np.hstack(parts)
        if not np.isfinite(values).all():
            raise Refusal("The values of some term are too large to hold. Change the units.", "not_finite", "#/formula")
        return cls(values, np.repeat(sorted(by_fold), [part.shape[1] for part in parts]), shifts, units)

    def held_out(self, fold: int) -> Matrix:
        return self.values[:, self.fold_of == fold]

    def training(self, fold: int | None) -> Matrix:
        return condense(self.values.compress(self.fold_of != fold, axis=1))

    def in_data_units(self, path: Matrix) -> Matrix:
        """Rows of coefficients for the variables as held, turned into those for the data."""
        exponents = np.frexp(self.units)[1]
        path = np.ldexp(path, exponents[-1] - exponents[:-1])
        path[:, 0] += self.shifts[-1] - path @ self.shifts[:-1]
        return path


def _chunks(n: int, size: int, folds: Folds | None) -> list[tuple[int, slice | Ints]]:
    """Rows of one fold each. Neighbours come from the same stretch of the data, which is then still in the cache."""
    if folds is None:
        return [(0, rows) for rows in slices(n, size)]
    members = [rows for stack in folds.stacks(n) for rows in stack]
    return [
        (fold, rows[part])
        for part in slices(members[0].size, size)
        for fold, rows in enumerate(members)
        if part.start < rows.size
    ]


def condense(block: Matrix) -> Matrix:
    """A matrix no wider than it is high, with the same `block @ block.T`. Cholesky finds it where that is safe."""
    if block.shape[1] <= len(block):
        return block
    gram = block @ block.T
    lengths = np.sqrt(gram.diagonal())
    divisors = np.where(lengths > 0, lengths, 1)
    cosines = gram / divisors / divisors[:, None]
    np.fill_diagonal(cosines, 1)
    lower, failed = lapack.dpotrf(cosines, lower=True)
    if failed or not lower.diagonal().min() > _LEAST_PIVOT:
        return np.linalg.qr(block.T, mode="r").T
    return lower * lengths[:, None]
