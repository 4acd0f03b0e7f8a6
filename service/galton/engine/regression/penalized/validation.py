"""The choice of a penalty by cross-validation."""

from dataclasses import dataclass
from typing import Literal, Self

import numpy as np

from galton.engine.job import report
from galton.engine.regression.folds import Folds
from galton.engine.regression.penalized.objective import Objective
from galton.engine.run import run
from galton.engine.shapes import Floats

Rule = Literal["min", "one_se"]

_ALPHAS = 100
_TOLERANCE = 1e-7
# How far a grid reaches below its largest penalty, and then how far if the error is still falling there.
_DEPTHS = (1e-4, 1e-8, 1e-12)
_DEPTHS_WHEN_WIDE = (1e-2, 1e-5, 1e-10)
_STILL_FALLING = 0.98
_CELLS_WORTH_THREADS = 2000


@dataclass(frozen=True)
class Validation:
    """Errors are mean squares, in the condensed units of the response."""

    alphas: Floats
    errors: Floats
    std_errors: Floats

    @classmethod
    def of(cls, whole: Objective, folds: Folds) -> Self:
        def held_out_squares(fold: int) -> Floats:
            path, held_out = Objective(data, whole.penalty, fold).path(alphas, _TOLERANCE), data.held_out(fold)
            return np.square(held_out[-1] - path @ held_out[:-1]).sum(axis=1)

        data, n, squares = whole.data, folds.of_row.size, np.empty((folds.count, _ALPHAS))
        each = run if data.values.size > _CELLS_WORTH_THREADS else map
        for depth in _DEPTHS if n > whole.usable.size else _DEPTHS_WHEN_WIDE:
            alphas = whole.alphas(_ALPHAS, depth)
            for fold, found in enumerate(each(held_out_squares, range(folds.count))):
                squares[fold] = found
                report(fold + 1, folds.count)
            errors = squares.sum(axis=0) / n
            if not (errors.argmin() == _ALPHAS - 1 and errors[-1] < _STILL_FALLING * errors[-6]):
                break
        spread = folds.sizes @ np.square(squares / folds.sizes[:, None] - errors) / n
        return cls(alphas, errors, np.sqrt(spread / (folds.count - 1)))

    def choice(self, rule: Rule) -> int:
        """The place of the least error or, by `one_se`, of the largest penalty within a standard error of it."""
        best = int(self.errors.argmin())
        return best if rule == "min" else int(np.argmax(self.errors <= self.errors[best] + self.std_errors[best]))
