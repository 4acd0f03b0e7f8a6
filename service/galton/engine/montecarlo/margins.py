"""Errors and intervals of skewed estimates, and of those made from replicates."""

import math
from typing import Any

import numpy as np

from galton.engine.estimate import Estimate, critical_value, proportion
from galton.engine.montecarlo.sobol import REPLICATES
from galton.engine.shapes import Floats

_TOO_GOOD = 1 / 4


def leaning(estimate: float, std_error: float, skewness: float, confidence: float, df: float) -> Estimate:
    """A score interval, like Wilson's, for an estimate of this skewness: its variance grows with its mean.

    Draws understate the skewness of a long tail, and overstate what they say about the short one. So the far end
    leans more and the near end less, by amounts set in the coverage study.
    """
    reach = critical_value(confidence, df)
    lean = min(abs(skewness) * reach / 2 * df / (df + 3), 1)  # a few draws say little about skewness
    near, far = (reach * std_error * (math.hypot(1, side) + side) for side in (-lean / 3, lean + 4 * lean**2))
    below, above = (near, far) if skewness > 0 else (far, near)
    return Estimate(estimate, std_error, estimate - below, estimate + above)


def replicated_proportion(share: float, std_error: float, confidence: float, df: int) -> Estimate:
    """The binomial interval of as many independent draws as would be equally precise (Korn and Graubard, 1998)."""
    size = share * (1 - share) / (std_error * critical_value(confidence, df) / critical_value(confidence)) ** 2
    interval = proportion(share * size, size, confidence)
    return Estimate(share, std_error, interval.conf_low, interval.conf_high)


def replicate_error(sums: Floats, n: int) -> tuple[Any, Any, int]:
    """The standard error, skewness and degrees of freedom of a mean of `n` draws, from each replicate's sum.

    Replicates lie along the last axis.
    """
    count, sizes = min(n, REPLICATES), (n + REPLICATES - 1 - np.arange(REPLICATES)) // REPLICATES
    deviations = (sums - sums.sum(-1, keepdims=True) / n * sizes) / n
    squares = deviations * deviations
    variance = squares.sum(-1)
    skewness = (squares * deviations).sum(-1) / np.maximum(variance, 1e-100) ** 1.5
    return np.sqrt(variance * count / max(count - 1, 1)), skewness, count - 1


def allowing_for_a_jump(error: float, plain_error: float, span: float, n: int) -> float:
    """Replicates that agree too well may all have their point on the same side of a jump.

    The interval then reaches three draws' worth of the jump, as one for no hits does. The jump is at most the draws'
    `span`, and with a draw beyond it in each replicate, at most what `plain_error`, that of independent draws, allows.
    """
    hidden = 1.5 * min(span / n, plain_error / math.sqrt(REPLICATES))
    return hidden if error < _TOO_GOOD * hidden else error
