"""The interval of a root: the stretch around it over which the band holds the reading (Fieller 1954)."""

import numpy as np

from galton.engine.regression.inversion.outline import Outline
from galton.engine.roots import find_root
from galton.engine.shapes import Floats, Ints, Matrix


def uncertainty(outline: Outline, roots: Floats, targets: Floats, confidence: float, replicates: int | None) -> Matrix:
    """Rows of the standard error, by the delta method, and of each end. An end that is never reached is infinite."""
    section, x = outline.section, outline.x
    bands = section.band(np.concatenate([x, roots]), confidence, replicates)
    (low, high), errors, is_wall = bands[:2, : x.size], bands[2, x.size :], outline.walls
    floors, ceilings = np.where(is_wall, np.inf, np.fmax(low, -np.inf)), np.fmin(high, np.inf)

    above = _first_outside(floors, ceilings, np.searchsorted(x, roots, "right"), targets)
    below = x.size - 1 - _first_outside(floors[::-1], ceilings[::-1], x.size - np.searchsorted(x, roots), targets)
    outer = np.concatenate([below, above])
    inner = np.concatenate([np.minimum(x[below + 1], roots), np.maximum(x[above - 1], roots)])
    is_reached = (outer >= 0) & (outer < x.size)
    ends = np.where(is_reached, inner, np.repeat([-np.inf, np.inf], roots.size))
    crossed = np.flatnonzero(is_reached & ~is_wall.take(outer, mode="clip"))
    beyond, wanted = x[outer[crossed]], np.tile(targets, 2)[crossed]
    is_under = wanted < floors[outer[crossed]]

    def excess(at: Floats) -> Floats:
        low, high, _ = section.band(at, confidence, replicates)
        return np.where(is_under, low - wanted, wanted - high)

    # Only rounding in an exact fit, or a gap in the band, leaves no change of sign.
    found = find_root(excess, inner[crossed], beyond)
    ends[crossed] = np.where(np.isnan(found), inner[crossed], found)
    ends[np.abs(ends) < 1e-250 * np.abs(np.tile(roots, 2))] = 0
    return np.where(np.isnan(errors), np.nan, [errors / np.abs(outline.slopes(roots)), *ends.reshape(2, -1)])


def _first_outside(floors: Floats, ceilings: Floats, starts: Ints, targets: Floats) -> Ints:
    """From each start, the first node whose band misses the target, by leaps of 2^k nodes. Past the end if none."""
    levels = [(np.append(floors, -np.inf), np.append(ceilings, np.inf))]
    for leap in 2 ** np.arange(floors.size.bit_length() - 1):
        highest, lowest = (one.copy() for one in levels[-1])
        np.maximum(highest[:-leap], levels[-1][0][leap:], out=highest[:-leap])
        np.minimum(lowest[:-leap], levels[-1][1][leap:], out=lowest[:-leap])
        levels.append((highest, lowest))
    places = starts
    for power, (highest, lowest) in reversed(list(enumerate(levels))):
        is_held = (highest[places] <= targets) & (targets <= lowest[places])
        places = np.minimum(places + is_held * 2**power, floors.size)
    return places
