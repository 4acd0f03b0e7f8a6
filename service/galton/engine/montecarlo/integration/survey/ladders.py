"""Ladders of distances that span every scale, and what they tell of the way to a pole or to infinity."""

import math
from collections.abc import Callable

import numpy as np

from galton.engine.errors import Refusal
from galton.engine.montecarlo.integration.density import cell_masses
from galton.engine.shapes import Floats, Mask, Matrix

_RATIO = 4.0
LADDER = 1.1 * _RATIO ** np.arange(-508, 509.0)  # no rung is a round number, at which an integrand might be special

_SMALLEST_NORMAL = 2.0**-1022
_WINDOW = 5
_SETTLED, _COLLAPSE = 1.2, 1e-4
_MOST_UNSEEN = 0.1
_REFINEMENTS, _HEAVY_CELL, _HEAVY_EDGE = 4, 1 / 128, 1e-6
_EIGHTHS = np.arange(1, 8) / 8


def steady(sizes: Floats) -> Mask:
    """Which sizes end a run of four that are resolved. Amid rounding noise, one may seem so by chance."""
    sharp = sizes >= 0
    for gap in (1, 2):
        sharp[..., gap:] &= sharp[..., :-gap].copy()
        sharp[..., :gap] = False
    return sharp


def mass_beyond(distances: Floats, sizes: Floats, dimensions: int = 1) -> float:
    """The integral past the last rung at which doubles resolve the integrand, from how the rungs' masses fall.

    They must fall faster than those of 1/(x log x), which is the border of divergence (Bertrand's test).
    """
    sharp = steady(sizes)
    distances, sizes = distances[sharp], sizes[sharp]
    if sizes.any() and sizes[last := np.flatnonzero(sizes)[-1]] < _SMALLEST_NORMAL < sizes.max():
        distances, sizes = distances[: last + 1], sizes[: last + 1]  # the zeros after these are underflow
    masses, window = sizes * distances**dimensions, min(_WINDOW, sizes.size // 2)
    if window < 2 or masses[-1] <= 1e-13 * masses[masses < np.inf].max(initial=0):
        return 0.0
    if masses[-1] <= _COLLAPSE * masses[-window:].max():
        return float(masses[-1])
    if distances[-1] < distances[0] and not grows(sizes):
        return 0.0
    late, early = masses[-window:].mean(), masses[-2 * window : -window].mean()
    fall = np.log(early / late) / (window * math.log(_RATIO))
    margin = fall - 1.1 / max(abs(math.log(distances[-1])), 20)
    return float(late * _RATIO ** (-fall * (window // 2)) / margin) if margin > 0 else math.inf


def grows(sizes: Floats) -> bool:
    """Whether the sizes still grow at the last rungs, by more than one jump."""
    before, after = sizes[-5:][:-1], sizes[-5:][1:]
    return bool((after > _SETTLED * before).any() and np.sum(np.abs(after - before) <= 1e-3 * before) < 3)


def unseen_share(beyond: float, seen: float, where: str) -> float:
    if beyond > 0 and not beyond <= _MOST_UNSEEN * seen < math.inf:
        raise divergence(where)
    return beyond / seen if beyond > 0 else 0.0


def divergence(where: str) -> Refusal:
    return Refusal(
        f"The integral diverges {where}: the integrand's absolute value has no finite integral there, or none "
        "that doubles can reach. Keep the bounds away from there, or change the variable.",
        "divergent",
        "#/integrand",
    )


def refined(knots: Floats, heights: Matrix, heights_at: Callable[[Floats], Matrix]) -> tuple[Floats, Matrix]:
    """Add knots to the cells that hold much of the mass on any of several lines, or some and fade into blur."""
    for _ in range(_REFINEMENTS):
        masses = cell_masses(knots, np.fmax(heights, 0))
        most = np.where(np.diff(np.isnan(heights)), _HEAVY_EDGE, _HEAVY_CELL) * masses.sum(axis=1, keepdims=True)
        heavy = np.flatnonzero((masses > most).any(axis=0))
        if heavy.size == 0:
            break
        more = (knots[heavy, None] + np.diff(knots)[heavy, None] * _EIGHTHS).ravel()
        knots, order = np.unique(np.append(knots, more), return_index=True)
        heights = np.append(heights, heights_at(more), axis=1)[:, order]
    return knots, heights


def blended(knots: Floats, heights: Matrix, shares: Floats | float = 1) -> Floats:
    """The lines' heights, each scaled to its share of the mass. Lines with no mass add nothing."""
    scaled = heights / cell_masses(knots, heights).sum(axis=1, keepdims=True)
    return np.sum(scaled.T * shares, axis=1, where=np.isfinite(scaled).all(axis=1))
