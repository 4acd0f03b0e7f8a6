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

    def places(self, rows: slice) -> tuple[Ints, list[int]]:
        """Where each of a stretch of rows stands once they are sorted by fold, and where each fold then ends."""
        folds = self.of_row[rows]
        places = np.empty(folds.size, np.int64)
        places[_in_order(folds)] = np.arange(folds.size)
        return places, np.bincount(folds, minlength=self.count).cumsum().tolist()

    @cached_property
    def _rows_by_fold(self) -> Ints:
        return _in_order(self.of_row)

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


def _in_order(folds: Ints) -> Ints:
    return np.argsort(folds.astype(np.uint16), kind="stable")  # small integers are sorted by radix
