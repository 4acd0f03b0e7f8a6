"""Whether the tails of some draws are too heavy for their mean and sd to be trusted.

A tail that falls like x^(-1/index) has a variance below index 1/2, and a fourth moment below 1/4. The index is
estimated from the most extreme draws, at several depths (Dekkers, Einmahl and de Haan, 1989).
"""

import math
from collections.abc import Callable
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from galton.engine.montecarlo.moments import Moments
from galton.engine.montecarlo.ranking.ranking import Ranking
from galton.engine.shapes import Floats


class Suspicion(IntEnum):
    """What a model's form says about its tail."""

    NONE = 0
    POSSIBLE = 1
    """It divides or exponentiates, or its inputs have parameters that vary."""
    EXPECTED = 2
    """An input has no variance."""


# By how many standard errors the index must pass its limit. Where a heavy tail is expected, the draws must refute it.
_MARGINS = {Suspicion.NONE: 4.0, Suspicion.POSSIBLE: 2.0, Suspicion.EXPECTED: -3.0}
_SHALLOWEST, _DEEPEST = 8, 2048
LIGHT_KURTOSIS = 4
_RARE_NORMAL_SCORE = 3.7


class Tails(NamedTuple):
    lower_is_heavy: bool = False
    upper_is_heavy: bool = False
    sd_is_erratic: bool = False
    """There seems to be no fourth moment, so the sd may lie far above that of the draws."""

    @property
    def heavy(self) -> bool:
        return self.lower_is_heavy or self.upper_is_heavy


def weigh_tails(moments: Moments, suspicion: Suspicion, ranked: Callable[[], Ranking]) -> Tails:
    n, expected = moments.n, suspicion is Suspicion.EXPECTED
    depth = int(min(3 * math.sqrt(n), n / 4, _DEEPEST))
    if depth < _SHALLOWEST:
        return Tails(expected, expected)
    if not expected and moments.shape[1] < LIGHT_KURTOSIS:
        return Tails()
    outermost = np.arange(depth + 1)
    values = ranked().at(np.concatenate([outermost, n - 1 - outermost, [n // 2]])) / 2
    distances = values[-1] - values[: depth + 1], values[depth + 1 : -1] - values[-1]
    lower, upper = (_excess_over(_indices(side, expected), _MARGINS[suspicion]) for side in distances)
    return Tails(lower[0], upper[0], lower[1] or upper[1])


def _excess_over(estimates: tuple[Floats, Floats], margin: float) -> tuple[bool, bool]:
    """Whether the index passes 1/2, and 1/4."""
    indices, errors = estimates
    if margin < 0:
        indices, errors = indices[-1:], errors[-1:]
    return bool((indices > 0.5 + margin * errors).any()), bool((indices > 0.25 + abs(margin) * errors).any())


def _indices(distances: Floats, keep_gap: bool) -> tuple[Floats, Floats]:
    """The index and its error at each depth down to which the tail looks like one power. `distances` fall."""
    distances = distances[distances > 0]
    if distances.size <= _SHALLOWEST:
        return np.empty(0), np.empty(0)
    gaps = np.log(distances[:-1] / distances[1:])
    depths = gaps.size >> np.arange((gaps.size // _SHALLOWEST).bit_length())[::-1]
    spacings = gaps * np.arange(1, gaps.size + 1)  # under a power law, each has the index as its mean

    # A bounded tail is flatter at its end than further in: stop where the end would be improbably so (Lepski's rule).
    means = np.cumsum(spacings)[depths - 1] / depths
    least_ratios = (1 - 1 / (9 * depths) - _RARE_NORMAL_SCORE / (3 * np.sqrt(depths))) ** 3
    depths = depths[np.logical_and.accumulate(means <= np.minimum.accumulate(means / least_ratios))]

    if not keep_gap:  # one gap is a rare event standing apart, not a tail
        gaps[np.argmax(spacings[: depths[-1]])] = 0
    logs = -np.cumsum(gaps)
    floor = logs[depths - 1]
    first, second = ((np.cumsum(powers) - powers)[depths - 1] / depths for powers in (logs, logs * logs))
    hill, squares = first - floor, second - 2 * floor * first + floor * floor
    return hill + 1 - 0.5 / (1 - hill * hill / squares), np.sqrt(1.25 / depths)
