"""A curve as nodes between which it is monotone, so that each root has a bracket of its own."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from galton.engine.errors import Refusal, quoted
from galton.engine.limits import LIMITS, require_at_most
from galton.engine.regression.inversion.section import Section
from galton.engine.roots import find_root
from galton.engine.shapes import Floats, Ints, Mask

_NODES = (2**11, 2**14, 2**17, 2**20)
_NODES_FOR_A_TURN = 32
_ROUNDING = 16 * np.finfo(float).eps
_POLE = 1e3
_WIDEST_SCATTER = 0.01  # of the range of the data
_ZOOM, _ZOOMS = np.linspace(0, 1, 65), 9
# In ranges of the data: closely spaced where an extrapolation may mean something, and then ever wider.
_OUTWARD = np.concatenate([np.geomspace(1e-4, 100, 400), np.geomspace(110, 1e18, 100), np.geomspace(1e19, 1e300, 30)])
_TO_ZERO = np.concatenate([np.geomspace(1, 1e-12, 300), np.geomspace(1e-13, 1e-300, 40)])


@dataclass(frozen=True)
class Outline:
    section: Section
    x: Floats
    y: Floats
    """NaN where the curve is undefined."""
    turns: Floats
    """Where it turns back."""
    poles: Floats
    """The turns at which it grows without bound."""

    @cached_property
    def walls(self) -> Mask:
        """The first undefined nodes past the ends of the curve's domain. Where doubles give out is no such end."""
        is_undefined, (low, high) = np.isnan(self.y), self.section.variable.ends
        walls = is_undefined & ~(np.roll(is_undefined, 1) & np.roll(is_undefined, -1))
        is_far = ((self.x < low) | (self.x > high)) & (np.abs(self.x) > 1e-200 * max(-low, high))
        for node in np.flatnonzero(walls & is_far):
            walls[node] = not self.section.overflows(self.x[max(node - 1, 0) : node + 2])
        return walls

    def branch(self) -> tuple[float, float]:
        """The ends of the unbroken stretch of the curve that the data lie on."""
        breaks, (low, high) = np.append(self.poles, self.x[np.isnan(self.y)]), self.section.variable.ends
        return breaks[breaks <= low].max(initial=-np.inf), breaks[breaks >= high].min(initial=np.inf)

    def roots(self, targets: Floats, low: float, high: float) -> tuple[Ints, Floats]:
        """Every root from `low` to `high`, which are nodes, and the index of its target. Sorted by both."""
        order = np.argsort(targets)
        ordered, nodes = targets[order], np.flatnonzero((self.x >= low) & (self.x <= high))
        x, y = self.x[nodes], self.y[nodes]
        # A value within rounding of a turn touches the curve there. At the range's ends it counts as inside.
        slack = np.where(np.isin(x, [*self.turns, low, high]), _ROUNDING * self._heights()[nodes], 0)
        can_touch = ~self._is_level[nodes] | (slack > 0) & np.isin(x, self.turns)
        touching, touched = _pairs(ordered, np.where(can_touch, y - slack, np.nan), y + slack, closed=True)
        bottoms, tops = np.minimum((y + slack)[:-1], (y + slack)[1:]), np.maximum((y - slack)[:-1], (y - slack)[1:])
        crossing, cells = _pairs(ordered, bottoms, tops, closed=False)

        wanted = ordered[crossing]
        before, after = y[cells] - wanted, y[cells + 1] - wanted
        found = find_root(
            lambda at: self.section.values(at) - wanted, x[cells], x[cells + 1], at_low=before, at_high=after
        )
        # A pole or a jump changes sign too, but stays far from the target.
        allowed = 1e-3 * np.minimum(np.abs(before - after), self._heights()[nodes][cells]) + _ROUNDING * np.abs(wanted)
        is_root = np.abs(self.section.values(found) - wanted) <= allowed
        owners, roots = (
            order[np.concatenate([touching, crossing[is_root]])],
            np.concatenate([x[touched], found[is_root]]),
        )
        ranking = np.lexsort((roots, owners))
        kept = ranking[self._distinct(owners[ranking], roots[ranking], targets)]
        return owners[kept], roots[kept]

    def _distinct(self, owners: Ints, roots: Floats, targets: Floats) -> Ints:
        """Rounding scatters a multiple root. Of close neighbours with only rounding between them, keep the middle."""
        low, high = self.section.variable.ends
        close = np.flatnonzero((np.diff(owners) == 0) & (np.diff(roots) < _WIDEST_SCATTER * (high - low)))
        between = roots[close] / 2 + roots[close + 1] / 2
        heights = self._heights().take(np.searchsorted(self.x, between), mode="clip")
        repeats = close[np.abs(self.section.values(between) - targets[owners[close]]) <= 2 * _ROUNDING * heights] + 1
        firsts = np.delete(np.arange(roots.size + 1), repeats)
        return (firsts[:-1] + firsts[1:] - 1) // 2

    def slopes(self, x: Floats) -> Floats:
        """By central differences. 0 at a turn.

        Near 0 a logarithm needs a short step, in which a line's rise is lost to rounding. Two such steps then differ.
        """
        places, (low, high) = np.searchsorted(self.x, x), self.section.variable.ends
        spacing = self.x.take(places + 1, mode="clip") - self.x.take(places - 2, mode="clip")
        short = np.maximum(np.minimum(spacing / 200, 1e-4 * np.abs(x)), np.spacing(np.abs(x)))
        reach = np.array([short, short * 0.618, np.maximum(short, 1e-6 * (high - low))])
        before, after = self.section.values(np.ravel([x - reach, x + reach])).reshape(2, *reach.shape)
        near, nearer, wide = (after - before) / ((x + reach) - (x - reach))
        is_sound = (np.abs(near - nearer) < 1e-6 * np.abs(near)) | np.isnan(wide)
        return np.where(np.isin(x, self.turns), 0, np.where(is_sound, near, wide))

    def levels(self) -> Floats:
        """The values that the curve keeps along some stretch of the data's range."""
        low, high = self.section.variable.ends
        return self.y[self._is_level & (self.x >= low) & (self.x <= high)]

    @cached_property
    def _is_level(self) -> Mask:
        """The nodes on a stretch of one value, unless it is so short that rounding alone can have flattened it."""
        (low, high), starts = self.section.variable.ends, np.flatnonzero(np.diff(self.y, prepend=np.nan) != 0)
        counts = np.diff(starts, append=self.y.size)
        return np.repeat(self.x[starts + counts - 1] - self.x[starts] > (high - low) / _NODES[0] / 2, counts)

    def _heights(self) -> Floats:
        """The size of the curve at each node, or its usual size over the data if that is more."""
        low, high = self.section.variable.ends
        sizes = np.abs(self.y[(self.x >= low) & (self.x <= high) & ~np.isnan(self.y)])
        return np.fmax(np.abs(self.y), np.partition(sizes, 9 * sizes.size // 10)[9 * sizes.size // 10])


def _pairs(ordered: Floats, lows: Floats, highs: Floats, *, closed: bool) -> tuple[Ints, Ints]:
    """Each value with each interval that holds it, as indices."""
    firsts = np.searchsorted(ordered, lows, "left" if closed else "right")
    counts = np.maximum(np.searchsorted(ordered, highs, "right" if closed else "left") - firsts, 0)
    require_at_most(counts.sum(), LIMITS.roots, "roots", "#/y")
    intervals = np.repeat(np.arange(lows.size), counts)
    return np.arange(intervals.size) + (firsts - np.cumsum(counts) + counts)[intervals], intervals


def outline_of(section: Section, low: float, high: float, marks: tuple[float, ...]) -> Outline:
    """Finest over the data, and from `low` to `high`. The `marks` are nodes too."""
    ranges = {section.variable.ends, (low, high)}
    for count in _NODES:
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
    slopes = np.where(np.abs(rises) > _ROUNDING * np.abs(y[1:]), rises / np.diff(x), np.nan)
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
    moving = np.flatnonzero(~(np.abs(rises) <= _ROUNDING * np.abs(y[1:])))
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
