"""Quantiles on the whole numbers: the least one at which a tail has reached a probability."""

from typing import Any

import numpy as np

from galton.engine.distributions.tails import Formula, patched
from galton.engine.job import checkpoint

_ROUNDING = 2e-14


def just_under(p: Any) -> Any:
    """`p` less the rounding error of a tail, so that a step which lies exactly at `p` counts as reached."""
    return p * (1 - _ROUNDING * (1 - p))


def just_over(p: Any) -> Any:
    return p * (1 + _ROUNDING * (1 - p))


def first_whole(reached: Formula, guess: Any, *arguments: Any) -> Any:
    """The least whole number from which `reached(number, *arguments)` is true. `guess` has the result's shape."""
    at_guess, before = reached(np.array([guess, guess - 1]), *arguments)
    return patched(guess, before | ~at_guess, lambda *missed: _search(reached, *missed), guess, before, *arguments)


def _search(reached: Formula, guess: Any, too_high: Any, *arguments: Any) -> Any:
    """Stride away from the guess until the step is passed, then halve."""
    low, high = np.where(too_high, -np.inf, guess), np.where(too_high, guess - 1, np.inf)
    stride, active = np.maximum(1, np.spacing(np.abs(guess))), np.arange(guess.size)
    while True:
        checkpoint()
        below, above = low[active], high[active]
        middle = np.where(above == np.inf, below + stride, np.maximum(above - stride, np.floor(below / 2 + above / 2)))
        if not (unsettled := (below < middle) & (middle < above)).any():
            return high
        active, middle, stride = active[unsettled], middle[unsettled], 4 * stride[unsettled]
        passed = reached(middle, *(argument[active] for argument in arguments))
        high[active[passed]], low[active[~passed]] = middle[passed], middle[~passed]
