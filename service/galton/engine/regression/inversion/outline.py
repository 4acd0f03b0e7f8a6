"""A curve as nodes between which it is monotone, so that each root has a bracket of its own."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from galton.engine.limits import LIMITS, require_at_most
from galton.engine.regression.inversion.section import Section
from galton.engine.roots import find_root
from galton.engine.shapes import Floats, Ints, Mask

NODE_COUNTS = (2**11, 2**14, 2**17, 2**20)
ROUNDING = 16 * np.finfo(float).eps
_WIDEST_SCATTER = 0.01  # of the range of the data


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
        is_far = ~self._is_among_data & (np.abs(self.x) > 1e-200 * max(-low, high))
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
        slack = np.where(np.isin(x, [*self.turns, low, high]), ROUNDING * self._heights[nodes], 0)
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
        allowed = 1e-3 * np.minimum(np.abs(before - after), self._heights[nodes][cells]) + ROUNDING * np.abs(wanted)
        is_root = np.abs(self.section.values(found) - wanted) <= allowed
        owners = order[np.concatenate([touching, crossing[is_root]])]
        roots = np.concatenate([x[touched], found[is_root]])
        ranking = np.lexsort((roots, owners))
        kept = ranking[self._distinct(owners[ranking], roots[ranking], targets)]
        return owners[kept], roots[kept]

    def _distinct(self, owners: Ints, roots: Floats, targets: Floats) -> Ints:
        """Rounding scatters a multiple root. Of close neighbours with only rounding between them, keep the middle."""
        low, high = self.section.variable.ends
        close = np.flatnonzero((np.diff(owners) == 0) & (np.diff(roots) < _WIDEST_SCATTER * (high - low)))
        between = roots[close] / 2 + roots[close + 1] / 2
        heights = self._heights.take(np.searchsorted(self.x, between), mode="clip")
        repeats = close[np.abs(self.section.values(between) - targets[owners[close]]) <= 2 * ROUNDING * heights] + 1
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
        return self.y[self._is_level & self._is_among_data]

    @property
    def _is_among_data(self) -> Mask:
        low, high = self.section.variable.ends
        return (self.x >= low) & (self.x <= high)

    @cached_property
    def _is_level(self) -> Mask:
        """The nodes on a stretch of one value, unless it is so short that rounding alone can have flattened it."""
        (low, high), starts = self.section.variable.ends, np.flatnonzero(np.diff(self.y, prepend=np.nan) != 0)
        counts = np.diff(starts, append=self.y.size)
        return np.repeat(self.x[starts + counts - 1] - self.x[starts] > (high - low) / NODE_COUNTS[0] / 2, counts)

    @cached_property
    def _heights(self) -> Floats:
        """The size of the curve at each node, or its usual size over the data if that is more."""
        sizes = np.abs(self.y[self._is_among_data & ~np.isnan(self.y)])
        return np.fmax(np.abs(self.y), np.partition(sizes, 9 * sizes.size // 10)[9 * sizes.size // 10])


def _pairs(ordered: Floats, lows: Floats, highs: Floats, *, closed: bool) -> tuple[Ints, Ints]:
    """Each value with each interval that holds it, as indices."""
    firsts = np.searchsorted(ordered, lows, "left" if closed else "right")
    counts = np.maximum(np.searchsorted(ordered, highs, "right" if closed else "left") - firsts, 0)
    require_at_most(counts.sum(), LIMITS.roots, "roots", "#/y")
    intervals = np.repeat(np.arange(lows.size), counts)
    return np.arange(intervals.size) + (firsts - np.cumsum(counts) + counts)[intervals], intervals
