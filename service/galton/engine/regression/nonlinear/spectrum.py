"""The periodogram of residuals along a column, however it is spaced."""

import numpy as np
from scipy import fft

from galton.engine.shapes import Floats

_MOST_CELLS = 2**20
PADDING = 3


def spacing(x: Floats) -> float:
    """The step of an even grid. For uneven values it is a short gap, since they resolve more than their mean gap."""
    gaps = np.diff(np.sort(x))
    gaps = gaps[gaps > 1e-9 * gaps.sum()]
    return float(np.partition(gaps, gaps.size // 4)[gaps.size // 4]) if gaps.size else 0.0


def periodogram(x: Floats, residuals: Floats) -> tuple[Floats, Floats]:
    """Radians over the whole range of `x`, up to the highest that it resolves, and the power at each."""
    span = float(np.ptp(x))
    if not 0 < span < np.inf:
        return np.ones(2), np.ones(2)
    cells = min(span / spacing(x), _MOST_CELLS, 200 * x.size)
    binned = np.bincount(np.rint((x - x.min()) / span * cells).astype(np.intp), residuals - residuals.mean())
    length = fft.next_fast_len(PADDING * binned.size, real=True)
    power = np.abs(fft.rfft(binned, length)[1:]) ** 2
    return np.arange(1, power.size + 1) * (2 * np.pi * cells / length), power
