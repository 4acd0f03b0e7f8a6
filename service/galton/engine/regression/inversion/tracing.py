"""The outline of a curve: nodes over all doubles, with more at its turns and at the ends of its domain."""

import numpy as np

from galton.engine.errors import Refusal, quoted
from galton.engine.regression.inversion.outline import NODE_COUNTS, ROUNDING, Outline
from galton.engine.regression.inversion.section import Section
from galton.engine.shapes import Floats, Ints, Mask

_NODES_FOR_A_TURN = 32
_POLE = 1e3
_ZOOM, _ZOOMS = np.linspace(0, 1, 65), 9
# In ranges of the data: closely spaced where an extrapolation may mean something, and then ever wider.
_OUTWARD = np.concatenate([np.geomspace(1e-4, 100, 400), np.geomspace(110, 1e18, 100), np.geomspace(1e19, 1e300, 30)])
_TO_ZERO = np.concatenate([np.geomspace(1, 1e-12, 300), np.geomspace(1e-13, 1e-300, 40)])


def outline_of(section: Section, low: float, high: float, marks: tuple[float, ...]) -> Outline:
    """Finest over the data, and from `low` to `high`. The `marks` are nodes too."""
    ranges = {section.variable.ends, (low, high)}
    for count in NODE_COUNTS:
        x = np.unique(np.concatenate([marks, *(_nodes(section, *ends, count) for ends in ranges)]))
        x = x[np.isfinite(x)]
        y = section.values(x)
        before, after, _ = _turning(y)
        if max(np.count_nonzero((x[before] >= a) & (x[after] <= b)) for a, b in ranges) * _NODES_FOR_A_TURN < count:
            break
    else:
        raise Refusal("The curve turns too often to find every root. Give a narrower `search`.", "limit", "#/search")
    first, last = section.variable.ends
    if not (~np.isnan(y[1:] + y[:-1]) & (x[1:] >= first) & (x[:-1] <= last)).any():
        detail = (
            f"The Model has no curve along {quoted(section.variable.name)}: it is a category, or undefined `at` this."
        )
        raise Refusal(detail, pointer="#/variable")
    # Nodes crowd around 0. Those that differ by little more than rounding would hide a root there, or repeat it.
    blur = 1e-12 * np.fmax.reduce(np.abs(y[(x >= first) & (x <= last)]))
    is_idle = (np.abs(y - y[x == 0]) <= blur) & (np.abs(x) < 1e-6 * (last - first))
    x, y = (one[~is_idle | np.isin(x, [0, first, last, low, high, *marks])] for one in (x, y))
    for _round in range(2):
        x, y = _with_nodes(section, x, y, _in_lulls(x, y))
    before, after, signs = _turning(y)
    turns, flanks = _extremes(section, x[before], x[after], signs), np.maximum(np.abs(y[before]), np.abs(y[after]))
    x, y = _with_nodes(section, x, y, np.concatenate([turns, _edges(section, x, np.isnan(y))]))
    heights = np.abs(y[np.searchsorted(x, turns)])
    return Outline(section, x, y, turns, turns[heights > _POLE * flanks])


def _with_nodes(section: Section, x: Floats, y: Floats, added: Floats) -> tuple[Floats, Floats]:
    if not added.size:
        return x, y
    x, places = np.unique(np.concatenate([x, added]), return_index=True)
    return x, np.concatenate([y, section.values(added)])[places]


def _in_lulls(x: Floats, y: Floats) -> Floats:
    """More nodes where the slope dips towards 0 and recovers, since two turns may hide there."""
    rises = np.diff(y)
    slopes = np.where(np.abs(rises) > ROUNDING * np.abs(y[1:]), rises / np.diff(x), np.nan)
    earlier, middle, later = slopes[:-4], slopes[2:-2], slopes[4:]
    cells = 2 + np.flatnonzero((earlier / middle > 3) & (later / middle > 3))
    return (x[cells - 1, None] + (x[cells + 2] - x[cells - 1])[:, None] * _ZOOM[1:-1]).ravel()


def _nodes(section: Section, low: float, high: float, count: int) -> Floats:
    span = high - low or abs(low) or 1
    # Uneven steps cannot keep time with a wave.
    shares = (np.arange(count) + np.sin(np.arange(count) ** 2.0) / 3 + 0.5) / count
    # A narrow peak has its centre among the parameters.
    landmarks = [low, high, 0.0, *section.model.estimates[:100]]
    near_zero = (max(-low, high) * _TO_ZERO[:, None] * [1, -1]).ravel()
    return np.concatenate([landmarks, low + span * shares, low - span * _OUTWARD, high + span * _OUTWARD, near_zero])


def _turning(y: Floats) -> tuple[Ints, Ints, Floats]:
    """The nodes on either side of each turn, and 1 for a peak or -1 for a trough."""
    rises = np.diff(y)
    moving = np.flatnonzero(~(np.abs(rises) <= ROUNDING * np.abs(y[1:])))
    signs = np.sign(rises[moving])
    turns = np.flatnonzero(signs[:-1] * signs[1:] < 0)
    return moving[turns], moving[turns + 1] + 1, signs[turns]


def _extremes(section: Section, low: Floats, high: Floats, signs: Floats) -> Floats:
    """By zooming in on the best of a few points, which needs no derivative and so suits kinks."""
    best, rows = low, np.arange(low.size)
    for _ in range(_ZOOMS if low.size else 0):
        x = low[:, None] + (high - low)[:, None] * _ZOOM
        heights = np.fmax(signs[:, None] * section.values(x.ravel()).reshape(x.shape), -np.inf)
        # The middle of those that tie, since rounding flattens a smooth turn.
        places = (heights.argmax(axis=1) + _ZOOM.size - 1 - heights[:, ::-1].argmax(axis=1)) // 2
        low, best, high = (x[rows, np.clip(places + side, 0, _ZOOM.size - 1)] for side in (-1, 0, 1))
    return best


def _edges(section: Section, x: Floats, is_undefined: Mask) -> Floats:
    """The last points at which the curve is defined, by the same zoom."""
    cells = np.flatnonzero(is_undefined[:-1] != is_undefined[1:])
    inner, outer = x[cells + is_undefined[cells]], x[cells + ~is_undefined[cells]]
    inner, outer = (ends[(inner != 0) & (outer != 0)] for ends in (inner, outer))  # nodes already crowd up to 0
    for _ in range(_ZOOMS if inner.size else 0):
        points = inner[:, None] + (outer - inner)[:, None] * _ZOOM
        places = np.maximum(np.isnan(section.values(points.ravel())).reshape(points.shape).argmax(axis=1), 1)
        inner, outer = (points[np.arange(inner.size), places + side] for side in (-1, 0))
    return inner
