"""The one way in which rows are dealt into folds for cross-validation."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from galton.engine.errors import Refusal
from galton.engine.run import slices
from galton.engine.shapes import Ints
from galton.engine.streams import Stream


@dataclass(frozen=True)
class Folds:
    """A random split of rows into `count` parts whose sizes differ by at most one, the larger ones first."""

    count: int
    of_row: Ints

    @classmethod
    def deal(cls, n: int, count: int, seed: int) -> Self:
        """With fewer rows than folds, each row is a fold."""
        if n < 3:
            raise Refusal(f"Cross-validation needs at least 3 rows, and there are {n}.", "cannot_fit", "#/data")
        count = min(count, n)
        return cls(count, Stream(seed, "folds").generator().permutation(n) % count)

    @cached_property
    def sizes(self) -> Ints:
        return np.bincount(self.of_row)

    def sort(self, rows: slice) -> tuple[Ints, list[int]]:
        """A stretch of rows in the order of their folds, and how many each fold has there."""
        folds = self.of_row[rows].astype(np.uint16)  # small integers are sorted by radix
        return (rows.start or 0) + np.argsort(folds, kind="stable"), np.bincount(folds, minlength=self.count).tolist()

    @cached_property
    def _rows_by_fold(self) -> Ints:
        return self.sort(slice(None))[0]

    def stacks(self, most_rows: int) -> list[Ints]:
        """The rows of every fold in order, with folds of one size stacked into matrices of about `most_rows` cells."""
        size, larger = divmod(self.of_row.size, self.count)
        rows, turn = self._rows_by_fold, larger * (size + 1)
        groups = rows[:turn].reshape(-1, size + 1), rows[turn:].reshape(-1, size)
        return [group[part] for group in groups for part in slices(len(group), max(1, most_rows // size))]

    def held_out(self, fold: int) -> Ints:
        return np.flatnonzero(self.of_row == fold)

    def training(self, fold: int) -> Ints:
        return np.flatnonzero(self.of_row != fold)
