"""The one way in which rows are dealt into folds for cross-validation."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from galton.engine.errors import Refusal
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

    def members(self) -> list[Ints]:
        """The rows of every fold."""
        by_fold = np.argsort(self.of_row.astype(np.min_scalar_type(self.count)), kind="stable")  # a radix sort
        return np.split(by_fold, np.cumsum(self.sizes)[:-1])

    def held_out(self, fold: int) -> Ints:
        return np.flatnonzero(self.of_row == fold)

    def training(self, fold: int) -> Ints:
        return np.flatnonzero(self.of_row != fold)
