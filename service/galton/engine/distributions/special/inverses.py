"""SciPy's inverses, checked where they are known to fail: in the far tails, and at tiny or huge shapes."""

from typing import Any

import numpy as np

from galton.engine.distributions.tails import Formula, patched
from galton.engine.roots import find_root

_LEAST_WITH_ALL_DIGITS = np.finfo(float).tiny
_CENTRAL = 0.4999
_ORDINARY_SHAPES = 0.05, 1e5


def checked_inverse(guess: Formula, log_tail: Formula, empty_at: float, full_at: float) -> Formula:
    """The inverse of a tail that runs from 0 at `empty_at` to 1 at `full_at`."""

    def solve(p: Any, *shapes: Any) -> Any:
        def excess(x: Any) -> Any:
            return log_tail(x, *shapes) - np.log(p)

        ends = np.clip([empty_at, full_at], -1.79e308, 1.79e308)
        at_empty = excess(ends[0])
        root = find_root(excess, *ends, at_low=at_empty)
        root *= np.abs(root) > _LEAST_WITH_ALL_DIGITS
        return np.where(at_empty > 0, empty_at, np.where(np.isnan(root), full_at, root))

    def check(x: Any, p: Any, *shapes: Any) -> Any:
        return patched(x, ~(np.abs(log_tail(x, *shapes) / np.log(p) - 1) < 1e-13), solve, p, *shapes)

    def inverse(p: Any, *shapes: Any) -> Any:
        x, unusual = guess(p, *shapes), False
        for shape in shapes:
            unusual = unusual | (shape < _ORDINARY_SHAPES[0]) | (shape > _ORDINARY_SHAPES[1])
        return patched(x, (np.abs(p - 0.5) > _CENTRAL) | unusual, check, x, p, *shapes)

    return inverse
